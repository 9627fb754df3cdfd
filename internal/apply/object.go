package apply

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// Stage orders objects so that each comes after whatever it may need. Deletion goes the other way.
type Stage int

// The stages.
const (
	StageNamespaces Stage = iota
	StageData
	StageConfigs
	StageManaged
)

// StageOf returns the stage of a kind's objects.
func StageOf(gk schema.GroupKind) Stage {
	switch _, managed := catalog.For(gk); {
	case managed:
		return StageManaged
	case (graph.Key{GroupKind: gk}).IsNamespace():
		return StageNamespaces
	case gk.Group == "":
		return StageData
	}
	return StageConfigs
}

// task is a step that is being carried out.
type task struct {
	plan.Step
	// uid tells the object from a later one of the same name.
	uid types.UID
	// given is the object as this command stored it, or found it.
	given *unstructured.Unstructured
}

func newTask(s plan.Step) *task {
	t := &task{Step: s}
	if s.Work.Stored != nil {
		t.uid = s.Work.Stored.GetUID()
	}
	return t
}

func (t *task) stage() Stage { return StageOf(t.Key().GroupKind) }

// blank returns an object that has only the task's type and name.
func (t *task) blank() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(t.GVK())
	u.SetNamespace(t.Namespace)
	u.SetName(t.Name)
	return u
}

func (t *task) blame(err error) error {
	if t.Key().IsSecret() {
		err = publish.WithholdSecret(err)
	}
	if t.Work.Source == "" {
		return fmt.Errorf("%s: %w", t.Object(), err)
	}
	return fmt.Errorf("%s: %s: %w", t.Work.Source, t.Object(), err)
}

func (r *run) fetch(ctx context.Context, t *task) (*unstructured.Unstructured, error) {
	u := t.blank()
	return u, r.client.Get(ctx, t.Key().ObjectKey(), u)
}

// instruct gives an object a permit of this plan, and asks the controller for a
// fresh look. Objects with the same request share one list of the cloud.
func (r *run) instruct(o metav1.Object, permit decide.Permit, request string) {
	if permit.Plan == "" {
		permit.Plan = r.id
	}
	engine.SetPermit(o, permit)
	meta.SetReconcileRequest(o, request)
}

// requestLook is instruct for objects that are stored already.
func (r *run) requestLook(ctx context.Context, tasks []*task) error {
	request := uuid.NewString()
	return each(ctx, tasks, func(ctx context.Context, t *task) error {
		// The uid keeps this from hitting a namesake that was made since the plan.
		patch := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: t.uid}}
		r.instruct(&patch, t.Work.Permit, request)
		data, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		if err := r.client.Patch(ctx, t.blank(), client.RawPatch(types.MergePatchType, data)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("annotate %s: %w", t.Object(), err)
		}
		return nil
	})
}
