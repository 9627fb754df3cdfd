package etcdfiles

import (
	"maps"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
)

// replay makes the log's writes. It knows those that an API server sends: a put,
// a put or a deletion of one key if that has a given revision, and the end of a lease.
func (d *Data) replay(log entries) {
	for _, request := range log.requests {
		switch {
		case request.GetPut() != nil:
			d.put(request.Put)
		case request.GetTxn() != nil:
			d.transact(request.Txn)
		case request.GetLeaseRevoke() != nil:
			d.deleting(func() {
				maps.DeleteFunc(d.Values, func(_ string, kv *mvccpb.KeyValue) bool { return kv.Lease == request.LeaseRevoke.ID })
			})
		}
	}
}

func (d *Data) transact(txn *pb.TxnRequest) {
	if slices.ContainsFunc(txn.Compare, func(c *pb.Compare) bool { return d.Values[string(c.Key)].GetModRevision() != c.GetModRevision() }) {
		return
	}
	for _, op := range txn.Success {
		if put := op.GetRequestPut(); put != nil {
			d.put(put)
		} else if deletion := op.GetRequestDeleteRange(); deletion != nil {
			d.deleting(func() { delete(d.Values, string(deletion.Key)) })
		}
	}
}

func (d *Data) put(p *pb.PutRequest) {
	d.Revision++
	d.Values[string(p.Key)] = &mvccpb.KeyValue{Key: p.Key, Value: p.Value, Lease: p.Lease, ModRevision: d.Revision}
}

// deleting counts a revision only if something goes.
func (d *Data) deleting(do func()) {
	before := len(d.Values)
	if do(); len(d.Values) < before {
		d.Revision++
	}
}
