package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/provider"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// basis is what a plan or an import looks at.
type basis struct {
	preview.Options
	// controlled says that a controller keeps running on the stored objects.
	controlled bool
	// mayRename is as in plan.Options. It is nil where the user has named the installation.
	mayRename func() bool
}

func (b basis) plan(ctx context.Context, manifests []manifest.Object, o plan.Options) (*plan.Plan, error) {
	o.Options, o.Controlled, o.MayRename = b.Options, b.controlled, b.mayRename
	// A cluster's controller acts with its own identity, for which this machine's is no stand-in.
	o.Clouds.Foreign = o.MayDefer && !o.Clouds.Ambient
	return plan.Make(ctx, manifests, o)
}

// plan makes the plan that a command goes on to carry out.
func (s *session) plan(ctx context.Context, manifests []manifest.Object, o plan.Options) (p *plan.Plan, installation string, err error) {
	var keys []graph.Key
	for _, m := range manifests {
		keys = append(keys, m.Key())
	}
	for _, named := range o.Named {
		keys = append(keys, graph.KeyOf(named))
	}
	if err := s.requireOwnKinds(keys); err != nil {
		return nil, "", err
	}
	err = s.withPreview(ctx, func(against basis) (err error) {
		installation = against.Installation
		p, err = against.plan(ctx, manifests, o)
		return err
	})
	return p, installation, err
}

// withPreview runs do on the cluster, on the state's objects or, where
// there is no state, on no API server at all.
func (a *app) withPreview(ctx context.Context, do func(basis) error) error {
	opened := false
	err := a.withSession(ctx, embedded.Snapshot, func(s *session) error {
		opened = true
		return s.withPreview(ctx, do)
	})
	if opened || !errors.Is(err, state.ErrNoState) {
		return err
	}
	if a.inBucket() {
		a.say("Note: there is no state in %s yet. An apply would make one.", a.bucket)
	}
	return a.withClouds(ctx, basis{Options: preview.Options{Installation: a.installation}, mayRename: func() bool { return true }}, do)
}

func (s *session) withPreview(ctx context.Context, do func(basis) error) error {
	o := basis{Options: preview.Options{Stored: s.client}, controlled: s.controlled()}
	if s.plane != nil {
		if !o.controlled {
			o.mayRename = s.plane.MayRename
		}
		if o.Installation = s.plane.Installation; s.plane.Reader != nil {
			o.Stored = s.plane.Reader
		}
		return s.withClouds(ctx, o, do)
	}
	recorded, namespace, err := provider.FindInstallation(ctx, s.client)
	if err != nil {
		return err
	}
	if o.Installation, o.Namespace = cmp.Or(s.installation, recorded), namespace; o.Installation == "" {
		s.say("Warning: the cluster's installation name is not known, so new objects cannot be matched with marked resources: pass --installation.")
	}
	return s.withClouds(ctx, o, do)
}

// withClouds completes o. The sandbox is a copy in memory, because even a read can change it.
func (a *app) withClouds(ctx context.Context, o basis, do func(basis) error) error {
	if a.installation != "" || a.plannedInstallation != "" {
		o.mayRename = nil
	}
	// A first apply would choose a name that no resource bears.
	o.Installation = cmp.Or(o.Installation, a.plannedInstallation, strings.ToLower(rand.Text()))
	o.Namespace = cmp.Or(o.Namespace, controller.DefaultNamespace)
	o.Clouds = binding.CloudOptions{Ambient: !a.inCluster(), Untrusted: a.distrustsConfigs()}
	if !a.sandbox {
		return do(o)
	}
	url, stop, err := serveSandbox(ctx, sandbox.Options{Dir: a.directory().SandboxDir(), ReadOnly: true}, "127.0.0.1:0")
	if err != nil {
		return err
	}
	o.Clouds.SandboxURL = url
	return errors.Join(do(o), stop())
}
