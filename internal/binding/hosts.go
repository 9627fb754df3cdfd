package binding

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

var hostPattern = regexp.MustCompile(`^[a-z0-9*._-]+(:[0-9*]+)?$`)

// Hosts are the hosts that an administrator lets namespaced configs name. They go
// by name, since no range of addresses tells a cluster's network from the rest.
type Hosts struct{ patterns []string }

// ParseHosts reads patterns of the form HOST or HOST:PORT, in which * stands for any text.
func ParseHosts(patterns []string) (*Hosts, error) {
	h := &Hosts{}
	for _, given := range patterns {
		pattern := strings.ToLower(strings.TrimSpace(given))
		if !hostPattern.MatchString(pattern) {
			return nil, fmt.Errorf("%q is not a host: write it like vault.example.com:8200 or *.example.net, with no scheme or path", given)
		}
		h.patterns = append(h.patterns, pattern)
	}
	return h, nil
}

// CheckHost refuses a URL that a config of the namespace may not have the controller call.
// The error is Blocked and not Invalid, so that a store which is refused is never taken for empty.
func (c *Clouds) CheckHost(namespace, address string) error {
	allowed := c.options.TenantHosts
	if namespace == "" || allowed == nil {
		return nil
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return kind.Blocked.Errorf("a namespaced config cannot name anything but an http or https URL")
	}
	if slices.ContainsFunc(allowed.patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(u.Host)) // ParseHosts has checked the pattern.
		return matches
	}) {
		return nil
	}
	return kind.Blocked.Errorf("a namespaced config cannot have the controller call %q: ask an administrator to add that to --tenant-hosts (tenantHosts in the chart)", u.Host)
}
