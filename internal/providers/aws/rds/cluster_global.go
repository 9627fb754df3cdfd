package rds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// This file holds what a cluster does as part of a global database, or of a replication.

// farTimeout keeps a region that has gone from holding up the others.
const farTimeout = 10 * time.Second

var (
	_ kind.Heir[clusterSpec, clusterStatus]      = clusterClient{}
	_ kind.Conductor[clusterSpec, clusterStatus] = clusterClient{}
)

func isSecondary(c cluster) bool {
	return c.Status.GlobalClusterIdentifier != "" && c.Status.ReplicationSourceIdentifier != ""
}

func writerOf(c cluster) string {
	for _, m := range c.Status.DBClusterMembers {
		if value(m.IsClusterWriter) {
			return m.DBInstanceIdentifier
		}
	}
	return ""
}

func clusterNamed(arn string) kind.Relative {
	tie := aws.ToDBCluster.Tie("", kind.Copies, arn)
	return kind.Relative{Kind: tie.Kind, ID: tie.ID, At: tie.In}
}

func describeCluster(arn string) string {
	r := clusterNamed(arn)
	return r.ID + " in " + r.At.Region
}

// clusterAt reads a cluster of any region of this account.
func (s service) clusterAt(ctx context.Context, arn string) (service, cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, farTimeout)
	defer cancel()
	r := clusterNamed(arn)
	there, err := s.in(ctx, r.At.Region)
	if err != nil {
		return s, cluster{}, err
	}
	c, err := there.cluster(ctx, r.ID)
	return there, c, err
}

// relatives reads the marks of some clusters. One that is gone or in another account is none.
// first is the first that could be read.
func (s service) relatives(ctx context.Context, arns []string) (kin kind.Kin, first cluster) {
	for _, arn := range arns {
		r := clusterNamed(arn)
		if r.ID == "" || r.At.Account != s.session.Account {
			continue
		}
		_, c, err := s.clusterAt(ctx, arn)
		if isMissing(err) {
			continue
		}
		if r.Mark, r.Pending, r.Unread = c.Mark, c.PasswordPending, err != nil; r.Unread {
			kin.Notices = append(kin.Notices, describeCluster(arn)+" cannot be read, so a change of the password there may be missed")
		} else if first.ID == "" {
			first = c
		}
		kin.Relatives = append(kin.Relatives, r)
	}
	return kin, first
}

// Kin implements kind.Heir.
func (c clusterClient) Kin(ctx context.Context, want clusterSpec, have *cluster) (kin kind.Kin, _ error) {
	global, source, self := value(want.GlobalClusterIdentifier), value(want.ReplicationSourceIdentifier), ""
	if have != nil {
		global, source, self = have.Status.GlobalClusterIdentifier, have.Status.ReplicationSourceIdentifier, have.Status.DBClusterARN
	}
	switch snapshot := value(want.RestoreFrom).Snapshot; {
	case global != "":
		return c.kinInGlobal(ctx, global, self)
	case source != "":
		kin, _ = c.relatives(ctx, []string{source})
		kin.Follows = source
	case have == nil && snapshot != nil && !clusterPassword(want).Managed() && !value(want.ManageMasterUserPassword):
		return c.kinOfSnapshot(ctx, snapshot.SnapshotIdentifier)
	case have != nil:
		for _, replica := range have.Status.ReadReplicaIdentifiers {
			kin.Followers = append(kin.Followers, clusterNamed(replica))
		}
	}
	return kin, nil
}

func (c clusterClient) kinInGlobal(ctx context.Context, id, self string) (kind.Kin, error) {
	g, err := c.global(ctx, id)
	switch {
	case isMissing(err):
		return kind.Kin{}, nil
	case kind.ClassOf(aws.Classify(err)) == kind.Denied:
		return kind.Kin{Notices: []string{"its global database may not be read, so a change of the password in another region may be missed"}}, nil
	case err != nil:
		return kind.Kin{}, err
	}
	all := clustersOf(g.Status)
	kin, _ := c.relatives(ctx, without(all, []string{self}))
	if len(all) > 0 && all[0] != self {
		kin.Follows = describeCluster(all[0])
	}
	kin.Relatives = append(kin.Relatives, kind.Relative{Kind: aws.ToGlobalCluster.Kind(), ID: g.ID, At: kind.Location{Account: c.session.Account}, Mark: g.Mark})
	kin.Followers = kin.Relatives
	return kin, nil
}

// joinGlobal fits the create to the global database as it is now.
func (c clusterClient) joinGlobal(ctx context.Context, r kind.Request[clusterSpec], in *sdk.CreateDBClusterInput) error {
	id := *r.Want.GlobalClusterIdentifier
	g, err := c.global(ctx, id)
	if isMissing(err) {
		return kind.Blocked.Errorf("waiting for the %s %q, which does not exist", globalNoun, id)
	} else if err != nil {
		return err
	}
	if running := g.Status.EngineVersion; running != "" && (in.EngineVersion == nil || sameVersion(r.Want.Engine)(*in.EngineVersion, running)) {
		in.EngineVersion = &running
	}
	in.StorageEncrypted = cmp.Or(in.StorageEncrypted, g.Have.StorageEncrypted)
	switch hasPrimary := len(g.Status.GlobalClusterMembers) > 0; {
	case !hasPrimary && r.Password == "":
		return kind.Blocked.Errorf("waiting for the %s %q to have a primary cluster, which is one with masterUsername and a password", globalNoun, id)
	case !hasPrimary:
		return nil
	case r.Password != "":
		return kind.NotYet.Errorf("another cluster has just become the primary of the %s %q", globalNoun, id)
	case value(in.StorageEncrypted):
		in.KmsKeyId = cmp.Or(in.KmsKeyId, new("alias/aws/rds")) // RDS wants to be told, since the primary's key is of another region.
	}
	in.MasterUsername, in.DatabaseName = nil, nil
	return nil
}

