package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// finalizerPatience is for objects that cannot say whether their deletion is
// progressing. It covers a controller's start and its count of a config's users.
const finalizerPatience = 15 * time.Second

var errOccupied = errors.New("the namespace stays")

// confirmRemoval shows what would be deleted, and asks.
func (s *session) confirmRemoval(ctx context.Context, objects []object, yes bool) error {
	s.say("To delete:")
	for _, o := range slices.SortedFunc(slices.Values(objects), compareObjects) {
		switch {
		case o.GetLabels()[common.LabelKept] != "":
			s.say("  %s, which may hold the only copy of a password or key", o)
		case !o.resource.managed():
			s.say("  %s", o)
		case o.orphans():
			s.say("  %s, leaving its cloud resource", o)
		case o.GetAnnotations()[common.AnnotationLocation] == "":
			s.say("  %s, which has claimed no cloud resource so far: one goes with it only if it turns out to be its own", o)
		case o.skipsSnapshot():
			s.say("  %s, with its cloud resource and no final snapshot", o)
		default:
			s.say("  %s, with its cloud resource", o)
		}
	}
	return s.confirm(ctx, "Delete "+count(len(objects), "object")+"?", yes)
}

// orphans reports whether deleting a managed object leaves its cloud resource.
func (o object) orphans() bool {
	actions, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "managementPolicies")
	var policies xpv2.ManagementPolicies
	for _, action := range actions {
		policies = append(policies, xpv2.ManagementAction(action))
	}
	if o.resource.Namespaced {
		return !managed.NewManagementPoliciesResolver(true, policies).ShouldDelete()
	}
	return !managed.NewLegacyManagementPoliciesResolver(true, policies, xpv2.DeletionPolicy(o.text("spec", "deletionPolicy"))).ShouldDelete()
}

// remove deletes objects and waits for them. A stage that does not finish
// leaves the later ones untouched, so credentials outlive what needs them.
func (s *session) remove(ctx context.Context, objects []object) error {
	removed := 0
	for now := stageManaged; now >= stageNamespaces; now-- {
		var batch []object
		for _, o := range slices.SortedFunc(slices.Values(objects), compareObjects) {
			if o.resource.stage() != now {
				continue
			}
			if now == stageNamespaces {
				if err := s.checkVacant(ctx, o.GetName()); errors.Is(err, errOccupied) {
					s.say("Note: %s: %s", o, err)
					continue
				} else if err != nil {
					return err
				}
			}
			batch = append(batch, o)
		}
		if err := s.removeBatch(ctx, batch, now); err != nil {
			return err
		}
		removed += len(batch)
	}
	s.result("%s deleted.", count(removed, "object"))
	return nil
}

func (s *session) removeBatch(ctx context.Context, batch []object, now stage) error {
	if len(batch) == 0 {
		return nil
	}
	err := each(ctx, batch, func(ctx context.Context, o object) error {
		// The uid keeps this from hitting a namesake made while the user was deciding.
		if err := s.client.Delete(ctx, o.Unstructured, client.Preconditions{UID: new(o.GetUID())}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("delete %s: %w", o, err)
		}
		if now == stageManaged && meta.WasDeleted(o) { // What blocked it last time may be gone.
			return s.requestLook(ctx, o.resource, idOf(o))
		}
		return nil
	})
	if err != nil {
		return err
	}
	last, err := s.await(ctx, batch, gone(now))
	for _, seen := range last {
		if seen.done() && seen.report.FinalSnapshot != "" {
			s.result("%s left the final snapshot %s", seen.id, oneLine(seen.report.FinalSnapshot))
		}
	}
	if err != nil {
		return err
	}
	s.awaitConnectionSecrets(ctx, batch)
	return nil
}

func gone(now stage) goal {
	g := goal{name: "deleted", patience: finalizerPatience, present: object.heldBy, absent: standing{common.OutlookSettled, "Deleted"}}
	if now == stageManaged {
		g.patience, g.present = managedPatience, object.standing
	}
	return g
}

// heldBy says why an object other than a managed one is still there.
func (o object) heldBy() standing {
	for _, c := range o.status().Conditions {
		if c.Message != "" && (c.Type == providerconfig.TypeTerminating || c.Type == xpv2.ConditionType(corev1.NamespaceFinalizersRemaining)) && c.Status == corev1.ConditionTrue {
			return standing{common.OutlookWaiting, c.Message}
		}
	}
	if len(o.GetFinalizers()) == 0 {
		return standing{common.OutlookProgressing, "Deleting"}
	}
	return standing{common.OutlookWaiting, fmt.Sprintf("held by %s: `trimtab describe` shows what uses it", strings.Join(o.GetFinalizers(), ", "))}
}

// awaitConnectionSecrets gives the embedded garbage collector the time to remove
// them, so that `get` shows no leftovers. What it misses goes in the next run.
func (s *session) awaitConnectionSecrets(ctx context.Context, owners []object) {
	if s.plane == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, finalizerPatience)
	defer cancel()
	for _, owner := range owners {
		if id, ok := owner.connectionSecret(); ok {
			_ = wait.PollUntilContextCancel(ctx, frame/5, true, func(ctx context.Context) (bool, error) {
				var secret corev1.Secret
				err := s.client.Get(ctx, id.ObjectKey, &secret)
				return !metav1.IsControlledBy(&secret, owner), err
			})
		}
	}
}

// checkVacant refuses to let a namespace take with it what the user never saw
// in the list: cloud resources, and passwords kept for those that remain.
func (s *session) checkVacant(ctx context.Context, namespace string) error {
	if namespace == metav1.NamespaceDefault || namespace == metav1.NamespaceSystem {
		return fmt.Errorf("%w: Kubernetes never deletes namespace %s", errOccupied, namespace)
	}
	resources, err := s.resourcesWhere(func(r resource) bool { return r.Namespaced && slices.Contains(r.Categories, managedCategory) })
	if err != nil {
		return err
	}
	left, err := s.list(ctx, resources, client.InNamespace(namespace))
	if err != nil {
		return err
	}
	secrets, err := s.resourceOf(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err != nil {
		return err
	}
	kept, err := s.list(ctx, []resource{secrets}, client.InNamespace(namespace), client.HasLabels{common.LabelKept})
	if err != nil {
		return err
	}
	// What is already being deleted was confirmed before.
	if left = slices.DeleteFunc(append(left, kept...), func(o object) bool { return meta.WasDeleted(o) }); len(left) > 0 {
		return fmt.Errorf("%w: it holds cloud resources or their passwords, such as %s (%d in all), so delete those first", errOccupied, left[0], len(left))
	}
	return nil
}
