package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// A Holding is a name that only one object can have.
type Holding struct {
	Type HoldingType
	// Key is the same for two holdings that clash. Unless the Type is HoldsTarget,
	// it counts only within one kind and location.
	Key string
	// What names it for people.
	What string
}

// HoldingType says what a Holding is the name of.
type HoldingType int

// The types of holding.
const (
	// HoldsResource is the resource's id.
	HoldsResource HoldingType = iota
	// HoldsAlias is the name by which a resource is found before the cloud has given it an id.
	HoldsAlias
	// HoldsSnapshot is the name that the spec gives to the final snapshot.
	HoldsSnapshot
	// HoldsTarget is a Secret, a store's entry or a config that the object publishes.
	HoldsTarget
)

// Clash says that another object has the same holding, and what to do.
func (h Holding) Clash(other string) error {
	switch h.Type {
	case HoldsSnapshot:
		return kind.Invalid.Errorf("the final snapshot %s would also be taken by %s, so one of the two could not be deleted: "+
			"give it another name, or none for a unique one", h.What, other)
	case HoldsTarget:
		return kind.Invalid.Errorf("%s would also be written by %s: publish one of the two objects under another name", h.What, other)
	default:
		return kind.Invalid.Errorf("%s would also be managed by %s: remove one of the two objects", h.What, other)
	}
}

func (k *typed[P, O]) Holdings(mg common.Managed) (holdings []Holding) {
	k = k.of(mg)
	want := *k.own(mg).GetForProvider()
	described := binding.StandIn(mg, k.info.Links, &want)
	if policy := PolicyOf(mg); !policy.OnlyObserves() {
		id, _ := k.nameOf(mg, want)
		what := strconv.Quote(id)
		if k.def.Name != nil {
			// Other providers gave a relation an external name that does not say what it joins.
			id = cmp.Or(mg.GetStatus().Trimtab.ResourceID, k.def.Name(want), id)
			what = strconv.Quote(described.Replace(id))
		}
		if k.def.Qualify != nil {
			id = cmp.Or(mg.GetStatus().Trimtab.ResourceID, k.def.Qualify(id, want))
			what = strconv.Quote(described.Replace(id))
		}
		if id != "" {
			holdings = append(holdings, Holding{HoldsResource, strings.ToLower(id), what})
		}
		if k.def.Alias != nil {
			if alias := k.def.Alias(id, want); alias != "" {
				holdings = append(holdings, Holding{HoldsAlias, "alias " + alias, strconv.Quote(alias)})
			}
		}
		if snapshot := k.givenSnapshot(want); snapshot != "" && policy.Delete {
			holdings = append(holdings, Holding{HoldsSnapshot, "snapshot " + snapshot, strconv.Quote(snapshot)})
		}
	}
	for _, target := range publish.Targets(mg) {
		key := fmt.Sprint(target.Type, " ", target.Name)
		switch {
		case target.Type == publish.TargetConfig && k.def.Database != nil:
			key += " " + k.def.Database(want, *new(O)).Protocol
		case target.Type != publish.TargetSecret:
			key += " " + string(k.info.Cloud)
		}
		holdings = append(holdings, Holding{HoldsTarget, key, target.Name})
	}
	return holdings
}

// givenSnapshot returns the final snapshot's name, unless that is derived from the resource and so unique.
func (k *typed[P, O]) givenSnapshot(want P) string {
	if k.def.FinalSnapshot == nil {
		return ""
	}
	name := k.def.FinalSnapshot(want, kind.Remote[P, O]{UID: "one"})
	if name != k.def.FinalSnapshot(want, kind.Remote[P, O]{UID: "another"}) {
		return ""
	}
	return name
}

// Claims returns the keys under which Neighbours has to find an object.
func Claims(k Kind, mg common.Managed) (claims []string) {
	if claim := Claim(mg); claim != "" {
		claims = append(claims, claim)
	}
	claims = append(claims, k.GroupClaims(mg)...)
	for _, h := range k.Holdings(mg) {
		claim := h.Key
		if h.Type != HoldsTarget {
			location := annotation(mg, common.AnnotationLocation)
			if location == "" {
				continue
			}
			claim = location + " " + claim
		}
		if !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	return claims
}

// checkNames refuses to make a resource under an impossible name, or with a holding of another
// object. For a resource that exists, own settles whose it is and the publisher whose a target is.
func (p *pass[P, O]) checkNames(ctx context.Context) error {
	creates := p.decision.Action == decide.Create
	if creates && p.def.CheckNewID != nil && len(p.unknown) == 0 {
		if err := p.def.CheckNewID(p.id, p.want); err != nil {
			return kind.Invalid.Wrap(err)
		}
	}
	isNew := creates && !p.placed()
	keepsSnapshot := p.ours() && !p.deleting && p.decision.Action != decide.Blocked && p.givenSnapshot(p.want) != ""
	if p.env.Neighbours == nil || !isNew && !keepsSnapshot {
		return nil
	}
	for _, h := range p.Holdings(p.mg) {
		if h.Type == HoldsResource || !isNew && h.Type != HoldsSnapshot {
			continue
		}
		others, err := p.holders(ctx, h)
		if err != nil {
			return err
		}
		// Another namespace must not be able to hold up a resource that runs.
		others = slices.DeleteFunc(others, func(o common.Managed) bool { return !isNew && o.GetNamespace() != p.mg.GetNamespace() })
		if len(others) > 0 {
			names := make([]string, len(others))
			for i, o := range others {
				names[i] = binding.ObjectName(gvkOf(o).Kind, o.GetNamespace(), o.GetName())
			}
			return h.Clash(slices.Min(names))
		}
	}
	return nil
}

// holders returns the other objects with a holding, less those that will not need it.
func (p *pass[P, O]) holders(ctx context.Context, h Holding) (others []common.Managed, err error) {
	location := p.cloud.location.String()
	if h.Type == HoldsTarget {
		others, err = p.env.Neighbours.Publishers(ctx, h.Key)
	} else {
		others, err = p.env.Neighbours.Claimants(ctx, p.info, location+" "+h.Key)
	}
	return slices.DeleteFunc(slices.Clone(others), func(o common.Managed) bool {
		itself := gvkOf(o) == gvkOf(p.mg) && o.GetNamespace() == p.mg.GetNamespace() && o.GetName() == p.mg.GetName()
		handsOver := h.Type == HoldsSnapshot && Claim(o) == claimOn(location, p.id)
		return itself || handsOver || meta.WasDeleted(o) && h.Type != HoldsSnapshot
	}), err
}
