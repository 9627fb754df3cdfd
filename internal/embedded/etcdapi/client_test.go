package etcdapi_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/api/apitesting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/apis/example"
	examplev1 "k8s.io/apiserver/pkg/apis/example/v1"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/etcd3"
	suite "k8s.io/apiserver/pkg/storage/testing"
	"k8s.io/apiserver/pkg/storage/value/encrypt/identity"

	"github.com/trimtab-cloud/trimtab/internal/embedded/etcdapi"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pods is Kubernetes' storage of its example kind, on a store.
type pods struct {
	storage.Interface
	store *state.Store
}

func newPods(t *testing.T) pods {
	t.Helper()
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, metav1.SchemeGroupVersion)
	must(t, example.AddToScheme(scheme))
	must(t, examplev1.AddToScheme(scheme))
	codec, versioner := apitesting.TestCodec(serializer.NewCodecFactory(scheme), examplev1.SchemeGroupVersion), storage.APIObjectVersioner{}
	store := state.NewStore(state.NewContents(), nil)
	s, err := etcd3.New(etcdapi.NewClient(t.Context(), store), nil, codec,
		func() runtime.Object { return &example.Pod{} }, func() runtime.Object { return &example.PodList{} },
		"", "/pods/", schema.GroupResource{Resource: "pods"}, identity.NewEncryptCheckTransformer(),
		etcd3.NewDefaultLeaseManagerConfig(), etcd3.NewDefaultDecoder(codec, versioner), versioner)
	must(t, err)
	t.Cleanup(s.Close)
	return pods{s, store}
}

func (p pods) compact(_ context.Context, t *testing.T, version string) {
	revision, err := strconv.ParseInt(version, 10, 64)
	must(t, err)
	p.store.Forget(revision)
}

func (p pods) writeElsewhere(_ context.Context, t *testing.T) int64 {
	found, _ := p.store.Get("elsewhere")
	outcome, err := p.store.Write(state.Write{Key: "elsewhere", Value: []byte("1"), IfRevision: found.Revision})
	must(t, err)
	return outcome.Revision
}

// Kubernetes runs the same tests on etcd.
func TestKubernetesStorageSuite(t *testing.T) {
	t.Parallel()
	type test = func(context.Context, *testing.T, storage.Interface)
	for name, run := range map[string]test{
		"create twice":           suite.RunTestCreateWithKeyExist,
		"get":                    suite.RunTestGet,
		"update with a conflict": suite.RunTestGuaranteedUpdateWithConflict,
		"update from a cache":    suite.RunTestGuaranteedUpdateWithSuggestionAndConflict,
		"delete":                 suite.RunTestUnconditionalDelete,
		"delete on a condition":  suite.RunTestConditionalDelete,
		"delete with a conflict": suite.RunTestDeleteWithConflict,
		"delete from a cache":    suite.RunTestDeleteWithSuggestionAndConflict,
		"delete twice":           suite.RunTestDeleteWithSuggestionOfDeletedObject,
		"list a prefix":          suite.RunTestGetListRecursivePrefix,
		"list a namespace":       suite.RunTestNamespaceScopedList,
		"list in pages":          suite.RunTestListPaging,
		"watch":                  suite.RunTestWatch,
		"watch a cluster":        suite.RunTestClusterScopedWatch,
		"watch a namespace":      suite.RunTestNamespaceScopedWatch,
		"watch from a revision":  suite.RunTestWatchFromNonZero,
		"watch a deletion":       suite.RunTestWatchDeleteEventObjectHaveLatestRV,
		"watch and cancel":       suite.RunTestWatchContextCancel,
		"watch in place of list": suite.RunWatchSemantics,
		"watch from zero": func(ctx context.Context, t *testing.T, s storage.Interface) {
			suite.RunTestWatchFromZero(ctx, t, s, s.(pods).compact)
		},
		"list past a compaction": func(ctx context.Context, t *testing.T, s storage.Interface) {
			suite.RunTestListInconsistentContinuation(ctx, t, s, s.(pods).compact)
		},
		"list one key": func(ctx context.Context, t *testing.T, s storage.Interface) {
			suite.RunTestGetListNonRecursive(ctx, t, s.(pods).writeElsewhere, s)
		},
		"list one moment": func(ctx context.Context, t *testing.T, s storage.Interface) {
			suite.RunTestConsistentList(ctx, t, s, s.(pods).writeElsewhere, false, true, false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t.Context(), t, newPods(t))
		})
	}
}

func TestAQuietWatchCanResumeAfterOldHistoryAndLeasesHaveGone(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p := pods{store: state.NewStore(state.NewContents(), nil)}
		client := etcdapi.NewClient(t.Context(), p.store)
		go etcdapi.Tidy(t.Context(), p.store)
		lease, err := client.Grant(t.Context(), 60)
		must(t, err)
		first, err := p.store.Write(state.Write{Key: "event", Value: []byte("1"), Expires: int64(lease.ID)})
		must(t, err)

		quiet, resumeAt := client.Watch(t.Context(), "quiet", clientv3.WithProgressNotify()), first.Revision
		for end := time.Now().Add(time.Hour); time.Now().Before(end); {
			p.writeElsewhere(t.Context(), t)
			resumeAt = (<-quiet).Header.GetRevision()
		}
		if _, err := p.store.Watch(state.Key("quiet"), resumeAt); err != nil {
			t.Errorf("resuming at %d: %v", resumeAt, err)
		}
		if stale := <-client.Watch(t.Context(), "quiet", clientv3.WithRev(first.Revision+1)); stale.Err() == nil {
			t.Error("an hour of history was kept")
		}
		if _, found := p.store.Get("event"); found {
			t.Error("the object outlived its lease")
		}
	})
}
