package rds

import (
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// resource is a table of named resources, with what all of them have in common:
// an ARN, a look-up by name, a paged Describe call and tags.
type resource[T any] struct {
	*sim.Table[T]
	service                     *Service
	arnType, notFoundCode, noun string
	tags                        func(*T) *[]types.Tag
	// builtIn, if set, finds the resources that AWS provides, which are never stored.
	builtIn func(c sim.Caller, id string) *T
	// lag, if set, says what reads show of a row that was just written.
	lag func(*T) *stale[T]
}

// newResource declares the table, and makes the tag calls work on its ARNs.
func newResource[T any](s *Service, table, arnType, notFoundCode, noun string, tags func(*T) *[]types.Tag) resource[T] {
	t := resource[T]{Table: sim.NewTable[T](s.world, table), service: s, arnType: arnType, notFoundCode: notFoundCode, noun: noun, tags: tags}
	s.tagged[arnType] = t.tagsOf
	return t
}

func (t resource[T]) arn(c sim.Caller, id string) string {
	return c.RegionalARN("rds", t.arnType+":"+id)
}

// find returns the resource with a name or ARN, or the service's "not found".
func (t resource[T]) find(c sim.Caller, name *string) (*T, error) {
	row := t.Get(c.Scope(), key(c, name))
	if row == nil && t.builtIn != nil {
		row = t.builtIn(c, key(c, name))
	}
	if row == nil {
		return nil, notFound(t.notFoundCode, t.noun, name)
	}
	return row, nil
}

// read is find for a call that may lag behind the last write.
func (t resource[T]) read(c sim.Caller, name *string) (*T, error) {
	row, err := t.find(c, name)
	if err != nil || t.lag == nil {
		return row, err
	}
	if row = t.lag(row).or(t.service, row); row == nil {
		return nil, notFound(t.notFoundCode, t.noun, name)
	}
	return row, nil
}

// keepForReads makes reads lag behind the change that is about to be made to row.
func (t resource[T]) keepForReads(row *T) {
	before := *row
	*t.lag(&before) = stale[T]{}
	t.lag(row).lagBehind(t.service, &before)
}

// selected returns the ids that a Describe call asks for: the named one, or all if name is nil.
func (t resource[T]) selected(c sim.Caller, name *string) ([]string, error) {
	if name == nil {
		return t.IDs(c.Scope()), nil
	}
	_, err := t.read(c, name)
	return []string{key(c, name)}, err
}

// describe answers a Describe call that has no filters.
func describe[T, Shown any](t resource[T], r *sim.Request, name, marker *string, size *int32, show func(*T) *Shown) ([]Shown, *string, error) {
	ids, err := t.selected(r.Caller, name)
	if err != nil {
		return nil, nil, err
	}
	return page(r, ids, marker, size, func(id string) *Shown {
		if row, err := t.read(r.Caller, &id); err == nil {
			return show(row)
		}
		return nil
	})
}

func (t resource[T]) tagsOf(r *sim.Request, arn *string) (*[]types.Tag, func(), error) {
	row, err := t.find(r.Caller, arn)
	if err != nil {
		return nil, nil, err
	}
	return t.tags(row), func() { t.Put(r.Scope(), key(r.Caller, arn), row) }, nil
}

// removeUnused deletes a resource, or fails with inUseCode if one of the clusters uses it.
func (t resource[T]) removeUnused(r *sim.Request, name *string, inUseCode string, clusters []*cluster, uses func(c *cluster, id string) bool) error {
	if _, err := t.find(r.Caller, name); err != nil {
		return err
	}
	id := key(r.Caller, name)
	for _, c := range clusters {
		if uses(c, id) {
			return refused(inUseCode, "%s %s cannot be deleted: it is still in use in DB cluster %s.", t.noun, id, c.id())
		}
	}
	if held := t.service.held.Get(r.Scope(), t.arnType+":"+id); held != nil {
		if !t.service.world.Reached(*held) {
			return refused(inUseCode, "%s %s cannot be deleted: it is still in use.", t.noun, id)
		}
		t.service.held.Delete(r.Scope(), t.arnType+":"+id)
	}
	t.Delete(r.Scope(), id)
	return nil
}
