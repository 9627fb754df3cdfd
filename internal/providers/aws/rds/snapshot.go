package rds

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	manualSnapshot   = "manual"
	attributeRestore = "restore"
	everyAccount     = "all"
)

var snapshotNoun = aws.Noun{Name: "DB cluster snapshot", NotFound: []string{"DBClusterSnapshotNotFoundFault"}}

type (
	snapshotSpec   = v1alpha1.DBClusterSnapshotParameters
	snapshotStatus = v1alpha1.DBClusterSnapshotObservation
	snapshot       = kind.Remote[snapshotSpec, snapshotStatus]
)

// Snapshot defines DBClusterSnapshot.
func Snapshot() kind.Definition[snapshotSpec, snapshotStatus] {
	return kind.Definition[snapshotSpec, snapshotStatus]{
		CostlyList: true, LeftByOthers: true,
		// A cluster files its password for a snapshot under the same name, so an object that takes that one over finds it.
		KeptAs:       "snapshot",
		Password:     func(snapshotSpec) kind.PasswordSource { return kind.PasswordSource{Inherits: true} },
		Validate:     validateSnapshot,
		CheckNewID:   func(id string, _ snapshotSpec) error { return checkIdentifier(snapshotNoun, id, maxIdentifier) },
		CheckCreate:  checkSnapshotCreate,
		Ties:         snapshotTies,
		Awaits:       func(want snapshotSpec) []kind.Tie { return aws.AliasesIn(snapshotKeys(want, snapshotSpec{})...) },
		HowToRestore: "delete the object",
		Respell: func(want, have snapshotSpec) snapshotSpec {
			agree(&have.KMSKeyID, want.KMSKeyID, sameKey)
			return have
		},
		Seed: func(want snapshotSpec) kind.Seed {
			if want.SourceDBClusterSnapshotIdentifier != nil {
				return kind.Replica
			}
			return kind.Moment
		},
		FinalSnapshot: func(snapshotSpec, snapshot) string { return "" },
		Facts:         snapshotFacts,
		Permissions:   snapshotPermissions(),
	}
}

func validateSnapshot(id string, want snapshotSpec) error {
	if i := slices.IndexFunc(want.SharedAccounts, func(account string) bool { return strings.EqualFold(account, everyAccount) }); i >= 0 {
		return kind.Invalid.Errorf("sharedAccounts: Trimtab never makes a snapshot public: list the accounts' ids")
	}
	// RDS's own snapshots have a prefix, and a final one may have a longer name.
	return cmp.Or(
		checkIdentifier(snapshotNoun, strings.TrimPrefix(strings.TrimPrefix(id, "rds:"), "awsbackup:"), maxGroupName), checkKey("kmsKeyID", want.KMSKeyID),
		aws.CheckExpanded("dbClusterIdentifier", value(want.DBClusterIdentifier)),
		aws.CheckExpanded("sourceDBClusterSnapshotIdentifier", value(want.SourceDBClusterSnapshotIdentifier)),
	)
}

func checkSnapshotCreate(want snapshotSpec) error {
	switch copies := want.SourceDBClusterSnapshotIdentifier != nil; {
	case !copies && want.DBClusterIdentifier == nil:
		return kind.Invalid.Errorf("a new snapshot needs dbClusterIdentifier or sourceDBClusterSnapshotIdentifier, or a reference for one of them")
	case !copies && want.KMSKeyID != nil:
		return kind.Invalid.Errorf("a snapshot has its cluster's key: remove kmsKeyID, and give it to a second DBClusterSnapshot that copies this one")
	}
	return nil
}

func snapshotTies(want snapshotSpec, have *snapshot, delta kind.Delta[snapshotSpec]) []kind.Tie {
	switch {
	case have == nil:
		return []kind.Tie{
			aws.ToDBCluster.Tie("dbClusterIdentifier", kind.Copies, value(want.DBClusterIdentifier)),
			indirectTie("sourceDBClusterSnapshotIdentifier", kind.Copies, throughSnapshot, value(want.SourceDBClusterSnapshotIdentifier)),
		}
	case len(delta.Set.SharedAccounts) > 0:
		return []kind.Tie{indirectTie("sharedAccounts", kind.Shares, throughSnapshot, have.ID)}
	}
	return nil
}

func snapshotKeys(want, have snapshotSpec) []aws.KeyField {
	return []aws.KeyField{{Path: "kmsKeyID", Want: want.KMSKeyID, Have: have.KMSKeyID}}
}

type snapshotClient struct {
	service
	aliases *aws.KeyAliases
}

