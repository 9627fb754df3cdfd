package rds

import (
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (s *Service) handleClusterActions() {
	query.Handle(&s.API, s.stopCluster)
	query.Handle(&s.API, s.startCluster)
	query.Handle(&s.API, s.rebootCluster)
	query.Handle(&s.API, s.failoverCluster)
	query.Handle(&s.API, s.promoteReplica)
	query.Handle(&s.API, s.addRole)
	query.Handle(&s.API, s.removeRole)
	query.Handle(&s.API, func(r *sim.Request, in *sdk.EnableHttpEndpointInput) (*sdk.EnableHttpEndpointOutput, error) {
		return &sdk.EnableHttpEndpointOutput{ResourceArn: in.ResourceArn, HttpEndpointEnabled: new(true)}, s.setHTTPEndpoint(r, in.ResourceArn, true)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DisableHttpEndpointInput) (*sdk.DisableHttpEndpointOutput, error) {
		return &sdk.DisableHttpEndpointOutput{ResourceArn: in.ResourceArn, HttpEndpointEnabled: new(false)}, s.setHTTPEndpoint(r, in.ResourceArn, false)
	})
}

func (s *Service) stopCluster(r *sim.Request, in *sdk.StopDBClusterInput) (*sdk.StopDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	for _, m := range s.members(c) {
		if m.Phase.Status != available {
			return nil, instanceState(r, m)
		}
	}
	c.DB.AutomaticRestartTime = new(s.world.Now().Add(week))
	s.moveAll(c, s.enter(stopping))
	return &sdk.StopDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}

func (s *Service) startCluster(r *sim.Request, in *sdk.StartDBClusterInput) (*sdk.StartDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, stopped, "inaccessible-encryption-credentials-recoverable")
	if err != nil {
		return nil, err
	}
	c.DB.AutomaticRestartTime = nil
	s.moveAll(c, s.enter("starting"))
	return &sdk.StartDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}

func (s *Service) rebootCluster(r *sim.Request, in *sdk.RebootDBClusterInput) (*sdk.RebootDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(*c.DB.Engine, "aurora") {
		return nil, invalidCombination("RebootDBCluster is only for Multi-AZ DB clusters: reboot the instances of an Aurora cluster.")
	}
	s.moveAll(c, s.enter(rebooting))
	return &sdk.RebootDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}

func (s *Service) failoverCluster(r *sim.Request, in *sdk.FailoverDBClusterInput) (*sdk.FailoverDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	var best *instance
	for i, m := range s.members(c) {
		named := in.TargetDBInstanceIdentifier == nil || m.id() == key(r.Caller, in.TargetDBInstanceIdentifier)
		if i > 0 && named && m.Phase.Status == available && (best == nil || *m.DB.PromotionTier < *best.DB.PromotionTier) {
			best = m
		}
	}
	if best == nil || c.secondary() {
		return nil, clusterState("DB cluster %s has no such available reader to fail over to.", c.id())
	}
	c.Stale.lagBehind(s, s.showCluster(c))
	c.Members, c.Phase = append([]string{best.id()}, without(c.Members, best.id())...), s.enter(failingOver)
	s.putCluster(c)
	s.noteSpell(best, Spell{Span: Span{s.world.Now(), c.Phase.Until}, Failover: true})
	return &sdk.FailoverDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}

func activeRole(arn, feature *string) types.DBClusterRole {
	return types.DBClusterRole{RoleArn: arn, FeatureName: feature, Status: new(roleActive)}
}

func (s *Service) addRole(r *sim.Request, in *sdk.AddRoleToDBClusterInput) (*sdk.AddRoleToDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	for _, role := range c.DB.AssociatedRoles {
		taken := val(role.RoleArn) == val(in.RoleArn) || in.FeatureName != nil && val(role.FeatureName) == *in.FeatureName
		if taken && val(role.Status) != roleDeleted {
			return nil, refused("DBClusterRoleAlreadyExists", "DB cluster %s already has that role or a role for that feature.", c.id())
		}
	}
	c.Stale.lagBehind(s, s.showCluster(c))
	s.changeRole(c, in.RoleArn, in.FeatureName, roleActive)
	s.putCluster(c)
	return &sdk.AddRoleToDBClusterOutput{}, nil
}

func (s *Service) removeRole(r *sim.Request, in *sdk.RemoveRoleFromDBClusterInput) (*sdk.RemoveRoleFromDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(c.DB.AssociatedRoles, func(role types.DBClusterRole) bool {
		return val(role.RoleArn) == val(in.RoleArn) && val(role.FeatureName) == val(in.FeatureName) && val(role.Status) != roleDeleted
	})
	if i < 0 {
		return nil, notFound("DBClusterRoleNotFound", "Role", in.RoleArn)
	}
	c.Stale.lagBehind(s, s.showCluster(c))
	s.changeRole(c, in.RoleArn, in.FeatureName, roleDeleted)
	s.putCluster(c)
	return &sdk.RemoveRoleFromDBClusterOutput{}, nil
}

func (s *Service) setHTTPEndpoint(r *sim.Request, arn *string, on bool) error {
	c := s.cluster(r.Scope(), key(r.Caller, arn))
	switch {
	case c == nil || *c.DB.DBClusterArn != val(arn):
		return notFound("ResourceNotFoundFault", "Resource", arn)
	case c.Phase.Status != available || *c.DB.EngineMode == "serverless":
		return refused("InvalidResourceStateFault", "DB cluster %s must be available and provisioned.", c.id())
	}
	c.Stale.lagBehind(s, s.showCluster(c))
	c.DB.HttpEndpointEnabled = &on
	s.putCluster(c)
	return nil
}
