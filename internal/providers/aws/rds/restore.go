package rds

import (
	"context"
	"errors"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const deprecated = "deprecated"

// chooseRestoredVersion sets the version for the restore of a snapshot. Left
// to itself, RDS takes the region's default, which may be a later major version.
func (s service) chooseRestoredVersion(ctx context.Context, want clusterSpec, in *sdk.CreateDBClusterInput) error {
	snapshot, err := s.clusterSnapshot(ctx, want.RestoreFrom.Snapshot.SnapshotIdentifier)
	if errors.Is(err, kind.ErrNotFound) {
		return nil // It is an instance's snapshot, or else the restore reports it missing.
	} else if err != nil {
		return err
	}
	version, err := offerings{s, &kind.Peers{}}.restoredVersion(ctx, want, snapshot)
	in.EngineVersion = nonEmpty(&version)
	return kind.Invalid.Wrap(err)
}

// restoredVersion is the snapshot's own version wherever that meets the spec's,
// since RDS refuses an earlier one. Its only error is a refusal.
func (o offerings) restoredVersion(ctx context.Context, want clusterSpec, snapshot types.DBClusterSnapshot) (string, error) {
	floor, held := value(want.EngineVersion), value(snapshot.EngineVersion)
	switch {
	case held == "" || !strings.EqualFold(value(snapshot.Engine), want.Engine):
		return floor, nil
	case floor == "" || sameVersion(want.Engine)(floor, held):
		return o.unlessRetired(ctx, want.Engine, held), nil
	case parseVersion(want.Engine, held).majorStep(parseVersion(want.Engine, floor)) < 0:
		return "", refuse("engineVersion %q is earlier than the snapshot's %s: set it to %q, or remove it", floor, held, majorOf(want.Engine, held))
	}
	return floor, nil
}

// unlessRetired replaces a version that RDS no longer offers by its nearest upgrade
// in the same major version. If the look-up fails, the restore reports any problem.
func (o offerings) unlessRetired(ctx context.Context, engine, version string) string {
	release, _ := o.release(ctx, engine, version)
	targets := slices.DeleteFunc(slices.Clone(release.ValidUpgradeTarget), func(t types.UpgradeTarget) bool { return value(t.IsMajorVersionUpgrade) })
	if value(release.Status) != deprecated || len(targets) == 0 {
		return version
	}
	return value(slices.MinFunc(targets, func(a, b types.UpgradeTarget) int {
		sign, _ := order(parseVersion(engine, value(a.EngineVersion)).parts, parseVersion(engine, value(b.EngineVersion)).parts)
		return sign
	}).EngineVersion)
}

// leaveMonitoring takes out of a restore what RDS refuses in it, even when switched off. The
// modify that follows sets it. Only a Limitless cluster is restored with it.
func leaveMonitoring(in *sdk.CreateDBClusterInput) {
	if !strings.HasSuffix(value(in.EngineVersion), "-limitless") {
		in.MonitoringInterval, in.MonitoringRoleArn = nil, nil
		in.EnablePerformanceInsights, in.PerformanceInsightsKMSKeyId, in.PerformanceInsightsRetentionPeriod = nil, nil, nil
	}
}

// checkSnapshot refuses fixed values that the copy would not get, and so could never match.
func checkSnapshot(want clusterSpec, id string, snapshot types.DBClusterSnapshot) error {
	engine, user, encrypted := value(snapshot.Engine), value(snapshot.MasterUsername), value(snapshot.StorageEncrypted)
	switch {
	case isAurora(engine) && !strings.EqualFold(engine, want.Engine):
		return refuse("restoreFrom: the snapshot %q is of the engine %s: set engine to that", id, engine)
	case user != "" && want.MasterUsername != nil && *want.MasterUsername != user:
		return refuse("masterUsername: the snapshot %q has the user %q, and so will its copy: give that, or remove the field", id, user)
	case encrypted && switchedOff(want.StorageEncrypted):
		return refuse("storageEncrypted: the snapshot %q is encrypted, and so will its copy be: remove the field", id)
	case switchedOff(snapshot.StorageEncrypted) && value(want.StorageEncrypted) && want.KMSKeyID == nil:
		return refuse("storageEncrypted: the snapshot %q has no KMS key, so its copy needs one: give kmsKeyID, such as alias/aws/rds, or remove the field", id)
	}
	return nil
}

// setsFirstPassword reports whether a modify replaces the password that a restored cluster has from its source.
// No mark records that where RDS is to manage the password, so a cluster with no member stands for a new one.
func setsFirstPassword(in *sdk.ModifyDBClusterInput, want clusterSpec, have cluster) bool {
	own := in.MasterUserPassword != nil && have.Mark.PasswordID == kind.PasswordUnset
	managed := value(in.ManageMasterUserPassword) && len(have.Status.DBClusterMembers) == 0
	return restoresUsers(want) && (own || managed)
}
