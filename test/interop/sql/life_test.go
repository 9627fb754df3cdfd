//go:build interop

package sql_test

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestPostgreSQLObjectsLiveAndGoWithoutLosingData(t *testing.T) {
	onEachPostgres(t, func(s server) {
		u, config := binary.NewUser(s.T), s.config(s.address)
		s.exec("postgres", "SET ROLE "+admin+"; CREATE ROLE stranger; COMMENT ON ROLE stranger IS 'theirs'")
		u.Run("apply", "-f", u.Write("stranger.yaml", config+s.object("Role", "stranger", "")), "--state", "first").Exits(1).Prints("nothing marks it as this object's")

		owner := s.object("Role", "owner", `privileges: {login: true}, connectionLimit: 5, configurationParameters: [{name: search_path, value: '"$user", data'}, {name: timezone, value: UTC}]`)
		data := s.object("Database", "shop", "ownerRef: {name: owner}, encoding: utf8, template: template0, connectionLimit: 50") +
			s.object("Schema", "data", "databaseRef: {name: shop}, roleRef: {name: owner}, revokePublicOnSchema: true")
		rest := s.object("Role", "readers", "") + s.object("Extension", "crypto", "extension: citext, databaseRef: {name: shop}") +
			s.object("Grant", "joins", "roleRef: {name: owner}, memberOfRef: {name: readers}") +
			s.object("Grant", "first", "roleRef: {name: readers}, databaseRef: {name: shop}, privileges: [CONNECT]") +
			s.object("Grant", "second", "roleRef: {name: readers}, databaseRef: {name: shop}, privileges: [temp], withOption: GRANT") +
			s.object("Grant", "owns", "roleRef: {name: owner}, databaseRef: {name: shop}, privileges: [CONNECT]") +
			s.object("Grant", "all", "role: PUBLIC, databaseRef: {name: shop}, schema: public, privileges: [USAGE]")
		file := u.Write("db.yaml", config+owner+data+rest)
		u.OK("apply", "-f", file, "--installation", "ci", "--state", "main")
		u = u.With("TRIMTAB_STATE=main")
		must(s, s.try(loginOf(u, "role/owner"), "shop", "CREATE TABLE lines (n int); INSERT INTO lines VALUES (7)"))
		u.OK("plan", "-f", file, "--detailed-exitcode", "--state", "fresh", "--installation", "ci")

		s.exec("shop", "ALTER ROLE owner CONNECTION LIMIT 9; ALTER ROLE owner SET work_mem = '8MB'; REVOKE readers FROM owner; GRANT CREATE ON DATABASE shop TO readers; GRANT USAGE ON SCHEMA data TO PUBLIC")
		u.OK("apply", "-f", file).Prints("connectionLimit", "work_mem", "CREATE", "revokePublicOnSchema")
		u.OK("plan", "-f", file, "--detailed-exitcode")
		s.expect("shop", "SELECT has_database_privilege('readers', 'shop', 'CREATE')::text || pg_has_role('owner', 'readers', 'MEMBER') || pg_has_role('"+admin+"', 'owner', 'USAGE')", "falsetruefalse")

		imported := u.OK("import", "postgresql.sql", "--all").Stdout
		u.OK("plan", "-f", u.Write("imported.yaml", config+imported), "--detailed-exitcode", "--state", "other")

		u.Run("delete", "-f", file, "--yes").Exits(1).Prints("allowDataLoss", "dropBehavior: CASCADE")
		u.OK("delete", "-f", u.Write("rest.yaml", rest), "--yes")
		u.OK("apply", "-f", u.Write("data.yaml", strings.ReplaceAll(data, "spec: {", "spec: {deletionPolicy: Orphan, ")))
		u.OK("delete", "-f", "data.yaml", "--yes")
		u.OK("delete", "role", "owner", "--yes")
		s.expect("shop", "SELECT n || (SELECT tableowner FROM pg_tables WHERE tablename = 'lines') FROM data.lines", "7"+admin)

		u.OK("apply", "-f", u.Write("data.yaml", s.object("Database", "shop", "allowDataLoss: true")))
		u.OK("delete", "-f", "data.yaml", "--yes").Prints("DESTROYS DATA")
		s.expect("postgres", "SELECT (SELECT count(*) FROM pg_database) || string_agg(rolname || shobj_description(oid, 'pg_authid'), '') FROM pg_roles WHERE oid >= 16384", "3strangertheirs")
	})
}

