package mysql

import (
	"cmp"
	"context"
	stdsql "database/sql"
	sqldriver "database/sql/driver"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	driver "github.com/go-sql-driver/mysql"
	"golang.org/x/sync/semaphore"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// Session is a pool of connections to a server.
type Session struct {
	*sql.Server
	db      *stdsql.DB
	writers *semaphore.Weighted
}

func open(server *sql.Server) (sql.Session, error) {
	cfg := driver.NewConfig()
	cfg.Net, cfg.Addr, cfg.User, cfg.Passwd, cfg.DialFunc = "tcp", server.Address, server.User, string(server.Password), server.Dial
	cfg.TLS, cfg.AllowFallbackToPlaintext, cfg.Logger = server.TLS, server.Optional, &driver.NopLogger{}
	cfg.InterpolateParams = true // Account statements take no parameters, so the driver quotes them.
	cfg.ReadTimeout, cfg.Params = 2*time.Minute, map[string]string{"lock_wait_timeout": "10"}
	connector, err := driver.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	s := &Session{Server: server, db: stdsql.OpenDB(connector), writers: semaphore.NewWeighted(1)}
	s.db.SetMaxOpenConns(sql.PoolSize)
	s.db.SetConnMaxIdleTime(sql.IdleTime)
	return s, nil
}

// Ping implements sql.Session.
func (s *Session) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }

// Close implements sql.Session.
func (s *Session) Close() { _ = s.db.Close() }

// exec runs one statement. Any ? in it stands for a literal, so one that has both takes its names as literals too.
type exec func(text string, literals ...any) error

// write runs do while no other run changes the server.
func (s *Session) write(ctx context.Context, binlog *bool, do func(exec) error) (kind.Result, error) {
	if err := s.writers.Acquire(ctx, 1); err != nil {
		return kind.Result{}, err
	}
	defer s.writers.Release(1)
	if err := s.MayWrite(ctx); err != nil {
		return kind.Result{}, err
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return kind.Result{}, err
	}
	// Ending the connection frees the lock, and forgets the settings.
	defer func() { _ = conn.Raw(func(any) error { return sqldriver.ErrBadConn }) }()
	var locked bool
	if err := conn.QueryRowContext(ctx, "SELECT GET_LOCK('trimtab', 10)").Scan(&locked); err != nil || !locked {
		return kind.Result{}, cmp.Or(err, kind.ErrRaced)
	}
	run := func(text string, literals ...any) error {
		_, err := conn.ExecContext(ctx, text, literals...)
		return err
	}
	if binlog != nil && !*binlog {
		if err := run("SET sql_log_bin = 0"); err != nil {
			return kind.Result{}, err
		}
	}
	return kind.Result{}, do(run)
}

// query reads rows that are each one JSON object.
func query[T any](ctx context.Context, s *Session, text string, literals ...any) (all []T, _ error) {
	rows, err := s.db.QueryContext(ctx, text, literals...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var data []byte
		var row T
		if err := rows.Scan(&data); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &row); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// name quotes an identifier, for which the driver has no function.
func name(identifier string) string { return "`" + strings.ReplaceAll(identifier, "`", "``") + "`" }

func checkName(field, text string, longest int) error {
	if utf8.RuneCountInString(text) > longest || strings.HasSuffix(text, " ") || strings.ContainsFunc(text, func(r rune) bool { return r == 0 || r >= utf8.RuneError }) {
		return kind.Invalid.Errorf("%s: %q cannot be a name in MySQL, which takes up to %d characters, no emoji and no space at the end", field, text, longest)
	}
	return nil
}
