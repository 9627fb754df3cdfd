package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

const (
	// writeLock is the advisory lock under which all runs change one server. It spells "trimtab".
	writeLock = 0x7472696d746162
	// perGrantOptions is the version from which each membership says whether it inherits, and may be set.
	perGrantOptions = 16_00_00
)

// Session is a pool of connections to a server's default database. Any other gets a connection
// for one job, since an idle one would keep that database from being dropped or copied.
type Session struct {
	*sql.Server
	pool            *pgxpool.Pool
	writers, guests *semaphore.Weighted
}

func open(server *sql.Server) (sql.Session, error) {
	// All that the environment could supply is replaced below.
	cfg, err := pgxpool.ParseConfig("host=localhost sslmode=disable")
	if err != nil {
		return nil, err
	}
	c := cfg.ConnConfig
	c.Host, c.User, c.Password, c.Database, c.TLSConfig, c.Fallbacks = server.Host, server.User, string(server.Password), server.Database, server.TLS, nil
	c.DialFunc, c.ConnectTimeout, c.ValidateConnect = server.Dial, time.Minute, nil
	c.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	c.RuntimeParams = map[string]string{
		"application_name": "trimtab", "client_encoding": "UTF8", "standard_conforming_strings": "on",
		// No user's function can stand in for a built-in one, and no statement queues for long ahead of an application's.
		"search_path": "pg_catalog,pg_temp", "lock_timeout": "10s",
	}
	cfg.MaxConns, cfg.MinConns, cfg.MaxConnIdleTime = sql.PoolSize, 0, sql.IdleTime
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	return &Session{Server: server, pool: pool, writers: semaphore.NewWeighted(1), guests: semaphore.NewWeighted(sql.PoolSize)}, err
}

// Ping implements sql.Session.
func (s *Session) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Close implements sql.Session.
func (s *Session) Close() { s.pool.Close() }

// in runs do on a connection to a database.
func (s *Session) in(ctx context.Context, database string, do func(*pgx.Conn) error) error {
	if database == s.Database {
		return s.pool.AcquireFunc(ctx, func(c *pgxpool.Conn) error { return do(c.Conn()) })
	}
	if err := s.guests.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.guests.Release(1)
	cfg := s.pool.Config().ConnConfig
	cfg.Database = database
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return do(conn)
}

// write runs do while no other run changes the server, with some roles and all databases as they are by then.
func (s *Session) write(ctx context.Context, roles []string, do func(catalog) error) error {
	if err := s.writers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writers.Release(1)
	if err := s.MayWrite(ctx); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(lock pgx.Tx) error {
		if _, err := lock.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", writeLock); err != nil {
			return err
		}
		c, err := s.catalog(ctx, roles)
		if err != nil {
			return err
		}
		return do(c)
	})
}

// statement is SQL with its literals, which the driver quotes.
type statement struct {
	text     string
	literals []string
}

// name quotes an identifier, or the parts of one.
func name(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

func (st statement) run(ctx context.Context, conn *pgx.Conn) error {
	args := []any{pgx.QueryExecModeSimpleProtocol} // DDL takes no parameters.
	for _, literal := range st.literals {
		args = append(args, literal)
	}
	_, err := conn.Exec(ctx, st.text, args...)
	return err
}

// script is the statements of one transaction.
type script struct {
	// as are the roles whose rights it needs.
	as         []string
	statements []statement
}

func (sc *script) add(format string, words ...any) {
	sc.statements = append(sc.statements, statement{text: fmt.Sprintf(format, words...)})
}

func (sc *script) addWith(text string, literals ...string) {
	sc.statements = append(sc.statements, statement{text, literals})
}

// run makes the administrator a member of the script's roles for the transaction alone. A
// lasting membership could give it rds_iam, which ends its password's use.
func (s *Session) run(ctx context.Context, c catalog, database string, sc script) error {
	if len(sc.statements) == 0 {
		return nil
	}
	return s.in(ctx, database, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
			leave, err := join(ctx, conn, c, sc.as)
			for _, st := range append(sc.statements, leave...) {
				if err == nil {
					err = st.run(ctx, conn)
				}
			}
			return err
		})
	})
}

// join returns the statements that undo it. It passes over a role that cannot be joined:
// the statement that needs it gives the better message.
func join(ctx context.Context, conn *pgx.Conn, c catalog, roles []string) (leave []statement, _ error) {
	has, options := "pg_has_role(oid, 'USAGE')", ""
	if c.Version >= perGrantOptions {
		has, options = has+" AND pg_has_role(oid, 'SET')", " WITH INHERIT TRUE, SET TRUE"
	}
	rows, _ := conn.Query(ctx, "SELECT rolname::text FROM pg_roles WHERE rolname = ANY($1::text[]) AND NOT ("+has+") ORDER BY 1", slices.Clone(roles))
	lacking, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, err
	}
	for _, role := range lacking {
		err := statement{text: "SAVEPOINT joining; GRANT " + name(role) + " TO CURRENT_USER" + options}.run(ctx, conn)
		if _, refused := errors.AsType[*pgconn.PgError](err); refused {
			err = statement{text: "ROLLBACK TO joining"}.run(ctx, conn)
		} else {
			leave = append(leave, statement{text: "REVOKE " + name(role) + " FROM CURRENT_USER"})
		}
		if err != nil {
			return nil, err
		}
	}
	return leave, nil
}
