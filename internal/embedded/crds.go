package embedded

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
)

const (
	crdPrefix        = keyPrefix + "/apiextensions.k8s.io/customresourcedefinitions/"
	digestAnnotation = "trimtab.io/spec-digest"
)

func crdSerializer() runtime.Serializer {
	return protobuf.NewSerializer(extserver.Scheme, extserver.Scheme)
}

// installCRDs writes new and changed CRDs straight to etcd, already established,
// before the API server starts. Through the API each would be validated and
// written three times, which takes longer than the rest of a first apply, and
// the garbage collector would learn of them only at its next discovery.
func (db *database) installCRDs(ctx context.Context, crds []*extv1.CustomResourceDefinition) error {
	// Concurrent writes share their fsyncs.
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range crds {
		group.Go(func() error {
			if err := db.installCRD(ctx, crd); err != nil {
				return fmt.Errorf("install CRD %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (db *database) installCRD(ctx context.Context, want *extv1.CustomResourceDefinition) error {
	spec, err := want.Spec.Marshal()
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(spec))
	key := crdPrefix + want.Name
	stored, err := db.client.KV.Get(ctx, key, clientv3.WithSerializable())
	if err != nil {
		return err
	}
	crd := &extv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: want.Name, UID: uuid.NewUUID(), CreationTimestamp: metav1.Now()}}
	if len(stored.Kvs) > 0 {
		if err := runtime.DecodeInto(crdSerializer(), stored.Kvs[0].Value, crd); err != nil {
			return err
		}
		if crd.Annotations[digestAnnotation] == digest {
			return nil
		}
	}
	crd.SetGroupVersionKind(extv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	crd.Spec = *want.Spec.DeepCopy()
	crd.Generation++
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, digestAnnotation, digest)
	if err := establish(crd); err != nil {
		return err
	}
	data, err := runtime.Encode(crdSerializer(), crd)
	if err != nil {
		return err
	}
	_, err = db.client.Put(ctx, key, string(data))
	return err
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
