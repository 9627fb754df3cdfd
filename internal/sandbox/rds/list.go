package rds

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	minRecords      = 20
	maxRecords      = 100
	maxFilterValues = 100
)

// page cuts a page from sorted ids and shows each. An id that shows as nil has just gone.
func page[T any](r *sim.Request, ids []string, marker *string, size *int32, show func(id string) *T) ([]T, *string, error) {
	return pageUpTo(maxRecords, r, ids, marker, size, show)
}

// pageUpTo is page for a call with its own limit on MaxRecords.
func pageUpTo[T any](limit int, r *sim.Request, ids []string, marker *string, size *int32, show func(id string) *T) ([]T, *string, error) {
	n := int(*cmp.Or(size, new(int32(maxRecords))))
	if n < minRecords || n > limit {
		return nil, nil, invalidValue("MaxRecords must be between %d and %d, not %d.", minRecords, limit, n)
	}
	ids, next, err := sim.Page(r, ids, func(id string) string { return id }, val(marker), n)
	items := make([]T, 0, len(ids))
	for _, id := range ids {
		if item := show(id); item != nil {
			items = append(items, *item)
		}
	}
	if next == "" {
		return items, nil, err
	}
	return items, &next, err
}

// filter keeps the ids that pass every filter. fields gives, for each filter
// that the operation knows, the values under which an id passes.
func filter(ids []string, filters []types.Filter, fields map[string]func(id string) []string) ([]string, error) {
	for _, f := range filters {
		field, ok := fields[val(f.Name)]
		if !ok {
			return nil, invalidValue("Unrecognized filter name: %s", val(f.Name))
		}
		wanted := map[string]bool{}
		for _, v := range f.Values {
			wanted[v] = true
		}
		if len(wanted) == 0 || len(wanted) > maxFilterValues {
			return nil, invalidCombination("The filter %s takes 1 to %d distinct values.", *f.Name, maxFilterValues)
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			return !slices.ContainsFunc(field(id), func(v string) bool { return wanted[v] })
		})
	}
	return ids, nil
}

func domains(memberships []types.DomainMembership) []string {
	var names []string
	for _, m := range memberships {
		names = append(names, val(m.Domain))
	}
	return names
}
