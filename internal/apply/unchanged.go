package apply

import (
	"context"
	"fmt"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// requireUnchanged fails if someone has applied an object since its deletion was planned.
func (r *run) requireUnchanged(ctx context.Context, t *task) error {
	_, err := r.unchangedVersion(ctx, t)
	return err
}

// unchangedVersion returns the resource version at which the object is as the
// plan saw it. It is nil where nobody else can write, or the object is gone.
func (r *run) unchangedVersion(ctx context.Context, t *task) (*string, error) {
	if !r.Shared || t.Work.Stored == nil {
		return nil, nil
	}
	live, err := r.fetch(ctx, t)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(t.Work.Stored) // It came from JSON.
	planned := &unstructured.Unstructured{Object: content}
	then, _ := engine.PermitOf(planned)
	now, _ := engine.PermitOf(live)
	same := live.GetUID() == planned.GetUID() && stillAsks(live, planned) && reflect.DeepEqual(live.Object["data"], content["data"]) &&
		live.GetLabels()[common.LabelSet] == planned.GetLabels()[common.LabelSet] && (now.Plan == then.Plan || now.Deleting)
	if !same && !meta.WasDeleted(live) {
		return nil, t.blame(errChangedSincePlan)
	}
	return new(live.GetResourceVersion()), nil
}

func (r *run) deleteAsPlanned(ctx context.Context, t *task) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		version, err := r.unchangedVersion(ctx, t)
		if err != nil {
			return err
		}
		if err := r.client.Delete(ctx, t.blank(), client.Preconditions{UID: &t.uid, ResourceVersion: version}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("delete %s: %w", t.Object(), err)
		}
		return nil
	})
}
