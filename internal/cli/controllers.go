package cli

import (
	"context"
	"errors"
	"time"
)

const defaultPoll = time.Minute

// startControllers fails where this process would have to run them: they are not linked in yet.
func (s *session) startControllers(context.Context, time.Duration) (<-chan error, error) {
	if s.plane == nil || s.plane.Attached {
		return s.controllerErr, nil
	}
	return nil, errors.New("this build has no controllers")
}
