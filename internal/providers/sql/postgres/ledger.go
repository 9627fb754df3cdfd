package postgres

import (
	"context"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// A privilege has no place for a mark, and the server does not say who asked for it. So each right has a record
// in its role's notes. A privilege that some record explains stays, and any other on a right's objects goes.

const noteRight = "trimtab.right/"

type record = sql.Record[right]

// ledger is the records of some roles' rights, and the objects of one database.
type ledger struct {
	catalog
	contents
	admin string
	// records holds those of the database and the memberships, by role and then by key.
	records map[string]map[string]record
}

// recordsIn returns all records, by key.
func recordsIn(c catalog) map[string]record {
	all := map[string]record{}
	add := func(from comment) {
		for key, r := range sql.Records[right](from.Notes, noteRight) {
			all[key] = r
		}
	}
	for _, role := range c.Roles {
		add(role.Comment)
	}
	for _, database := range c.Databases {
		add(database.Comment)
	}
	return all
}

// ledger covers the records about a database, and any further rights in it.
func (s *Session) ledger(ctx context.Context, c catalog, all map[string]record, database string, more ...right) (l ledger, err error) {
	l = ledger{catalog: c, admin: s.User, records: map[string]map[string]record{}}
	for key, r := range all {
		if role := r.Spec.Role; r.Spec.Database == database {
			if l.records[role] == nil {
				l.records[role] = map[string]record{}
			}
			l.records[role][key], more = r, append(more, r.Spec)
		}
	}
	l.contents, err = s.contents(ctx, c, database, more)
	return l, err
}

// explained returns, for a role's objects, the privileges that its other records give. Those that may be passed on are true.
func (l ledger) explained(role, except string) func(object) map[string]bool {
	given := map[place]map[string]bool{}
	give := func(p place, r right) {
		if given[p] == nil {
			given[p] = map[string]bool{}
		}
		for _, privilege := range r.wanted(l.Version) {
			given[p][privilege] = given[p][privilege] || r.Passes
		}
	}
	for key, other := range l.records[role] {
		if key == except {
			continue
		}
		r := other.Spec
		for _, o := range l.of(l.catalog, r) {
			give(o.place, r)
		}
		for _, o := range l.Objects {
			if r.Creator != "" && o.Creator == "" && o.Owner == r.Creator && o.On == r.On && (r.Schema == "" || r.Schema == o.Schema) {
				give(o.place, r)
			}
		}
	}
	return func(o object) map[string]bool { return given[o.place] }
}

// holding is how a role's privileges differ from a right.
type holding struct {
	// privileges are the wanted ones that it has on every object, and the unexplained ones that it has on any.
	privileges []string
	// passes is the right's own value, unless some privilege has the other.
	passes bool
	// present says that the server holds some trace of the right.
	present bool
}

func (l ledger) holding(key string, r right) holding {
	wanted, explained := r.wanted(l.Version), l.explained(r.Role, key)
	h := holding{privileges: slices.Clone(wanted), passes: r.Passes}
	var extra []string
	for _, o := range l.of(l.catalog, r) {
		held, owns := heldOn(o, r.Role), o.Owner == r.Role
		h.privileges = slices.DeleteFunc(h.privileges, func(p string) bool { _, has := held[p]; return !has })
		for p, passes := range held {
			mayPass, isExplained := explained(o)[p]
			switch isWanted := slices.Contains(wanted, p); {
			case owns:
			case !isWanted && !isExplained:
				extra = append(extra, p)
			case isWanted && passes != r.Passes && (r.Passes || !mayPass):
				h.passes = passes
			}
			h.present = h.present || (!owns && !isExplained)
		}
	}
	if r.Schema != "" && l.at(place{On: onSchema, Schema: r.Schema}).Owner == "" {
		h.privileges = nil // All tables of a schema that is missing are not none.
	}
	h.privileges = slices.Concat(h.privileges, extra)
	slices.Sort(h.privileges)
	h.privileges = slices.Compact(h.privileges)
	return h
}

// heldOn returns a role's privileges on an object. Those that it may pass on are true.
func heldOn(o object, role string) map[string]bool {
	held := map[string]bool{}
	for _, item := range o.ACL {
		if item.Grantee == role {
			held[item.Privilege] = held[item.Privilege] || item.Grantable
		}
	}
	return held
}

// align returns the script that leads from the right as it was recorded to the wanted one. Either may be nil.
func (l ledger) align(key string, old, want *right) (sc script, _ error) {
	r := sql.Value(want)
	if want == nil {
		r = *old
	}
	explained, covered := l.explained(r.Role, key), map[place]bool{}
	if want != nil {
		if err := l.checkTargets(r); err != nil {
			return sc, err
		}
		for _, o := range l.of(l.catalog, r) {
			covered[o.place] = true
			l.grant(&sc, o, r)
			l.revoke(&sc, o, r.Role, func(p string) (stays, passes bool) {
				mayPass, isExplained := explained(o)[p]
				isWanted := slices.Contains(r.wanted(l.Version), p)
				return isWanted || isExplained, mayPass || (isWanted && r.Passes)
			})
		}
	}
	if old != nil {
		for _, o := range slices.DeleteFunc(l.of(l.catalog, *old), func(o object) bool { return covered[o.place] }) {
			l.revoke(&sc, o, r.Role, func(p string) (stays, passes bool) {
				mayPass, isExplained := explained(o)[p]
				strangers := !slices.Contains(old.wanted(l.Version), p)
				return isExplained || strangers, mayPass || strangers
			})
		}
	}
	if d := l.contents.database; sql.Value(want).RevokePublic && grantsPublic(d.ACL) {
		sc.as = append(sc.as, d.Owner)
		sc.add("GRANT CONNECT ON DATABASE %s TO CURRENT_USER", name(d.Name)) // It would lock itself out.
		sc.add("REVOKE ALL ON DATABASE %s FROM PUBLIC", name(d.Name))
	}
	return sc, nil
}

func (l ledger) checkTargets(r right) error {
	switch _, err := l.catalog.database(r.Database); {
	case err != nil:
		return err
	case r.Schema != "" && l.at(place{On: onSchema, Schema: r.Schema}).Owner == "":
		return kind.Blocked.Errorf("waiting for the schema %q, which does not exist", r.Schema)
	case r.Inherit != nil && l.Version < perGrantOptions:
		return kind.Invalid.Errorf("withInherit needs PostgreSQL 16: remove it, and use the role's privileges.inherit")
	case r.Role != public && l.Roles[r.Role].Name == "":
		return kind.Blocked.Errorf("waiting for the role %q, which does not exist", r.Role)
	}
	return nil
}

// needs adds the roles whose rights it takes to name an object and to grant on it.
func (l ledger) needs(sc *script, o object) {
	sc.as = append(sc.as, o.Owner, o.Creator, l.at(place{On: onSchema, Schema: o.Schema}).Owner)
}

func (l ledger) grant(sc *script, o object, r right) {
	held := heldOn(o, r.Role)
	for _, p := range r.wanted(l.Version) {
		if passes, has := held[p]; !has || (r.Passes && !passes && o.Owner != r.Role) {
			l.needs(sc, o)
			sc.addWith(o.command("GRANT", p, r.party()))
		}
	}
	if r.Inherit != nil {
		sc.add("GRANT %s TO %s WITH INHERIT %t", name(o.Name), name(r.Role), *r.Inherit)
	}
}

// revoke takes away what keep does not allow, as the role that granted it. An owner keeps all.
func (l ledger) revoke(sc *script, o object, role string, keep func(privilege string) (stays, passes bool)) {
	for _, item := range o.ACL {
		stays, passes := keep(item.Privilege)
		if item.Grantee != role || o.Owner == role || (stays && (passes || !item.Grantable)) {
			continue
		}
		verb := "REVOKE"
		if stays {
			verb += " " + *right{On: o.On}.option(true) + " OPTION FOR"
		}
		command := o.command(verb, item.Privilege, "FROM "+quotedGrantee(role)+" CASCADE")
		l.needs(sc, o)
		if grantor := ownerIn(l.contents.database, item.Grantor); grantor == o.Owner || grantor == l.admin || (o.On == onRole && l.Version < perGrantOptions) {
			sc.addWith(command)
		} else {
			sc.as = append(sc.as, item.Grantor)
			sc.add("SET LOCAL ROLE %s", name(item.Grantor))
			sc.addWith(command)
			sc.add("SET LOCAL ROLE NONE")
		}
		if o.On == onTable && o.Creator == "" {
			l.keepColumns(sc, o, role, item.Privilege)
		}
	}
}

// keepColumns gives back what other rights hold on a table's columns, which a REVOKE on the table takes along.
func (l ledger) keepColumns(sc *script, table object, role, privilege string) {
	for _, other := range l.records[role] {
		r := other.Spec
		if r.On != onColumn || r.Schema != table.Schema || !slices.Contains(r.wanted(l.Version), privilege) {
			continue
		}
		for _, column := range l.of(l.catalog, r) {
			if _, held := heldOn(column, role)[privilege]; held && column.Name == table.Name {
				sc.addWith(column.command("GRANT", privilege, r.party()))
			}
		}
	}
}

func (r right) party() string {
	if r.Passes {
		return "TO " + quotedGrantee(r.Role) + " WITH " + *r.option(true) + " OPTION"
	}
	return "TO " + quotedGrantee(r.Role)
}

// note stores a record, or with nil removes it. It goes with the role if the administrator may write there, and otherwise with the database.
func (l ledger) note(sc *script, key string, of right, r *record) {
	change := sql.Notes{noteRight + key: ""}
	if r != nil {
		change = r.Noted(noteRight + key)
	}
	if role, d := l.Roles[of.Role], l.contents.database; role.Administered && d.Comment.Notes[noteRight+key] == "" {
		sc.noteRole(role, change)
	} else if d.Name != "" {
		sc.noteDatabase(d, change)
	}
}
