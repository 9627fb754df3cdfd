package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/importer"
)

// straysTimeout keeps a cloud that does not answer from holding up a list.
const straysTimeout = 30 * time.Second

// printStrays lists, for a kind that others leave behind, the resources that no object stands for.
func (s *session) printStrays(ctx context.Context, resources []resource) error {
	for _, k := range catalog.All() {
		if !k.Info().LeftByOthers || !slices.ContainsFunc(resources, func(r resource) bool { return r.gvk() == k.Info().Cluster }) {
			continue
		}
		err := s.withPreview(ctx, func(against basis) error {
			ctx, cancel := context.WithTimeout(ctx, straysTimeout)
			defer cancel()
			strays, err := importer.Strays(ctx, k, against.Options)
			if err != nil {
				first, _, _ := strings.Cut(err.Error(), "\n")
				s.say("Warning: the cloud may hold more than is listed: %s", oneLine(first))
			}
			s.section("\nIn the cloud, with no object:", strayRows(k, strays))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func strayRows(k engine.Kind, strays []engine.Found) (rows []string) {
	for _, found := range strays {
		cells := []string{meta.GetExternalName(found.Object), found.Location.String()}
		for _, fact := range k.Facts(found.Object) {
			cells = append(cells, strings.ToLower(fact.Label)+" "+fact.Value)
		}
		rows = append(rows, row(cells...))
	}
	return rows
}
