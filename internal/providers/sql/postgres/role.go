package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

type (
	roleSpec   = v1alpha1.RoleParameters
	roleStatus = v1alpha1.RoleObservation
	role       = kind.Remote[roleSpec, roleStatus]
)

// Role defines Role.
func Role() kind.Definition[roleSpec, roleStatus] {
	return kind.Definition[roleSpec, roleStatus]{
		Validate: validateRole,
		Password: rolePassword,
		Respell: func(want, have roleSpec) roleSpec {
			have.ConfigurationParameters = slices.Clone(have.ConfigurationParameters)
			for i, held := range have.ConfigurationParameters {
				if j := slices.IndexFunc(want.ConfigurationParameters, func(p setting) bool { return sameSetting(p, held) }); j >= 0 {
					have.ConfigurationParameters[i] = want.ConfigurationParameters[j]
				}
			}
			return have
		},
		Database: func(want roleSpec, _ roleStatus) kind.Database {
			return kind.Database{Protocol: "postgresql", Name: sql.Value(want.Database)}
		},
	}
}

func rolePassword(want roleSpec) kind.PasswordSource {
	trigger, _ := time.Parse(time.RFC3339, sql.Value(want.PasswordRotationTrigger)) // validateRole has checked it.
	source := sql.Password(want.PasswordSecretRef, sql.Value(sql.Value(want.Privileges).Login), want.Rotation, trigger)
	check := source.Check
	source.Check = func(password kind.Secret) error { return cmp.Or(check(password), checkPreparation(password)) }
	return source
}

func validateRole(id string, want roleSpec) error {
	source, trigger := rolePassword(want), want.PasswordRotationTrigger
	_, badTime := time.Parse(time.RFC3339, sql.Value(trigger))
	switch {
	case strings.EqualFold(id, public) || id == "none" || strings.HasPrefix(id, "pg_"):
		return kind.Invalid.Errorf("the name %q is reserved in PostgreSQL: choose another", id)
	case trigger != nil && (badTime != nil || !source.Generate):
		return kind.Invalid.Errorf("passwordRotationTrigger has to be a time such as 2026-01-31T12:00:00Z, on a role with a generated password")
	case want.Rotation != nil && !source.Managed():
		return kind.Invalid.Errorf("rotation needs a password: set privileges.login")
	case want.Rotation != nil && len(id) > maxName-len("_a"):
		return kind.Invalid.Errorf("rotation adds two bytes to the name %q, which is then longer than %d", id, maxName)
	case slices.ContainsFunc(want.ConfigurationParameters, func(p setting) bool { return want.Rotation != nil && strings.EqualFold(p.Name, actAs) }):
		return kind.Invalid.Errorf("configurationParameters cannot set %s, which rotation sets", actAs)
	}
	return cmp.Or(checkNames("the external name", id), sql.CheckRotation(want.Rotation, source.Generate))
}

type roleClient struct{ *Session }

var (
	_ kind.Marker[roleSpec, roleStatus]    = roleClient{}
	_ kind.Conductor[roleSpec, roleStatus] = roleClient{}
)

// NewRoleClient reaches the roles of a server.
func NewRoleClient(s *Session) kind.Client[roleSpec, roleStatus] { return roleClient{s} }

func (c roleClient) Get(ctx context.Context, id string, _ roleSpec) (role, error) {
	all, err := c.catalog(ctx, withLogins(id))
	if _, exists := all.Roles[id]; err != nil || !exists {
		return role{}, cmp.Or(err, kind.ErrNotFound)
	}
	return c.read(familyOf(all, id)), nil
}

// List leaves out the roles that the administrator cannot change, and the logins that belong to others.
func (c roleClient) List(ctx context.Context) iter.Seq2[role, error] {
	return sql.Each(func() (roles []role, _ error) {
		all, err := c.catalog(ctx, nil)
		for _, id := range slices.Sorted(maps.Keys(all.Roles)) {
			if row := all.Roles[id]; row.Administered && row.Comment.Notes[noteLoginOf] == "" {
				roles = append(roles, c.read(familyOf(all, id)))
			}
		}
		return roles, err
	})
}

func (c roleClient) read(f family) role {
	active, settings := f.active(), parseSettings(f.Settings)
	r := role{ID: f.Name, Mark: f.Comment.Mark(), Phase: kind.Available, Details: c.Details(active.Name), PasswordSince: active.Comment.Time(sql.NoteSince)}
	r.Have = roleSpec{Privileges: &f.Attributes, ConnectionLimit: &f.Limit, ConfigurationParameters: settings}
	r.Status = roleStatus{LastPasswordChange: sql.Stamp(r.PasswordSince), PrivilegesAsClauses: clauses(f.Attributes, attributes{}), ConfigurationParameters: settings}
	if sql.Value(f.Attributes.Login) {
		r.Status.Login = active.Name
	}
	if f.lost() {
		r.Mark.PasswordID = kind.PasswordUnset
	} else if active.Expired && r.Mark.PasswordID != "" && r.Status.Login != "" {
		r.Phase, r.Message = kind.Degraded, fmt.Sprintf("its password was ended outside Trimtab: to let it sign in, run ALTER ROLE %s VALID UNTIL 'infinity'", name(active.Name))
	}
	r.Due = len(f.superseded()) > 0 || len(f.realignment().statements) > 0
	return r
}

func (c roleClient) Create(ctx context.Context, r kind.Request[roleSpec]) (kind.Result, error) {
	return kind.Result{}, c.write(ctx, withLogins(r.ID), func(all catalog) error {
		var sc script
		sc.add("CREATE ROLE %s", name(r.ID))
		f := family{roleRow: sc.alter(newRole(r.ID), r.Want), catalog: all}
		change := sql.Notes(r.Mark.Tags())
		if r.Want.Rotation != nil {
			change[sql.NoteRetired] = sql.Stamp(all.Now) // It has no password of its own to retire.
		}
		sc.noteRole(f.roleRow, change)
		f.Comment.Notes = change
		if err := f.setPassword(&sc, r); err != nil {
			return err
		}
		return c.run(ctx, all, c.Database, sc)
	})
}

// change runs a script for a role that exists.
func (c roleClient) change(ctx context.Context, id string, plan func(*script, family) error) error {
	return c.write(ctx, withLogins(id), func(all catalog) error {
		if _, exists := all.Roles[id]; !exists {
			return kind.ErrRaced
		}
		var sc script
		if err := plan(&sc, familyOf(all, id)); err != nil {
			return err
		}
		return c.run(ctx, all, c.Database, sc)
	})
}

func (c roleClient) Update(ctx context.Context, r kind.Request[roleSpec], _ role, _ kind.Delta[roleSpec]) (kind.Result, error) {
	return kind.Result{}, c.change(ctx, r.ID, func(sc *script, f family) error {
		f.roleRow = sc.alter(f.roleRow, r.Want)
		realigned := f.realignment()
		sc.as, sc.statements = append(sc.as, realigned.as...), append(sc.statements, realigned.statements...)
		return f.setPassword(sc, r)
	})
}

func (c roleClient) SetMark(ctx context.Context, have role, m kind.Mark) (kind.Result, error) {
	return kind.Result{}, c.change(ctx, have.ID, func(sc *script, f family) error {
		sc.noteRole(f.roleRow, sql.Remarking(have.Mark, m))
		return nil
	})
}
