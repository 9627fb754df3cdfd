//go:build interop

package sql_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var fragments = []string{`'`, `"`, "`", `;`, `\`, `\'`, `--`, `/*`, `$1`, `$$`, `?`, `%`, `_`, `%s`, `é`, `名`, ` x`, `.`, `/`, `Ab`, `"; DROP ROLE bystander; --`}

// hostile draws names and grants from a seed.
type hostile struct {
	*rand.Rand
	server
	made int
}

// name has at most 32 characters and 61 bytes, and differs from all before.
func (h *hostile) name() string {
	h.made++
	name := []rune(fmt.Sprint(h.made))
	for range 1 + h.IntN(4) {
		name = append(name, []rune(fragments[h.IntN(len(fragments))])...)
	}
	return string(name[:min(len(name), 29)]) + "z"
}

func (h *hostile) some(words string) string {
	all := strings.Split(words, ",")
	h.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return "[" + strings.Join(all[:1+h.IntN(len(all))], ", ") + "]"
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // A string always encodes.
	return string(data)
}

func (h *hostile) named(kind, name, externalName, fields string) string {
	return strings.Replace(h.object(kind, name, fields), "metadata: {", "metadata: {annotations: {crossplane.io/external-name: "+quoted(externalName)+"}, ", 1)
}

// converges applies two sets of manifests, of which the second adds grants, and deletes them. Nothing else may have changed then.
func (h *hostile) converges(first, second string, between func(), everything string) {
	u, config := binary.NewUser(h.T), h.config(h.address)
	before := h.ask(map[string]string{"postgresql": "postgres"}[h.protocol], everything)
	u.OK("apply", "-f", u.Write("db.yaml", config+first))
	between()
	u.OK("apply", "-f", u.Write("db.yaml", config+first+second))
	u.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
	for i := range 4 {
		kind := map[string]string{"postgresql": "role", "mysql": "user"}[h.protocol]
		must(h, h.try(loginOf(u, fmt.Sprint(kind, "/r", i)), map[string]string{"postgresql": "postgres"}[h.protocol], "SELECT 1"))
	}
	u.Run("validate", "-f", u.Write("long.yaml", h.named("Database", "long", strings.Repeat("é", 65), ""))).Exits(1).Prints("cannot be a name")
	u.OK("delete", "-f", "db.yaml", "--yes")
	h.expect(map[string]string{"postgresql": "postgres"}[h.protocol], everything, before)
}

func TestHostileNamesAndRandomGrantsConvergeOnPostgreSQL(t *testing.T) {
	onEachPostgres(t, func(s server) {
		h := &hostile{Rand: rand.New(rand.NewPCG(1, 17)), server: s}
		s.exec("postgres", "SET ROLE "+admin+"; CREATE ROLE bystander; CREATE TABLE kept (n int); GRANT SELECT ON kept TO bystander")
		var first, second, ddl string
		database := h.name()
		first = h.named("Database", "d", database, "ownerRef: {name: r0}, allowDataLoss: true")
		for i := range 4 {
			r, schema, table, column, routine := fmt.Sprint("r", i), h.name(), h.name(), h.name(), h.name()
			first += h.named("Role", r, h.name(), "privileges: {login: true}, configurationParameters: [{name: application_name, value: "+quoted(`a'\b"$1;`)+"}, {name: search_path, value: "+quoted(pgx.Identifier{h.name()}.Sanitize()+", public")+"}]") +
				h.named("Schema", r, schema, "databaseRef: {name: d}, roleRef: {name: "+r+"}, dropBehavior: CASCADE")
			ddl += fmt.Sprintf("CREATE TABLE %s (%s serial); CREATE FUNCTION %s(int, text) RETURNS int RETURN 1;",
				pgx.Identifier{schema, table}.Sanitize(), pgx.Identifier{column}.Sanitize(), pgx.Identifier{schema, routine}.Sanitize())
			for j, on := range []string{
				"privileges: " + h.some("USAGE,CREATE"),
				"tables: [" + quoted(table) + "], privileges: " + h.some("SELECT,INSERT,UPDATE,DELETE,TRUNCATE"),
				"tables: ['*'], privileges: " + h.some("ALL,TRIGGER"),
				"tables: [" + quoted(table) + "], columns: [" + quoted(column) + "], privileges: " + h.some("SELECT,UPDATE,REFERENCES"),
				"sequences: ['*'], privileges: " + h.some("USAGE,SELECT"),
				"routines: [{name: " + quoted(routine) + ", args: [int4, text]}], privileges: [EXECUTE]",
			} {
				second += h.object("Grant", fmt.Sprint(r, "-", j), fmt.Sprintf("roleRef: {name: r%d}, databaseRef: {name: d}, schemaRef: {name: %s}, withOption: %s, %s", h.IntN(4), r, []string{"NONE", "GRANT"}[h.IntN(2)], on))
			}
			second += h.object("DefaultPrivileges", r, fmt.Sprintf("roleRef: {name: r%d}, targetRoleRef: {name: %s}, databaseRef: {name: d}, schemaRef: {name: %[2]s}, objectType: table, privileges: %s", (i+1)%4, r, h.some("SELECT,INSERT")))
		}
		h.converges(first, second, func() {
			s.exec(database, "CREATE ROLE maker SUPERUSER; SET ROLE maker;"+ddl+"RESET ROLE; REASSIGN OWNED BY maker TO "+admin+"; DROP ROLE maker")
		},
			`SELECT (SELECT json_agg(a ORDER BY oid) FROM pg_authid a)::text || (SELECT json_agg(m ORDER BY roleid, member) FROM pg_auth_members m) ||
			(SELECT json_agg(datname || coalesce(datacl::text, '') ORDER BY oid) FROM pg_database) || (SELECT relacl::text FROM pg_class WHERE relname = 'kept')`)
	})
}

func TestHostileNamesAndRandomGrantsConvergeOnMySQL(t *testing.T) {
	t.Parallel()
	h := &hostile{Rand: rand.New(rand.NewPCG(2, 17)), server: startMySQL(t)}
	h.exec("", "CREATE USER bystander; CREATE DATABASE kept; GRANT SELECT ON kept.* TO bystander")
	var first, second, ddl string
	identifier := func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	for i := range 4 {
		r, database, table := fmt.Sprint("r", i), h.name(), h.name()
		first += h.named("User", r, h.name(), "") + h.named("Database", r, database, "allowDataLoss: true")
		ddl += "CREATE TABLE " + identifier(database) + "." + identifier(table) + " (n int);"
		for j, on := range []string{"privileges: " + h.some("SELECT,INSERT,LOCK TABLES,GRANT OPTION"), "privileges: [ALL]", "table: " + quoted(table) + ", privileges: " + h.some("SELECT,UPDATE,SHOW VIEW")} {
			second += h.object("Grant", fmt.Sprint(r, "-", j), fmt.Sprintf("userRef: {name: r%d}, databaseRef: {name: %s}, %s", h.IntN(4), r, on))
		}
	}
	h.converges(first, second, func() { h.exec("", ddl) }, `SELECT CONCAT((SELECT GROUP_CONCAT(User ORDER BY User) FROM mysql.user), (SELECT GROUP_CONCAT(Db, User ORDER BY Db) FROM mysql.db),
		(SELECT COUNT(*) FROM mysql.tables_priv), (SELECT GROUP_CONCAT(SCHEMA_NAME ORDER BY 1) FROM information_schema.SCHEMATA))`)
}
