package embedded

import (
	"context"
	"sync"

	etcdkube "go.etcd.io/etcd/client/v3/kubernetes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/registry/generic"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/etcd3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/apiserver/pkg/storage/value/encrypt/identity"
	"k8s.io/client-go/tools/cache"
)

const keyPrefix = "/registry"

// stores gives each resource its storage. There is no watch cache:
// with the objects already in memory it would only be a second copy of
// each, and it turns clients away for a second while it fills.
type stores struct {
	db      *etcdkube.Client
	factory serverstorage.StorageFactory
}

func storesWith(db *etcdkube.Client, codec runtime.Codec) stores {
	return stores{db, &genericoptions.SimpleStorageFactory{StorageConfig: *storagebackend.NewDefaultConfig(keyPrefix, codec)}}
}

func (s stores) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	config, err := s.factory.NewConfig(resource, example)
	if err != nil {
		return generic.RESTOptions{}, err
	}
	return generic.RESTOptions{
		StorageConfig:           config,
		Decorator:               s.open,
		ResourcePrefix:          s.factory.ResourcePrefix(resource),
		EnableGarbageCollection: true,
		DeleteCollectionWorkers: 4,
	}, nil
}

func (s stores) open(
	c *storagebackend.ConfigForResource, prefix string, _ func(runtime.Object) (string, error),
	newObject, newList func() runtime.Object, _ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	versioner := storage.APIObjectVersioner{}
	store, err := etcd3.New(s.db, nil, c.Codec, newObject, newList, c.Prefix, prefix, c.GroupResource,
		identity.NewEncryptCheckTransformer(), c.LeaseManagerConfig, etcd3.NewDefaultDecoder(c.Codec, versioner), versioner)
	if err != nil {
		return nil, nil, err
	}
	return finalizing{bookmarking{store}}, sync.OnceFunc(store.Close), nil
}

// bookmarking sends the bookmarks that the watch cache would. Without them the
// client of a quiet resource falls behind compaction and lists it all again.
type bookmarking struct{ storage.Interface }

func (b bookmarking) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	opts.ProgressNotify = opts.Predicate.AllowWatchBookmarks
	return b.Interface.Watch(ctx, key, opts)
}

// finalizing closes a race in Kubernetes, which looks for finalizers once and
// then deletes whatever is there. A finalizer added in between, just before a
// controller creates a cloud resource, would be ignored and the resource leaked.
type finalizing struct{ storage.Interface }

func (f finalizing) Delete(
	ctx context.Context, key string, out runtime.Object, pre *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, opts storage.DeleteOptions,
) error {
	return f.Interface.Delete(ctx, key, out, pre, func(ctx context.Context, current runtime.Object) error {
		if o, is := current.(metav1.Object); is && o.GetDeletionTimestamp() == nil && len(o.GetFinalizers()) > 0 {
			// Clients repeat a request with this answer by themselves.
			return apierrors.NewTooManyRequests("the object gained a finalizer while it was being deleted: try again", 1)
		}
		return validate(ctx, current)
	}, cached, opts)
}
