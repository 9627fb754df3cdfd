package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// rightsClient is the Client of Grant and of DefaultPrivileges. An id is the role and the object's name.
type rightsClient[P, O any] struct {
	*Session
	// prefix keeps the two kinds' records apart.
	prefix string
	parse  func(P) right
	format func(right) (P, O)
}

func rightID(role *string, id string) string {
	if role == nil {
		return ""
	}
	return sql.Qualified(grantee(*role), id)
}

// wish returns a spec as a right, with the database that it means.
func (c rightsClient[P, O]) wish(want P) right {
	r := c.parse(want)
	if r.Database = cmp.Or(r.Database, c.Database); r.On == onRole {
		r.Database = c.Database
	}
	return r
}

// open reads the record of an id, if it has one, and all that bears on it and on want.
func (c rightsClient[P, O]) open(ctx context.Context, all catalog, id string, want right) (l ledger, stored *record, err error) {
	role, _ := sql.Unqualified(id)
	records := recordsIn(all)
	maps.DeleteFunc(records, func(_ string, r record) bool { return r.Spec.Role != role })
	database := want.Database
	if r, found := records[c.prefix+id]; found {
		stored, database = &r, r.Spec.Database
	}
	l, err = c.ledger(ctx, all, records, database, want)
	return l, stored, err
}

func rolesOf(id string) []string {
	role, _ := sql.Unqualified(id)
	return []string{role}
}

func (c rightsClient[P, O]) Get(ctx context.Context, id string, want P) (none kind.Remote[P, O], _ error) {
	all, err := c.catalog(ctx, rolesOf(id))
	if err != nil {
		return none, err
	}
	r := c.wish(want)
	l, stored, err := c.open(ctx, all, id, r)
	switch {
	case err != nil:
		return none, err
	case stored == nil && (r.Role != rolesOf(id)[0] || !l.holding(c.prefix+id, r).present):
		return none, kind.ErrNotFound
	case stored == nil:
		// Privileges that nobody has a record of are taken on, and a plan shows any that then go.
		found := c.read(l, id, record{Spec: r})
		found.Claimed = true
		return found, nil
	}
	found := c.read(l, id, *stored)
	if old := stored.Spec; r.Role != "" && (old.On != r.On || (old.Schema == "") != (r.Schema == "")) {
		found.Phase, found.Message = kind.Failed, fmt.Sprintf("it was made for a %s of %q, and cannot be turned to something else: restore that, and make a new object", old.noun(), cmp.Or(old.Schema, old.Database))
	}
	return found, nil
}

// read shows a record's right as far as the server holds it.
func (c rightsClient[P, O]) read(l ledger, id string, stored record) kind.Remote[P, O] {
	r := stored.Spec
	h := l.holding(c.prefix+id, r)
	if !slices.Equal(h.privileges, r.wanted(l.Version)) {
		r.Privileges = h.privileges
	}
	r.Passes, r.RevokePublic = h.passes, r.On != onRole && !grantsPublic(l.contents.database.ACL)
	for _, m := range l.Roles[r.Role].Memberships {
		if r.On == onRole && m.Of == r.Names[0] && (m.Grantor == l.admin || r.Inherit == nil) {
			r.Inherit = m.Inherit
		}
	}
	found := kind.Remote[P, O]{ID: id, Mark: stored.Mark.Mark(), Phase: kind.Available}
	found.Have, found.Status = c.format(r)
	found.Covers = func(want P) bool { return reflect.DeepEqual(c.wish(want), stored.Spec) }
	return found
}

// List reads each database that has records once. It adds the memberships and the privileges on databases that have none.
func (c rightsClient[P, O]) List(ctx context.Context) iter.Seq2[kind.Remote[P, O], error] {
	return sql.Each(func() (rights []kind.Remote[P, O], _ error) {
		all, err := c.catalog(ctx, nil)
		if err != nil {
			return nil, err
		}
		records, ledgers := recordsIn(all), map[string]ledger{}
		listed := maps.Clone(records)
		if c.prefix == grantPrefix {
			maps.Copy(listed, c.unrecorded(all, records))
		}
		for _, key := range slices.Sorted(maps.Keys(listed)) {
			id, ours := strings.CutPrefix(key, c.prefix)
			if !ours {
				continue
			}
			database := listed[key].Spec.Database
			if _, read := ledgers[database]; !read {
				if ledgers[database], err = c.ledger(ctx, all, records, database); err != nil {
					return nil, err
				}
			}
			rights = append(rights, c.read(ledgers[database], id, listed[key]))
		}
		return rights, nil
	})
}

