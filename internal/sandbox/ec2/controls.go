package ec2

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// The controls in this file act as AWS itself or a third party would, and count as no call.

// Resource is one of any type, as it is now.
type Resource struct {
	ID   string
	Tags map[string]string
}

// Inventory holds, by resource type such as "vpc", what calls have made in all accounts and regions.
// It leaves out what comes with a VPC, and the rules that have no tags.
func (s *Service) Inventory() (all map[string][]Resource, err error) {
	all = map[string][]Resource{}
	err = s.world.Do(func() {
		s.vpcs.addTo(all, nil)
		s.subnets.addTo(all, nil)
		s.gateways.addTo(all, nil)
		s.tables.addTo(all, func(t *routeTable) bool {
			return slices.ContainsFunc(t.Associations, func(a association) bool { return a.Main })
		})
		s.groups.addTo(all, func(g *group) bool { return g.Name == defaultGroup })
		s.rules.addTo(all, func(r *rule) bool { return len(r.Tags) == 0 })
	})
	return all, err
}

func (c collection[T]) addTo(all map[string][]Resource, skip func(*T) bool) {
	for _, scope := range c.Scopes() {
		for _, row := range c.where(scope, func(row *T) bool { return skip == nil || !skip(row) }) {
			id, tags := c.identify(row)
			found := Resource{id, map[string]string{}}
			for _, t := range *tags {
				found.Tags[t.Key] = t.Value
			}
			all[c.resourceType] = append(all[c.resourceType], found)
		}
	}
}

// Rules returns a group's rules, sorted, each like "in tcp 5432 5432 10.0.0.0/16" with any description after it.
func (s *Service) Rules(groupID string) (rules []string, err error) {
	err = s.world.Do(func() {
		for _, scope := range s.rules.Scopes() {
			for _, r := range s.rulesOf(scope, groupID) {
				direction := "in"
				if r.Egress {
					direction = "out"
				}
				text := fmt.Sprint(direction, " ", r.Protocol, " ", r.From, " ", r.To, " ", r.peers()[r.peerSort()])
				if r.Description != "" {
					text += " " + r.Description
				}
				rules = append(rules, text)
			}
		}
	})
	slices.Sort(rules)
	return rules, err
}

// Occupy puts a network interface into a subnet, as an instance would, and returns its id and what removes it.
func (s *Service) Occupy(use sim.NetworkInterface) (id string, vacate func() error, err error) {
	use.Key = sim.UUID()
	err = s.world.Try(func() error {
		for _, scope := range s.subnets.Scopes() {
			if s.subnets.Get(scope, use.SubnetID) != nil {
				s.interfaces.Put(scope, use.Key, &use)
				vacate = func() error { return s.world.Do(func() { s.interfaces.Delete(scope, use.Key) }) }
				return nil
			}
		}
		return errors.New("the sandbox has no such subnet: " + use.SubnetID)
	})
	return interfaceID(use.Key), vacate, err
}
