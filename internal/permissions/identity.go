package permissions

import (
	"cmp"
	"fmt"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const defaultConfig = "default"

type identityKey struct{ provider, name string }

// compare puts each provider's own name, which stands for the machine's credentials, first.
func (k identityKey) compare(o identityKey) int {
	rest := func(k identityKey) string {
		if k.name == k.provider {
			return ""
		}
		return k.name
	}
	return cmp.Or(cmp.Compare(k.provider, o.provider), cmp.Compare(rest(k), rest(o)))
}

// identity is someone whom a cloud grants permissions to.
type identity struct {
	identityKey
	account string
}

func authorityOf(provider string) kind.Authority {
	for _, p := range catalog.Providers() {
		if p.Info().Name == provider {
			return p
		}
	}
	panic("no provider is listed for " + provider)
}

// actor returns whom a config acts as, and notes what each identity on the way there needs.
func (f *files) actor(key binding.ConfigKey) (*identity, error) {
	if who, seen := f.actors[key]; seen && who == nil {
		return nil, fmt.Errorf("%s builds on itself: give one config of the circle credentials of its own", key)
	} else if seen {
		return who, nil
	}
	f.actors[key] = nil
	who, err := f.signIn(key)
	if f.actors[key] = who; err != nil {
		delete(f.actors, key)
	}
	return who, err
}

func (f *files) signIn(key binding.ConfigKey) (who *identity, err error) {
	if err := key.Check(); err != nil {
		return nil, err
	}
	way, base := f.wayOf(key)
	ownName := key.Cloud + "/" + key.String()
	switch way.Start {
	case kind.OwnCredentials:
		who = &identity{identityKey{key.Cloud, ownName}, kind.AnyText}
	case kind.MachineCredentials:
		who = &identity{identityKey{key.Cloud, key.Cloud}, kind.AnyText}
	case kind.BaseCredentials:
		if who, err = f.actor(base); err != nil {
			return nil, err
		}
	}
	for _, hop := range way.Hops {
		f.need(who, hop.Needs)
		who = &identity{identityKey{key.Cloud, cmp.Or(hop.Identity, ownName)}, cmp.Or(hop.Account, kind.AnyText)}
	}
	return who, nil
}

// wayOf returns how a config signs in, and the config that it builds on if there is one.
func (f *files) wayOf(key binding.ConfigKey) (way kind.SignIn, base binding.ConfigKey) {
	cloud := authorityOf(key.Cloud)
	if cfg := f.configs[key]; cfg != nil {
		base, _ = binding.BaseOf(key, cfg)
		return cloud.SignIn(cfg), base
	}
	if mg := f.publishers[key]; mg != nil {
		address := kindOf(mg).Address(mg, kind.AnyText, binding.Link{})
		return cloud.(kind.PublishingAuthority).PublishedSignIn(mg, address), configOf(mg)
	}
	if catalog.InServer(key.Group()) {
		return kind.SignIn{Start: kind.OwnCredentials}, base
	}
	if key.Name == defaultConfig && key.Namespace == "" {
		return kind.SignIn{Start: kind.MachineCredentials}, base
	}
	f.warnings[fmt.Sprintf("%s is not in these files, so what it needs to sign in is left out: add its file with -f", key)] = true
	return kind.SignIn{Start: kind.OwnCredentials}, base
}
