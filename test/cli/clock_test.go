package cli_test

import (
	"path/filepath"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// postdateDefinitions makes a state look as if the clock was an hour ahead at its
// first use. No API sets a creation time, so it edits the CRDs in etcd.
func postdateDefinitions(t *testing.T, state string) {
	t.Helper()
	config := embed.NewConfig()
	config.Dir, config.LogLevel = filepath.Join(state, "etcd"), "fatal"
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	config.TickMs, config.ElectionMs = 10, 50
	etcd, err := embed.StartEtcd(config)
	must(t, err)
	defer etcd.Close()
	<-etcd.Server.ReadyNotify()
	client := v3client.New(etcd.Server)
	defer client.Close() //nolint:errcheck // A client with no connection always reports its own cancellation.

	scheme := runtime.NewScheme()
	must(t, extv1.AddToScheme(scheme))
	codec := protobuf.NewSerializer(scheme, scheme)
	stored, err := client.Get(t.Context(), "/registry/apiextensions.k8s.io/customresourcedefinitions/", clientv3.WithPrefix())
	must(t, err)
	if len(stored.Kvs) == 0 {
		t.Fatal("the state holds no CRD")
	}
	for _, kv := range stored.Kvs {
		crd := &extv1.CustomResourceDefinition{}
		must(t, runtime.DecodeInto(codec, kv.Value, crd))
		crd.SetGroupVersionKind(extv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		crd.CreationTimestamp = metav1.NewTime(crd.CreationTimestamp.Add(time.Hour))
		data, err := runtime.Encode(codec, crd)
		must(t, err)
		_, err = client.Put(t.Context(), string(kv.Key), string(data))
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
