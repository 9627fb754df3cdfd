package postgres

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// public is the grantee that stands for every role. No role can have that name.
const public = "public"

// maxName is in bytes. The server would cut a longer one short, and so name something else.
const maxName = 63

func checkNames(field string, names ...string) error {
	for _, n := range names {
		if len(n) > maxName || strings.ContainsRune(n, 0) || !utf8.ValidString(n) {
			return kind.Invalid.Errorf("%s: %q cannot be a name in PostgreSQL, which takes up to %d bytes of text", field, n, maxName)
		}
	}
	return nil
}

// aclOf is the SQL for an access list as JSON. $1 narrows it to some grantees and PUBLIC.
func aclOf(list string) string {
	return `(SELECT json_agg(json_build_object('grantee', who, 'grantor', pg_get_userbyid(grantor), 'privilege', privilege_type, 'grantable', is_grantable))
		FROM aclexplode(nullif(` + list + `, '{}')), LATERAL (SELECT CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee)::text END) w(who)
		WHERE $1::text[] IS NULL OR grantee = 0 OR who = ANY($1))`
}

var catalogQuery = `SELECT json_build_object(
	'version', current_setting('server_version_num')::int, 'now', clock_timestamp(),
	'roles', (SELECT json_object_agg(rolname, json_build_object(
		'name', rolname, 'limit', rolconnlimit, 'settings', rolconfig, 'comment', shobj_description(r.oid, 'pg_authid'), 'builtIn', r.oid < 16384,
		'expired', rolvaliduntil < now(),
		'databaseSettings', (SELECT json_object_agg(datname, setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase WHERE setrole = r.oid),
		'attributes', json_build_object('superUser', rolsuper, 'createDb', rolcreatedb, 'createRole', rolcreaterole, 'login', rolcanlogin,
			'inherit', rolinherit, 'replication', rolreplication, 'bypassRls', rolbypassrls),
		'administered', r.oid >= 16384 AND NOT rolsuper AND rolname <> current_user
			AND (current_setting('server_version_num')::int < 160000 OR pg_has_role(r.oid, 'MEMBER WITH ADMIN OPTION')),
		'memberships', (SELECT json_agg(to_jsonb(m) || jsonb_build_object('of', pg_get_userbyid(roleid), 'grantor', pg_get_userbyid(grantor)))
			FROM pg_auth_members m WHERE member = r.oid)))
		FROM pg_roles r WHERE $1::text[] IS NULL OR rolname = ANY($1)),
	'databases', (SELECT json_object_agg(datname, json_build_object(
		'name', datname, 'owner', pg_get_userbyid(datdba), 'encoding', pg_encoding_to_char(encoding), 'collate', datcollate, 'ctype', datctype,
		'tablespace', (SELECT spcname FROM pg_tablespace WHERE oid = dattablespace), 'open', datallowconn, 'limit', datconnlimit, 'template', datistemplate,
		'reachable', datallowconn AND has_database_privilege(d.oid, 'CONNECT'), 'builtIn', d.oid < 16384,
		'comment', shobj_description(d.oid, 'pg_database'), 'acl', ` + aclOf("coalesce(datacl, acldefault('d', datdba))") + `))
		FROM pg_database d))`

// catalog is what all databases of a server share.
type catalog struct {
	Version   int
	Now       time.Time
	Roles     map[string]roleRow
	Databases map[string]databaseRow
}

type roleRow struct {
	Name       string
	Attributes attributes
	Limit      int32
	Settings   []string
	Comment    comment
	Expired    bool
	// DatabaseSettings hold in one database each.
	DatabaseSettings map[string][]string
	// Administered says that the administrator may change it.
	BuiltIn, Administered bool
	Memberships           []membership
}

type membership struct {
	Of, Grantor string
	Admin       bool `json:"admin_option"`
	// These are nil before perGrantOptions.
	Inherit *bool `json:"inherit_option"`
	Set     *bool `json:"set_option"`
}

type databaseRow struct {
	Name, Owner, Encoding, Collate, CType, Tablespace string
	Open, Template, Reachable, BuiltIn                bool
	Limit                                             int32
	Comment                                           comment
	ACL                                               []aclItem
}

type aclItem struct {
	Grantee, Grantor, Privilege string
	Grantable                   bool
}

func grantsPublic(acl []aclItem) bool {
	return slices.ContainsFunc(acl, func(item aclItem) bool { return item.Grantee == public })
}

// catalog reads some roles, or with nil all, in one query.
func (s *Session) catalog(ctx context.Context, roles []string) (c catalog, err error) {
	err = s.pool.QueryRow(ctx, catalogQuery, roles).Scan(&c)
	return c, err
}

// query reads one JSON value from a database. One that is not there holds nothing.
func query[T any](ctx context.Context, s *Session, c catalog, database, text string, args ...any) (result T, err error) {
	if _, exists := c.Databases[database]; exists {
		err = s.in(ctx, database, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, text, args...).Scan(&result) })
	}
	return result, err
}

// notesLead starts the last line of a comment that holds notes.
const notesLead = "trimtab:"

// comment is that of a role, a database or a schema: someone's own text, and our notes.
type comment struct {
	text string
	sql.Notes
}

func (c *comment) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &c.text)
	start := strings.LastIndex(c.text, "\n") + 1
	if encoded, has := strings.CutPrefix(c.text[start:], notesLead); has && json.Unmarshal([]byte(encoded), &c.Notes) == nil {
		c.text = c.text[:max(0, start-1)]
	}
	return err
}

// note changes the notes of an object, such as `ROLE "app"`.
func (sc *script) note(object string, old comment, change sql.Notes) {
	text := old.text
	if notes := old.With(change); len(notes) > 0 {
		encoded, _ := json.Marshal(notes) // Strings always encode.
		text = strings.TrimPrefix(text+"\n"+notesLead+string(encoded), "\n")
	}
	sc.addWith("COMMENT ON "+object+" IS $1", text)
}

func (sc *script) noteRole(r roleRow, change sql.Notes) {
	sc.note("ROLE "+name(r.Name), r.Comment, change)
}

func (sc *script) noteDatabase(d databaseRow, change sql.Notes) {
	sc.as = append(sc.as, d.Owner)
	sc.note("DATABASE "+name(d.Name), d.Comment, change)
}

// database returns one that has to exist.
func (c catalog) database(named string) (databaseRow, error) {
	d, exists := c.Databases[named]
	if !exists {
		return d, kind.Blocked.Errorf("waiting for the database %q, which does not exist", named)
	}
	return d, nil
}

// ownerIn resolves the role that owns the schema public.
func ownerIn(d databaseRow, owner string) string {
	if owner == "pg_database_owner" {
		return d.Owner
	}
	return owner
}
