package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

const grantPrefix, defaultsPrefix = "grant/", "defaults/"

type (
	grantSpec      = v1alpha1.GrantParameters
	grantStatus    = v1alpha1.GrantObservation
	defaultsSpec   = v1alpha1.DefaultPrivilegesParameters
	defaultsStatus = v1alpha1.DefaultPrivilegesObservation
)

// Grant defines Grant.
func Grant() kind.Definition[grantSpec, grantStatus] {
	return kind.Definition[grantSpec, grantStatus]{
		Qualify:  func(id string, want grantSpec) string { return rightID(want.Role, id) },
		Validate: validateGrant,
		Imply: func(want grantSpec) grantSpec {
			want.WithOption, want.Schema = cmp.Or(want.WithOption, new(optionNone)), bareSchema(want.Database, want.Schema)
			return want
		},
		Respell: func(want, have grantSpec) grantSpec {
			if have.Role = respeltRole(want.Role, have.Role); !sql.Value(want.RevokePublicOnDB) {
				have.RevokePublicOnDB = want.RevokePublicOnDB // false asks for nothing.
			}
			if want.MemberOf != nil {
				have.Database = want.Database // A membership holds in all.
			}
			return have
		},
		// Until it has a record, another Grant would take its privileges for a stranger's.
		MarkOnAdoption: true,
	}
}

// bareSchema drops the database from the name that a reference to an imported Schema gives.
func bareSchema(database, schema *string) *string {
	for _, parent := range []string{sql.Value(database), ""} {
		if within, qualified := strings.CutPrefix(sql.Value(schema), sql.Qualified(parent, "")); qualified {
			return &within
		}
	}
	return schema
}

func respeltRole(want, have *string) *string {
	if grantee(sql.Value(want)) == sql.Value(have) {
		return want
	}
	return have
}

func validateGrant(_ string, want grantSpec) error {
	r := parseGrant(want)
	joins := want.MemberOf != nil || want.MemberOfRef != nil || want.MemberOfSelector != nil
	inSchema := want.Schema != nil || want.SchemaRef != nil || want.SchemaSelector != nil
	if inSchema && r.On == onDatabase {
		r.On = onSchema // Its reference is yet to be resolved.
	}
	sorts := 0
	for _, n := range []int{len(want.Tables), len(want.Sequences), len(want.Routines), len(want.ForeignDataWrappers), len(want.ForeignServers)} {
		sorts += min(n, 1)
	}
	problem := ""
	switch option := sql.Value(want.WithOption); {
	case joins == (want.Privileges != nil):
		problem = "set either memberOf or privileges"
	case joins && (sorts > 0 || inSchema || want.Columns != nil || sql.Value(want.RevokePublicOnDB) || option == optionGrant || r.Role == public):
		problem = "a membership is of a role, and takes only withInherit and withOption: ADMIN"
	case joins:
		return checkNames("role and memberOf", r.Role, sql.Value(want.MemberOf))
	case want.WithInherit != nil || option == optionAdmin:
		problem = "withInherit and withOption: ADMIN go with memberOf"
	case sorts > 1:
		problem = "set only one of tables, sequences, routines, foreignDataWrappers and foreignServers, and make a Grant for each other"
	case want.Columns != nil && (want.Tables == nil || slices.Contains(want.Tables, everything)):
		problem = "columns needs tables, by name"
	case inSchema != slices.Contains([]class{onSchema, onTable, onColumn, onSequence, onRoutine}, r.On):
		problem = "schema goes with tables, sequences and routines, and they with it"
	case r.Role == public && r.RevokePublic:
		problem = "revokePublicOnDb would undo a grant to PUBLIC"
	default:
		return r.check()
	}
	return kind.Invalid.Errorf("%s", problem)
}

