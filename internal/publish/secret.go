package publish

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// annotationKeys lists the keys that we wrote. Only those are ever removed, so
// that a Secret from another provider keeps the rest.
const annotationKeys = "trimtab.io/keys"

func (s source) secretKey() (client.ObjectKey, bool) {
	switch mg := s.Managed.(type) {
	case resource.ConnectionSecretWriterTo:
		if ref := mg.GetWriteConnectionSecretToReference(); ref != nil {
			return client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, true
		}
	case resource.LocalConnectionSecretWriterTo:
		if ref := mg.GetWriteConnectionSecretToReference(); ref != nil {
			return client.ObjectKey{Namespace: s.GetNamespace(), Name: ref.Name}, true
		}
	}
	return client.ObjectKey{}, false
}

// controls reports whether o is the source's: by its controller, or by the
// annotation that survives a backup, which drops owner references.
func (s source) controls(o metav1.Object) bool {
	if controller := metav1.GetControllerOfNoCopy(o); controller != nil {
		return controller.UID == s.GetUID()
	}
	return kind.MarkFromTags(o.GetAnnotations()).Object == s.owner.Object
}

// claim makes the source o's controller, and records that for a backup.
func (s source) claim(o metav1.Object) {
	if !metav1.IsControlledBy(o, s) {
		meta.AddOwnerReference(o, binding.ControllerReference(s, s.gvk))
	}
	meta.AddAnnotations(o, kind.Mark{Owner: s.owner}.Tags())
}

func notOurs(what string, o metav1.Object, field string) error {
	holder := "was not made by this object"
	if controller := metav1.GetControllerOfNoCopy(o); controller != nil {
		holder = "belongs to " + controller.Kind + "/" + controller.Name
	}
	return kind.Blocked.Errorf("%s exists and %s, so it is left alone: delete it, or give another name in %s", what, holder, field)
}

func (p *Publisher) readSecret(ctx context.Context, s source) (kind.Details, error) {
	key, ok := s.secretKey()
	if !ok {
		return nil, nil
	}
	secret, err := getSecret(ctx, p.client, key)
	if err != nil || secret == nil || !s.controls(secret) {
		return nil, err
	}
	return detailsOf(secret.Data), nil
}

// writeSecret returns the connection Secret, or nil if the spec names none.
func (p *Publisher) writeSecret(ctx context.Context, s source, d kind.Details) (*corev1.Secret, error) {
	key, ok := s.secretKey()
	if !ok {
		return nil, nil
	}
	have, err := getSecret(ctx, p.client, key)
	if err != nil {
		return nil, err
	}
	want := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: resource.SecretTypeConnection}
	if have != nil {
		if !s.controls(have) && !isHarmless(have, d) {
			return nil, notOurs("Secret "+key.String(), have, "writeConnectionSecretToRef")
		}
		want = have.DeepCopy()
	}
	data := detailsOf(want.Data)
	for name := range strings.SplitSeq(want.Annotations[annotationKeys], ",") {
		delete(data, name)
	}
	maps.Copy(data, d)
	want.Data = reveal[[]byte](data)
	s.claim(want)
	want.Annotations[annotationKeys] = strings.Join(slices.Sorted(maps.Keys(d)), ",")
	if have != nil && equality.Semantic.DeepEqual(have, want) {
		return want, nil
	}
	if err := putSecret(ctx, p.client, have, want, p.clouds.Options().Ambient); err != nil {
		return nil, err
	}
	s.written.add(s.secretTarget())
	return want, nil
}

// isHarmless reports whether a Secret is a connection Secret that nobody claims
// and that would lose no value to d.
func isHarmless(secret *corev1.Secret, d kind.Details) bool {
	if secret.Type != resource.SecretTypeConnection || metav1.GetControllerOfNoCopy(secret) != nil || kind.MarkFromTags(secret.Annotations).Marked() {
		return false
	}
	for name, value := range secret.Data {
		if d[name] != kind.Secret(value) {
			return false
		}
	}
	return true
}

// getSecret returns nil if the Secret does not exist.
func getSecret(ctx context.Context, c client.Reader, key client.ObjectKey) (*corev1.Secret, error) {
	var secret corev1.Secret
	switch err := c.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read Secret %s: %w", key, err)
	}
	return &secret, nil
}

// putSecret turns have, which may be nil, into want. It fails if have is stale.
func putSecret(ctx context.Context, c client.Client, have, want *corev1.Secret, makeNamespace bool) (err error) {
	key := client.ObjectKeyFromObject(want)
	if have == nil {
		err = c.Create(ctx, want)
		if apierrors.IsNotFound(err) && makeNamespace &&
			client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: key.Namespace}})) == nil {
			err = c.Create(ctx, want)
		}
	} else {
		err = c.Update(ctx, want)
	}
	if err != nil {
		return fmt.Errorf("write Secret %s: %w", key, classifyWrite(WithholdSecret(err), have == nil))
	}
	return nil
}

func classifyWrite(err error, creating bool) error {
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return kind.ErrRaced
	case apierrors.IsInvalid(err):
		return kind.Invalid.Wrap(err)
	case apierrors.IsForbidden(err), creating && apierrors.IsNotFound(err):
		return kind.Blocked.Wrap(err)
	}
	return err
}

func detailsOf[V ~string | ~[]byte](values map[string]V) kind.Details {
	d := make(kind.Details, len(values))
	for name, value := range values {
		d[name] = kind.Secret(value)
	}
	return d
}

func reveal[V ~string | ~[]byte](d kind.Details) map[string]V {
	values := make(map[string]V, len(d))
	for name, value := range d {
		values[name] = V(value)
	}
	return values
}
