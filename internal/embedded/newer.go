package embedded

import (
	"fmt"
	"slices"
	"strconv"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// currentCRDs has, by name, the revisions of stored CRDs that are known to be the given ones.
type currentCRDs map[string]int64

// refuseNewer fails if an object has a field that its stored CRD knows and the
// given one does not. The API server would drop it from every read and write.
func refuseNewer(store *state.Store, crds []*extv1.CustomResourceDefinition, schemas Schemas) (currentCRDs, error) {
	current := currentCRDs{}
	for _, crd := range crds {
		ours := kindsOf(crd, schemas)[0]
		if !store.HasUnder(ours.directory("")) {
			continue
		}
		stored, revision, err := storedCRD(store, crd.Name)
		if err != nil {
			return nil, err
		}
		// A CRD of an earlier format is older, whatever fields it has.
		if stored == nil || stored.Annotations[formatAnnotation] != strconv.Itoa(state.Format) {
			continue
		}
		if isFormOf(stored, schemas.whole(crd)) {
			current[crd.Name] = revision
			continue
		}
		theirs := kindsOf(stored, nil)[0]
		for _, object := range store.Under(ours.directory("")) {
			if err := refuseDrop(object, theirs, ours); err != nil {
				return nil, err
			}
		}
	}
	return current, nil
}

// isFormOf reports whether a CRD was installed from crd, by a lean plane or another.
func isFormOf(stored, crd *extv1.CustomResourceDefinition) bool {
	return slices.ContainsFunc([]*extv1.CustomResourceDefinition{withoutRules(crd), crd}, func(form *extv1.CustomResourceDefinition) bool {
		digest, err := digestOf(form)
		return err == nil && digest == stored.Annotations[digestAnnotation]
	})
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
