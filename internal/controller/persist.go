package controller

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// unsaved returns how one part of a version of the object differs from the stored one.
func (r *run) unsaved(mg common.Managed, part func(common.Managed) common.Managed) (patch, error) {
	var p patch
	if reflect.DeepEqual(mg, r.stored) {
		return p, nil
	}
	data, err := client.MergeFrom(part(r.stored)).Data(part(mg))
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	// The UID keeps a patch from landing on a new object of the same name.
	p.Metadata.UID = mg.GetUID()
	return p, err
}

// onlyStatus and withoutStatus return shallow copies.
func (r *run) onlyStatus(mg common.Managed) common.Managed {
	part := r.kind.New(r.namespaced)
	part.CopyStatusFrom(mg)
	return part
}

func (r *run) withoutStatus(mg common.Managed) common.Managed {
	part := r.kind.New(r.namespaced)
	part.Assign(mg)
	part.CopyStatusFrom(r.kind.New(r.namespaced))
	return part
}

// Save implements engine.Store.
func (r *run) Save(ctx context.Context, lock bool) error {
	if r.mg.SameSpec(r.stored) && slices.Equal(r.mg.GetFinalizers(), r.stored.GetFinalizers()) && maps.Equal(r.mg.GetAnnotations(), r.stored.GetAnnotations()) {
		return nil
	}
	p, err := r.unsaved(r.mg, r.withoutStatus)
	if err != nil || (p.Spec == nil && p.Metadata.Annotations == nil && p.Metadata.Finalizers == nil) {
		return err
	}
	if lock {
		p.Metadata.ResourceVersion = r.stored.GetResourceVersion()
	}
	answer, err := r.send(ctx, p)
	if err != nil {
		return err
	}
	if lock {
		r.mg.SetResourceVersion(answer.GetResourceVersion())
		r.mg.SetGeneration(answer.GetGeneration())
	}
	saved := engine.Copy(r.mg)
	saved.CopyStatusFrom(r.stored)
	r.stored = saved
	return nil
}

// SaveTargets implements engine.Store. The rest of the status is only half derived at this point.
func (r *run) SaveTargets(ctx context.Context) error {
	now, stored := &r.mg.GetStatus().Trimtab, &r.stored.GetStatus().Trimtab
	if slices.Equal(now.Entries(), stored.Entries()) && slices.Equal(now.Configs, stored.Configs) {
		return nil
	}
	noted := engine.Copy(r.stored)
	report := &noted.GetStatus().Trimtab
	report.Entry, report.NextEntries, report.Configs = now.Entry, slices.Clone(now.NextEntries), slices.Clone(now.Configs)
	if err := r.saveStatus(ctx, noted); err != nil {
		return err
	}
	r.stored = noted
	return nil
}

// saveStatus takes no lock: only we write status, and it holds the record of cloud writes.
func (r *run) saveStatus(ctx context.Context, of common.Managed) error {
	p, err := r.unsaved(of, r.onlyStatus)
	if err != nil || p.Status == nil {
		return err
	}
	_, err = r.send(ctx, p, "status")
	return err
}

// send asks for only the metadata in answer, which is far cheaper to decode than the object.
func (r *run) send(ctx context.Context, p patch, subresource ...string) (*metav1.PartialObjectMetadata, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	api := r.client.lookoutOf(r.gvk).api.Namespace(r.mg.GetNamespace())
	answer, err := api.Patch(ctx, r.mg.GetName(), types.MergePatchType, data, metav1.PatchOptions{FieldManager: fieldOwner}, subresource...)
	if err != nil {
		return nil, err
	}
	r.state.written = answer.GetResourceVersion()
	return answer, nil
}

// newer compares two resourceVersions of one kind. An empty one is never newer.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
