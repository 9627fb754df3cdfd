package rds

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Member[instanceSpec, instanceStatus] = instanceClient{}
	_ kind.Parent[clusterSpec, clusterStatus]   = clusterClient{}
	_ kind.Settler[clusterSpec, clusterStatus]  = clusterClient{}
)

func (s service) members(ctx context.Context, clusterID string) iter.Seq2[types.DBInstance, error] {
	return s.instances(ctx, &sdk.DescribeDBInstancesInput{Filters: []types.Filter{{Name: new("db-cluster-id"), Values: []string{clusterID}}}})
}

// stayingMembers names a cluster's instances whose deletion has not begun.
func (s service) stayingMembers(ctx context.Context, clusterID string) ([]string, error) {
	staying, err := names(s.members(ctx, clusterID), func(row types.DBInstance) string {
		if phase, _ := phaseOf("instance", value(row.DBInstanceStatus)); phase == kind.Deleting {
			return ""
		}
		return value(row.DBInstanceIdentifier)
	})
	return staying, aws.Wrap(err, "list the members of %s %q", clusterNoun, clusterID)
}

// Members implements kind.Parent. A Multi-AZ cluster's instances are part of it.
func (c clusterClient) Members(ctx context.Context, _ clusterSpec, have cluster) ([]string, error) {
	if !isAurora(have.Have.Engine) || len(have.Status.DBClusterMembers) == 0 {
		return nil, nil
	}
	return c.stayingMembers(ctx, have.ID)
}

// Group implements kind.Member. It reads the instances too, because a cluster
// goes on listing a member until its deletion has ended.
func (c instanceClient) Group(ctx context.Context, have instance) (kind.Group, error) {
	if have.Status.DBClusterIdentifier == "" {
		return kind.Group{}, kind.ErrNotFound
	}
	parent, err := c.cluster(ctx, have.Status.DBClusterIdentifier)
	if err != nil {
		return kind.Group{}, err
	}
	group := kind.Group{ID: parent.ID, Noun: clusterNoun.Name, Owner: parent.Mark.Owner, Protected: value(parent.Have.DeletionProtection), Leader: writerOf(parent)}
	readReplication(&group, parent)
	members, err := c.stayingMembers(ctx, parent.ID)
	if group.Scaled, group.Members = splitScaled(members); IsScaled(have.ID) {
		group.Scaled, group.Members = nil, members
	}
	return group, err
}

// readReplication leaves out the source of a global database's secondary, which can be without members.
func readReplication(group *kind.Group, c cluster) {
	self := aws.ToDBCluster.Tie("", kind.AddsTo, c.Status.DBClusterARN)
	group.Kind = self.Kind
	if source := value(c.Have.ReplicationSourceIdentifier); source != "" && c.Have.GlobalClusterIdentifier == nil {
		group.Source = source
		group.HowToPromote = "trimtab promote dbcluster " + c.ID
	}
	for _, name := range c.Status.ReadReplicaIdentifiers {
		replica := aws.ToDBCluster.Tie("", kind.AddsTo, name)
		group.Replicas = append(group.Replicas, kind.ReplicaGroup{Name: name, ID: replica.ID, In: cmp.Or(replica.In, self.In)})
	}
}

// Unsettled implements kind.Settler. After a change of port or version, RDS can
// call a cluster available while its members still restart.
func (c clusterClient) Unsettled(ctx context.Context, have cluster) (string, error) {
	if len(have.Status.DBClusterMembers) == 0 {
		return "", nil
	}
	interrupted, err := names(c.members(ctx, have.ID), func(row types.DBInstance) string { return interruption(row, value(have.Status.Port)) })
	return strings.Join(interrupted, ", "), aws.Wrap(err, "list the members of %s %q", clusterNoun, have.ID)
}

// interruption says how a member has yet to follow its cluster, or is empty. One
// that is stopped, failed or being deleted never will, so it is not waited for.
func interruption(member types.DBInstance, clusterPort int32) string {
	id, status, port := value(member.DBInstanceIdentifier), value(member.DBInstanceStatus), value(value(member.Endpoint).Port)
	switch phase, _ := phaseOf("instance", status); {
	case status == "rebooting" || status == "modifying" || status == statusUpgrading:
		return fmt.Sprintf("the member %s is %s", id, status)
	case phase.Serves() && port != 0 && clusterPort != 0 && port != clusterPort:
		return fmt.Sprintf("the member %s has yet to move to port %d", id, clusterPort)
	}
	return ""
}
