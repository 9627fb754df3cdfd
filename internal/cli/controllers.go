package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/controller"
)

const defaultPoll = time.Minute

// startControllers runs the controllers until the session ends, unless they are
// running already, here or elsewhere. The channel reports their failure.
func (s *session) startControllers(ctx context.Context, poll time.Duration) (<-chan error, error) {
	if s.plane == nil || s.plane.Attached || s.controllerErr != nil {
		return s.controllerErr, nil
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
			Poll:         poll,
			Legacy:       true,
			Namespaced:   true,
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
