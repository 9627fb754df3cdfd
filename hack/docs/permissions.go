package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// permission is a row of a page's table of permissions.
type permission struct{ To, Actions, When string }

var purposes = []struct {
	kind.Purpose
	verb string
}{{kind.ToPlan, "plan"}, {kind.ToCreate, "create"}, {kind.ToUpdate, "update"}, {kind.ToDelete, "delete"}, {kind.ToList, "prune, import"},
	{kind.ToWatch, "watch in bulk (optional)"}}

// permissionsOf gives one row to the rules that have the same purposes and condition, and puts reads first.
func permissionsOf(rules []kind.Permission) (rows []permission) {
	var merged []kind.Permission
	for _, rule := range rules {
		if i := slices.IndexFunc(merged, func(p kind.Permission) bool { return p.For == rule.For && p.When == rule.When }); i >= 0 {
			merged[i].Actions = slices.Concat(merged[i].Actions, rule.Actions)
		} else {
			merged = append(merged, rule)
		}
	}
	first := func(p kind.Permission) kind.Purpose { return p.For & -p.For }
	slices.SortStableFunc(merged, func(a, b kind.Permission) int {
		return cmp.Or(cmp.Compare(first(a), first(b)), cmp.Compare(min(len(a.When), 1), min(len(b.When), 1)))
	})
	for _, p := range merged {
		var verbs []string
		for _, purpose := range purposes {
			if p.For&purpose.Purpose != 0 {
				verbs = append(verbs, purpose.verb)
			}
		}
		actions := "`" + strings.Join(slices.Sorted(slices.Values(p.Actions)), "`, `") + "`"
		rows = append(rows, permission{strings.Join(verbs, ", "), actions, cmp.Or(p.When, "Always")})
	}
	return rows
}
