package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"gopkg.in/natefinch/lumberjack.v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// session is an open connection to the embedded control plane or to a cluster.
type session struct {
	*app
	purpose embedded.Purpose
	types   *runtime.Scheme
	// config and client are nil where the plane has a Reader. The client has no cache.
	config *rest.Config
	client client.Client
	// plane is nil in a cluster.
	plane *embedded.Plane
	log   logr.Logger

	served []resource
	// controllerErr is set once this process runs the controllers.
	controllerErr chan error
	closers       []func() error
}

// withSession runs do with a session, and closes it. For a purpose that only
// reads, a missing state gives state.ErrNoState.
func (a *app) withSession(ctx context.Context, purpose embedded.Purpose, do func(*session) error) error {
	err := a.runSession(ctx, purpose, do)
	// Whether it could not take the lease or failed before that, its plan was of an outdated state.
	if err != nil && !errors.Is(err, errDeclined) && a.bucket != nil && a.bucket.Overtaken(ctx) {
		a.say("Another command has changed %s meanwhile. Nothing was done yet, so this one starts again.", a.bucket)
		return a.runSession(ctx, purpose, do)
	}
	return err
}

func (a *app) runSession(ctx context.Context, purpose embedded.Purpose, do func(*session) error) (err error) {
	s := &session{app: a, purpose: purpose, types: apis.NewScheme()}
	defer func() {
		if a.bucket != nil {
			a.bucket.SetOutcome(outcomeOf(err))
		}
		for _, closer := range slices.Backward(s.closers) {
			err = errors.Join(err, closer())
		}
		// Whatever else went wrong followed from a write that the state refused.
		if s.plane != nil {
			err = cmp.Or(s.plane.Err(), err)
		}
		if a.bucket != nil {
			err = cmp.Or(a.bucket.Err(), err)
		}
	}()
	if a.inCluster() {
		err = s.connectCluster()
	} else {
		err = s.openPlane(ctx)
	}
	if err != nil {
		return err
	}
	if s.config != nil {
		if err := s.connect(); err != nil {
			return err
		}
	}
	return do(s)
}

func (s *session) connect() (err error) {
	if s.client, err = client.New(s.config, client.Options{Scheme: s.types}); err != nil {
		return fmt.Errorf("connect to %s: %w", s.config.Host, err)
	}
	return nil
}

// controlled reports whether another process runs the controllers.
func (s *session) controlled() bool { return s.plane == nil || s.plane.Attached }

// onClose adds a step to the session's end. Steps run last first.
func (s *session) onClose(closer func() error) { s.closers = append(s.closers, closer) }

// timed logs how long a step took, once the returned function is called.
func (s *session) timed(step string) func() {
	start := time.Now()
	return func() {
		// A command that never started the plane writes nothing to the state directory, not even to its log.
		if s.config != nil {
			s.log.Info("timing", "step", step, "took", time.Since(start))
		}
	}
}

func (s *session) connectCluster() error {
	s.log = embedded.RouteLogs(io.Discard, s.logLevel)
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.kubeconfig
	file, err := rules.Load()
	if err != nil {
		return fmt.Errorf("read the kubeconfig: %w", err)
	}
	// Not the deferred loader, which falls back to the pod's own cluster.
	s.config, err = clientcmd.NewNonInteractiveClientConfig(*file, s.kubeContext, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return fmt.Errorf("read the kubeconfig: %w", err)
	}
	s.config.QPS = -1 // The server's priority and fairness does the limiting.
	return nil
}

func (s *session) openPlane(ctx context.Context) (err error) {
	place, err := s.state(ctx)
	if err != nil {
		return err
	}
	if dir, is := place.(state.Directory); is && slices.Contains([]embedded.Purpose{embedded.Inspect, embedded.Watch, embedded.Salvage}, s.purpose) && !s.sandbox {
		dir.Mode = "" // Looking calls no cloud, so it needs no --sandbox.
		place = dir
	}
	if s.bucket != nil {
		s.bucket.Serving = s.purpose == embedded.Serve
	}
	logs := io.Discard
	if !s.purpose.OnlyReads() {
		// The file is made at the first write, by when the directory is known to be ours.
		file := &lumberjack.Logger{Filename: s.directory().LogFile(), MaxSize: 10, MaxBackups: 1}
		s.onClose(file.Close)
		logs = file
	}
	s.log = embedded.RouteLogs(logs, s.logLevel)
	var lean *embedded.Lean
	if s.purpose != embedded.Serve && !s.showsCRDs {
		lean = &embedded.Lean{Family: func(group string) string { return binding.FamilyOf(group).Group() }}
	}
	opened := s.timed("plane")
	s.plane, err = embedded.Open(ctx, embedded.Options{
		State:        place,
		Purpose:      s.purpose,
		CRDs:         crds.Outlines(),
		Schemas:      crds.For,
		Lean:         lean,
		Types:        s.types,
		Failed:       s.abort,
		CollectLater: true,
		Waiting:      func(holder error) { s.sayWaiting(place, holder) },
	})
	if errors.Is(err, state.ErrNoState) {
		return fmt.Errorf("%w: run `trimtab apply` first, or say where the state is with --state", err)
	}
	if err != nil {
		return err
	}
	s.onClose(s.plane.Close)
	s.config = s.plane.Config
	opened()
	return nil
}
