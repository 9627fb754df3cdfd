package controller

import (
	"context"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// patch is a merge patch, split as the API server wants it. Patches touch only
// what changed, where an update would also drop a spec's empty lists.
type patch struct {
	Metadata struct {
		UID             types.UID       `json:"uid,omitempty"`
		ResourceVersion string          `json:"resourceVersion,omitempty"`
		Annotations     json.RawMessage `json:"annotations,omitempty"`
		Finalizers      json.RawMessage `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

// unsaved returns what the run has changed and not yet written.
func (r *run) unsaved() (patch, error) {
	var p patch
	if reflect.DeepEqual(r.mg, r.stored) {
		return p, nil
	}
	data, err := client.MergeFrom(r.stored).Data(r.mg)
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	// The UID keeps a patch from landing on a new object of the same name.
	p.Metadata.UID = r.mg.GetUID()
	return p, err
}

// persist writes changed metadata and spec. With lock it fails if anyone else
// has written since the object was read, so that nothing acts on an old spec.
func (r *run) persist(ctx context.Context, lock bool) error {
	if sameExceptStatus(r.mg, r.stored) {
		return nil
	}
	p, err := r.unsaved()
	if err != nil || (p.Spec == nil && p.Metadata.Annotations == nil && p.Metadata.Finalizers == nil) {
		return err
	}
	p.Status = nil
	if lock {
		p.Metadata.ResourceVersion = r.stored.GetResourceVersion()
	}
	answer, err := r.send(p, func(obj client.Object, raw client.Patch) error { return r.client.Patch(ctx, obj, raw) })
	if err != nil {
		return err
	}
	if lock {
		r.mg.SetResourceVersion(answer.GetResourceVersion())
		r.mg.SetGeneration(answer.GetGeneration())
	}
	saved := engine.Copy(r.mg)
	statusOf(saved).Set(statusOf(r.stored))
	r.stored = saved
	return nil
}

// persistStatus takes no lock: only we write status, and it holds the record of cloud writes.
func (r *run) persistStatus(ctx context.Context) error {
	all, err := r.unsaved()
	if err != nil || all.Status == nil {
		return err
	}
	p := patch{Status: all.Status}
	p.Metadata.UID = all.Metadata.UID
	_, err = r.send(p, func(obj client.Object, raw client.Patch) error { return r.client.Status().Patch(ctx, obj, raw) })
	return err
}

func (r *run) send(p patch, via func(client.Object, client.Patch) error) (common.Managed, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	answer := r.kind.New(r.namespaced)
	answer.SetNamespace(r.mg.GetNamespace())
	answer.SetName(r.mg.GetName())
	if err := via(answer, client.RawPatch(types.MergePatchType, data)); err != nil {
		return nil, err
	}
	r.state.written = answer.GetResourceVersion()
	return answer, nil
}

func fieldOf(mg common.Managed, name string) reflect.Value {
	return reflect.ValueOf(mg).Elem().FieldByName(name)
}

func statusOf(mg common.Managed) reflect.Value { return fieldOf(mg, "Status") }

func sameExceptStatus(a, b common.Managed) bool {
	same := func(name string) bool {
		return reflect.DeepEqual(fieldOf(a, name).Interface(), fieldOf(b, name).Interface())
	}
	return same("ObjectMeta") && same("Spec")
}

// newer compares two resourceVersions of one kind. An empty one is never newer.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
