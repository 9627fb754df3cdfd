package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// holdings are the names that only one object can have, and where they count.
type holdings struct {
	names  []engine.Holding
	kind   schema.GroupKind
	config binding.ConfigKey
	region string
}

func holdingsOf(k engine.Kind, mg common.Managed) holdings {
	return holdings{k.Holdings(mg), k.Info().Resource, binding.ProviderConfigOf(string(k.Info().Cloud), mg), k.Traits(mg).Region}
}

// findTwins refuses two objects with one holding. Offline, only the same config is
// known to lead to the same account; a plan asks the cloud.
func (l *loader) findTwins() {
	type slot struct {
		key, region string
		kind        schema.GroupKind
		config      binding.ConfigKey
	}
	first := map[slot]*draft{}
	for _, d := range l.drafts {
		for _, h := range d.holdings.names {
			at := slot{key: h.Key}
			if h.Type != engine.HoldsTarget {
				at.kind, at.region, at.config = d.holdings.kind, d.holdings.region, d.holdings.config
			}
			if other := first[at]; other != nil && other.key != d.key {
				l.fail(d.problem("", "%s", h.Clash(other.whereabouts())))
				break
			}
			first[at] = d
			// A config for each scope, under one name, is nearly always for one account.
			if at.config.Name == "" || at.config.Namespace != "" {
				continue
			}
			at.config = binding.ConfigKey{ObjectKey: at.config.ObjectKey}
			if other := first[at]; other != nil && other.key != d.key {
				l.warn(d.problem("", "if both configs lead to one account, %s", h.Clash(other.whereabouts())))
				break
			}
			first[at] = d
		}
	}
}

func (d *draft) whereabouts() string { return fmt.Sprintf("%s (%s:%d)", d.title, d.file, d.root.line) }
