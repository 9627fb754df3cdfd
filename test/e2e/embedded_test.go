package e2e

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// widgetPlane is a control plane that serves one small kind.
type widgetPlane struct {
	*embedded.Plane
	client.Client
	t *testing.T
}

func widgetCRD(fields ...string) *extv1.CustomResourceDefinition {
	props := &extv1.JSONSchemaProps{Type: "object", Properties: map[string]extv1.JSONSchemaProps{}}
	for _, field := range fields {
		props.Properties[field] = extv1.JSONSchemaProps{Type: "string"}
	}
	return &extv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.org"},
		Spec: extv1.CustomResourceDefinitionSpec{
			Group: "example.org", Scope: extv1.NamespaceScoped,
			Names:    extv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []extv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true, Schema: &extv1.CustomResourceValidation{OpenAPIV3Schema: props}}},
		},
	}
}

func openWidgetPlane(t *testing.T, dir string, purpose embedded.Purpose, fields ...string) widgetPlane {
	t.Helper()
	p, crd := widgetPlane{t: t}, widgetCRD(fields...)
	var err error
	p.Plane, err = embedded.Open(t.Context(), embedded.Options{State: state.Directory{Path: dir, NoSync: true}, Purpose: purpose, CRDs: []*extv1.CustomResourceDefinition{crd}})
	p.ok(err)
	t.Cleanup(func() { p.ok(p.Close()) })
	p.Client, err = client.New(p.Config, client.Options{})
	p.ok(err)
	return p
}

func (p widgetPlane) ok(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p widgetPlane) awaitGone(o client.Object) {
	p.t.Helper()
	p.ok(wait.PollUntilContextTimeout(p.t.Context(), 20*time.Millisecond, binary.Patience, true, func(ctx context.Context) (bool, error) {
		err := p.Get(ctx, client.ObjectKeyFromObject(o), o)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}))
}

func newWidget(namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.org/v1", "kind": "Widget", "metadata": map[string]any{"namespace": namespace, "name": name},
	}}
}

func TestPlaneKeepsItsNameAndObjectsAndUpgradesOnlyChangedCRDs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	crdVersion := func(p widgetPlane) string {
		crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
		p.ok(p.Get(t.Context(), client.ObjectKey{Name: "widgets.example.org"}, crd))
		return crd.ResourceVersion
	}
	first, widget := openWidgetPlane(t, dir, embedded.Run), newWidget("default", "a")
	first.ok(first.Create(t.Context(), widget))
	installed := crdVersion(first)
	first.ok(first.Close())

	second := openWidgetPlane(t, dir, embedded.Run)
	if second.Installation != first.Installation || crdVersion(second) != installed {
		t.Error("a restart changed the installation name or rewrote the CRD")
	}
	second.ok(second.Close())

	third := openWidgetPlane(t, dir, embedded.Run, "colour")
	widget.Object["colour"] = "green"
	third.ok(third.Update(t.Context(), widget, client.FieldValidation(metav1.FieldValidationStrict)))
}

func TestPlaneCollectsGarbageAndEmptiesDeletedNamespaces(t *testing.T) {
	t.Parallel()
	p := openWidgetPlane(t, t.TempDir(), embedded.Run)
	namespace, owner, other := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, newWidget("shop", "owner"), newWidget("shop", "other")
	p.ok(errors.Join(p.Create(t.Context(), namespace), p.Create(t.Context(), owner), p.Create(t.Context(), other)))
	owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "owned", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())},
	}}
	p.ok(errors.Join(p.Create(t.Context(), owned), p.Delete(t.Context(), owner)))
	p.awaitGone(owned)

	p.ok(p.Delete(t.Context(), namespace))
	p.awaitGone(other)
	p.awaitGone(namespace)
}

func TestPlaneIsPrivate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	p := openWidgetPlane(t, dir, embedded.Serve)
	for path, want := range map[string]fs.FileMode{dir: 0o700, filepath.Join(dir, "kubeconfig"): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s does not have mode %o (%v)", path, want, err)
		}
	}
	if ignore, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(ignore) != "*\n" {
		t.Errorf(".gitignore holds %q", ignore)
	}
	if !strings.HasPrefix(p.Config.Host, "https://127.0.0.1:") {
		t.Errorf("the server is at %s", p.Config.Host)
	}
	for _, token := range []string{"", "wrong"} {
		config := rest.CopyConfig(p.Config)
		config.BearerToken = token
		if _, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion(); !apierrors.IsUnauthorized(err) {
			t.Errorf("token %q got %v, want Unauthorized", token, err)
		}
	}
}

func TestServedPlaneListsCRDsForOlderClients(t *testing.T) {
	t.Parallel()
	p := openWidgetPlane(t, t.TempDir(), embedded.Serve)
	old := discovery.NewDiscoveryClientForConfigOrDie(p.Config)
	old.UseLegacyDiscovery = true
	groups, err := old.ServerGroups()
	p.ok(err)
	if got := metav1.ExtractGroupVersions(groups); !slices.Contains(got, "example.org/v1") || !slices.Contains(got, "apiextensions.k8s.io/v1") {
		t.Errorf("got %v", got)
	}
}

