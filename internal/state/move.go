package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
)

// movedKey is the only key of a state that has moved. Its value is the new place.
const movedKey = "moved"

// ErrMoved means that a state has been moved to another place.
var ErrMoved = errors.New("has moved")

// CheckNotMoved refuses what a move has left behind in a place, which would otherwise pass for an empty state.
func (c *Contents) CheckNotMoved(from Place) error {
	if to, moved := c.Objects[movedKey]; moved {
		return fmt.Errorf("the state in %s %w: use --state %s", from, ErrMoved, to.Value)
	}
	return nil
}

// Move copies a state to a place that has none, reads it back, and only then leaves a pointer in the old place.
// It can be repeated after a crash.
func Move(ctx context.Context, from, to Place, waiting func(Place, error)) error {
	return WithWriter(ctx, from, waiting, func(source Writer, info Info, c Contents) error {
		if err := c.CheckNotMoved(from); err != nil {
			return err
		}
		if asked := from.Asked(); asked != "" && asked != info.Installation {
			return fmt.Errorf("%s belongs to installation %q, not %q", from, info.Installation, asked)
		}
		if err := copyTo(ctx, to, info, c, waiting); err != nil {
			return fmt.Errorf("nothing was moved: %w", err)
		}
		pointer := Contents{Objects: map[string]Object{}}
		pointer.apply(Object{Key: movedKey, Value: []byte(to.String()), Revision: c.Revision + 1})
		return source.Replace(ctx, pointer)
	})
}

func copyTo(ctx context.Context, to Place, info Info, c Contents, waiting func(Place, error)) error {
	err := WithWriter(ctx, to, waiting, func(target Writer, there Info, found Contents) error {
		unused := len(found.Objects) == 0 || found.CheckNotMoved(to) != nil
		if !unused && (there.Installation != info.Installation || !found.sameObjects(c)) {
			return fmt.Errorf("%s already holds a state, of installation %s: choose a place that has none", to, there.Installation)
		}
		if err := target.Rename(info.Installation); err != nil {
			return err
		}
		return target.Replace(ctx, c)
	})
	if err != nil {
		return err
	}
	_, found, err := to.Load(ctx)
	if err == nil && !found.sameObjects(c) {
		err = fmt.Errorf("%s does not give back what was written to it", to)
	}
	return err
}

// sameObjects leaves out events, which can expire between two reads.
func (c *Contents) sameObjects(other Contents) bool {
	lasting := func(objects map[string]Object) map[string]Object {
		objects = maps.Clone(objects)
		maps.DeleteFunc(objects, func(_ string, o Object) bool { return o.Expires != 0 })
		return objects
	}
	return maps.EqualFunc(lasting(c.Objects), lasting(other.Objects), func(a, b Object) bool { return bytes.Equal(a.Value, b.Value) })
}

// WithWriter runs do on a state that it has locked and opened. It tells waiting of each refusal of the lock.
func WithWriter(ctx context.Context, p Place, waiting func(Place, error), do func(Writer, Info, Contents) error) (err error) {
	lock, err := AwaitLock(ctx, p, func(holder error) error {
		waiting(p, holder)
		return nil
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	w, info, c, err := lock.Open(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(do(w, info, c), w.Close())
}
