package rds

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// admitToGlobal checks a new cluster against the global database that it joins, and fills in what it inherits.
func (s *Service) admitToGlobal(r *sim.Request, in *sdk.CreateDBClusterInput) error {
	g, err := s.availableGlobal(r, in.GlobalClusterIdentifier)
	if err != nil {
		return err
	}
	version := s.showGlobal(g).EngineVersion
	switch {
	case !strings.EqualFold(val(in.Engine), *g.DB.Engine) || *cmp.Or(in.EngineVersion, version) != *version:
		return invalidCombination("The engine and version of the cluster must be those of its global cluster, %s %s.", *g.DB.Engine, *version)
	case val(in.StorageEncrypted) != *g.DB.StorageEncrypted:
		return invalidCombination("The storage encryption of the cluster must be that of its global cluster.")
	case val(in.EngineMode) == "serverless":
		return invalidCombination("A cluster with the engine mode serverless cannot join a global cluster.")
	}
	in.GlobalClusterIdentifier, in.EngineVersion = g.DB.GlobalClusterIdentifier, version
	clusters := s.clustersOf(g)
	switch {
	case len(clusters) == 0 && (in.MasterUsername == nil || in.MasterUserPassword == nil):
		return invalidValue("The parameters MasterUsername and MasterUserPassword must be provided and must not be blank.")
	case len(clusters) == 0:
		in.DatabaseName = cmp.Or(in.DatabaseName, g.DB.DatabaseName)
		return nil
	case in.MasterUsername != nil || in.MasterUserPassword != nil || in.DatabaseName != nil:
		return invalidCombination("Cannot specify user name, password or database name for cross region replication cluster")
	case *g.DB.StorageEncrypted && in.KmsKeyId == nil:
		return invalidCombination("For encrypted cross-region replica, kmsKeyId should be explicitly specified")
	case slices.ContainsFunc(clusters, func(c *cluster) bool {
		return c.Owner.Region == r.Region && c.id() != key(r.Caller, in.DBClusterIdentifier)
	}):
		return invalidCombination("Global cluster %s already has a cluster in %s.", g.id(), r.Region)
	}
	in.MasterUsername, in.DatabaseName = clusters[0].DB.MasterUsername, clusters[0].DB.DatabaseName
	return checkAvailable(clusters[0])
}

func (s *Service) joinGlobal(c *cluster) {
	if g := s.globalOf(c); g != nil {
		g.Members = append(slices.Clone(g.Members), *c.DB.DBClusterArn)
		s.wire(g)
	}
}

// leaveGlobal takes a stored cluster out. If it was the primary, the next one takes its place.
func (s *Service) leaveGlobal(c *cluster) {
	g := s.globalOf(c)
	if g == nil {
		return
	}
	for _, name := range g.Members {
		member := s.clusters.Get(clusterPlace(name))
		member.Password = s.passwordOf(member)
	}
	s.listReplica(c, false)
	g.DB.EngineVersion, g.Members = c.DB.EngineVersion, without(g.Members, *c.DB.DBClusterArn)
	c.DB.GlobalClusterIdentifier, c.DB.ReplicationSourceIdentifier = nil, nil
	s.putCluster(c)
	s.wire(g)
}

func (s *Service) removeFromGlobal(r *sim.Request, in *sdk.RemoveFromGlobalClusterInput) (*sdk.RemoveFromGlobalClusterOutput, error) {
	g, err := s.availableGlobal(r, in.GlobalClusterIdentifier)
	if err != nil {
		return nil, err
	}
	switch i := slices.Index(g.Members, val(in.DbClusterIdentifier)); {
	case i < 0:
		return nil, invalidValue("%s is not found in global cluster %s", val(in.DbClusterIdentifier), g.id())
	case i == 0 && len(g.Members) > 1:
		return nil, invalidValue("Can't remove writer cluster when there are other clusters")
	}
	c := s.cluster(clusterPlace(*in.DbClusterIdentifier))
	if c.Stale.lagBehind(s, s.showCluster(c)); c.secondary() {
		c.Phase = s.enter(promoting)
	}
	s.leaveGlobal(c)
	return &sdk.RemoveFromGlobalClusterOutput{GlobalCluster: s.showGlobal(s.global(g.Account, g.id()))}, nil
}

// changePrimary starts a switchover, which needs both clusters, or a failover, which needs only the target.
func (s *Service) changePrimary(r *sim.Request, name *string, target, status string) (*types.GlobalCluster, error) {
	g, err := s.availableGlobal(r, name)
	if err != nil {
		return nil, err
	}
	i := slices.Index(g.Members, target)
	if i < 1 {
		return nil, invalidValue("%s is no secondary cluster of global cluster %s.", target, g.id())
	}
	clusters := s.clustersOf(g)
	from, to := clusters[0], clusters[i]
	switch {
	case status == failingOver && r.Region != to.Owner.Region:
		return nil, invalidValue("A failover must be requested in the Region of its target, %s.", to.Owner.Region)
	case len(to.Members) == 0:
		return nil, invalidCombination("DB cluster %s has no instance, so it cannot become the primary.", to.id())
	case *from.DB.EngineVersion != *to.DB.EngineVersion:
		return nil, invalidCombination("The primary and the target cluster must have the same engine version.")
	case status == failingOver:
		from = to
	}
	if err := checkAvailable(from, to); err != nil {
		return nil, err
	}
	g.Phase, g.Next = s.enter(status), target
	s.putGlobal(g)
	return s.showGlobal(g), nil
}

// checkGlobalModify refuses what only the primary, or only the global database, can be asked for.
func (s *Service) checkGlobalModify(c *cluster, in *sdk.ModifyDBClusterInput, to release) error {
	g := s.globalOf(c)
	switch {
	case g == nil:
		return nil
	case val(in.ManageMasterUserPassword):
		return invalidCombination("ManageMasterUserPassword is not supported for global databases.")
	case c.secondary() && in.MasterUserPassword != nil:
		return invalidCombination("Cannot modify the master user password of a secondary cluster.")
	case in.EngineVersion == nil || to == c.release():
		return nil
	case to.series != c.release().series:
		return invalidCombination("Major Version Upgrade isn't supported in a single member of a global cluster. Use ModifyGlobalCluster to upgrade all the members.")
	case !c.secondary() && slices.ContainsFunc(s.clustersOf(g)[1:], func(other *cluster) bool { return other.release().compare(to) < 0 }):
		return invalidValue("Upgrade global replicas first before upgrading the primary member.")
	}
	return nil
}

// passwordOf returns the password that works on a cluster. A replica has its source's users.
func (s *Service) passwordOf(c *cluster) string {
	if source := s.cluster(clusterPlace(val(c.DB.ReplicationSourceIdentifier))); source != nil && source.DB.ReplicationSourceIdentifier == nil {
		return source.Password
	}
	return c.Password
}
