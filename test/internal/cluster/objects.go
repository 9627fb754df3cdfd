//go:build interop && linux

package cluster

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object is an object of any kind.
type Object = *unstructured.Unstructured

// Apply applies YAML documents and makes their namespaces. It waits for CRDs that are new.
func (c *Cluster) Apply(t *testing.T, documents string) []Object {
	t.Helper()
	var objects []Object
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents)); ; {
		o := &unstructured.Unstructured{}
		err := decoder.Decode(&o.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Must(t, err)
		if o.Object == nil {
			continue
		}
		if name := o.GetNamespace(); name != "" {
			Must(t, client.IgnoreAlreadyExists(c.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
		}
		Eventually(t, func() error {
			err = c.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test"), client.ForceOwnership)
			return Unless(!meta.IsNoMatchError(err) && !apierrors.IsNotFound(err), "%v", err)
		})
		Must(t, err)
		objects = append(objects, o)
	}
}

// Patch merges JSON into an object.
func (c *Cluster) Patch(t *testing.T, o Object, json string) {
	t.Helper()
	Must(t, c.Client.Patch(t.Context(), o, client.RawPatch(types.MergePatchType, []byte(json))))
}

// Refresh reads an object again.
func (c *Cluster) Refresh(t *testing.T, o Object) Object {
	t.Helper()
	Must(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o))
	return o
}

// Condition returns one of an object's conditions.
func Condition(o Object, typ xpv2.ConditionType) xpv2.Condition {
	var status xpv2.ConditionedStatus
	_ = fieldpath.Pave(o.Object).GetValueInto("status", &status) // No status means no conditions.
	return status.GetCondition(typ)
}

// AwaitSettled waits until the objects are Ready and Synced, by Trimtab's own account.
func (c *Cluster) AwaitSettled(t *testing.T, objects ...Object) {
	t.Helper()
	for _, o := range objects {
		Eventually(t, func() error {
			outlook, _, _ := unstructured.NestedString(c.Refresh(t, o).Object, "status", "trimtab", "outlook")
			ready, synced := Condition(o, xpv2.TypeReady), Condition(o, xpv2.TypeSynced)
			return Unless(outlook == "Settled" && ready.Status == corev1.ConditionTrue && synced.Status == corev1.ConditionTrue &&
				synced.ObservedGeneration == o.GetGeneration(), "%s %s is %q: %+v, %+v", o.GetKind(), o.GetName(), outlook, ready, synced)
		})
	}
}

// AwaitRefusal waits until an object is not Synced, with a message that holds text.
func (c *Cluster) AwaitRefusal(t *testing.T, o Object, text string) {
	t.Helper()
	Eventually(t, func() error {
		synced := Condition(c.Refresh(t, o), xpv2.TypeSynced)
		return Unless(synced.Status == corev1.ConditionFalse && strings.Contains(synced.Message, text),
			"%s %s is not refused with %q: %+v", o.GetKind(), o.GetName(), text, synced)
	})
}

// Delete deletes the objects and waits until they are gone.
func (c *Cluster) Delete(t *testing.T, objects ...Object) {
	t.Helper()
	for _, o := range objects {
		Must(t, client.IgnoreNotFound(c.Client.Delete(t.Context(), o)))
	}
	c.AwaitGone(t, objects...)
}

// AwaitGone waits until the objects no longer exist.
func (c *Cluster) AwaitGone(t *testing.T, objects ...Object) {
	t.Helper()
	for _, o := range objects {
		Eventually(t, func() error {
			err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o)
			return Unless(apierrors.IsNotFound(err), "%s %s is still there (%v): %v", o.GetKind(), o.GetName(), err, o.Object["status"])
		})
	}
}

// Secret returns a Secret's data.
func (c *Cluster) Secret(t *testing.T, namespace, name string) map[string]string {
	t.Helper()
	var secret corev1.Secret
	Must(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &secret))
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}
