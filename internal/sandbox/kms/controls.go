package kms

import "github.com/trimtab-cloud/trimtab/internal/sandbox/sim"

// Inventory holds the ARNs of what exists in all accounts and regions.
type Inventory struct {
	// Keys leaves out those that are Scheduled for deletion.
	Keys, Scheduled, Aliases []string
	// Descriptions are those of Keys.
	Descriptions []string
}

// Inventory returns what exists now.
func (s *Service) Inventory() (inv Inventory, err error) {
	err = s.world.Do(func() {
		s.eachKey(func(k *key) {
			if k.State == pendingDeletion {
				inv.Scheduled = append(inv.Scheduled, k.arn())
			} else {
				inv.Keys, inv.Descriptions = append(inv.Keys, k.arn()), append(inv.Descriptions, k.Description)
			}
		})
		for _, scope := range s.aliases.Scopes() {
			for _, name := range s.aliases.IDs(scope) {
				if k := s.keys.Get(scope, s.aliases.Get(scope, name).Key); s.exists(k) {
					inv.Aliases = append(inv.Aliases, k.Owner.RegionalARN("kms", name))
				}
			}
		}
	})
	return inv, err
}

// FinishDeletions deletes the keys that are scheduled for it, as if their days had passed.
func (s *Service) FinishDeletions() error {
	return s.world.Do(func() {
		s.eachKey(func(k *key) {
			if k.State == pendingDeletion {
				k.Deletion = s.world.Now()
				s.keys.Put(k.Owner.Scope(), k.ID, k)
			}
		})
	})
}

func (s *Service) eachKey(visit func(*key)) {
	for _, scope := range s.keys.Scopes() {
		for _, k := range s.keys.All(scope) {
			if s.exists(k) {
				visit(k)
			}
		}
	}
}

// Tagged is a tagging.Source.
func (s *Service) Tagged(c sim.Caller, resourceType string) (map[string]map[string]string, bool) {
	all := map[string]map[string]string{}
	for _, k := range s.keys.All(c.Scope()) {
		if s.exists(k) {
			all[k.arn()] = map[string]string{}
			for _, t := range k.Tags {
				all[k.arn()][t.TagKey] = t.TagValue
			}
		}
	}
	return all, resourceType == "key"
}
