package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/controller"
)

const (
	defaultPoll = time.Minute
	// noPoll is for a command with objects of its own. It must not repair others, which its plan never showed.
	noPoll = 0
)

// reach says which managed kinds get a controller. Each costs time to start.
type reach int

const (
	// storedKinds is for a command that has stored all that it will.
	storedKinds reach = iota
	everyKind
	noKind
)

// beyondReach returns the managed kinds that need no controller, and those that will have no object.
func (s *session) beyondReach(ctx context.Context) (skipped []schema.GroupVersionKind, unused []schema.GroupResource, err error) {
	if s.reach == everyKind {
		return nil, nil, nil
	}
	resources, err := s.resourcesWhere(resource.managed)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range resources {
		held, err := s.plane.Holds(ctx, r.gvr().GroupResource())
		if err != nil {
			return nil, nil, err
		}
		if !held {
			unused = append(unused, r.gvr().GroupResource())
		}
		if !held || s.reach == noKind {
			skipped = append(skipped, r.gvk())
		}
	}
	return skipped, unused, nil
}

// startControllers runs the controllers until the session ends, unless they are
// running already, here or elsewhere. The channel reports their failure.
func (s *session) startControllers(ctx context.Context, poll time.Duration) (<-chan error, error) {
	if s.plane == nil || s.plane.Attached || s.controllerErr != nil {
		return s.controllerErr, nil
	}
	skipped, unused, err := s.beyondReach(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.plane.Collect(ctx, unused); err != nil {
		return nil, err
	}
	clouds, err := s.cloudOptions(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.controllerErr = make(chan error, 1)
	go func() {
		defer close(s.controllerErr)
		err := controller.Run(ctx, s.config, controller.Options{
			Installation: s.plane.Installation,
			Namespace:    controller.DefaultNamespace,
			Clouds:       clouds,
			Poll:         cmp.Or(poll, defaultPoll),
			Legacy:       true,
			Namespaced:   true,
			Skip:         skipped,
			LeaveSettled: poll == noPoll,
			Log:          s.log,
		})
		if ctx.Err() == nil {
			s.controllerErr <- fmt.Errorf("the controllers stopped, see %s: %w", s.state().LogFile(), cmp.Or(err, errors.New("no reason given")))
		}
	}()
	s.onClose(func() error {
		cancel()
		return <-s.controllerErr
	})
	return s.controllerErr, nil
}
