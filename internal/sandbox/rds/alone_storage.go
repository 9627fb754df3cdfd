package rds

import (
	"cmp"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

const (
	optimizing = "storage-optimization"
	// stripedFrom is the size in GiB from which gp3 is faster, and its speed can be chosen.
	stripedFrom = 400
	maxStorage  = 65536
)

// storage is a stand-alone instance's volume.
type storage struct {
	kind                   string
	size, iops, throughput int32
}

func storageOf(db *types.DBInstance) storage {
	return storage{val(db.StorageType), val(db.AllocatedStorage), val(db.Iops), val(db.StorageThroughput)}
}

func (v storage) store(db *types.DBInstance) {
	db.StorageType, db.AllocatedStorage, db.Iops, db.StorageThroughput = &v.kind, &v.size, nil, &v.throughput
	if v.iops > 0 {
		db.Iops = &v.iops
	}
}

func (v storage) provisioned() bool { return v.kind == "io1" || v.kind == "io2" }

// with returns the volume with the given values, and the speed that its type and size then imply.
func (v storage) with(kind *string, size, iops, throughput *int32) storage {
	v = storage{*cmp.Or(kind, &v.kind), *cmp.Or(size, &v.size), *cmp.Or(iops, &v.iops), *cmp.Or(throughput, &v.throughput)}
	switch {
	case v.provisioned():
		v.throughput = 0
	case v.kind != "gp3":
		v.iops, v.throughput = 0, 0
	case v.size < stripedFrom:
		v.iops, v.throughput = 3000, 125
	default:
		v.iops, v.throughput = max(v.iops, 12000), max(v.throughput, 500)
	}
	return v
}

// check refuses a call that led to this volume with values that do not suit it.
func (v storage) check(in *sdk.ModifyDBInstanceInput) error {
	smallest := int32(20)
	if v.provisioned() {
		smallest = 100
	}
	switch speed := val(in.Iops) > 0 || val(in.StorageThroughput) > 0; {
	case v.size < smallest || v.size > maxStorage:
		return invalidCombination("Invalid storage size for storage type %s: %d", v.kind, v.size)
	case v.kind == "gp3" && v.size < stripedFrom && speed:
		return invalidCombination("You can't specify IOPS or storage throughput for a storage size less than %d.", stripedFrom)
	case val(in.Iops) > 0 && v.iops != *in.Iops:
		return invalidCombination("Invalid IOPS for storage type %s: %d", v.kind, *in.Iops)
	case val(in.StorageThroughput) > 0 && v.throughput != *in.StorageThroughput:
		return invalidCombination("Invalid storage throughput for storage type %s: %d", v.kind, *in.StorageThroughput)
	case v.provisioned() && v.iops < 1000:
		return invalidCombination("The storage type %s requires iops to be specified.", v.kind)
	}
	return checkOneOf("StorageType", &v.kind, "standard", "gp2", "gp3", "io1", "io2")
}

// futureStorage is the volume with the pending changes made.
func (m *instance) futureStorage() storage {
	p := m.Own.Pending
	return storageOf(&m.DB).with(p.StorageType, p.AllocatedStorage, p.Iops, p.StorageThroughput)
}

// queueStorage notes a change of the volume, which waits for the maintenance window.
func (s *Service) queueStorage(m *instance, in *sdk.ModifyDBInstanceInput) error {
	if in.StorageType == nil && in.AllocatedStorage == nil && in.Iops == nil && in.StorageThroughput == nil {
		return nil
	}
	now, size := storageOf(&m.DB), in.AllocatedStorage
	if val(size) > now.size {
		size = new(max(*size, (now.size*11+9)/10)) // RDS rounds a growth up to a tenth.
	}
	to := m.futureStorage().with(in.StorageType, size, in.Iops, in.StorageThroughput)
	chosenSpeed := to.provisioned() || (to.kind == "gp3" && to.size >= stripedFrom)
	switch {
	case to != now && (m.Phase.Status == optimizing || !s.world.Reached(m.Own.OptimizedAt)):
		return invalidCombination("You can't currently modify the storage of this DB instance because the previous storage change is being optimized.")
	case to.size < now.size:
		return invalidCombination("Invalid storage size: the allocated storage cannot be reduced from %d to %d.", now.size, to.size)
	case chosenSpeed && (in.AllocatedStorage == nil || in.Iops == nil):
		return invalidCombination("You must specify both the storage size and iops when modifying the storage size or iops on a DB instance that has iops.")
	}
	p := &m.Own.Pending
	p.StorageType, p.AllocatedStorage = unlessEqual(&to.kind, &now.kind), unlessEqual(&to.size, &now.size)
	p.Iops, p.StorageThroughput = unlessEqual(&to.iops, &now.iops), unlessEqual(&to.throughput, &now.throughput)
	return to.check(in)
}

// limitStorage sets how far the storage may grow by itself. A limit of its size ends that.
func limitStorage(m *instance, limit *int32) error {
	if size := m.futureStorage().size; limit != nil && *limit != size && *limit*10 < size*11 {
		return invalidCombination("Max storage size must be at least 10 percent greater than storage size, which is %d.", size)
	}
	set(&m.DB.MaxAllocatedStorage, limit)
	return nil
}
