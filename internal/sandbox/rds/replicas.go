package rds

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// listReplica adds a replica to its source's list, or takes it out. The source
// may be in another region, or one that the sandbox does not hold.
func (s *Service) listReplica(replica *cluster, listed bool) {
	parsed, err := arn.Parse(val(replica.DB.ReplicationSourceIdentifier))
	id, isCluster := strings.CutPrefix(parsed.Resource, "cluster:")
	if err != nil || !isCluster {
		return
	}
	source := s.clusters.Get(sim.Caller{Account: parsed.AccountID, Region: parsed.Region}.Scope(), strings.ToLower(id))
	if source == nil {
		return
	}
	if source.DB.ReadReplicaIdentifiers = without(source.DB.ReadReplicaIdentifiers, *replica.DB.DBClusterArn); listed {
		source.DB.ReadReplicaIdentifiers = append(source.DB.ReadReplicaIdentifiers, *replica.DB.DBClusterArn)
	}
	s.putCluster(source)
}

func (s *Service) promoteReplica(r *sim.Request, in *sdk.PromoteReadReplicaDBClusterInput) (*sdk.PromoteReadReplicaDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	if c.DB.ReplicationSourceIdentifier == nil || c.secondary() {
		return nil, clusterState("DB cluster %s is not a read replica.", c.id())
	}
	c.Stale.lagBehind(s, s.showCluster(c))
	c.Phase = s.enter(promoting)
	s.putCluster(c)
	return &sdk.PromoteReadReplicaDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}

func (s *Service) finishPromotion(c *cluster) {
	c.Password = s.passwordOf(c)
	s.listReplica(c, false)
	c.DB.ReplicationSourceIdentifier = nil
}

// checkReplication keeps the last instance at both ends of a replication.
func (s *Service) checkReplication(leaving *instance, c *cluster) error {
	switch {
	case slices.ContainsFunc(s.members(c), func(m *instance) bool { return m.id() != leaving.id() && m.Phase.Status != deleting }):
	case c.DB.ReplicationSourceIdentifier != nil && c.DB.GlobalClusterIdentifier == nil:
		return clusterState("Cannot delete the last instance of the read replica DB cluster. Promote the DB cluster to a standalone DB cluster in order to delete it.")
	case len(c.DB.ReadReplicaIdentifiers) > 0:
		return clusterState("Cannot delete the last instance of the master cluster. Delete the replica cluster before deleting the last master cluster instance.")
	}
	return nil
}
