package cli

import (
	"context"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// checkConfigs waits until the configs among the changes have been tried afresh, and work.
func (s *session) checkConfigs(ctx context.Context, changes []*change) error {
	var configs []object
	for _, c := range changes {
		if c.want.resource.isConfig() {
			configs = append(configs, c.want)
		}
	}
	if len(configs) == 0 {
		return nil
	}
	if err := each(ctx, configs, s.forgetVerdict); err != nil {
		return err
	}
	working := converged()
	working.present = object.configStanding
	if _, err := s.await(ctx, configs, working); err != nil {
		return err
	}
	s.result("%s Ready.", count(len(configs), "config"))
	return nil
}

// forgetVerdict clears a config's conditions, which wakes its controller. A new
// Secret, file or environment changes what a config leads to, but not its generation.
func (s *session) forgetVerdict(ctx context.Context, o object) error {
	err := s.client.Status().Patch(ctx, o.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`)))
	if apierrors.IsForbidden(err) {
		s.say("Note: %s: you may not write its status, so what follows can be a minute old", o)
	} else if err != nil {
		return fmt.Errorf("ask for a check of %s: %w", o, err)
	}
	return nil
}

// configStanding judges a ProviderConfig or a StoreConfig.
func (o object) configStanding() standing {
	status := o.status()
	ready := status.GetCondition(xpv2.TypeReady)
	account, project := o.text("status", "account"), o.text("status", "project")
	switch {
	case ready.ObservedGeneration < o.GetGeneration():
		return standing{common.OutlookProgressing, notYetSeen}
	case ready.Reason == xpv2.ReasonDeleting:
		return standing{common.OutlookStuck, "it is being deleted, and " + ready.Message}
	case ready.Status != corev1.ConditionTrue:
		return standing{common.OutlookStuck, ready.Message}
	case account != "":
		return standing{common.OutlookSettled, "Ready, in account " + account}
	case project != "":
		return standing{common.OutlookSettled, "Ready, in project " + project}
	}
	return standing{common.OutlookSettled, "Ready"}
}

// noteIdleReaders names the resources that read a changed Secret, and are not among
// the changes. Otherwise a new password would seem to have been set.
func (s *session) noteIdleReaders(ctx context.Context, changes []*change) error {
	applied := map[objectID]bool{}
	for _, c := range changes {
		applied[idOf(c.want)] = true
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c *change) bool {
		return idOf(c.want).GroupKind != secretKind() || c.verb == verbUnchanged
	})
	if len(changes) == 0 || s.plane == nil || s.plane.Attached {
		return nil
	}
	g, err := s.loadGraph(ctx)
	if err != nil {
		return err
	}
	for _, c := range changes {
		for _, user := range g.usedBy[idOf(c.want)] {
			if g.objects[user].resource.managed() && !applied[user] {
				s.say("Note: %s reads %s, and follows it only once you apply its manifest or run `trimtab up`", user, c.want)
			}
		}
	}
	return nil
}