func TestMySQLObjectsLiveAndGoWithoutLosingData(t *testing.T) {
	t.Parallel()
	s, u := startMySQL(t), binary.NewUser(t)
	config := s.config(s.address)
	u.Run("apply", "-f", u.Write("db.yaml", strings.Replace(config, "tls: skip-verify, ", "", 1))).Exits(1).Prints("is not trusted", "tlsConfig.caCert")

	database := strings.Replace(s.object("Database", "shop", "defaultCharacterSet: utf8mb4"), "name: shop}", "name: shop, annotations: {crossplane.io/external-name: my_shop}}", 1)
	rest := s.object("User", "app", "resourceOptions: {maxUserConnections: 5}") +
		s.object("Grant", "reads", "userRef: {name: app}, databaseRef: {name: shop}, privileges: [select]") +
		s.object("Grant", "writes", "userRef: {name: app}, databaseRef: {name: shop}, privileges: [CREATE, INSERT]")
	file := u.Write("db.yaml", config+database+rest)
	u.OK("apply", "-f", file)
	app := loginOf(u, "user/app")
	must(t, s.try(app, "my_shop", "CREATE TABLE items (n int); SELECT * FROM items"))
	s.exec("", "CREATE DATABASE myXshop; GRANT DROP ON `my\\_shop`.* TO app WITH GRANT OPTION; ALTER USER app WITH MAX_USER_CONNECTIONS 9")
	u.OK("apply", "-f", file).Prints("DROP", "GRANT OPTION", "maxUserConnections")
	if s.try(app, "my_shop", "DROP TABLE items") == nil || s.try(app, "myXshop", "SELECT 1") == nil {
		t.Error("the user has more than its grants")
	}
	s.exec("", "ALTER USER app ACCOUNT LOCK")
	u.Run("apply", "-f", file).Exits(1).Prints("ACCOUNT UNLOCK")
	s.exec("", "ALTER USER app ACCOUNT UNLOCK")
	u.OK("apply", "-f", u.Write("db.yaml", config+database+strings.Replace(rest, "resourceOptions: {maxUserConnections: 5}", "", 1)))
	u.OK("plan", "-f", file, "--detailed-exitcode")
	u.OK("plan", "-f", u.Write("imported.yaml", config+u.OK("import", "mysql.sql", "--all").Stdout), "--detailed-exitcode", "--state", "other")

	u.Run("delete", "-f", file, "--yes").Exits(1).Prints("allowDataLoss")
	u.OK("apply", "-f", u.Write("db.yaml", config+strings.Replace(database, "utf8mb4", "utf8mb4, allowDataLoss: true", 1)+rest))
	u.OK("delete", "-f", file, "--yes").Prints("DESTROYS DATA")
	s.expect("", "SELECT CONCAT(GROUP_CONCAT(User), (SELECT COUNT(*) FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = 'my_shop')) FROM mysql.user WHERE User NOT LIKE 'mysql.%' AND User <> 'root'", admin+"0")
}

func TestServerThatCannotBeReachedNamesTheNetworkPath(t *testing.T) {
	t.Parallel()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, l.Close())
	s, u := server{T: t, protocol: "postgresql"}, binary.NewUser(t)
	file := u.Write("db.yaml", s.config(l.Addr().String())+s.object("Role", "app", ""))
	u.Run("plan", "-f", file).Prints("cannot be reached from here", "network path").Omits(adminPassword)
	u.Run("plan", "-f", file, "--sandbox").Prints("the sandbox reaches no real server")
}

