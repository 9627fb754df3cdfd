package embedded

import (
	"context"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/proxy/grpcproxy/adapter"
)

// separateWatches gives each watch a stream of its own. etcd's in-process client
// sends all of them down one pipe that has no buffer. When some twenty end at
// once, as when a client exits, each side waits for the other to read, and no
// watch ever delivers again.
type separateWatches struct {
	clientv3.Watcher
	client *clientv3.Client
	server pb.WatchClient
}

func separateTheWatches(c *clientv3.Client, s *etcdserver.EtcdServer) {
	c.Watcher = separateWatches{c.Watcher, c, adapter.WatchServerToWatchClient(v3rpc.NewWatchServer(s))}
}

func (s separateWatches) Watch(ctx context.Context, key string, opts ...clientv3.OpOption) clientv3.WatchChan {
	own := clientv3.NewWatchFromWatchClient(s.server, s.client)
	context.AfterFunc(ctx, func() { _ = own.Close() }) // Its watch has already reported any error.
	return own.Watch(ctx, key, opts...)
}
