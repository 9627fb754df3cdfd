package rds

import (
	"cmp"
	"context"
	"errors"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func (s service) preflightAlone(ctx context.Context, w kind.Proposal[instanceSpec, instanceStatus]) ([]string, error) {
	p, want := newPreflight(s, w), w.Want
	switch {
	case !isOpenSource(want.Engine):
	case w.Have == nil:
		p.newAlone(ctx, want)
	default:
		p.changedAlone(ctx, want, *w.Have, w.Delta.Set)
	}
	return p.notes, p.refused
}

func (p *preflight) newAlone(ctx context.Context, want instanceSpec) {
	// version is the one that will run, or "" while that is not known.
	version, path := value(want.EngineVersion), "restoreFrom"
	if replicates(want) {
		path = "sourceDBInstanceID"
	} else if value(want.RestoreFrom).Snapshot != nil {
		p.noteDefaultNetwork(want.DBSubnetGroupName, want.VPCSecurityGroupIDs)
	}
	p.check(path, func() error {
		from, err := p.originOf(ctx, want)
		switch snapshot := value(want.RestoreFrom).Snapshot; {
		case errors.Is(err, kind.ErrNotFound) && snapshot != nil:
			return refuse("restoreFrom: the snapshot %q does not exist in this account and region: `aws rds describe-db-snapshots` lists those that do", snapshot.SnapshotIdentifier)
		case errors.Is(err, kind.ErrNotFound):
			return nil // The same plan may make it.
		}
		version = cmp.Or(version, value(from.spec.EngineVersion))
		return cmp.Or(err, from.check(want))
	})
	p.check("engineVersion", func() error {
		release, err := p.release(ctx, want.Engine, value(want.EngineVersion))
		switch {
		case err != nil || isCopy(want):
			return err
		case version == value(release.EngineVersion):
			return p.checkNotRetired(ctx, release)
		}
		version = cmp.Or(version, value(release.EngineVersion))
		return nil
	})
	p.check("dbInstanceClass", func() error { return p.checkClass(ctx, "dbInstanceClass", want.Engine, want.DBInstanceClass) })
	p.instanceGroup(ctx, "dbParameterGroupName", want.DBParameterGroupName, want.Engine, version)
}

func (p *preflight) changedAlone(ctx context.Context, want instanceSpec, have instance, set instanceSpec) {
	// Have holds a queued upgrade as made.
	engine, running, version := have.Have.Engine, have.Status.EngineVersion, value(cmp.Or(set.EngineVersion, have.Have.EngineVersion))
	group := set.DBParameterGroupName
	if set.EngineVersion != nil && !sameVersion(engine)(version, running) {
		p.check("engineVersion", func() error { return p.checkUpgrade(ctx, engine, running, version) })
		p.recall(ctx, failedInstanceUpgrade(), have.ID, "engineVersion")
	}
	if set.EngineVersion != nil && isMajorUpgrade(have, version) {
		// A major upgrade replaces the default group by itself, and has to be given a successor for any other.
		if group = want.DBParameterGroupName; group == nil && !isDefaultGroup(value(have.Have.DBParameterGroupName)) {
			group = have.Have.DBParameterGroupName
		}
	}
	p.instanceGroup(ctx, "dbParameterGroupName", group, engine, version)
	if class := set.DBInstanceClass; class != "" && class != have.Status.DBInstanceClass {
		p.check("dbInstanceClass", func() error { return p.checkClass(ctx, "dbInstanceClass", engine, class) })
		p.recall(ctx, failedResize(), have.ID, "dbInstanceClass")
	}
}
