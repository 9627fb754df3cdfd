package rds

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	everyAccount      = "all"
	maxSharedAccounts = 20
)

var accountID = regexp.MustCompile(`^[0-9]{12}$`)

// visibleSnapshot finds one of the caller's snapshots by name, or by ARN one of any region that its account may use.
func (s *Service) visibleSnapshot(c sim.Caller, name *string) (*snapshot, error) {
	parsed, err := arn.Parse(val(name))
	if err != nil {
		return s.snapshots.find(c, name)
	}
	owner := sim.Caller{Account: parsed.AccountID, Region: parsed.Region}
	snap, err := s.snapshots.find(owner, name)
	if err == nil && owner.Account != c.Account && !slices.Contains(snap.SharedWith, c.Account) && !slices.Contains(snap.SharedWith, everyAccount) {
		return nil, notFound(s.snapshots.notFoundCode, s.snapshots.noun, name)
	}
	return snap, err
}

func (snap *snapshot) inRegion(region string) bool {
	return strings.Contains(*snap.DB.DBClusterSnapshotArn, ":rds:"+region+":")
}

func (s *Service) copySnapshot(r *sim.Request, in *sdk.CopyDBClusterSnapshotInput) (*sdk.CopyDBClusterSnapshotOutput, error) {
	source, err := s.visibleSnapshot(r.Caller, in.SourceDBClusterSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	id, inherited := key(r.Caller, in.TargetDBClusterSnapshotIdentifier), source.DB.TagList
	if !val(in.CopyTags) {
		inherited = nil
	}
	tags, err := withTags(inherited, in.Tags)
	if err := cmp.Or(checkIdentifier("TargetDBClusterSnapshotIdentifier", in.TargetDBClusterSnapshotIdentifier, maxSnapshotName), err, s.checkTaken(source)); err != nil {
		return nil, err
	}
	switch encrypted := val(source.DB.StorageEncrypted); {
	case s.snapshots.Get(r.Scope(), id) != nil:
		return nil, snapshotExists(id)
	case !encrypted && in.KmsKeyId != nil:
		return nil, invalidCombination("Cannot copy an unencrypted DB cluster snapshot with a KMS key.")
	case encrypted && in.KmsKeyId == nil && !strings.HasPrefix(*source.DB.DBClusterSnapshotArn, r.RegionalARN("rds", "")):
		return nil, invalidValue("Must specify new KMS key for cross region or cross account encrypted snapshot copy.")
	}
	snap := *source
	snap.Phase, snap.SharedWith, snap.DB.TagList = s.enter("copying"), nil, tags
	snap.DB.DBClusterSnapshotIdentifier, snap.DB.DBClusterSnapshotArn, snap.DB.SourceDBClusterSnapshotArn = &id, new(s.snapshots.arn(r.Caller, id)), source.DB.DBClusterSnapshotArn
	if snap.DB.SnapshotCreateTime = new(s.world.Now()); in.KmsKeyId != nil {
		snap.DB.KmsKeyId = keyARN(r.Caller, in.KmsKeyId)
	}
	s.snapshots.Put(r.Scope(), id, &snap)
	return &sdk.CopyDBClusterSnapshotOutput{DBClusterSnapshot: s.showSnapshot(&snap)}, nil
}

func (s *Service) shareSnapshot(r *sim.Request, in *sdk.ModifyDBClusterSnapshotAttributeInput) (*sdk.ModifyDBClusterSnapshotAttributeOutput, error) {
	snap, err := s.snapshots.find(r.Caller, in.DBClusterSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	shared := append(without(snap.SharedWith, slices.Concat(in.ValuesToAdd, in.ValuesToRemove)...), in.ValuesToAdd...)
	switch encrypted := val(snap.DB.StorageEncrypted); {
	case val(in.AttributeName) != "restore":
		return nil, invalidValue("The only attribute of a snapshot is restore.")
	case slices.ContainsFunc(in.ValuesToAdd, func(v string) bool { return v != everyAccount && !accountID.MatchString(v) }):
		return nil, invalidValue("The attribute restore takes account ids, or all.")
	case encrypted && slices.Contains(in.ValuesToAdd, everyAccount):
		return nil, invalidValue("An encrypted snapshot cannot be shared publicly.")
	case len(in.ValuesToAdd) > 0 && val(snap.DB.KmsKeyId) == *keyARN(r.Caller, new("alias/aws/rds")):
		return nil, invalidValue("Sharing snapshots encrypted with the default service key for RDS is currently not supported.")
	case len(shared) > maxSharedAccounts:
		return nil, refused("SharedSnapshotQuotaExceeded", "A snapshot can be shared with at most %d accounts.", maxSharedAccounts)
	}
	if err := s.checkTaken(snap); err != nil {
		return nil, err
	}
	snap.SharedWith = shared
	s.snapshots.Put(r.Scope(), *snap.DB.DBClusterSnapshotIdentifier, snap)
	return &sdk.ModifyDBClusterSnapshotAttributeOutput{DBClusterSnapshotAttributesResult: snap.attributes()}, nil
}