func parseGrant(p grantSpec) right {
	r := right{
		Role: grantee(sql.Value(p.Role)), On: onDatabase, Database: sql.Value(p.Database), Schema: sql.Value(p.Schema), Privileges: p.Privileges,
		Columns: p.Columns, Routines: p.Routines, Passes: passes(p.WithOption), Inherit: p.WithInherit, RevokePublic: sql.Value(p.RevokePublicOnDB),
	}
	switch {
	case p.MemberOf != nil:
		r.On, r.Names, r.Privileges = onRole, []string{*p.MemberOf}, []string{member}
	case p.Columns != nil:
		r.On, r.Names = onColumn, p.Tables
	case p.Tables != nil:
		r.On, r.Names = onTable, p.Tables
	case p.Sequences != nil:
		r.On, r.Names = onSequence, p.Sequences
	case p.Routines != nil:
		r.On = onRoutine
	case p.ForeignDataWrappers != nil:
		r.On, r.Names = onWrapper, p.ForeignDataWrappers
	case p.ForeignServers != nil:
		r.On, r.Names = onServer, p.ForeignServers
	case p.Schema != nil:
		r.On = onSchema
	}
	return r
}

func passes(option *string) bool { return option != nil && *option != optionNone }

func given(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func formatGrant(r right) (grantSpec, grantStatus) {
	p := grantSpec{Role: &r.Role, WithOption: r.option(r.Passes)}
	if r.On == onRole {
		if len(r.Privileges) > 0 {
			p.MemberOf, p.WithInherit = &r.Names[0], r.Inherit
		}
		return p, grantStatus{On: r.noun()}
	}
	p.Database, p.Schema, p.Privileges, p.Columns, p.Routines, p.RevokePublicOnDB = &r.Database, given(r.Schema), r.Privileges, r.Columns, r.Routines, &r.RevokePublic
	if names := (map[class]*[]string{onTable: &p.Tables, onColumn: &p.Tables, onSequence: &p.Sequences, onWrapper: &p.ForeignDataWrappers, onServer: &p.ForeignServers})[r.On]; names != nil {
		*names = r.Names
	}
	return p, grantStatus{On: r.noun()}
}

var _ kind.Marker[grantSpec, grantStatus] = rightsClient[grantSpec, grantStatus]{}

// NewGrantClient reaches the grants of a server.
func NewGrantClient(s *Session) kind.Client[grantSpec, grantStatus] {
	return rightsClient[grantSpec, grantStatus]{s, grantPrefix, parseGrant, formatGrant}
}

// DefaultPrivileges defines DefaultPrivileges.
func DefaultPrivileges() kind.Definition[defaultsSpec, defaultsStatus] {
	return kind.Definition[defaultsSpec, defaultsStatus]{
		Qualify: func(id string, want defaultsSpec) string { return rightID(want.Role, id) },
		Validate: func(_ string, want defaultsSpec) error {
			r := parseDefaults(want)
			if sql.Value(want.WithOption) == optionAdmin || (r.On == onSchema && (r.Schema != "" || want.SchemaRef != nil || want.SchemaSelector != nil)) {
				return kind.Invalid.Errorf("default privileges take no withOption: ADMIN, and those on schemas take no schema")
			}
			return r.check()
		},
		Imply: func(want defaultsSpec) defaultsSpec {
			want.WithOption, want.Schema = cmp.Or(want.WithOption, new(optionNone)), bareSchema(want.Database, want.Schema)
			return want
		},
		Respell: func(want, have defaultsSpec) defaultsSpec {
			have.Role = respeltRole(want.Role, have.Role)
			return have
		},
		MarkOnAdoption: true,
	}
}

func parseDefaults(p defaultsSpec) right {
	return right{
		Role: grantee(sql.Value(p.Role)), Creator: sql.Value(p.TargetRole), On: class(strings.ToUpper(strings.Replace(p.ObjectType, "function", "routine", 1))),
		Database: sql.Value(p.Database), Schema: sql.Value(p.Schema), Privileges: p.Privileges, Passes: passes(p.WithOption),
	}
}

// NewDefaultPrivilegesClient reaches the default privileges of a server.
func NewDefaultPrivilegesClient(s *Session) kind.Client[defaultsSpec, defaultsStatus] {
	return rightsClient[defaultsSpec, defaultsStatus]{s, defaultsPrefix, parseDefaults, func(r right) (defaultsSpec, defaultsStatus) {
		return defaultsSpec{
			Role: &r.Role, TargetRole: &r.Creator, ObjectType: strings.Replace(r.noun(), "routine", "function", 1),
			Database: &r.Database, Schema: given(r.Schema), Privileges: r.Privileges, WithOption: r.option(r.Passes),
		}, defaultsStatus{On: r.noun()}
	}}
}
