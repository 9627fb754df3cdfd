//go:build unix

package faults

import (
	"errors"
	"slices"
)

// addStandAlone adds an instance with a generated password, of either kind.
func (tr *trial) addStandAlone() {
	const fields = "region: us-east-1, engine: postgres, dbInstanceClass: db.m6g.large, masterUsername: app, allocatedStorage: 20, "
	var o *object
	if tr.dice.IntN(2) == 0 {
		o = tr.add("rds.aws", "v1alpha1", "DBInstance", "alone-generated", fields+"autogeneratePassword: true, applyImmediately: true, skipFinalSnapshot: true")
	} else {
		o = tr.add("database.aws", "v1beta1", "RDSInstance", "alone-generated", fields+"applyModificationsImmediately: true, skipFinalSnapshotBeforeDeletion: true")
	}
	size := int32(20)
	o.agrees = func() error {
		db, exists := tr.cloud.RDS.Instance(o.GetName())
		if !exists {
			return errors.New("there is no instance")
		}
		return errors.Join(
			differs("the published password", tr.published(o, "password"), tr.cloud.RDS.InstancePassword(o.GetName())),
			differs("the storage", *db.AllocatedStorage, size))
	}
	rotate := func() {
		tr.patch(o.Unstructured, `{"metadata": {"annotations": {"trimtab.io/password-revision": "%d"}}}`, tr.dice.Uint32())
	}
	grow := func() {
		size *= 2
		tr.patch(o.Unstructured, `{"spec": {"forProvider": {"allocatedStorage": %d}}}`, size)
	}
	// Each comes twice, so that half of the meddling is with this instance.
	tr.may(slices.Repeat([]func(){rotate, grow, func() { tr.delete(tr.secret(o.GetName())) }}, 2)...)
	tr.may(func() { tr.remove(o) })
}
