package engine

import (
	"context"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Cloud is the name of a provider.
type Cloud string

// link is a Client together with where it leads.
type link[P, O any] struct {
	kind.Client[P, O]
	location kind.Location
	// scope is the same for all links that see the same resources.
	scope string
	// regions lists the regions of the account.
	regions func(context.Context) ([]string, error)
	// clock is nil for a cloud that does not tell its time.
	clock kind.Timekeeper
}

// clockLead is how far the cloud's clock is ahead of this machine's.
func (l link[P, O]) clockLead() time.Duration {
	if l.clock == nil {
		return 0
	}
	return l.clock.ClockLead()
}

// sessionPointer is a provider's own type of session.
type sessionPointer[S any] interface {
	*S
	kind.Session
}

// NewKind makes a Kind of one of a provider's resources, given an empty object of each scope.
func NewKind[P, O, S any, Session sessionPointer[S]](
	provider kind.Provider, def kind.Definition[P, O], newClient func(Session) kind.Client[P, O], cluster, namespaced common.Typed[P, O],
) Kind {
	name := provider.Info().Name
	k := newTyped(Cloud(name), def, newClient(new(S)), cluster, namespaced)
	k.classify, k.info.InServer = provider.Classify, provider.Info().InServer
	k.connect = func(ctx context.Context, env *Env, mg common.Managed, region string) (link[P, O], error) {
		connect := env.Clouds.Connect
		if k.info.Regional {
			connect = env.Clouds.ConnectRegional
		}
		s, err := connect(ctx, binding.ProviderConfigOf(name, mg), region)
		if err != nil {
			return link[P, O]{}, err
		}
		clock, _ := s.(kind.Timekeeper)
		return link[P, O]{Client: newClient(s.(Session)), location: s.Location(), scope: s.Key(), regions: s.Regions, clock: clock}, nil
	}
	return k
}
