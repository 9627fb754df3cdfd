//go:build interop

// Package sql_test runs the SQL kinds against real servers. TRIMTAB_TEST_POSTGRES lists the bin
// directories of some versions of PostgreSQL, the newest last, and TRIMTAB_TEST_MYSQL names MySQL's.
package sql_test

import (
	"context"
	stdsql "database/sql"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/postgres"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

const admin, adminPassword = "administrator", "the-first-password"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func programs(t *testing.T, variable string) []string {
	dirs := filepath.SplitList(os.Getenv(variable))
	if len(dirs) == 0 {
		t.Fatalf("set %s, as .ci/run does", variable)
	}
	return dirs
}

// server is a real server that is set up as RDS's are.
type server struct {
	*testing.T
	protocol, address string
	postgres          postgres.Server
}

// onEachPostgres runs a test in parallel for each version.
func onEachPostgres(t *testing.T, test func(server)) {
	t.Parallel()
	for _, bin := range programs(t, "TRIMTAB_TEST_POSTGRES") {
		t.Run(filepath.Base(filepath.Dir(bin)), func(t *testing.T) {
			t.Parallel()
			test(startPostgres(t, bin))
		})
	}
}

func newestPostgres(t *testing.T) string {
	all := programs(t, "TRIMTAB_TEST_POSTGRES")
	return all[len(all)-1]
}

func startPostgres(t *testing.T, bin string) server {
	s := postgres.Server{Dir: t.TempDir(), Bin: bin}
	t.Cleanup(s.Stop)
	must(t, s.Start(t.Context()))
	must(t, s.Admit(t.Context(), admin, adminPassword, ""))
	started := server{t, "postgresql", s.Address(), s}
	started.exec("postgres", "ALTER ROLE "+admin+" SET log_statement = 'all'")
	return started
}

func startMySQL(t *testing.T) server {
	dir, mysqld := t.TempDir(), filepath.Join(programs(t, "TRIMTAB_TEST_MYSQL")[0], "mysqld")
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, l.Close())
	_, port, _ := net.SplitHostPort(l.Addr().String())
	args := []string{"--no-defaults", "--datadir=" + dir + "/data", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF", "--performance-schema=OFF", "--skip-log-bin"}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	if output, err := exec.CommandContext(t.Context(), mysqld, append(args, "--initialize-insecure")...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	process := exec.CommandContext(t.Context(), mysqld, append(args, "--bind-address=127.0.0.1", "--port="+port, "--socket=server.sock", "--mysqlx=OFF")...)
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() }) // The end of the test kills it.
	s := server{T: t, protocol: "mysql", address: l.Addr().String()}
	binary.Eventually(t, "MySQL answers", func() bool { return s.try(login{Username: "root"}, "", "SELECT 1") == nil })
	// These are the privileges that RDS's guide lists for a master user.
	s.exec("", "CREATE USER "+admin+" IDENTIFIED BY '"+adminPassword+"'; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, ALTER, SHOW DATABASES, "+
		"CREATE TEMPORARY TABLES, LOCK TABLES, EXECUTE, REPLICATION SLAVE, REPLICATION CLIENT, CREATE VIEW, SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER, "+
		"CREATE ROLE, DROP ROLE, APPLICATION_PASSWORD_ADMIN ON *.* TO "+admin+" WITH GRANT OPTION")
	return s
}

type login struct{ Username, Password string }

func (s server) openMySQL(as login, database string) *stdsql.DB {
	cfg := driver.NewConfig()
	cfg.Net, cfg.Addr, cfg.User, cfg.Passwd, cfg.DBName, cfg.MultiStatements, cfg.Logger = "tcp", s.address, as.Username, as.Password, database, true, &driver.NopLogger{}
	connector, _ := driver.NewConnector(cfg) // Nothing in it can be wrong.
	return stdsql.OpenDB(connector)
}

// try signs in anew and runs some SQL.
func (s server) try(as login, database, text string) error {
	ctx := context.WithoutCancel(s.Context())
	if s.protocol == "mysql" {
		db := s.openMySQL(as, database)
		defer func() { _ = db.Close() }()
		_, err := db.ExecContext(ctx, text)
		return err
	}
	cfg, err := pgx.ParseConfig("postgresql://" + s.address + "?sslmode=disable")
	if err != nil {
		return err
	}
	cfg.User, cfg.Password, cfg.Database = as.Username, as.Password, database
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, text)
	return err
}

// exec runs SQL as the cloud's own superuser.
func (s server) exec(database, text string) {
	s.Helper()
	if s.protocol == "mysql" {
		must(s, s.try(login{Username: "root"}, database, text))
		return
	}
	conn, err := s.postgres.Connect(s.Context(), database)
	must(s, err)
	defer func() { _ = conn.Close(s.Context()) }()
	_, err = conn.Exec(s.Context(), text)
	must(s, err)
}

// ask returns one text, as the superuser reads it.
func (s server) ask(database, text string) (answer string) {
	s.Helper()
	if s.protocol == "mysql" {
		db := s.openMySQL(login{Username: "root"}, database)
		defer func() { _ = db.Close() }()
		must(s, db.QueryRowContext(s.Context(), text).Scan(&answer))
		return answer
	}
	conn, err := s.postgres.Connect(s.Context(), database)
	must(s, err)
	defer func() { _ = conn.Close(s.Context()) }()
	must(s, conn.QueryRow(s.Context(), text).Scan(&answer))
	return answer
}

func (s server) expect(database, text, want string) {
	s.Helper()
	if got := s.ask(database, text); got != want {
		s.Errorf("%s: got %q, want %q", text, got, want)
	}
}

// config is the default ProviderConfig for the server, or for what stands before it at an address.
func (s server) config(address string) string {
	host, port, _ := net.SplitHostPort(address)
	spec := "sslMode: disable, credentials: {source: PostgreSQLConnectionSecret"
	if s.protocol == "mysql" {
		spec = "tls: skip-verify, credentials: {source: MySQLConnectionSecret"
	}
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: admin}, stringData: {endpoint: %q, port: %q, username: %s, password: %s}}
---
{apiVersion: %s.sql.crossplane.io/v1alpha1, kind: ProviderConfig, metadata: {name: default}, spec: {%s, connectionSecretRef: {namespace: shop, name: admin}}}}
`, host, port, admin, adminPassword, s.protocol, spec)
}

// object is a manifest. A role or a user publishes to the Secret of its name.
func (s server) object(kind, name, fields string) string {
	publish := ""
	if kind == "Role" || kind == "User" {
		publish = ", writeConnectionSecretToRef: {namespace: shop, name: " + name + "}"
	}
	return fmt.Sprintf("---\napiVersion: %s.sql.crossplane.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {forProvider: {%s}%s}\n", s.protocol, kind, name, fields, publish)
}

func loginOf(u *binary.User, object string) (l login) {
	_ = json.NewDecoder(strings.NewReader(u.OK("connection", object, "-o", "json").Stdout)).Decode(&l) // An empty login fails its use.
	return l
}
