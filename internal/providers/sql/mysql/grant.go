package mysql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/sql/mysql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// Each Grant has a record in its account's notes. A privilege that some record explains stays, and any other in its scope goes.

const (
	noteGrant   = "trimtab.right/"
	everything  = "*"
	grantOption = "GRANT OPTION"

	onTable    = "ALTER,CREATE,CREATE VIEW,DELETE,DROP,INDEX,INSERT,REFERENCES,SELECT,SHOW VIEW,TRIGGER,UPDATE"
	onDatabase = onTable + ",ALTER ROUTINE,CREATE ROUTINE,CREATE TEMPORARY TABLES,EVENT,EXECUTE,LOCK TABLES"

	privilegesQuery = `SELECT JSON_OBJECT('grantee', grantee, 'database', db, 'table', tab, 'privilege', privilege, 'grantable', grantable = 'YES', 'literal', @@partial_revokes = 1) FROM (
		SELECT GRANTEE grantee, NULL db, NULL tab, PRIVILEGE_TYPE privilege, IS_GRANTABLE grantable FROM information_schema.USER_PRIVILEGES
		UNION ALL SELECT GRANTEE, TABLE_SCHEMA, NULL, PRIVILEGE_TYPE, IS_GRANTABLE FROM information_schema.SCHEMA_PRIVILEGES
		UNION ALL SELECT GRANTEE, TABLE_SCHEMA, TABLE_NAME, PRIVILEGE_TYPE, IS_GRANTABLE FROM information_schema.TABLE_PRIVILEGES) p`
)

var (
	privilegeWords = regexp.MustCompile(`^[A-Z_]+( [A-Z0-9]+){0,3}$`)
	// A grant on a whole database takes its name as a pattern, unless partial_revokes is on.
	unpattern = strings.NewReplacer(`\`, `\\`, `_`, `\_`, `%`, `\%`)
)

type (
	grantSpec   = v1alpha1.GrantParameters
	grantStatus = v1alpha1.GrantObservation
	grant       = kind.Remote[grantSpec, grantStatus]
	record      = sql.Record[right]
)

// right is a Grant as its record has it.
type right struct {
	scope
	Privileges []string `json:"privileges"`
}

// scope is empty where it takes in everything.
type scope struct {
	Database string `json:"database,omitempty"`
	Table    string `json:"table,omitempty"`
}

type privilegeRow struct {
	scope
	Grantee, Privilege string
	Grantable, Literal bool
}

func rightOf(want grantSpec) right {
	named := func(p *string) string {
		if sql.Value(p) == everything {
			return ""
		}
		return sql.Value(p)
	}
	return right{scope{named(want.Database), named(want.Table)}, want.Privileges}
}

// wanted returns the privileges in the server's own words.
func (r right) wanted() (all []string) {
	for _, p := range r.Privileges {
		switch p = strings.ToUpper(p); {
		case p == "USAGE":
		case p != "ALL" && p != "ALL PRIVILEGES":
			all = append(all, p)
		case r.Table != "":
			all = append(all, strings.Split(onTable, ",")...)
		default:
			all = append(all, strings.Split(onDatabase, ",")...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Grant defines Grant.
func Grant() kind.Definition[grantSpec, grantStatus] {
	return kind.Definition[grantSpec, grantStatus]{
		Qualify: func(id string, want grantSpec) string {
			if want.User == nil {
				return ""
			}
			return sql.Qualified(accountOf(*want.User).id(), id)
		},
		Validate: validateGrant,
		Imply: func(want grantSpec) grantSpec {
			want.Database, want.Table = cmp.Or(want.Database, new(everything)), cmp.Or(want.Table, new(everything))
			return want
		},
		Respell: func(want, have grantSpec) grantSpec {
			if accountOf(sql.Value(want.User)) == accountOf(sql.Value(have.User)) {
				have.User = want.User
			}
			return have
		},
		// Until it has a record, another Grant would take its privileges for a stranger's.
		MarkOnAdoption: true,
	}
}

func validateGrant(_ string, want grantSpec) error {
	r := rightOf(want)
	global := r.Database == "" && want.DatabaseRef == nil && want.DatabaseSelector == nil
	for _, p := range r.Privileges {
		if p = strings.ToUpper(p); !privilegeWords.MatchString(p) || slices.ContainsFunc(strings.Fields(p), func(word string) bool { return word == "ON" || word == "TO" }) {
			return kind.Invalid.Errorf("privileges: %q is none", p)
		} else if global && strings.HasPrefix(p+" ", "ALL ") {
			return kind.Invalid.Errorf("privileges: ALL on the whole server needs SUPER: list those that it needs, or name a database")
		}
	}
	if global && r.Table != "" {
		return kind.Invalid.Errorf("table needs database")
	}
	return cmp.Or(accountOf(cmp.Or(sql.Value(want.User), "referred")).check("user"), checkName("database", r.Database, 64), checkName("table", r.Table, 64))
}
