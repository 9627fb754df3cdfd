package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// requestsAtOnce lets writes share etcd's fsyncs, and hides a cluster's latency.
const requestsAtOnce = 16

// each runs do for all items, several at a time, and stops at the first error.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// stage orders objects so that each comes after whatever it may need. Deletion
// goes the other way.
type stage int

const (
	stageNamespaces stage = iota
	stageData
	stageConfigs
	stageManaged
)

func (r resource) stage() stage {
	switch {
	case r.managed():
		return stageManaged
	case r.gvk().GroupKind() == namespaceKind():
		return stageNamespaces
	case r.Group == "":
		return stageData
	}
	return stageConfigs
}

// change is one manifest on its way to the API server.
type change struct {
	source manifest.Object
	want   object
	// live is nil if the object is new.
	live *unstructured.Unstructured
	// refusal is why the server would not take it.
	refusal error
	verb    string
}

// prepare reads what the manifests would replace, and has the server try those
// that the offline checks cannot vouch for. It writes nothing.
func (s *session) prepare(ctx context.Context, manifests []manifest.Object, set string) ([]*change, error) {
	defer s.timed("prepare")()
	changes := make([]*change, len(manifests))
	newNamespaces := sets.New[string]()
	for i, m := range manifests {
		r, err := s.resourceOf(m.GroupVersionKind())
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %s: %w", m.File, m.Line, m.Key(), err)
		}
		changes[i] = &change{source: m, want: wanted(m, r, set)}
		if r.stage() == stageNamespaces {
			newNamespaces.Insert(m.GetName())
		}
	}
	err := each(ctx, changes, func(ctx context.Context, c *change) error {
		live, err := s.fetch(ctx, c.want.resource, client.ObjectKeyFromObject(c.want))
		switch {
		case err == nil:
			c.live = live.Unstructured
			if c.refusal = cmp.Or(c.stayInSet(set), c.stayOrphaned()); c.refusal != nil {
				return nil //nolint:nilerr // All refusals are reported together.
			}
			c.keepRecords()
			if equality.Semantic.DeepDerivative(c.want.Object, c.live.Object) {
				return nil
			}
		case !apierrors.IsNotFound(err):
			return fmt.Errorf("read %s: %w", c.want, err)
		case s.plane != nil || newNamespaces.Has(c.want.GetNamespace()):
			return nil
		}
		c.refusal = s.serverSideApply(ctx, c.want.DeepCopy(), client.DryRunAll)
		return nil
	})
	for _, c := range changes {
		if c.refusal != nil {
			err = errors.Join(err, c.blame(c.refusal))
		}
	}
	return changes, err
}

func (c *change) blame(err error) error {
	return fmt.Errorf("%s:%d: %s: %w", c.source.File, c.source.Line, c.want, err)
}

func wanted(m manifest.Object, r resource, set string) object {
	o := object{m.DeepCopy(), r}
	o.SetNamespace(m.Key().Namespace)
	if set != "" {
		meta.AddLabels(o, map[string]string{common.LabelSet: set})
	}
	// The server does not track who owns stringData, so a key removed from it would stay.
	if plain, ok, _ := unstructured.NestedStringMap(o.Object, "stringData"); ok {
		for key, value := range plain {
			_ = unstructured.SetNestedField(o.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key) // data was validated as a map.
		}
		delete(o.Object, "stringData")
	}
	return o
}

// stayInSet keeps an apply of one set from taking another's objects unasked.
func (c *change) stayInSet(set string) error {
	set, err := plan.SetFor(c.source, c.live, set)
	if set != "" {
		meta.AddLabels(c.want, map[string]string{common.LabelSet: set})
	}
	return err
}

