package google

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// PeeringService is the producer behind Cloud SQL and Google's other managed services.
const PeeringService = "services/servicenetworking.googleapis.com"

// Inventory is what a project holds, by name. Connections go by their network's.
type Inventory struct {
	Addresses   map[string]Address
	Networks    map[string]Network
	Connections map[string]Connection
	// Subnetworks go by REGION/NAME, and Backups by their description.
	Subnetworks map[string]Subnetwork
	Instances   map[string]Instance
	Backups     map[string]Backup
}

// control runs f on a project whose due operations have ended. It counts as no call.
func (s *Service) control(project string, f func(scope string) error) error {
	return s.world.Try(func() error {
		s.settle()
		return f(ProjectNumber(project))
	})
}

// Inventory returns what a project holds now.
func (s *Service) Inventory(project string) (Inventory, error) {
	inv := Inventory{
		map[string]Address{}, map[string]Network{}, map[string]Connection{}, map[string]Subnetwork{}, map[string]Instance{}, map[string]Backup{},
	}
	return inv, s.control(project, func(scope string) error {
		for _, n := range s.subnetworks.All(scope) {
			inv.Subnetworks[n.key()] = *n
		}
		for _, in := range s.instances.All(scope) {
			inv.Instances[in.Name] = *in.clone()
		}
		for _, b := range s.backups.All(scope) {
			inv.Backups[b.Description] = *b
		}
		for _, a := range s.addresses.All(scope) {
			inv.Addresses[a.Name] = *a
		}
		for _, n := range s.networks.All(scope) {
			inv.Networks[n.Name] = *n
			if c := s.connections.Get(scope, connectionKey(n.Name, PeeringService)); c != nil {
				inv.Connections[n.Name] = *c
			}
		}
		return nil
	})
}

// EditAddress changes an address behind its owner's back. Giving it Users puts it in use.
func (s *Service) EditAddress(project, name string, edit func(*Address)) error {
	return s.control(project, func(scope string) error {
		old := s.addresses.Get(scope, name)
		if old == nil {
			return fmt.Errorf("project %s has no address %q", project, name)
		}
		a := *old
		a.Labels, a.Users = map[string]string{}, slices.Clone(old.Users)
		maps.Copy(a.Labels, old.Labels)
		edit(&a)
		a.setLabels(a.Labels)
		if len(a.Users) > 0 {
			a.Status = "IN_USE"
		} else if a.Status == "IN_USE" {
			a.Status = "RESERVED"
		}
		s.addresses.Put(scope, name, &a)
		return nil
	})
}

// EditInstance changes a Cloud SQL instance behind its owner's back. With no edit, the instance vanishes.
func (s *Service) EditInstance(project, name string, edit func(*Instance)) error {
	return s.control(project, func(scope string) error {
		in := s.instances.Get(scope, name)
		switch {
		case in == nil:
			return fmt.Errorf("project %s has no instance %q", project, name)
		case edit == nil:
			in = nil
		default:
			edit(in)
			in.Settings.Version++
		}
		s.instances.Put(scope, name, in)
		return nil
	})
}

// SetLinger takes the place of Linger for the instances that are deleted from now on.
func (s *Service) SetLinger(d time.Duration) error {
	return s.world.Do(func() { s.linger.Put(everywhere, "", &d) })
}

// SetDefaultTier sets the network tier of a project's external addresses that name none.
func (s *Service) SetDefaultTier(project, tier string) error {
	return s.control(project, func(scope string) error {
		s.tiers.Put(scope, "", &tier)
		return nil
	})
}

// Hold says whether a producer has instances behind a network's connection to PeeringService.
func (s *Service) Hold(project, network string, held bool) error {
	return s.control(project, func(scope string) error {
		key := connectionKey(network, PeeringService)
		c := s.connections.Get(scope, key)
		if c == nil {
			return fmt.Errorf("network %q of project %s has no connection", network, project)
		}
		c.Held = held
		s.connections.Put(scope, key, c)
		return nil
	})
}

// FailOperations makes the next operations of a method, such as
// globalAddresses.insert, start well and end in f. A negative number of times
// means all of them, and zero ends that.
func (s *Service) FailOperations(method string, times int, f Failure) error {
	return s.world.Do(func() {
		if times == 0 {
			s.failures.Delete(everywhere, method)
			return
		}
		s.failures.Put(everywhere, method, &plannedFailure{f, times})
	})
}
