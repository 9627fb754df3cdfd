package plan

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// findPruned finds the set's members that the files no longer hold.
func (p *planner) findPruned(ctx context.Context) error {
	if err := p.findStoredMembers(ctx); err != nil || !p.ByMarks {
		return err
	}
	return p.findMarkedMembers(ctx)
}

// findStoredMembers leaves out what the controller keeps or publishes, which is
// in the set only because a backup of it was applied.
func (p *planner) findStoredMembers(ctx context.Context) error {
	if p.Stored == nil {
		return nil
	}
	for _, gvk := range append(crds.Kinds(), corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("Namespace")) {
		objects, err := p.state.Select(ctx, gvk, client.MatchingLabels{common.LabelSet: p.Set})
		if apierrors.IsForbidden(err) {
			p.warn("%s objects are not pruned, because you may not list them in all namespaces", gvk.Kind)
		} else if err != nil {
			return err
		}
		for _, o := range objects {
			if p.entries[graph.KeyOf(o)] == nil && !isRecord(o) && metav1.GetControllerOfNoCopy(o) == nil {
				p.leave(o)
			}
		}
	}
	return nil
}