var (
	_ kind.Heir[snapshotSpec, snapshotStatus]     = snapshotClient{}
	_ kind.Verifier[snapshotSpec, snapshotStatus] = snapshotClient{}
)

// NewSnapshotClient reaches the cluster snapshots of a session's account and region.
func NewSnapshotClient(s *aws.Session) kind.Client[snapshotSpec, snapshotStatus] {
	return snapshotClient{newService(s), s.KeyAliases()}
}

func (c snapshotClient) Get(ctx context.Context, id string, _ snapshotSpec) (snapshot, error) {
	row, err := c.clusterSnapshot(ctx, id)
	if err != nil {
		return snapshot{}, err
	}
	s, err := readSnapshot(row)
	if err != nil || s.Status.SnapshotType != manualSnapshot {
		return s, err
	}
	return c.withSharing(ctx, s)
}

func (c snapshotClient) withSharing(ctx context.Context, s snapshot) (snapshot, error) {
	out, err := c.api.DescribeDBClusterSnapshotAttributes(ctx, &sdk.DescribeDBClusterSnapshotAttributesInput{DBClusterSnapshotIdentifier: &s.ID})
	if aws.HasCode(err, snapshotNoun.NotFound...) {
		return s, kind.ErrNotFound
	} else if err != nil {
		return s, aws.Wrap(err, "read who may restore %s %q", snapshotNoun, s.ID)
	}
	for _, attribute := range value(out.DBClusterSnapshotAttributesResult).DBClusterSnapshotAttributes {
		if value(attribute.AttributeName) == attributeRestore {
			s.Have.SharedAccounts = slices.Sorted(slices.Values(attribute.AttributeValues))
		}
	}
	if slices.Contains(s.Have.SharedAccounts, everyAccount) {
		s.Notices = append(s.Notices, "the snapshot is PUBLIC, so any account can restore it: sharedAccounts: [] ends that")
	}
	return s, nil
}

// List leaves out who may restore each, which takes a call of its own.
func (c snapshotClient) List(ctx context.Context) iter.Seq2[snapshot, error] {
	return aws.Reader[types.DBClusterSnapshot, snapshotSpec, snapshotStatus]{
		Noun: snapshotNoun,
		Describe: func(ctx context.Context, _ *string) iter.Seq2[types.DBClusterSnapshot, error] {
			return c.clusterSnapshots(ctx, &sdk.DescribeDBClusterSnapshotsInput{SnapshotType: new(manualSnapshot)})
		},
		Listed: func(row types.DBClusterSnapshot) bool { return protocol(value(row.Engine)) != "" },
		Read: func(_ context.Context, row types.DBClusterSnapshot) (snapshot, error) {
			s, err := readSnapshot(row)
			s.Covers = func(snapshotSpec) bool { return false }
			return s, err
		},
	}.List(ctx)
}

func readSnapshot(row types.DBClusterSnapshot) (snapshot, error) {
	s := snapshot{ID: value(row.DBClusterSnapshotIdentifier), Have: snapshotSpec{DBClusterIdentifier: row.DBClusterIdentifier, KMSKeyID: row.KmsKeyId}}
	s.Have.Tags, s.Mark = tagType.Split(row.TagList)
	s.Details = map[string]string{"username": value(row.MasterUsername), "arn": value(row.DBClusterSnapshotArn)}
	switch status := value(row.Status); status {
	case "copying":
		s.Phase, s.Message = kind.Creating, "the snapshot is being copied"
	case "deleted":
		s.Phase = kind.Deleting
	default:
		s.Phase, s.Message = phaseOf("snapshot", status)
	}
	return s, transfer(row, &s.Status)
}

// Verify implements kind.Verifier.
func (c snapshotClient) Verify(ctx context.Context, want snapshotSpec, have snapshot) (kind.Verification, error) {
	return c.aliases.Verify(ctx, snapshotKeys(want, have.Have)...)
}

// Kin implements kind.Heir. Once taken, a snapshot's password never changes.
func (c snapshotClient) Kin(ctx context.Context, want snapshotSpec, have *snapshot) (kind.Kin, error) {
	switch {
	case have != nil:
	case want.SourceDBClusterSnapshotIdentifier != nil:
		return c.kinOfSnapshot(ctx, *want.SourceDBClusterSnapshotIdentifier)
	case want.DBClusterIdentifier != nil:
		source, err := c.cluster(ctx, *want.DBClusterIdentifier)
		if err != nil || source.PasswordByCloud {
			return kind.Kin{}, unlessMissing(err)
		}
		r := clusterNamed(source.Status.DBClusterARN)
		r.Mark, r.Pending = source.Mark, source.PasswordPending || source.Mark.PasswordID == kind.PasswordUnset
		return kind.Kin{Relatives: []kind.Relative{r}, Follows: source.ID}, nil
	}
	return kind.Kin{}, nil
}

