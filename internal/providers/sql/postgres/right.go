package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// class is a sort of object that privileges are granted on, in the word of GRANT where it has one.
type class string

const (
	onRole     class = "ROLE"
	onDatabase class = "DATABASE"
	onSchema   class = "SCHEMA"
	onTable    class = "TABLE"
	onColumn   class = "COLUMN"
	onSequence class = "SEQUENCE"
	onRoutine  class = "ROUTINE"
	onType     class = "TYPE"
	onWrapper  class = "FOREIGN DATA WRAPPER"
	onServer   class = "FOREIGN SERVER"
)

const (
	everything = "*"
	// member is the one privilege of a membership.
	member = "MEMBER"
	// maintains is the version that has the privilege MAINTAIN.
	maintains = 17_00_00

	optionNone, optionGrant, optionAdmin = "NONE", "GRANT", "ADMIN"
)

// privileges returns what ALL means.
func (c class) privileges(version int) []string {
	all := map[class]string{
		onRole: member, onDatabase: "CONNECT CREATE TEMPORARY", onSchema: "CREATE USAGE", onTable: "DELETE INSERT REFERENCES SELECT TRIGGER TRUNCATE UPDATE",
		onColumn: "INSERT REFERENCES SELECT UPDATE", onSequence: "SELECT UPDATE USAGE", onRoutine: "EXECUTE",
	}[c]
	if c == onTable && version >= maintains {
		all += " MAINTAIN"
	}
	return strings.Fields(cmp.Or(all, "USAGE"))
}

// right is a Grant or a DefaultPrivileges, in one form. Its JSON is kept in notes.
type right struct {
	Role     string `json:"role"`
	On       class  `json:"on"`
	Database string `json:"database,omitempty"`
	Schema   string `json:"schema,omitempty"`
	// Names are those of the objects, unless they are routines, the schema or the database.
	Names    []string           `json:"names,omitempty"`
	Columns  []string           `json:"columns,omitempty"`
	Routines []v1alpha1.Routine `json:"routines,omitempty"`
	// Creator is set for default privileges.
	Creator      string   `json:"creator,omitempty"`
	Privileges   []string `json:"privileges,omitempty"`
	Passes       bool     `json:"passes,omitempty"`
	Inherit      *bool    `json:"inherit,omitempty"`
	RevokePublic bool     `json:"revokePublic,omitempty"`
}

func grantee(role string) string {
	if strings.EqualFold(role, public) {
		return public
	}
	return role
}

// wanted returns the privileges in the server's own words.
func (r right) wanted(version int) (all []string) {
	for _, p := range r.Privileges {
		switch p = strings.ToUpper(p); p {
		case "ALL", "ALL PRIVILEGES":
			all = append(all, r.On.privileges(version)...)
		case "TEMP":
			all = append(all, "TEMPORARY")
		default:
			all = append(all, p)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (r right) check() error {
	known := r.On.privileges(maintains)
	for _, p := range r.wanted(maintains) {
		if !slices.Contains(known, p) {
			return kind.Invalid.Errorf("privileges: a %s has no %s: use ALL, or some of %s", r.noun(), p, strings.Join(known, ", "))
		}
	}
	routines := make([]string, len(r.Routines))
	for i, routine := range r.Routines {
		routines[i] = routine.Name
	}
	return cmp.Or(checkNames("role", r.Role, r.Creator), checkNames("database", r.Database), checkNames("schema", r.Schema), checkNames("an object", slices.Concat(r.Names, r.Columns, routines)...))
}

func (r right) noun() string { return strings.ToLower(string(r.On)) }

// option is the value of withOption that says whether a right may be passed on.
func (r right) option(passes bool) *string {
	switch {
	case !passes:
		return new(optionNone)
	case r.On == onRole:
		return new(optionAdmin)
	}
	return new(optionGrant)
}
