package cli

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// refreshNotices looks again at the objects whose notices a dependant may have
// answered since, as an accepter does a share's invitation.
func (s *session) refreshNotices(ctx context.Context, objects []object, last []sighting) ([]sighting, error) {
	referred := map[objectID]bool{}
	for _, seen := range last {
		for _, ref := range seen.report.References {
			gk := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
			referred[objectID{gk, client.ObjectKey{Namespace: seen.id.Namespace, Name: ref.Name}}] = true
		}
	}
	stale := map[objectID]int{}
	for i, seen := range last {
		if referred[seen.id] && len(seen.report.Notices) > 0 {
			stale[seen.id] = i
		}
	}
	if len(stale) == 0 {
		return last, nil
	}
	objects = slices.DeleteFunc(slices.Clone(objects), func(o object) bool {
		_, again := stale[idOf(o)]
		return !again
	})
	if err := each(ctx, objects, func(ctx context.Context, o object) error { return s.requestLook(ctx, o.resource, idOf(o)) }); err != nil {
		return last, err
	}
	fresh, err := s.await(ctx, objects, converged())
	for _, seen := range fresh {
		last[stale[seen.id]] = seen
	}
	return last, err
}
