package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

func (a *app) exportCommand() *cobra.Command {
	var salvage, unencrypted bool
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print a backup of all objects and their Secrets",
		Long: `Print every object, with its configs, its Secrets and the passwords that Trimtab
generated. Applying the backup, to an empty state directory or to a cluster,
restores all of it and writes nothing to the cloud.

With a key, the backup is encrypted. With none it holds secrets in the clear:
store it as you would the passwords. A file that it is redirected to is made
readable by its owner alone.`,
		Example: `  trimtab export > backup.yaml
  trimtab apply --state restored -f backup.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			purpose := embedded.Inspect
			if salvage && a.inCluster() {
				return errors.New("--salvage is for a state directory or a bucket, not for a cluster")
			}
			if salvage {
				purpose = embedded.Salvage
				a.say("Warning: what was damaged is missing or outdated in this backup. Read the plan before you apply it.")
			}
			return a.withSession(cmd.Context(), purpose, func(s *session) error { return s.export(cmd.Context(), unencrypted) })
		},
	}
	cmd.Flags().BoolVar(&salvage, "salvage", false, "print what can still be read of a damaged state")
	cmd.Flags().BoolVar(&unencrypted, "unencrypted", false, "print the backup in the clear, even with a key")
	return cmd
}

func (s *session) export(ctx context.Context, unencrypted bool) error {
	backup, namespaces, err := s.backup(ctx)
	if err == nil {
		err = s.out.makePrivate()
	}
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if s.plane != nil && s.plane.Installation != "" {
		fmt.Fprintf(&text, "# A backup of installation %s. To keep that name for new resources too, restore with: --installation %[1]s\n", s.plane.Installation)
	}
	if err := printManifests(&text, append(namespaces, backup...)); err != nil {
		return err
	}
	file := text.Bytes()
	if s.keys == nil || unencrypted {
		s.say("Exporting %s. The Secrets among them are not encrypted.", count(len(backup), "object"))
	} else {
		s.say("Exporting %s, encrypted. Restoring them takes today's key.", count(len(backup), "object"))
		if file, err = s.keys.EncryptFile(ctx, file); err != nil {
			return err
		}
	}
	_, err = s.out.Write(file)
	return err
}

// backup returns the objects that restore the state, and the namespaces that they need.
func (s *session) backup(ctx context.Context) (backup, needed []*unstructured.Unstructured, err error) {
	resources, err := s.resourcesWhere(func(r resource) bool { return r.ours && r.Group != "" && r.Kind != binding.KindUsage })
	if err != nil {
		return nil, nil, err
	}
	objects, err := s.list(ctx, resources)
	if err != nil {
		return nil, nil, err
	}
	secrets, err := s.secretsOf(ctx, objects)
	if err != nil {
		return nil, nil, err
	}
	objects = append(objects, secrets...)
	slices.SortFunc(objects, func(a, b object) int {
		return cmp.Or(cmp.Compare(apply.StageOf(graph.KeyOf(a).GroupKind), apply.StageOf(graph.KeyOf(b).GroupKind)), graph.KeyOf(a).Compare(graph.KeyOf(b)))
	})
	namespaces := sets.New[string]()
	for _, o := range objects {
		if meta.WasDeleted(o) && o.resource.managed() {
			if engine.DeletionAccepted(o.status().Trimtab) {
				s.say("%s is left out, because the cloud is deleting its resource.", o)
				continue
			}
			s.say("The deletion of %s is unfinished. Restoring the backup calls it off.", o)
		}
		if err := s.standInForStatus(o); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", o, err)
		}
		secret, _ := s.connectionSecret(o)
		namespaces.Insert(o.GetNamespace(), secret.Namespace)
		backup = append(backup, portable(o.Unstructured))
	}
	return backup, namespaceManifests(namespaces), nil
}

// secretsOf returns all Secrets of the embedded plane. Of a cluster's, it returns
// those that the objects read or write, and those that the controller keeps.
func (s *session) secretsOf(ctx context.Context, objects []object) ([]object, error) {
	r, err := s.resourceOf(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err != nil {
		return nil, err
	}
	if s.plane != nil {
		return s.list(ctx, []resource{r})
	}
	secrets, err := s.list(ctx, []resource{r}, client.HasLabels{common.LabelKept})
	if err != nil {
		return nil, err
	}
	named := sets.New[client.ObjectKey]()
	for _, o := range objects {
		if id, has := s.connectionSecret(o); has {
			named.Insert(id.ObjectKey())
		}
		for _, use := range graph.Secrets(o.Unstructured) {
			named.Insert(use.Target.ObjectKey())
		}
	}
	for _, kept := range secrets {
		named.Delete(client.ObjectKeyFromObject(kept))
	}
	for key := range named {
		secret, err := s.fetch(ctx, r, key)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("read Secret %s: %w", key, err)
		}
		if err == nil {
			secrets = append(secrets, secret)
		}
	}
	return secrets, nil
}

// standInForStatus adds a reference beside each selector, which without the status could choose
// another object, and names the entries to which only the status leads.
func (s *session) standInForStatus(o object) error {
	k, managed := catalog.For(graph.KeyOf(o).GroupKind)
	if !managed {
		return nil
	}
	mg := k.New(o.resource.Namespaced)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, mg); err != nil {
		return err
	}
	for _, former := range publish.FormerEntries(mg) {
		s.say("The move of %s out of the entry %s is unfinished, and the backup names only the new place. Apply its manifest, and export again.", o, former.Name)
	}
	if !binding.PinChoices(mg, k.Info().Links) {
		return nil
	}
	parameters, err := runtime.DefaultUnstructuredConverter.ToUnstructured(mg.Parameters())
	if err != nil {
		return err
	}
	return unstructured.SetNestedMap(o.Object, parameters, "spec", "forProvider")
}

// portable keeps of the metadata what means the same on another server. The
// annotations are what lets the controller know its resources and Secrets again.
func portable(o *unstructured.Unstructured) *unstructured.Unstructured {
	name, namespace, labels, annotations := o.GetName(), o.GetNamespace(), o.GetLabels(), o.GetAnnotations()
	if id := apply.StatusOf(o).Trimtab.ResourceID; id != "" && annotations[common.AnnotationCreatedWith] != "" {
		annotations[common.AnnotationExported] = id
	}
	delete(o.Object, "metadata")
	delete(o.Object, "status")
	for _, key := range append(plan.CommandsAnnotations(), corev1.LastAppliedConfigAnnotation) {
		delete(annotations, key)
	}
	o.SetName(name)
	o.SetNamespace(namespace)
	o.SetLabels(labels)
	if len(annotations) > 0 {
		o.SetAnnotations(annotations)
	}
	return o
}

func namespaceManifests(names sets.Set[string]) (manifests []*unstructured.Unstructured) {
	for _, name := range sets.List(names.Delete("", metav1.NamespaceDefault)) {
		ns := &unstructured.Unstructured{}
		ns.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
		ns.SetName(name)
		manifests = append(manifests, ns)
	}
	return manifests
}
