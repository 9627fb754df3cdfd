package importer

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// targets finds imported objects by the values that references to them give.
type targets struct {
	items  []item
	byLink map[string]map[string][]item
}

func newTargets(items []item) targets {
	return targets{items: items, byLink: map[string]map[string][]item{}}
}

// link replaces the values that name other imported resources with references.
func (t targets) link(i item) {
	fields := i.kind.FieldsOf(i.Object)
	for _, link := range i.kind.Info().Links {
		if slices.ContainsFunc(fields, func(f schema.Field) bool { return f.Path == link.Path && f.Class == schema.Inherited }) {
			continue
		}
		byValue := t.index(link)
		link.Refer(i.Object, func(value string) common.Managed {
			for _, candidate := range byValue[value] {
				// A name means something only in its own account and region.
				if link.From != "" || link.AnyKind() || candidate.kind.Info().CloudNamed || i.shares(candidate) {
					return candidate.Object
				}
			}
			// A cloud may report in full an id that it has chosen, as a key's is in its ARN.
			for _, candidate := range byValue[catalog.ProviderOf(i.kind).ShortName(value)] {
				if candidate.kind.Info().CloudNamed && i.shares(candidate) {
					return candidate.Object
				}
			}
			return nil
		})
	}
}

func (t targets) index(link binding.Link) map[string][]item {
	source := link.Target.String() + " " + link.From
	if t.byLink[source] == nil {
		t.byLink[source] = map[string][]item{}
		for _, candidate := range t.items {
			if value := link.ValueIn(candidate.Object); value != "" {
				t.byLink[source][value] = append(t.byLink[source][value], candidate)
			}
		}
	}
	return t.byLink[source]
}

// shares reports whether another resource is in the same account and, if both have one, region.
func (i item) shares(other item) bool {
	return i.at.Account == other.at.Account && (i.at.Region == other.at.Region || !i.kind.Info().Regional || !other.kind.Info().Regional)
}