func (s *Session) unrecorded(c catalog, records map[string]record) map[string]record {
	type subject struct {
		role, object string
		on           class
	}
	known, found := map[subject]bool{}, map[string]record{}
	about := func(r right) subject { return subject{r.Role, cmp.Or(strings.Join(r.Names, ""), r.Database), r.On} }
	for _, r := range records {
		known[about(r.Spec)] = true
	}
	add := func(r right, held map[string]bool) {
		r.Privileges, r.Passes = slices.Sorted(maps.Keys(held)), !slices.Contains(slices.Collect(maps.Values(held)), false)
		if len(held) > 0 && !known[about(r)] {
			found[grantPrefix+sql.Qualified(r.Role, r.noun()+"-"+about(r).object)] = record{Spec: r}
		}
	}
	for _, role := range c.Roles {
		if !role.Administered || role.Comment.Notes[noteLoginOf] != "" {
			continue
		}
		for _, m := range role.Memberships {
			add(right{Role: role.Name, On: onRole, Database: s.Database, Names: []string{m.Of}}, heldOn(membershipOf(role, m.Of), role.Name))
		}
		for _, d := range c.Databases {
			if d.Owner != role.Name {
				add(right{Role: role.Name, On: onDatabase, Database: d.Name}, heldOn(object{ACL: d.ACL}, role.Name))
			}
		}
	}
	return found
}

// change runs the script that plan returns, in the database of the right.
func (c rightsClient[P, O]) change(ctx context.Context, id string, r right, plan func(l ledger, key string, stored *record) (script, error)) (kind.Result, error) {
	return kind.Result{}, c.write(ctx, rolesOf(id), func(all catalog) error {
		l, stored, err := c.open(ctx, all, id, r)
		if err != nil {
			return err
		}
		sc, err := plan(l, c.prefix+id, stored)
		if err != nil {
			return err
		}
		database := l.contents.database.Name
		if on := cmp.Or(stored, &record{Spec: r}).Spec.On; database == "" || on == onDatabase {
			database = c.Database // What all databases share needs no connection to one.
		}
		return c.run(ctx, all, database, sc)
	})
}

func (c rightsClient[P, O]) Create(ctx context.Context, r kind.Request[P]) (kind.Result, error) {
	return c.Update(ctx, r, kind.Remote[P, O]{}, kind.Delta[P]{})
}

func (c rightsClient[P, O]) Update(ctx context.Context, r kind.Request[P], _ kind.Remote[P, O], _ kind.Delta[P]) (kind.Result, error) {
	want := c.wish(r.Want)
	return c.change(ctx, r.ID, want, func(l ledger, key string, stored *record) (script, error) {
		var old *right
		next := record{Mark: r.Mark.Tags(), Spec: want}
		if stored != nil {
			if old, next.Mark = &stored.Spec, stored.Mark; stored.Mark.Mark().Owner != r.Mark.Owner {
				return script{}, kind.ErrRaced
			}
		}
		sc, err := l.align(key, old, &want)
		l.note(&sc, key, want, &next)
		return sc, err
	})
}

func (c rightsClient[P, O]) SetMark(ctx context.Context, have kind.Remote[P, O], m kind.Mark) (kind.Result, error) {
	held := c.wish(have.Have)
	return c.change(ctx, have.ID, held, func(l ledger, key string, stored *record) (sc script, _ error) {
		next := sql.Value(cmp.Or(stored, &record{Spec: held}))
		next.Mark = m.Tags()
		l.note(&sc, key, next.Spec, &next)
		return sc, nil
	})
}

func (c rightsClient[P, O]) Delete(ctx context.Context, r kind.Request[P], _ kind.Remote[P, O]) (kind.Result, error) {
	want := c.wish(r.Want)
	return c.change(ctx, r.ID, want, func(l ledger, key string, stored *record) (script, error) {
		old := cmp.Or(stored, &record{Spec: want}).Spec
		sc, err := l.align(key, &old, nil)
		l.note(&sc, key, old, nil)
		return sc, err
	})
}
