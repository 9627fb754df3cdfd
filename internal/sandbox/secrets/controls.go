package secrets

import "github.com/trimtab-cloud/trimtab/internal/sandbox/sim"

// Values returns the current text of each secret that can be read in a region
// of the default account, by name. It counts as no call.
func (s *Service) Values(region string) (map[string]string, error) {
	scope, values := sim.Caller{Account: sim.DefaultAccount, Region: region}.Scope(), map[string]string{}
	err := s.world.Do(func() {
		for _, sec := range s.secrets.All(scope) {
			if sec.Deleted.IsZero() && len(sec.Versions) > 0 {
				values[sec.Name] = sec.Versions[len(sec.Versions)-1].SecretString
			}
		}
	})
	return values, err
}
