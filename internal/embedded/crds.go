package embedded

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

const (
	crdPrefix        = keyPrefix + "/apiextensions.k8s.io/customresourcedefinitions/"
	digestAnnotation = "trimtab.io/spec-digest"
	formatAnnotation = "trimtab.io/state-format"
)

func crdSerializer() runtime.Serializer {
	return protobuf.NewSerializer(extserver.Scheme, extserver.Scheme)
}

// installCRDs writes new and changed CRDs straight to the store, already established,
// before the API server starts. Through the API each would be validated and
// written three times, which takes longer than the rest of a first apply, and
// the garbage collector would learn of them only at its next discovery.
func installCRDs(store *state.Store, crds []*extv1.CustomResourceDefinition) error {
	var writes []state.Write
	for _, crd := range crds {
		write, err := updateOf(store, crd)
		if err != nil {
			return fmt.Errorf("install CRD %s: %w", crd.Name, err)
		}
		if write != nil {
			writes = append(writes, *write)
		}
	}
	return store.WriteAll(writes)
}

// storedCRD returns nil and revision 0 if there is none.
func storedCRD(store *state.Store, name string) (crd *extv1.CustomResourceDefinition, revision int64, err error) {
	stored, found := store.Get(crdPrefix + name)
	if !found {
		return nil, 0, nil
	}
	crd = &extv1.CustomResourceDefinition{}
	if runtime.DecodeInto(crdSerializer(), stored.Value, crd) != nil {
		return nil, 0, undecodable(stored)
	}
	return crd, stored.Revision, nil
}

func digestOf(crd *extv1.CustomResourceDefinition) (string, error) {
	spec, err := crd.Spec.Marshal()
	return fmt.Sprintf("%x", sha256.Sum256(spec)), err
}

// updateOf returns the write that brings a stored CRD into line, or nil.
func updateOf(store *state.Store, want *extv1.CustomResourceDefinition) (*state.Write, error) {
	digest, err := digestOf(want)
	if err != nil {
		return nil, err
	}
	format := strconv.Itoa(state.Format)
	crd, revision, err := storedCRD(store, want.Name)
	switch {
	case err != nil:
		return nil, err
	case crd == nil:
		crd = &extv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: want.Name, UID: uuid.NewUUID(), CreationTimestamp: metav1.Now()}}
	case crd.Annotations[digestAnnotation] == digest && crd.Annotations[formatAnnotation] == format:
		return nil, nil
	}
	crd.SetGroupVersionKind(extv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	crd.Spec = *want.Spec.DeepCopy()
	crd.Generation++
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, digestAnnotation, digest)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, formatAnnotation, format)
	if err := establish(crd); err != nil {
		return nil, err
	}
	data, err := runtime.Encode(crdSerializer(), crd)
	return &state.Write{Key: crdPrefix + want.Name, Value: data, IfRevision: revision}, err
}

// establish gives a CRD the status that the API server's controllers would.
func establish(crd *extv1.CustomResourceDefinition) error {
	extv1.SetDefaults_CustomResourceDefinition(crd)
	version, err := apihelpers.GetCRDStorageVersion(crd)
	if err != nil {
		return err
	}
	if !slices.Contains(crd.Status.StoredVersions, version) {
		crd.Status.StoredVersions = append(crd.Status.StoredVersions, version)
	}
	crd.Status.AcceptedNames = crd.Spec.Names
	if apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
		return nil
	}
	// The server delays every create on a newly established CRD by two seconds,
	// for the sake of its replicas. This one has none.
	since := metav1.NewTime(time.Now().Add(-time.Minute))
	crd.Status.Conditions = []extv1.CustomResourceDefinitionCondition{
		{Type: extv1.NamesAccepted, Status: extv1.ConditionTrue, LastTransitionTime: since, Reason: "NoConflicts", Message: "no conflicts found"},
		{Type: extv1.Established, Status: extv1.ConditionTrue, LastTransitionTime: since, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
	}
	return nil
}
