package embedded

import (
	"fmt"
	"strconv"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// refuseNewer fails if an object has a field that its stored CRD knows and the
// given one does not. The API server would drop it from every read and write.
func refuseNewer(store *state.Store, crds []*extv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		ours := kindsOf(crd)[0]
		objects := store.Under(ours.directory(""))
		if len(objects) == 0 {
			continue
		}
		stored, _, err := storedCRD(store, crd.Name)
		if err != nil {
			return err
		}
		digest, err := digestOf(crd)
		if err != nil {
			return err
		}
		// A CRD of an earlier format is older, whatever fields it has.
		if stored == nil || stored.Annotations[formatAnnotation] != strconv.Itoa(state.Format) || stored.Annotations[digestAnnotation] == digest {
			continue
		}
		theirs := kindsOf(stored)[0]
		for _, object := range objects {
			if err := refuseDrop(object, theirs, ours); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuseDrop(stored state.Object, theirs, ours storedKind) error {
	o := &unstructured.Unstructured{}
	if err := ours.decodeInto(o, stored.Value); err != nil {
		return undecodable(stored)
	}
	var dropped []string
	for _, k := range []storedKind{theirs, ours} {
		schema, err := k.schema()
		if err != nil {
			return fmt.Errorf("the schema of %s: %w", k.resource, err)
		}
		dropped = pruning.PruneWithOptions(o.Object, schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	}
	if len(dropped) > 0 {
		return fmt.Errorf("a newer trimtab gave %s %s the field %s, which this one would drop: use the newer trimtab", o.GetKind(), o.GetName(), dropped[0])
	}
	return nil
}