func (s service) leaveGlobal(ctx context.Context, id, clusterARN string) error {
	_, err := s.api.RemoveFromGlobalCluster(ctx, &sdk.RemoveFromGlobalClusterInput{GlobalClusterIdentifier: &id, DbClusterIdentifier: &clusterARN})
	return aws.Wrap(err, "leave the %s %q", globalNoun, id)
}

// leaveForDeletion takes a cluster out of its global database. RDS lets the primary go last.
func (c clusterClient) leaveForDeletion(ctx context.Context, have cluster) (left bool, _ error) {
	g, err := c.global(ctx, have.Status.GlobalClusterIdentifier)
	switch all := clustersOf(g.Status); {
	case isMissing(err) || (err == nil && !slices.Contains(all, have.Status.DBClusterARN)):
		return false, nil
	case err != nil:
		return false, err
	case all[0] == have.Status.DBClusterARN && len(all) > 1:
		return false, kind.Blocked.Errorf("it is the primary of the %s %q, and waits for the secondary clusters to be deleted or promoted: %s", globalNoun, g.ID, strings.Join(all[1:], ", "))
	}
	return true, c.leaveGlobal(ctx, g.ID, have.Status.DBClusterARN)
}

// Conduct implements kind.Conductor, for an upgrade.
func (c clusterClient) Conduct(ctx context.Context, cue kind.Cue[clusterSpec, clusterStatus]) (kind.Course, error) {
	if cue.Have == nil || cue.Delta.Set.EngineVersion == nil {
		return kind.Course{}, nil
	}
	have, to := *cue.Have, *cue.Delta.Set.EngineVersion
	major, global := majorStep(have, have.Status.EngineVersion, to) > 0, have.Status.GlobalClusterIdentifier
	switch {
	case global != "" && major:
		return kind.Course{
			Hold: kind.Blocked.Errorf("RDS makes a major upgrade of all clusters of the %s %q at once: it waits for that one's engineVersion to be %q", globalNoun, global, to),
			Held: []string{"engineVersion", "dbClusterParameterGroupName"},
		}, nil
	case global != "" && !isSecondary(have):
		return c.awaitSecondaries(ctx, have, to)
	case major && (len(have.Status.DBClusterMembers) > 0 || !isAurora(have.Have.Engine)):
		return c.archiveOfCluster(have).beforeUpgrade(ctx, cue.Pace, majorOf(have.Have.Engine, to), clusterSteps(cue.Want, have, cue.Delta, false))
	}
	return kind.Course{}, nil
}

// awaitSecondaries keeps a primary from running a later version than they do, which RDS refuses.
func (c clusterClient) awaitSecondaries(ctx context.Context, have cluster, to string) (kind.Course, error) {
	g, err := c.global(ctx, have.Status.GlobalClusterIdentifier)
	if err != nil {
		return kind.Course{}, unlessMissing(err)
	}
	for _, arn := range without(clustersOf(g.Status), []string{have.Status.DBClusterARN}) {
		_, other, err := c.clusterAt(ctx, arn)
		if err != nil {
			return kind.Course{}, unlessMissing(fmt.Errorf("read %s: %w", describeCluster(arn), err))
		}
		if !sameVersion(have.Have.Engine)(to, other.Status.EngineVersion) {
			hold := kind.Blocked.Errorf("the upgrade waits for the secondary cluster %s to run %s: set that on it, or on the GlobalCluster", describeCluster(arn), to)
			return kind.Course{Hold: hold, Held: []string{"engineVersion"}}, nil
		}
	}
	return kind.Course{}, nil
}

// replicationNotices tell of a replication that the spec no longer matches, which no apply changes.
func replicationNotices(declared bool, source, field, kindName, id string) []string {
	switch {
	case source != "" && !declared:
		return []string{fmt.Sprintf("it still replicates %s, and takes no writes: removing %s does not end that, and `trimtab promote %s %s` does", source, field, kindName, id)}
	case source == "" && declared:
		return []string{"it has been promoted, on request or by a deletion that was begun, and cannot replicate again: remove " + field + " and its reference from the manifest"}
	}
	return nil
}

func clusterReplicationNotices(want clusterSpec, have cluster) []string {
	source := have.Status.ReplicationSourceIdentifier
	if isSecondary(have) || (want.GlobalClusterIdentifier != nil && have.Status.GlobalClusterIdentifier == "") {
		// A cluster that a global database was made from names none, and is a secondary after a switchover.
		if have.Status.GlobalClusterIdentifier != "" && want.MasterUsername != nil {
			return nil
		}
		return replicationNotices(want.GlobalClusterIdentifier != nil, source, "globalClusterIdentifier", "dbcluster", have.ID)
	}
	return replicationNotices(want.ReplicationSourceIdentifier != nil && have.Status.GlobalClusterIdentifier == "", source, "replicationSourceIdentifier", "dbcluster", have.ID)
}
