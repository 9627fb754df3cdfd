package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// A role has one password, so a rotation that fails no login needs two roles. Each notes the id
// of its password, and the one whose id is in the mark is published. Name and password so change together.

const (
	noteLoginOf = "trimtab.login/of"
	// actAs is the setting by which a login's tables belong to its role.
	actAs = "role"
)

func withLogins(id string) []string { return []string{id, id + "_a", id + "_b"} }

// family is a role with the logins that it has so far.
type family struct {
	roleRow
	logins  []roleRow
	catalog catalog
}

func familyOf(c catalog, id string) family {
	f := family{roleRow: c.Roles[id], catalog: c}
	for _, login := range withLogins(id)[1:] {
		if row := c.Roles[login]; row.Comment.Notes[noteLoginOf] == id {
			f.logins = append(f.logins, row)
		}
	}
	return f
}

// active returns the one that has the password which the mark names.
func (f family) active() roleRow {
	for _, login := range f.logins {
		if id := login.Comment.Notes[sql.NotePasswordID]; id != "" && id == f.Comment.Mark().PasswordID {
			return login
		}
	}
	return f.roleRow
}

// lost reports whether the login that had the mark's password has been dropped.
func (f family) lost() bool {
	return f.Comment.Mark().PasswordID != "" && f.active().Comment.Notes[sql.NoteRetired] != "" && f.active().Name == f.Name
}

// former returns those whose password has a successor.
func (f family) former() []roleRow {
	active, mayHold := f.active().Name, f.Comment.Mark().PasswordIDs()
	return slices.DeleteFunc(append([]roleRow{f.roleRow}, f.logins...), func(r roleRow) bool {
		return r.Name == active || slices.Contains(mayHold, r.Comment.Notes[sql.NotePasswordID])
	})
}

// superseded returns the former ones that have no end yet.
func (f family) superseded() []roleRow {
	return slices.DeleteFunc(f.former(), func(r roleRow) bool { return r.Comment.Notes[sql.NoteRetired] != "" })
}

// retire starts the grace period. No older password outlasts it.
func (f family) retire(sc *script, r *common.Rotation) {
	change := sql.Retiring(r, f.catalog.Now)
	for _, login := range f.former() {
		if notes := login.Comment.Notes; notes[sql.NoteRetired] == "" || notes.Time(sql.NoteUntil).After(change.Time(sql.NoteUntil)) {
			sc.addWith("ALTER ROLE "+name(login.Name)+" VALID UNTIL $1", change[sql.NoteUntil])
			sc.noteRole(login, change)
		}
	}
}

// next returns the one that gets a new password. It has no notes if it is yet to be made.
func (f family) next(want roleSpec) roleRow {
	if want.Rotation == nil {
		return f.roleRow
	}
	login := f.Name + "_a"
	if f.active().Name == login || (f.lost() && len(f.logins) == 1 && f.logins[0].Name == login) {
		login = f.Name + "_b"
	}
	if i := slices.IndexFunc(f.logins, func(r roleRow) bool { return r.Name == login }); i >= 0 {
		return f.logins[i]
	}
	return newRole(login)
}

// align gives a login what a session takes from the role that signs in, and nothing else.
func (f family) align(sc *script, login roleRow) {
	like := newRole(login.Name).Attributes
	like.Login, like.Replication = f.Attributes.Login, f.Attributes.Replication
	before := len(sc.statements)
	if !slices.ContainsFunc(login.Memberships, func(m membership) bool { return m.Of == f.Name }) {
		sc.add("GRANT %s TO %s", name(f.Name), name(login.Name))
	}
	for _, m := range login.Memberships {
		if m.Of != f.Name {
			sc.add("REVOKE %s FROM %s", name(m.Of), name(login.Name))
		}
	}
	sc.alter(login, roleSpec{Privileges: &like, ConnectionLimit: &f.Limit, ConfigurationParameters: append(parseSettings(f.Settings), setting{Name: actAs, Value: f.Name})})
	sc.copyDatabaseSettings(f.roleRow, login)
	if len(sc.statements) > before {
		sc.as = append(sc.as, f.Name)
	}
}

func (f family) realignment() (sc script) {
	for _, login := range f.logins {
		f.align(&sc, login)
	}
	return sc
}

func (f family) setPassword(sc *script, r kind.Request[roleSpec]) error {
	if r.Password == "" {
		return nil
	}
	login, change, until := f.next(r.Want), sql.Fresh(r.PasswordID, f.catalog.Now), ""
	if login.Name != f.Name && login.Comment.Notes == nil {
		if _, taken := f.catalog.Roles[login.Name]; taken {
			return kind.Invalid.Errorf("rotation needs the name %q, which a role that is not this one's login has: rename one of them", login.Name)
		}
		sc.add("CREATE ROLE %s", name(login.Name))
		f.align(sc, login)
		change[noteLoginOf] = f.Name
	}
	if login.Comment.Notes[sql.NoteUntil] != "" {
		until = " VALID UNTIL 'infinity'"
	}
	verifier, err := scramVerifier(r.Password)
	sc.addWith("ALTER ROLE "+name(login.Name)+" PASSWORD $1"+until, verifier)
	sc.noteRole(login, change)
	return err
}

// Conduct implements kind.Conductor. An old password's grace period begins only once the new one is published.
func (c roleClient) Conduct(ctx context.Context, cue kind.Cue[roleSpec, roleStatus]) (course kind.Course, _ error) {
	if cue.Have == nil || (cue.Changes && !cue.Password) {
		return course, nil
	}
	all, err := c.catalog(ctx, withLogins(cue.ID))
	if err != nil {
		return course, err
	}
	f := familyOf(all, cue.ID)
	task := func(summary string, plan func(*script, family) error) *kind.Task {
		course.Steps = append(course.Steps, kind.Step{Summary: summary})
		return &kind.Task{Step: kind.Step{Summary: summary}, Key: summary, AfterPublishing: true, Send: func(ctx context.Context) error { return c.change(ctx, cue.ID, plan) }}
	}
	switch old := f.superseded(); {
	case len(old) > 0 && (cue.Published || cue.Password):
		course.Next = task(fmt.Sprintf("let the password of %s end in %s", old[0].Name, sql.Grace(cue.Want.Rotation)), func(sc *script, f family) error {
			f.retire(sc, cue.Want.Rotation)
			return nil
		})
	case cue.Password:
		course.Hold = sql.AwaitGrace(f.next(cue.Want).Comment.Notes, cue.Want.Rotation, all.Now)
	case len(f.realignment().statements) > 0:
		course.Next = task("give its logins its own rights and settings again", func(sc *script, f family) error {
			*sc = f.realignment()
			return nil
		})
	}
	return course, nil
}
