package mysql

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/sql/mysql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// A database has no place for a mark. A locked account with no privileges holds it, and is made first.

const (
	noteDatabase = "trimtab.database/name"

	databasesQuery = `SELECT JSON_OBJECT('name', SCHEMA_NAME, 'characterSet', DEFAULT_CHARACTER_SET_NAME, 'collation', DEFAULT_COLLATION_NAME,
		'tables', (SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = SCHEMA_NAME AND TABLE_TYPE = 'BASE TABLE')) FROM information_schema.SCHEMATA`
)

type (
	databaseSpec   = v1alpha1.DatabaseParameters
	databaseStatus = v1alpha1.DatabaseObservation
	database       = kind.Remote[databaseSpec, databaseStatus]
)

type databaseRow struct {
	Name, CharacterSet, Collation string
	Tables                        int
}

func keeperOf(id string) account { return account{"trimtab_db_" + kind.Fingerprint(id), "localhost"} }

func isSystem(id string) bool {
	return slices.Contains([]string{"mysql", "sys", "information_schema", "performance_schema"}, id)
}

// Database defines Database.
func Database() kind.Definition[databaseSpec, databaseStatus] {
	return kind.Definition[databaseSpec, databaseStatus]{
		Validate: func(id string, _ databaseSpec) error {
			if isSystem(id) {
				return kind.Invalid.Errorf("the database %q is the server's own: choose another name", id)
			}
			return checkName("the external name", id, 64)
		},
		Seed:          func(databaseSpec) kind.Seed { return kind.Empty },
		HowToRestore:  "restore the server from a snapshot",
		MayBeEmpty:    true,
		FinalSnapshot: func(databaseSpec, database) string { return "" },
		CheckDelete: func(want databaseSpec, have database) error {
			if have.Empty || sql.Value(want.AllowDataLoss) {
				return nil
			}
			return errors.New("it holds tables: to drop it with its data, first apply it with allowDataLoss: true; to keep it, with a policy that orphans")
		},
	}
}

type databaseClient struct{ *Session }

var _ kind.Marker[databaseSpec, databaseStatus] = databaseClient{}

// NewDatabaseClient reaches the databases of a server.
func NewDatabaseClient(s *Session) kind.Client[databaseSpec, databaseStatus] {
	return databaseClient{s}
}

func (c databaseClient) Get(ctx context.Context, id string, _ databaseSpec) (database, error) {
	rows, err := query[databaseRow](ctx, c.Session, databasesQuery+" WHERE SCHEMA_NAME = ?", id)
	if err != nil || len(rows) == 0 {
		return database{}, cmp.Or(err, kind.ErrNotFound)
	}
	keeper, err := c.account(ctx, keeperOf(id))
	if errors.Is(err, kind.ErrNotFound) {
		err = nil
	}
	return readDatabase(id, rows[0], keeper.Notes), err
}

func (c databaseClient) List(ctx context.Context) iter.Seq2[database, error] {
	return sql.Each(func() (databases []database, _ error) {
		rows, err := query[databaseRow](ctx, c.Session, databasesQuery+" ORDER BY SCHEMA_NAME")
		if err != nil {
			return nil, err
		}
		accounts, err := c.accounts(ctx)
		notes := map[account]sql.Notes{}
		for _, a := range accounts {
			notes[a.account] = a.Notes
		}
		for _, row := range rows {
			if !isSystem(row.Name) {
				databases = append(databases, readDatabase(row.Name, row, notes[keeperOf(row.Name)]))
			}
		}
		return databases, err
	})
}

func readDatabase(id string, row databaseRow, notes sql.Notes) database {
	return database{
		ID: id, Mark: notes.Mark(), Phase: kind.Available, Empty: row.Tables == 0, Status: databaseStatus{DefaultCollation: row.Collation},
		Have: databaseSpec{DefaultCharacterSet: &row.CharacterSet, DefaultCollation: &row.Collation},
	}
}

func mark(run exec, id string, change sql.Notes) error {
	keeper := keeperOf(id)
	if err := run("CREATE USER IF NOT EXISTS ?@? ACCOUNT LOCK", keeper.User, keeper.Host); err != nil {
		return err
	}
	change[noteDatabase] = id
	return keeper.note(run, change)
}

func options(want databaseSpec) (text string) {
	if want.DefaultCharacterSet != nil {
		text += " CHARACTER SET " + name(*want.DefaultCharacterSet)
	}
	if want.DefaultCollation != nil {
		text += " COLLATE " + name(*want.DefaultCollation)
	}
	return text
}

func (c databaseClient) Create(ctx context.Context, r kind.Request[databaseSpec]) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error {
		if _, err := c.Get(ctx, r.ID, r.Want); !errors.Is(err, kind.ErrNotFound) {
			return cmp.Or(err, kind.ErrRaced) // Its mark must not go on another's.
		}
		unmark := "DROP USER IF EXISTS " + keeperOf(r.ID).quoted()
		if err := run(unmark); err != nil {
			return err
		}
		if err := mark(run, r.ID, r.Mark.Tags()); err != nil {
			return err
		}
		err := run("CREATE DATABASE " + name(r.ID) + options(r.Want))
		if kind.ClassOf(Provider{}.Classify(err)) != kind.Passing {
			_ = run(unmark) // The next try does that too.
		}
		return err
	})
}

func (c databaseClient) Update(ctx context.Context, r kind.Request[databaseSpec], _ database, _ kind.Delta[databaseSpec]) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error { return run("ALTER DATABASE " + name(r.ID) + options(r.Want)) })
}

func (c databaseClient) SetMark(ctx context.Context, have database, m kind.Mark) (kind.Result, error) {
	return c.write(ctx, nil, func(run exec) error { return mark(run, have.ID, sql.Remarking(have.Mark, m)) })
}

func (c databaseClient) Delete(ctx context.Context, r kind.Request[databaseSpec], _ database) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error {
		if err := run("DROP DATABASE IF EXISTS " + name(r.ID)); err != nil {
			return err
		}
		return run("DROP USER IF EXISTS " + keeperOf(r.ID).quoted())
	})
}
