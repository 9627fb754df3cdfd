package binding

import "testing"

func TestHostPatternsMatchTheWholeHost(t *testing.T) {
	hosts, err := ParseHosts([]string{"Vault.example.com:8200", "*.cloud.example"})
	if err != nil {
		t.Fatal(err)
	}
	clouds := &Clouds{options: CloudOptions{TenantHosts: hosts}}
	for address, allowed := range map[string]bool{
		"https://VAULT.example.com:8200/v1":            true,
		"vault.example.com:8200":                       true,
		"https://sts.eu.cloud.example":                 true,
		"https://vault.example.com":                    false,
		"https://a.cloud.example.other.example":        false,
		"https://other.example/a.cloud.example":        false,
		"https://vault.example.com:8200@other.example": false,
		"unix://a.cloud.example":                       false,
		"":                                             false,
	} {
		if err := clouds.CheckHost("tenant", address); (err == nil) != allowed {
			t.Errorf("%q: got %v", address, err)
		}
		if err := clouds.CheckHost("", address); err != nil {
			t.Errorf("%q, in an administrator's config: got %v", address, err)
		}
	}
}
