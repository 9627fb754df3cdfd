package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/apply"
)

// deadline ends a command after --timeout. It stands still while the user is being asked.
type deadline struct {
	// timer is nil where there is no timeout.
	timer *time.Timer
	left  time.Duration
	since time.Time
}

// within runs do under --timeout, and blames that for whichever step it cuts short.
func (a *app) within(ctx context.Context, timeout time.Duration, do func(context.Context) error) error {
	if timeout <= 0 {
		return do(ctx)
	}
	cause := fmt.Errorf("%w after %s (--timeout)", apply.ErrTimeout, timeout)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.deadline = deadline{timer: time.AfterFunc(timeout, func() { cancel(cause) }), left: timeout, since: time.Now()}
	defer a.deadline.timer.Stop()
	switch err := do(ctx); {
	case err == nil || !errors.Is(context.Cause(ctx), apply.ErrTimeout):
		return err
	case errors.Is(err, apply.ErrTimeout):
		return err
	case err.Error() == context.Canceled.Error(): // It has nothing to add.
		return cause
	default:
		return fmt.Errorf("%w: %w", cause, err)
	}
}

// pause stops the clock until the returned function is called.
func (d *deadline) pause() (resume func()) {
	if d.timer == nil || !d.timer.Stop() {
		return func() {}
	}
	d.left -= time.Since(d.since)
	return func() {
		d.since = time.Now()
		d.timer.Reset(d.left)
	}
}
