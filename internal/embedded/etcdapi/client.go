// Package etcdapi answers from a state.Store the calls that Kubernetes' storage
// layer makes of etcd, and no others.
package etcdapi

import (
	"bytes"
	"context"
	"errors"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	etcdkube "go.etcd.io/etcd/client/v3/kubernetes"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// maxValueBytes is etcd's default, so that whatever is stored here can move to a cluster.
const maxValueBytes = 3 << 19

// NewClient returns a client that has no connection, and needs no Close.
func NewClient(ctx context.Context, store *state.Store) *etcdkube.Client {
	c := clientv3.NewCtxClient(ctx)
	c.KV, c.Lease, c.Watcher = ranges{store: store}, leases{}, watcher{store: store}
	kube := &etcdkube.Client{Client: c}
	kube.Kubernetes = writes{kube, store}
	return kube
}

func rangeOf(op clientv3.Op) state.Range {
	if len(op.RangeBytes()) == 0 {
		return state.Key(string(op.KeyBytes()))
	}
	return state.Range{From: string(op.KeyBytes()), To: string(op.RangeBytes())}
}

func keyValue(o state.Object) *mvccpb.KeyValue {
	if o.Key == "" {
		return nil
	}
	return &mvccpb.KeyValue{Key: []byte(o.Key), Value: o.Value, ModRevision: o.Revision}
}

type ranges struct {
	clientv3.KV
	store *state.Store
}

func (r ranges) Get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	op := clientv3.OpGet(key, options...)
	page, err := r.store.List(rangeOf(op), op.Rev(), int(op.Limit()))
	switch {
	case errors.Is(err, state.ErrForgotten):
		return nil, rpctypes.ErrCompacted
	case err != nil:
		return nil, rpctypes.ErrFutureRev
	}
	response := &clientv3.GetResponse{Header: &pb.ResponseHeader{Revision: page.Revision}, Count: int64(page.Count), More: page.Count > len(page.Objects)}
	if !op.IsCountOnly() {
		for _, o := range page.Objects {
			response.Kvs = append(response.Kvs, keyValue(o))
		}
	}
	return response, ctx.Err()
}

// GetStream answers as an older etcd does, and the caller falls back to Get.
func (ranges) GetStream(context.Context, string, ...clientv3.OpOption) (clientv3.GetStreamChan, error) {
	return nil, status.Error(codes.Unimplemented, "ranges are not streamed")
}

// leases need no record: the id of a lease is the time at which it ends.
type leases struct{ clientv3.Lease }

func (leases) Grant(_ context.Context, seconds int64) (*clientv3.LeaseGrantResponse, error) {
	return &clientv3.LeaseGrantResponse{ID: clientv3.LeaseID(time.Now().Unix() + seconds), TTL: seconds}, nil
}

// writes keeps the library's own reads, which go through ranges.
type writes struct {
	etcdkube.Interface
	store *state.Store
}

func (w writes) OptimisticPut(ctx context.Context, key string, value []byte, revision int64, o etcdkube.PutOptions) (etcdkube.PutResponse, error) {
	if len(value) > maxValueBytes {
		return etcdkube.PutResponse{}, rpctypes.ErrRequestTooLarge
	}
	return w.write(ctx, state.Write{Key: key, Value: bytes.Clone(value), Expires: int64(o.LeaseID), IfRevision: revision})
}

func (w writes) OptimisticDelete(ctx context.Context, key string, revision int64, _ etcdkube.DeleteOptions) (etcdkube.DeleteResponse, error) {
	response, err := w.write(ctx, state.Write{Key: key, IfRevision: revision})
	return etcdkube.DeleteResponse(response), err
}

func (w writes) write(ctx context.Context, write state.Write) (etcdkube.PutResponse, error) {
	if err := ctx.Err(); err != nil {
		return etcdkube.PutResponse{}, err
	}
	outcome, err := w.store.Write(write)
	if err != nil {
		return etcdkube.PutResponse{}, err
	}
	return etcdkube.PutResponse{Succeeded: outcome.Done, KV: keyValue(outcome.Found), Revision: outcome.Revision}, nil
}