// keepRecords carries over what ties an object to its cloud resource and to its
// set. If an earlier manifest gave these, as an import or a backup does, the
// server would drop them now that this one does not.
func (c *change) keepRecords() {
	var applied []byte
	for _, entry := range c.live.GetManagedFields() {
		if entry.Manager == plan.FieldManager && entry.FieldsV1 != nil {
			applied = entry.FieldsV1.GetRawBytes()
		}
	}
	dropped := func(live, want map[string]string, keys ...string) map[string]string {
		maps.DeleteFunc(live, func(key, _ string) bool {
			_, given := want[key]
			return given || !slices.Contains(keys, key) || !bytes.Contains(applied, []byte(`"f:`+key+`"`))
		})
		return live
	}
	if kept := dropped(c.live.GetLabels(), c.want.GetLabels(), common.LabelSet); len(kept) > 0 {
		meta.AddLabels(c.want, kept)
	}
	if kept := dropped(c.live.GetAnnotations(), c.want.GetAnnotations(), plan.Records()...); len(kept) > 0 {
		meta.AddAnnotations(c.want, kept)
	}
}

func (s *session) serverSideApply(ctx context.Context, o *unstructured.Unstructured, options ...client.ApplyOption) error {
	options = append(options, client.FieldOwner(plan.FieldManager), client.ForceOwnership)
	return s.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), options...)
}

// newRequest returns a value that asks the controller for a fresh look at the cloud.
func newRequest() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// write applies prepared changes, and returns the managed objects among them.
func (s *session) write(ctx context.Context, changes []*change) ([]object, error) {
	defer s.timed("write")()
	if err := s.createNamespaces(ctx, changes); err != nil {
		return nil, err
	}
	request := newRequest()
	var managed []object
	for now := stageNamespaces; now <= stageManaged; now++ {
		batch := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return c.want.resource.stage() != now })
		slices.SortFunc(batch, func(a, b *change) int { return compareObjects(a.want, b.want) })
		err := each(ctx, batch, func(ctx context.Context, c *change) error {
			if now == stageManaged {
				meta.SetReconcileRequest(c.want, request)
			}
			if err := s.serverSideApply(ctx, c.want.Unstructured); err != nil {
				return c.blame(err)
			}
			c.verb = verb(c.live, c.want.Unstructured)
			c.live = nil
			c.want.SetManagedFields(nil)
			return nil
		})
		for _, c := range batch {
			if c.verb != "" {
				s.result("%s %s", c.want, c.verb)
			}
			if now == stageManaged {
				managed = append(managed, c.want)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return managed, nil
}

const verbUnchanged = "unchanged"

func verb(before, after *unstructured.Unstructured) string {
	declared := func(o *unstructured.Unstructured) []any {
		annotations := o.GetAnnotations()
		delete(annotations, meta.AnnotationKeyReconcileRequestedAt)
		return []any{o.GetLabels(), annotations, o.Object["spec"], o.Object["data"], o.Object["binaryData"]}
	}
	switch {
	case before == nil:
		return "created"
	case equality.Semantic.DeepEqual(declared(before), declared(after)):
		return verbUnchanged
	}
	return "configured"
}

// createNamespaces makes, in the embedded plane, the namespaces that the
// objects and their connection Secrets need and that no manifest declares.
func (s *session) createNamespaces(ctx context.Context, changes []*change) error {
	if s.plane == nil {
		return nil
	}
	needed, declared := sets.New[string](), sets.New[string]()
	for _, c := range changes {
		secret, _ := c.want.connectionSecret()
		needed.Insert(c.want.GetNamespace(), secret.Namespace)
		if c.want.resource.stage() == stageNamespaces {
			declared.Insert(c.want.GetName())
		}
	}
	var existing corev1.NamespaceList
	if err := s.client.List(ctx, &existing); err != nil {
		return fmt.Errorf("list namespaces: %w", err)
	}
	for _, ns := range existing.Items {
		if meta.WasDeleted(&ns) && needed.Has(ns.Name) {
			return fmt.Errorf("namespace %s is being deleted: finish that with `trimtab delete namespace %[1]s`, then apply again", ns.Name)
		}
		declared.Insert(ns.Name)
	}
	return each(ctx, sets.List(needed.Difference(declared).Delete("")), func(ctx context.Context, name string) error {
		if err := s.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create namespace %s: %w", name, err)
		}
		return nil
	})
}
