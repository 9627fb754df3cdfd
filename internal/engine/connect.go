package engine

import (
	"context"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

// Cloud names a provider.
type Cloud string

// The clouds.
const (
	CloudAWS Cloud = "aws"
	CloudGCP Cloud = "gcp"
)

// link is a Client together with where it leads.
type link[P, O any] struct {
	kind.Client[P, O]
	location kind.Location
	// scope is the same for all links that see the same resources.
	scope string
	// regions lists the regions of the account.
	regions func(context.Context) ([]string, error)
}

// AWS makes a Kind of an AWS resource, given an empty object of each scope.
func AWS[P, O any](def kind.Definition[P, O], newClient func(*aws.Session) kind.Client[P, O], cluster, namespaced common.Typed[P, O]) Kind {
	k := newTyped(CloudAWS, def, newClient(&aws.Session{}), cluster, namespaced)
	k.classify = aws.Classify
	k.connect = func(ctx context.Context, env *Env, mg common.Managed, region string) (link[P, O], error) {
		s, err := env.Clouds.AWS(ctx, mg, region)
		if err == nil && region == "" && k.info.Regional {
			s, err = env.Clouds.AWS(ctx, mg, s.Region)
		}
		if err != nil {
			return link[P, O]{}, err
		}
		return link[P, O]{Client: newClient(s), location: s.Location(), scope: s.Key(), regions: s.Regions}, nil
	}
	return k
}

// GCP makes a Kind of a Google Cloud resource, given an empty object of each scope.
func GCP[P, O any](def kind.Definition[P, O], newClient func(*gcp.Session) kind.Client[P, O], cluster, namespaced common.Typed[P, O]) Kind {
	k := newTyped(CloudGCP, def, newClient(&gcp.Session{}), cluster, namespaced)
	k.classify = gcp.Classify
	k.connect = func(ctx context.Context, env *Env, mg common.Managed, _ string) (link[P, O], error) {
		s, err := env.Clouds.GCP(ctx, mg)
		if err != nil {
			return link[P, O]{}, err
		}
		return link[P, O]{Client: newClient(s), location: s.Location(), scope: s.Key()}, nil
	}
	return k
}
