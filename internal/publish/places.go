package publish

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// DefaultNamespace holds the records unless the controller runs in another.
const DefaultNamespace = "crossplane-system"

// A place reads one name, and gives it to use.
type place func(ctx context.Context, name string, use func(slot) error) error

// places returns the home of an object's records, and the other places in which
// an edit of its spec, a backup or format 1 may have left them. The home is the
// outside store where there is one. Otherwise it is the controller's namespace,
// which a tenant can neither read nor delete.
func (p *Publisher) places(ctx context.Context, s source) (home place, others []place, shared bool, err error) {
	home = p.secretsOfController(s, p.options.Namespace)
	if p.options.Namespace != DefaultNamespace {
		others = append(others, p.secretsOfController(s, DefaultNamespace))
	}
	if s.GetNamespace() != "" {
		others = append(others, p.secrets(s.GetNamespace()))
	}
	if name := s.entry().Store; name != "" {
		cfg, err := p.stores.config(ctx, s.storeKey(name))
		if err != nil {
			return nil, nil, false, err
		}
		if shared = cfg.GetSpec().Outside(); shared {
			home, others = p.store(s, name), append(others, home)
		} else {
			others = append(others, p.store(s, name))
		}
	}
	stores := sets.New(s.entry().Store)
	for _, former := range s.formerEntries() {
		if !stores.Has(former.Store) {
			stores.Insert(former.Store)
			others = append(others, p.store(s, former.Store))
		}
	}
	return home, others, shared, nil
}

func (p *Publisher) secrets(namespace string) place {
	return func(ctx context.Context, name string, use func(slot) error) error {
		return withSlot(ctx, kubernetes{client: p.client, namespace: namespace, makeNamespace: true}, name, use)
	}
}

// secretsOfController adds a tenant's namespace to each name, so that no other tenant's object finds the record.
func (p *Publisher) secretsOfController(s source, namespace string) place {
	return func(ctx context.Context, name string, use func(slot) error) error {
		if tenant := s.GetNamespace(); tenant != "" {
			name = fmt.Sprintf("%s.%.20s-%s", name, tenant, kind.Fingerprint(tenant))
		}
		return p.secrets(namespace)(ctx, name, use)
	}
}

func (s source) storeKey(name string) binding.ConfigKey {
	return s.family().Key(binding.KindStoreConfig, s.GetNamespace(), name)
}

// store returns the StoreConfig of a name. No name gives a store in which nothing happens.
func (p *Publisher) store(s source, name string) place {
	return func(ctx context.Context, entry string, use func(slot) error) error {
		if name == "" {
			return nil
		}
		return p.stores.with(ctx, s.storeKey(name), entry, use)
	}
}