func TestSnapshotLeavesTheStateDirectoryAsItWas(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := openWidgetPlane(t, dir, embedded.Run)
	p.ok(errors.Join(p.Create(t.Context(), newWidget("default", "a")), p.Close()))
	contents := func() map[string]string {
		files := map[string]string{}
		p.ok(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			files[path] = fmt.Sprintf("%x", sha256.Sum256(data))
			return err
		}))
		return files
	}
	before := contents()

	p.ok(openSnapshot(t, dir, widgetCRD("colour")).Close())
	if diff := cmp.Diff(before, contents()); diff != "" {
		t.Errorf("the directory changed:\n%s", diff)
	}
}

func TestAnOlderPlaneRefusesToDropANewerOnesFields(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	newer, widget := openWidgetPlane(t, dir, embedded.Run, "colour", "size"), newWidget("default", "a")
	widget.Object["colour"] = "green"
	newer.ok(errors.Join(newer.Create(t.Context(), widget), newer.Close()))

	for _, purpose := range []embedded.Purpose{embedded.Run, embedded.Inspect, embedded.Snapshot} {
		_, err := embedded.Open(t.Context(), embedded.Options{State: state.Directory{Path: dir}, Purpose: purpose, CRDs: []*extv1.CustomResourceDefinition{widgetCRD("size")}})
		if err == nil || !strings.Contains(err.Error(), "Widget a the field colour") {
			t.Errorf("purpose %d got %v", purpose, err)
		}
	}
	// No object has a size.
	openWidgetPlane(t, dir, embedded.Run, "colour")
}

func TestANewInstallationNameReachesObjectsThatWereRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p, widget := openWidgetPlane(t, dir, embedded.Run), newWidget("default", "a")
	widget.SetAnnotations(map[string]string{common.AnnotationInstallation: p.Installation})
	p.ok(errors.Join(p.Create(t.Context(), widget), p.Close()))

	renamed, err := embedded.Open(t.Context(), embedded.Options{State: state.Directory{Path: dir, Installation: "prod", NoSync: true}})
	p.ok(err)
	p.ok(renamed.Close())
	after := openSnapshot(t, dir)
	p.ok(after.Reader.Get(t.Context(), client.ObjectKeyFromObject(widget), widget))
	if after.Installation != "prod" || len(widget.GetAnnotations()) > 0 {
		t.Errorf("the installation is %s, and the object has %v", after.Installation, widget.GetAnnotations())
	}
}

func TestPlanePagesAListAsOfItsFirstPage(t *testing.T) {
	t.Parallel()
	p := openWidgetPlane(t, t.TempDir(), embedded.Run)
	p.ok(errors.Join(p.Create(t.Context(), newWidget("default", "a")), p.Create(t.Context(), newWidget("default", "c"))))
	page := &unstructured.UnstructuredList{}
	page.SetGroupVersionKind(newWidget("", "").GroupVersionKind())
	p.ok(p.List(t.Context(), page, client.Limit(1)))
	p.ok(errors.Join(p.Create(t.Context(), newWidget("default", "b")), p.Delete(t.Context(), newWidget("default", "c"))))

	p.ok(p.List(t.Context(), page, client.Limit(1), client.Continue(page.GetContinue())))
	if len(page.Items) != 1 || page.Items[0].GetName() != "c" || page.GetContinue() != "" {
		t.Errorf("the second page is %v", page)
	}
}

func TestLeanPlaneRefusesAKindThatItWasNotToldOf(t *testing.T) {
	t.Parallel()
	dir, crd := t.TempDir(), widgetCRD("colour")
	crd.Spec.Names.Categories = []string{embedded.ManagedCategory}
	widget := newWidget("default", "a")
	widget.Object["colour"] = "green"
	create := func(name string, coming ...schema.GroupVersionKind) error {
		p := widgetPlane{t: t}
		var err error
		p.Plane, err = embedded.Open(t.Context(), embedded.Options{
			State: state.Directory{Path: dir, NoSync: true}, Purpose: embedded.Review, CRDs: []*extv1.CustomResourceDefinition{crd},
			Lean: &embedded.Lean{Family: func(group string) string { return group }},
		})
		p.ok(err)
		defer func() { p.ok(p.Close()) }()
		p.ok(p.Run(t.Context(), coming))
		p.Client, err = client.New(p.Config, client.Options{})
		p.ok(err)
		made := widget.DeepCopy()
		made.SetName(name)
		if err = p.Create(t.Context(), made); err == nil && made.Object["colour"] != "green" {
			t.Errorf("%s was stored without its field", name)
		}
		return err
	}
	if err := create("unannounced"); !apierrors.IsInvalid(err) {
		t.Errorf("got %v, want a refusal", err)
	}
	if err := errors.Join(create("first", widget.GroupVersionKind()), create("second")); err != nil {
		t.Error(err)
	}
}
