package rds

import (
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// This file is what Application Auto Scaling does in RDS. Call its methods inside World.Do.

const (
	scaledPrefix = "application-autoscaling-"
	lastTier     = 15
)

// HasAuroraCluster reports whether the caller has an Aurora cluster with an id.
func (s *Service) HasAuroraCluster(owner sim.Caller, id string) bool {
	c := s.cluster(owner.Scope(), id)
	return c != nil && strings.HasPrefix(*c.DB.Engine, "aurora")
}

// ScaleTo adds replicas of the writer's class until a cluster has so many readers, whoever made them.
func (s *Service) ScaleTo(owner sim.Caller, id string, readers int) {
	c := s.cluster(owner.Scope(), id)
	if c == nil {
		return
	}
	staying := slices.DeleteFunc(s.members(c), func(m *instance) bool { return m.Phase.Status == deleting })
	for n := len(staying) - 1; n >= 0 && n < readers; n++ {
		m := s.newInstance(c, &sdk.CreateDBInstanceInput{DBInstanceIdentifier: new(scaledPrefix + sim.UUID()), DBInstanceClass: staying[0].DB.DBInstanceClass})
		m.DB.PromotionTier, m.Phase = new(int32(lastTier)), s.enter(creating)
		m.DB.TagList = []types.Tag{{Key: new("application-autoscaling:resourceId"), Value: new("cluster:" + id)}}
		c.Members = append(slices.Clone(c.Members), m.id())
		s.putInstance(m)
		s.putCluster(c)
	}
}
