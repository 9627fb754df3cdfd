package cli_test

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// postdateDefinitions makes a state look as if the clock was an hour ahead at its
// first use. No API sets a creation time, so it edits the stored CRDs.
func postdateDefinitions(t *testing.T, dir string) {
	t.Helper()
	lock, err := state.Directory{Path: dir}.TryLock(t.Context())
	must(t, err)
	journal, _, contents, err := lock.Open(t.Context())
	must(t, err)
	defer func() { must(t, errors.Join(journal.Close(), lock.Release())) }()
	store := state.NewStore(contents, journal)

	scheme := runtime.NewScheme()
	must(t, extv1.AddToScheme(scheme))
	codec := protobuf.NewSerializer(scheme, scheme)
	stored := store.Under("/registry/apiextensions.k8s.io/customresourcedefinitions/")
	if len(stored) == 0 {
		t.Fatal("the state holds no CRD")
	}
	for _, o := range stored {
		crd := &extv1.CustomResourceDefinition{}
		must(t, runtime.DecodeInto(codec, o.Value, crd))
		crd.SetGroupVersionKind(extv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		crd.CreationTimestamp = metav1.NewTime(crd.CreationTimestamp.Add(time.Hour))
		data, err := runtime.Encode(codec, crd)
		must(t, err)
		_, err = store.Write(state.Write{Key: o.Key, Value: data, IfRevision: o.Revision})
		must(t, err)
	}
}

func TestDeleteReachesTheCloudAfterTheClockWasSetBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(secret)
	postdateDefinitions(t, filepath.Join(s.Dir, ".trimtab"))
	s.given(cluster("orders"))

	s.OK("delete", "-f", "db.yaml", "--yes")
	s.expectCalls("DeleteDBCluster", 1)
	checkClusters(t, s.cloud)
}
