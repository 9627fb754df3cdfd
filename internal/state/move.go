package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

const (
	// movedKey is the only key of a state that has moved. Its value is the new place.
	movedKey = "moved"
	// arrivingKey is in a copy that may not be used yet. Its value is the old place.
	arrivingKey = "arriving"
)

// ErrMoved means that a state has been moved to another place.
var ErrMoved = errors.New("has moved")

// CheckNotMoved refuses what a move has left behind in a place, which would otherwise pass for an
// empty state, and the copy of a move that is unfinished. So no two places are ever in use at once.
func (c *Contents) CheckNotMoved(here Place) error {
	if to, moved := c.Objects[movedKey]; moved {
		return fmt.Errorf("the state in %s %w: use --state %s", here, ErrMoved, to.Value)
	}
	if from, arriving := c.Objects[arrivingKey]; arriving {
		return fmt.Errorf("the move of a state to %s was cut short: finish it with `trimtab state move %[1]s --state %s`", here, from.Value)
	}
	return nil
}

func (c *Contents) points(key string, at Place) bool {
	return string(c.Objects[key].Value) == at.String()
}

// Move copies a state to a place that has none, reads it back, leaves a pointer in the old place, and only
// then lets the copy be used. It can be repeated after a crash. keys are those that open from, if any do.
func Move(ctx context.Context, from, to Place, keys *seal.Keys, waiting func(Place, error)) error {
	return WithWriter(ctx, from, waiting, func(source Writer, info Info, c Contents) error {
		if asked := from.Asked(); asked != "" && asked != info.Installation {
			return fmt.Errorf("%s belongs to installation %q, not %q", from, info.Installation, asked)
		}
		m := move{from: from, to: to, source: source, info: info, keys: keys.AsOpened()}
		if err := c.CheckNotMoved(from); err != nil {
			if !c.points(movedKey, to) {
				return err
			}
			if _, err := to.Read(ctx); err != nil {
				return err // Taking its lock would make a new state there.
			}
		}
		err := WithWriter(ctx, to, waiting, func(target Writer, there Info, found Contents) error {
			m.target = target
			if c.points(movedKey, to) {
				return m.finish(ctx, found)
			}
			return m.carry(ctx, c, there, found)
		})
		if errors.Is(err, seal.ErrWrongKey) {
			return fmt.Errorf("nothing was moved: %w: choose another place or, if it has only what an earlier move left, empty it", err)
		}
		return err
	})
}

// move holds the locks of both places.
type move struct {
	from, to       Place
	source, target Writer
	info           Info
	keys           *seal.Keys
}

func (m move) carry(ctx context.Context, c Contents, there Info, found Contents) error {
	copied := Contents{Objects: maps.Clone(c.Objects)}
	copied.apply(Object{Key: arrivingKey, Value: []byte(m.from.String()), Revision: c.Revision + 1})
	if err := m.copy(ctx, copied, there, found); err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}
	pointer := Contents{Objects: map[string]Object{}}
	pointer.apply(Object{Key: movedKey, Value: []byte(m.to.String()), Revision: c.Revision + 1})
	if err := m.source.Replace(ctx, pointer); err != nil {
		return err
	}
	return m.finish(ctx, copied)
}

func (m move) copy(ctx context.Context, c Contents, there Info, found Contents) error {
	if len(found.Objects) > 0 {
		_, left := found.Objects[movedKey]
		if there.Installation != m.info.Installation || (!left && !found.points(arrivingKey, m.from)) {
			return fmt.Errorf("%s already holds a state, of installation %s: choose a place that has none", m.to, there.Installation)
		}
	}
	// A place that was used before has the keys of that time, some of which may have been revoked.
	if m.keys != nil {
		if err := m.target.Rekey(ctx, m.keys); err != nil {
			return err
		}
	}
	if err := m.target.Rename(m.info.Installation); err != nil {
		return err
	}
	if err := m.target.Replace(ctx, c); err != nil {
		return err
	}
	_, found, err := m.to.Load(ctx)
	if err == nil && !found.sameObjects(c) {
		err = fmt.Errorf("%s does not give back what was written to it", m.to)
	}
	return err
}

func (m move) finish(ctx context.Context, c Contents) error {
	if !c.points(arrivingKey, m.from) {
		return c.CheckNotMoved(m.to)
	}
	c.Objects = maps.Clone(c.Objects)
	delete(c.Objects, arrivingKey)
	return m.target.Replace(ctx, c)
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
