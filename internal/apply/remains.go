package apply

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// reportRemains names what the cloud would not remove. Only an event outlives
// the object, which a running controller may let go before it is ever watched.
func (r *run) reportRemains(ctx context.Context, last []Sighting) {
	remains, listed := map[types.UID]string{}, map[string]bool{}
	for _, seen := range last {
		if !seen.Done() || !seen.task.Cloud || seen.task.Action != plan.Delete {
			continue
		}
		if namespace := cmp.Or(seen.Key.Namespace, corev1.NamespaceDefault); !listed[namespace] {
			listed[namespace] = true
			var events corev1.EventList
			// Whoever may not read events has had the plan's note, and the deletion is done either way.
			_ = r.client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"reason": engine.ReasonAbandoned})
			for _, e := range events.Items {
				remains[e.InvolvedObject.UID] = e.Message
			}
		}
		if text := remains[seen.task.uid]; text != "" {
			r.User.Result("%s: %s", seen.Key, OneLine(text))
		}
	}
}