// kinOfSnapshot is the Kin of what is about to be made from a snapshot. Another account keeps its passwords to itself.
func (s service) kinOfSnapshot(ctx context.Context, name string) (kind.Kin, error) {
	parsed, _ := arn.Parse(name) // A plain name is of this account and region.
	if cmp.Or(parsed.AccountID, s.session.Account) != s.session.Account {
		return kind.Kin{}, nil
	}
	there, err := s.in(ctx, parsed.Region)
	if err != nil {
		return kind.Kin{}, err
	}
	row, err := there.clusterSnapshot(ctx, name)
	if err != nil {
		return kind.Kin{}, unlessMissing(err)
	}
	r := kind.Relative{Kind: aws.ToDBClusterSnapshot.Kind(), ID: value(row.DBClusterSnapshotIdentifier), At: kind.Location{Account: s.session.Account, Region: there.session.Region}}
	_, r.Mark = tagType.Split(row.TagList)
	for i := range r.Mark.Sends {
		r.Mark.Sends[i].Began = kind.Send{}.Began // No call can reach a snapshot any more.
	}
	return kind.Kin{Relatives: []kind.Relative{r}, Follows: r.ID}, nil
}

func (c snapshotClient) Create(ctx context.Context, r kind.Request[snapshotSpec]) (kind.Result, error) {
	want, tags := r.Want, tagType.Marked(r.Want.Tags, r.Mark)
	if want.SourceDBClusterSnapshotIdentifier == nil {
		_, err := c.api.CreateDBClusterSnapshot(ctx, &sdk.CreateDBClusterSnapshotInput{DBClusterSnapshotIdentifier: &r.ID, DBClusterIdentifier: want.DBClusterIdentifier, Tags: tags})
		return snapshotNoun.Wrote("take", r.ID, err)
	}
	in := &sdk.CopyDBClusterSnapshotInput{
		TargetDBClusterSnapshotIdentifier: &r.ID, SourceDBClusterSnapshotIdentifier: want.SourceDBClusterSnapshotIdentifier, KmsKeyId: want.KMSKeyID, Tags: tags,
	}
	// Outside the standard partition, RDS wants a request that is signed for the source's region. The SDK makes one from this.
	if source, _ := arn.Parse(*in.SourceDBClusterSnapshotIdentifier); c.session.Partition != "aws" && source.Region != c.session.Region {
		in.SourceRegion = nonEmpty(&source.Region)
	}
	_, err := c.api.CopyDBClusterSnapshot(ctx, in)
	return snapshotNoun.Wrote("copy to", r.ID, err)
}

func (c snapshotClient) Update(ctx context.Context, r kind.Request[snapshotSpec], have snapshot, delta kind.Delta[snapshotSpec]) (kind.Result, error) {
	// Access is taken away in a call of its own, so that a refusal to give some cannot hold that up.
	for _, in := range []sdk.ModifyDBClusterSnapshotAttributeInput{{ValuesToRemove: delta.Remove.SharedAccounts}, {ValuesToAdd: delta.Set.SharedAccounts}} {
		if in.DBClusterSnapshotIdentifier, in.AttributeName = &r.ID, new(attributeRestore); len(in.ValuesToAdd)+len(in.ValuesToRemove) == 0 {
			continue
		}
		if _, err := c.api.ModifyDBClusterSnapshotAttribute(ctx, &in); err != nil {
			return snapshotNoun.Wrote("share", r.ID, err)
		}
	}
	return kind.Result{}, c.tagger(have.Status.DBClusterSnapshotARN).Update(ctx, delta.Set.Tags, delta.Remove.Tags)
}

func (c snapshotClient) SetMark(ctx context.Context, have snapshot, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.Status.DBClusterSnapshotARN).SetMark(ctx, have.Mark, m)
}

func (c snapshotClient) Delete(ctx context.Context, r kind.Request[snapshotSpec], _ snapshot) (kind.Result, error) {
	_, err := c.api.DeleteDBClusterSnapshot(ctx, &sdk.DeleteDBClusterSnapshotInput{DBClusterSnapshotIdentifier: &r.ID})
	return snapshotNoun.Deleted(r.ID, err)
}
