package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const readsAtOnce = 8

// A site is where and with which config a kind is read.
type site struct {
	kind   engine.Kind
	like   common.Managed
	region string
	at     kind.Location
}

type siteKey struct{ kind, region, project string }

// site also records the place, since a default region or project may surprise.
func (im *importer) site(ctx context.Context, k engine.Kind, region, project string) (site, error) {
	if !k.Info().Regional {
		region = ""
	}
	id := siteKey{k.Info().MarkedAs, region, project}
	if known, has := im.sites[id]; has {
		return known, nil
	}
	config, err := im.config(ctx, k, project)
	if err != nil {
		return site{}, err
	}
	s := site{kind: k, like: Blank(k, config, im.InNamespace), region: region}
	if s.at, err = k.Locate(ctx, im.state.Env, s.like, region); err != nil {
		return site{}, err
	}
	im.sites[id] = s
	im.Locations = slices.Compact(slices.Sorted(slices.Values(append(im.Locations, s.String()))))
	return s, nil
}

func (s site) String() string {
	where := catalog.ProviderOf(s.kind).Info().AccountNoun + " " + s.at.Account
	if s.at.Region != "" {
		return s.at.Region + " of " + where
	}
	return where
}

// A request is for one resource. fetch fills in the answer.
type request struct {
	site
	id   string
	item item
	err  error
}

// fetch stops at the first error that tolerated does not accept.
func (im *importer) fetch(ctx context.Context, requests []request, tolerated func(error) bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for n := range requests {
		group.Go(func() error {
			r := &requests[n]
			r.item = item{kind: r.kind, at: r.at}
			if r.item.Found, r.err = r.kind.Read(ctx, im.state.Env, r.like, r.region, r.id); errors.Is(r.err, kind.ErrNotFound) || tolerated(r.err) {
				return nil
			}
			return r.err
		})
	}
	return group.Wait()
}

func (im *importer) read(ctx context.Context, k engine.Kind) (items []item, _ error) {
	s, err := im.site(ctx, k, im.Region, im.Project)
	if err != nil {
		return nil, err
	}
	var requests []request
	for _, id := range im.IDs {
		requests = append(requests, request{site: s, id: id})
	}
	named := len(requests) > 0
	if !named {
		for found, err := range k.Survey(ctx, im.state.Env, s.like, s.region) {
			switch i := (item{kind: k, Found: found, at: s.at}); {
			case err != nil:
				return nil, err
			case found.Partial:
				requests = append(requests, request{site: s, id: i.id()})
			default:
				items = append(items, i)
			}
		}
	}
	// Among several kinds, one's id is often not even legal for another.
	if err := im.fetch(ctx, requests, func(err error) bool { return named && len(im.Kinds) > 1 && kind.ClassOf(err) == kind.Invalid }); err != nil {
		return nil, err
	}
	for _, r := range requests {
		if r.item.named = named; r.err == nil {
			im.found.Insert(r.id)
			items = append(items, r.item)
		}
	}
	return items, nil
}

// withParts adds what each database is made of, and what those parts are made of in turn.
func (im *importer) withParts(ctx context.Context, items []item) ([]item, error) {
	seen := sets.New[key]()
	for _, i := range items {
		seen.Insert(key{i.kind.Info().Resource.String(), i.id()})
	}
	for fresh := items; len(fresh) > 0; {
		var requests []request
		for _, i := range fresh {
			for _, part := range catalog.PartsOf(i.Object) {
				id := key{part.Kind.Info().Resource.String(), part.ID}
				if seen.Has(id) {
					continue
				}
				seen.Insert(id)
				s, err := im.site(ctx, part.Kind, im.Region, im.Project)
				if err != nil {
					return nil, err
				}
				requests = append(requests, request{site: s, id: part.ID})
			}
		}
		if err := im.fetch(ctx, requests, func(err error) bool { return kind.ClassOf(err) == kind.Denied }); err != nil {
			return nil, err
		}
		fresh = nil
		for _, r := range requests {
			if r.err == nil {
				fresh = append(fresh, r.item)
			} else if !errors.Is(r.err, kind.ErrNotFound) {
				im.Warnings = append(im.Warnings, fmt.Sprintf("%s %q is left out: %s", r.kind.Info().Cluster.Kind, r.id, r.err))
			}
		}
		items = append(items, fresh...)
	}
	return items, nil
}
