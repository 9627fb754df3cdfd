package rds

import (
	"cmp"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	gp3      = "gp3"
	magnetic = "standard"
	// stripedFrom is the size in GiB from which gp3 is faster, and its speed can be chosen.
	stripedFrom = 400
)

// speed is a volume's I/O operations and MiB per second.
type speed struct{ iops, throughput int32 }

var (
	smallGP3 = speed{3000, 125}
	largeGP3 = speed{12000, 500}
)

// volume is the storage that an instance is to have.
type volume struct {
	engine, kind string
	size         int32
	// asked is the spec's speed, and held the instance's.
	asked, held speed
}

// volumeOf lays want over have, which is zero for a new instance.
func volumeOf(want, have instanceSpec) volume {
	v := volume{
		engine: cmp.Or(want.Engine, have.Engine), kind: value(cmp.Or(want.StorageType, have.StorageType)),
		size:  max(value(want.AllocatedStorage), value(have.AllocatedStorage)),
		asked: speed{value(want.IOPS), value(want.StorageThroughput)}, held: speed{value(have.IOPS), value(have.StorageThroughput)},
	}
	switch {
	case v.kind != "":
	case v.asked.iops > 0:
		v.kind = "io1"
	default:
		v.kind = gp3
	}
	return v
}

// fixedSpeed returns the speed of a volume for which RDS refuses to be given one.
func (v volume) fixedSpeed() (s speed, fixed bool) {
	if v.kind == gp3 {
		return smallGP3, v.size < stripedFrom && isOpenSource(v.engine)
	}
	return speed{}, v.kind == "gp2" || v.kind == magnetic
}

func (v volume) striped() bool {
	return v.kind == gp3 && v.size >= stripedFrom && isOpenSource(v.engine)
}

// speed is what the volume will have. The speed of a small gp3 stands for that of a large one once it has grown.
func (v volume) speed() speed {
	if s, fixed := v.fixedSpeed(); fixed {
		return s
	}
	s := speed{cmp.Or(v.asked.iops, v.held.iops), cmp.Or(v.asked.throughput, v.held.throughput)}
	switch {
	case v.striped():
		return speed{max(s.iops, largeGP3.iops), max(s.throughput, largeGP3.throughput)}
	case v.kind != gp3:
		s.throughput = 0
	}
	return s
}

// check refuses a speed that the volume could never be seen to have.
func (v volume) check() error {
	s := v.speed()
	meets := func(asked, got, small int32) bool {
		return asked == 0 || asked == got || (v.striped() && asked == small)
	}
	switch {
	case (v.kind == "io1" || v.kind == "io2") && s.iops == 0:
		return kind.Invalid.Errorf("storageType %s needs iops", v.kind)
	case meets(v.asked.iops, s.iops, smallGP3.iops) && meets(v.asked.throughput, s.throughput, smallGP3.throughput):
		return nil
	case v.kind == gp3:
		return kind.Invalid.Errorf("iops and storageThroughput of gp3 are %d and %d below %d GiB, and at least %d and %d from there: remove them, or change them or allocatedStorage",
			smallGP3.iops, smallGP3.throughput, stripedFrom, largeGP3.iops, largeGP3.throughput)
	case v.asked.throughput != 0:
		return kind.Invalid.Errorf("storageThroughput is for gp3, and the storage is %s: remove it", v.kind)
	}
	return kind.Invalid.Errorf("iops is for gp3, io1 and io2, and the storage is %s: remove it", v.kind)
}

func changesStorage(set instanceSpec) bool {
	return set.AllocatedStorage != nil || set.StorageType != nil || set.IOPS != nil || set.StorageThroughput != nil
}

// readSpeed sets the speed that goes with the type and size, of which RDS lists no change while they are pending.
func readSpeed(have *instanceSpec) {
	s := volumeOf(instanceSpec{}, *have).speed()
	have.IOPS, have.StorageThroughput = &s.iops, &s.throughput
}

func respellStorage(want, have instanceSpec) instanceSpec {
	v, size := volumeOf(want, have), value(have.AllocatedStorage)
	agree(&have.AllocatedStorage, want.AllocatedStorage, func(want, have int32) bool { return have >= want })
	// Any limit up to the size means that the storage does not grow.
	agree(&have.MaxAllocatedStorage, want.MaxAllocatedStorage, func(want, have int32) bool { return want <= size && have <= size })
	// provider-aws copied the zeros and the speeds that RDS chose into specs. They ask for nothing.
	agree(&have.IOPS, want.IOPS, func(want, have int32) bool {
		return want == 0 || (v.striped() && want == smallGP3.iops && have == largeGP3.iops)
	})
	agree(&have.StorageThroughput, want.StorageThroughput, func(want, have int32) bool {
		return want == 0 || (v.striped() && want == smallGP3.throughput && have == largeGP3.throughput)
	})
	return have
}

// sendStorage completes a change of the storage. RDS takes a chosen speed only
// together with the size, and refuses one that cannot be chosen.
func sendStorage(set *instanceSpec, want, have instanceSpec) {
	v := volumeOf(want, have)
	if set.MaxAllocatedStorage != nil {
		set.MaxAllocatedStorage = new(max(*set.MaxAllocatedStorage, v.size)) // The size itself switches growth off.
	}
	if !changesStorage(*set) {
		return
	}
	if _, fixed := v.fixedSpeed(); fixed {
		set.IOPS, set.StorageThroughput = nil, nil
		return
	}
	s := v.speed()
	set.AllocatedStorage, set.IOPS, set.StorageThroughput = &v.size, nonEmpty(&s.iops), nonEmpty(&s.throughput)
}

// newStorage returns want with the storage to ask for at first. source holds that of what is copied, if anything.
func newStorage(want, source instanceSpec) instanceSpec {
	switch least := value(source.AllocatedStorage); {
	case isCopy(want) && (least == 0 || value(want.AllocatedStorage) <= least):
		want.AllocatedStorage = nil // The copy gets its source's, and an update adds what is missing.
	case isCopy(want):
		want.AllocatedStorage = new(max(*want.AllocatedStorage, (least*11+9)/10)) // RDS adds no less than a tenth.
	}
	v := volumeOf(want, source)
	if value(want.MaxAllocatedStorage) <= v.size {
		want.MaxAllocatedStorage = nil
	}
	if _, fixed := v.fixedSpeed(); fixed || v.asked == (speed{}) {
		want.IOPS, want.StorageThroughput = nil, nil
	} else {
		s := v.speed()
		want.IOPS, want.StorageThroughput = nonEmpty(&s.iops), nonEmpty(&s.throughput)
	}
	return want
}
