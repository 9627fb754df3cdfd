// Package postgres runs real PostgreSQL servers that are set up as RDS's are: their
// administrator may create roles and databases, and is no superuser.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Superuser is the cloud's own role.
const Superuser = "rdsadmin"

// ErrNotInstalled says what to install.
var ErrNotInstalled = errors.New("the sandbox runs a real PostgreSQL for SQL objects, and finds no pg_ctl on the PATH: install the server, " +
	"as with `brew install postgresql` or `apt install postgresql`, and add its bin directory to the PATH")

// Server is one data directory. It runs on, on loopback, until Stop.
type Server struct {
	Dir string
	// Bin holds the programs. If it is empty they are on the PATH.
	Bin string
}

func (s Server) file(name string) string { return filepath.Join(s.Dir, name) }

func (s Server) control(ctx context.Context, args ...string) error {
	program, err := exec.LookPath(filepath.Join(s.Bin, "pg_ctl"))
	if err != nil {
		return ErrNotInstalled
	}
	cmd := exec.CommandContext(ctx, program, append([]string{"--pgdata", s.file("data"), "--silent"}, args...)...)
	cmd.SysProcAttr, cmd.Dir = notAsRoot(), s.Dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("pg_ctl %s: %w: %s", args[0], err, output)
	}
	return nil
}

// Address returns where it listens, or last did.
func (s Server) Address() string {
	address, _ := os.ReadFile(s.file("address")) // One that has never run has none.
	return string(address)
}

// Log is the file that it writes to.
func (s Server) Log() string { return s.file("server.log") }

// Connect signs in to a database as the Superuser.
func (s Server) Connect(ctx context.Context, database string) (*pgx.Conn, error) {
	password, err := os.ReadFile(s.file("password"))
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(s.Address())
	cfg, err := pgx.ParseConfig("sslmode=disable connect_timeout=5 host=" + host + " port=" + port)
	if err != nil {
		return nil, err
	}
	cfg.User, cfg.Password, cfg.Database = Superuser, string(password), database
	return pgx.ConnectConfig(ctx, cfg)
}

// Start makes the server if need be, and starts it if it does not run. settings are such as "log_statement=all".
func (s Server) Start(ctx context.Context, settings ...string) error {
	if _, err := os.Stat(s.file("data/global/pg_control")); err != nil {
		if err := s.initialise(ctx); err != nil {
			return err
		}
	} else if s.control(ctx, "status") == nil {
		return nil
	}
	// It keeps its port if it can, since that has been published.
	var l net.Listener
	var err error
	for _, address := range []string{s.Address(), "127.0.0.1:0"} {
		if l == nil && address != "" {
			l, err = new(net.ListenConfig).Listen(ctx, "tcp", address)
		}
	}
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(l.Addr().String())
	if err := errors.Join(os.WriteFile(s.file("address"), []byte(l.Addr().String()), 0o600), l.Close()); err != nil {
		return err
	}
	settings = append(settings, "listen_addresses=127.0.0.1", "port="+port, "unix_socket_directories=", "fsync=off", "shared_buffers=16MB")
	return s.control(ctx, "start", "--wait", "--log", s.Log(), "-o", "-c "+strings.Join(settings, " -c "))
}

func (s Server) initialise(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(s.Dir), os.MkdirAll(s.Dir, 0o700), os.WriteFile(s.file("password"), []byte(rand.Text()), 0o600)); err != nil {
		return err
	}
	return s.control(ctx, "init", "-o", "--no-sync --encoding=UTF8 --locale=C --auth=scram-sha-256 --pwfile=password --username="+Superuser)
}

// Admit gives the server its administrator with a password and, on the first call, any first database.
func (s Server) Admit(ctx context.Context, user, password, database string) error {
	conn, err := s.Connect(ctx, "postgres")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)", user).Scan(&exists); err != nil {
		return err
	}
	admin := pgx.Identifier{user}.Sanitize()
	var statements []string
	if !exists {
		statements = []string{"CREATE ROLE " + admin + " LOGIN CREATEROLE CREATEDB IN ROLE pg_signal_backend; ALTER DATABASE postgres OWNER TO " + admin}
	}
	if !exists && database != "" && database != "postgres" {
		statements = append(statements, "CREATE DATABASE "+pgx.Identifier{database}.Sanitize()+" OWNER "+admin)
	}
	for _, text := range statements {
		if _, err := conn.Exec(ctx, text); err != nil {
			return err
		}
	}
	_, err = conn.Exec(ctx, "ALTER ROLE "+admin+" PASSWORD $1", pgx.QueryExecModeSimpleProtocol, password)
	return err
}

// Stop ends the server, if it runs.
func (s Server) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if _, err := os.Stat(s.file("data/postmaster.pid")); err == nil {
		_ = s.control(ctx, "stop", "--mode", "fast") // If that fails, it had ended already.
	}
}
