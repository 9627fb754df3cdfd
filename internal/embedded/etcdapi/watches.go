package etcdapi

import (
	"context"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

const (
	// historyTime is how long a change is kept, at least, for a client that resumes a watch or a list.
	historyTime = 5 * time.Minute
	// progressPeriod is well within historyTime, so that a quiet watch can resume too.
	progressPeriod = time.Minute
)

type watcher struct {
	clientv3.Watcher
	store *state.Store
}

func (w watcher) Watch(ctx context.Context, key string, options ...clientv3.OpOption) clientv3.WatchChan {
	op, out := clientv3.OpWatch(key, options...), make(chan clientv3.WatchResponse, 1)
	watch, err := w.store.Watch(rangeOf(op), max(op.Rev()-1, 0))
	if err != nil {
		out <- clientv3.WatchResponse{Canceled: true, CompactRevision: op.Rev()}
		close(out)
		return out
	}
	go func() {
		defer close(out)
		defer watch.Stop()
		forward(ctx, watch, op.IsProgressNotify(), out)
	}()
	return out
}

func forward(ctx context.Context, watch *state.Watch, reportProgress bool, out chan<- clientv3.WatchResponse) {
	ticker := time.NewTicker(progressPeriod)
	defer ticker.Stop()
	for {
		progressDue := false
		select {
		case <-ctx.Done():
			return
		case <-watch.Ready():
		case <-ticker.C:
			progressDue = reportProgress
		}
		changes, revision := watch.Take()
		if len(changes) == 0 && !progressDue {
			continue
		}
		response := clientv3.WatchResponse{Header: &pb.ResponseHeader{Revision: revision}}
		for _, c := range changes {
			response.Events = append(response.Events, eventOf(c))
		}
		select {
		case <-ctx.Done():
			return
		case out <- response:
		}
	}
}

func eventOf(c state.Change) *clientv3.Event {
	event := &clientv3.Event{Type: clientv3.EventTypePut, Kv: keyValue(c.New), PrevKv: keyValue(c.Old)}
	if c.New.Deleted() {
		event.Type = clientv3.EventTypeDelete
	} else if event.PrevKv == nil {
		event.Kv.CreateRevision = c.New.Revision
	}
	return event
}

// Tidy drops old history and expired objects until ctx ends, as etcd's compaction and leases would.
func Tidy(ctx context.Context, store *state.Store) {
	ticker := time.NewTicker(historyTime)
	defer ticker.Stop()
	for revision := store.Forget(0); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			revision = store.Forget(revision)
			_ = store.Expire(now) // The store reports its failure to its owner.
		}
	}
}