func TestQuietPollOfManyRolesTakesAFewQueriesAndNoPasswordIsLogged(t *testing.T) {
	t.Parallel()
	s, u := startPostgres(t, newestPostgres(t)), binary.NewUser(t)
	s.exec("postgres", "SET ROLE "+admin+"; CREATE SCHEMA data; CREATE TABLE data.lines (n int)")
	manifests := s.config(s.address)
	for i := range 200 {
		name := fmt.Sprint("r", i)
		manifests += s.object("Role", name, "privileges: {login: true}") + s.object("Grant", name, "role: "+name+", schema: data, tables: ['*'], privileges: [SELECT]")
	}
	u.OK("apply", "-f", u.Write("db.yaml", strings.ReplaceAll(manifests, "role: r", "database: postgres, role: r")))
	log := func() string {
		text, err := os.ReadFile(s.postgres.Log())
		must(t, err)
		return string(text)
	}
	if text := log(); strings.Contains(text, loginOf(u, "role/r7").Password) || strings.Count(text, "PASSWORD  'SCRAM-SHA-256$")+strings.Count(text, "PASSWORD 'SCRAM-SHA-256$") != 200 {
		t.Error("the log does not hold just the verifiers")
	}

	const poll = 4 * time.Second
	queries := regexp.MustCompile(`(?m)LOG:  (statement|execute)`)
	u.Start("up", "--poll", poll.String()).Await("KUBECONFIG")
	// The first passes read each object by itself, for as long as this machine takes.
	binary.Eventually(t, "two polls take at most 10 queries each", func() bool {
		before := len(queries.FindAllStringIndex(log(), -1))
		time.Sleep(2 * poll)
		taken := len(queries.FindAllStringIndex(log(), -1)) - before
		t.Logf("two polls took %d queries", taken)
		return taken >= 4 && taken <= 20
	})
	s.exec("postgres", "GRANT DELETE ON data.lines TO r7")
	binary.Eventually(t, "the drift is repaired", func() bool {
		return s.ask("postgres", "SELECT has_table_privilege('r7', 'data.lines', 'DELETE')::text") == "false"
	})
}

func TestRevokingOnATableKeepsAnotherGrantsColumns(t *testing.T) {
	t.Parallel()
	s, u := startPostgres(t, newestPostgres(t)), binary.NewUser(t)
	s.exec("postgres", "CREATE SCHEMA data AUTHORIZATION "+admin+"; SET ROLE "+admin+"; CREATE TABLE data.lines (a int, b int)")
	on := "roleRef: {name: app}, database: postgres, schema: data, tables: [lines], privileges: [SELECT]"
	u.OK("apply", "-f", u.Write("db.yaml", s.config(s.address)+s.object("Role", "app", "")+s.object("Grant", "whole", on)+s.object("Grant", "part", on+", columns: [a]")))
	u.OK("delete", "grant.postgresql", "whole", "--yes")
	s.expect("postgres", "SELECT has_column_privilege('app', 'data.lines', 'a', 'SELECT')::text || has_column_privilege('app', 'data.lines', 'b', 'SELECT')", "truefalse")
}

func TestPasswordThatClientsReadDifferentlyIsRefused(t *testing.T) {
	t.Parallel()
	s, u := startPostgres(t, newestPostgres(t)), binary.NewUser(t)
	with := func(password string) string {
		return u.Write("db.yaml", s.config(s.address)+s.object("Role", "app", "privileges: {login: true}, passwordSecretRef: {namespace: shop, name: given, key: password}")+
			"---\n{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: given}, stringData: {password: "+password+"}}\n")
	}
	u.Run("apply", "-f", with("pass²word")).Exits(1).Prints("superscript").Omits("pass²word")
	u.OK("apply", "-f", with("pässwört"))
	must(t, s.try(login{"app", "pässwört"}, "postgres", "SELECT 1"))
}
