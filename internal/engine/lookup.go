package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// namedMatches is how many of a look-up's matches a message names.
const namedMatches = 5

func (k *typed[P, O]) lookup(want P) *common.Lookup {
	if k.def.Lookup == nil {
		return nil
	}
	return k.def.Lookup(want)
}

// checkLookup keeps a look-up from choosing what is changed or deleted.
func (k *typed[P, O]) checkLookup(mg common.Managed, want P) error {
	if k.lookup(want) == nil {
		return nil
	}
	if !PolicyOf(mg).OnlyObserves() {
		return errors.New("lookup is for an object that only observes: set managementPolicies to [Observe], or import the resource to manage it")
	}
	if own := mg.GetStatus().Trimtab.ExternalName; own != "" {
		return fmt.Errorf("this object stands for %s, which a lookup could leave with no object: remove lookup, or give it an object of its own", own)
	}
	if _, named := k.nameOf(mg, want); named {
		return fmt.Errorf("lookup and the annotation %s both say which resource is meant: remove one", meta.AnnotationKeyExternalName)
	}
	return nil
}

// lookUp searches on every pass, so that the object follows its tags. While it finds none, or
// too many, it is not Ready, and the objects that refer to it keep what it found last.
func (p *pass[P, O]) lookUp(ctx context.Context) error {
	found, err := p.cloud.Client.(kind.Seeker[P, O]).Seek(ctx, p.want)
	if err != nil {
		return p.classify(err)
	}
	slices.SortFunc(found, func(a, b kind.Remote[P, O]) int { return cmp.Compare(a.ID, b.ID) })
	ids := make([]string, len(found))
	for i, remote := range found {
		ids[i] = remote.ID
	}
	switch p.read = true; {
	case len(ids) == 0:
		return kind.Blocked.Errorf("lookup finds nothing in %s with %s", p.cloud.location, toJSON(p.lookup(p.want)))
	case len(ids) > 1 && !p.def.FindsSeveral:
		return kind.Blocked.Errorf("lookup finds %d resources, among them %s, and one is needed: narrow it with more tags",
			len(ids), strings.Join(ids[:min(len(ids), namedMatches)], ", "))
	}
	// One that does not serve, or differs from the spec, speaks for all.
	shown := max(0, slices.IndexFunc(found, func(r kind.Remote[P, O]) bool { return !r.Phase.Serves() || p.differs(r) }))
	p.id, p.remote, p.report.Matches = ids[shown], &found[shown], ids
	return nil
}

func (p *pass[P, O]) differs(remote kind.Remote[P, O]) bool {
	have := remote.Have
	if p.schema.SetRegion(&have, p.cloud.location.Region); p.def.Respell != nil {
		have = p.def.Respell(p.want, have)
	}
	return len(p.schema.Compare(p.want, have, nil).Changes) > 0
}
