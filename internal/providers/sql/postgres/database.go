package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

const (
	// unset is how provider-sql's manifests leave a choice to the server.
	unset = "DEFAULT"
	// draftPrefix starts the name that a database has until it is marked. CREATE DATABASE takes no comment, and no transaction.
	draftPrefix = "trimtab_draft_"

	// tablesOf is the SQL that counts what holds data in the schemas n.
	tablesOf    = `count(*) FROM pg_class WHERE relkind IN ('r', 'p', 'm') AND relpersistence <> 't' AND relnamespace `
	tablesQuery = `SELECT to_json(n + (SELECT count(*) FROM pg_largeobject_metadata)) FROM (SELECT ` + tablesOf + `NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)) t(n)`
)

type (
	databaseSpec   = v1alpha1.DatabaseParameters
	databaseStatus = v1alpha1.DatabaseObservation
	database       = kind.Remote[databaseSpec, databaseStatus]
)

// Database defines Database.
func Database() kind.Definition[databaseSpec, databaseStatus] {
	return kind.Definition[databaseSpec, databaseStatus]{
		Validate: func(id string, want databaseSpec) error {
			return cmp.Or(checkNames("the external name", id), checkNames("owner", sql.Value(want.Owner)), checkNames("template", sql.Value(want.Template)))
		},
		Respell: func(want, have databaseSpec) databaseSpec {
			bare := strings.NewReplacer("-", "", "_", "")
			if strings.EqualFold(bare.Replace(sql.Value(want.Encoding)), bare.Replace(sql.Value(have.Encoding))) {
				have.Encoding = want.Encoding
			}
			for held, wanted := range map[**string]*string{&have.Owner: want.Owner, &have.Encoding: want.Encoding, &have.LCCollate: want.LCCollate, &have.LCCType: want.LCCType, &have.Tablespace: want.Tablespace} {
				if sql.Value(wanted) == unset {
					*held = wanted
				}
			}
			return have
		},
		Seed:          func(databaseSpec) kind.Seed { return kind.Empty },
		HowToRestore:  "restore the server from a snapshot",
		MayBeEmpty:    true,
		FinalSnapshot: func(databaseSpec, database) string { return "" },
		CheckDelete: func(want databaseSpec, have database) error {
			if have.Empty || sql.Value(want.AllowDataLoss) {
				return nil
			}
			return errors.New("it holds tables or large objects, or cannot be looked into: to drop it with its data, first apply it with allowDataLoss: true; to keep it, with a policy that orphans")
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
	all, err := c.catalog(ctx, []string{})
	row, exists := all.Databases[id]
	if err != nil || !exists {
		return database{}, cmp.Or(err, kind.ErrNotFound)
	}
	d := readDatabase(row)
	if row.Reachable {
		tables, err := query[int](ctx, c.Session, all, id, tablesQuery)
		d.Empty = err == nil && tables == 0
	}
	return d, nil
}

func (c databaseClient) List(ctx context.Context) iter.Seq2[database, error] {
	return sql.Each(func() (databases []database, _ error) {
		all, err := c.catalog(ctx, []string{})
		for _, row := range all.userDatabases() {
			if !row.BuiltIn {
				databases = append(databases, readDatabase(row))
			}
		}
		return databases, err
	})
}

// userDatabases leaves out the templates of the server, drafts, and the databases that clouds keep for themselves.
func (c catalog) userDatabases() (rows []databaseRow) {
	for _, id := range slices.Sorted(maps.Keys(c.Databases)) {
		if !slices.Contains([]string{"template0", "template1", "rdsadmin", "cloudsqladmin"}, id) && !strings.HasPrefix(id, draftPrefix) {
			rows = append(rows, c.Databases[id])
		}
	}
	return rows
}

func readDatabase(row databaseRow) database {
	return database{ID: row.Name, Mark: row.Comment.Mark(), Phase: kind.Available, Status: databaseStatus{Owner: row.Owner}, Have: databaseSpec{
		Owner: &row.Owner, Encoding: &row.Encoding, LCCollate: &row.Collate, LCCType: &row.CType, Tablespace: &row.Tablespace,
		AllowConnections: &row.Open, ConnectionLimit: &row.Limit, IsTemplate: &row.Template,
	}}
}

// alone runs statements that no transaction may hold.
func (s *Session) alone(ctx context.Context, statements ...statement) error {
	return s.in(ctx, s.Database, func(conn *pgx.Conn) (err error) {
		for _, st := range statements {
			if err == nil {
				err = st.run(ctx, conn)
			}
		}
		return err
	})
}

func (c databaseClient) Create(ctx context.Context, r kind.Request[databaseSpec]) (kind.Result, error) {
	want, draft := r.Want, draftPrefix+kind.Fingerprint(r.ID)
	create, discard := statement{text: "CREATE DATABASE " + name(draft)}, statement{text: "DROP DATABASE IF EXISTS " + name(draft)}
	for _, option := range []struct {
		word  string
		value *string
	}{{"TEMPLATE", want.Template}, {"STRATEGY", want.Strategy}, {"ENCODING", want.Encoding}, {"LC_COLLATE", want.LCCollate}, {"LC_CTYPE", want.LCCType}, {"TABLESPACE", want.Tablespace}} {
		if value := sql.Value(option.value); value != "" && value != unset {
			create.literals = append(create.literals, value)
			create.text += fmt.Sprintf(" %s $%d", option.word, len(create.literals))
		}
	}
	return kind.Result{}, c.write(ctx, []string{}, func(all catalog) error {
		if err := c.alone(ctx, discard, create); err != nil {
			return err
		}
		var sc script
		row := databaseRow{Name: r.ID, Owner: c.User}
		sc.add("ALTER DATABASE %s RENAME TO %s", name(draft), name(r.ID))
		sc.noteDatabase(row, r.Mark.Tags())
		sc.alterDatabase(row, want)
		err := c.run(ctx, all, c.Database, sc)
		if err != nil {
			_ = c.alone(ctx, discard) // The next try does that too.
		}
		return err
	})
}

func (sc *script) alterDatabase(row databaseRow, set databaseSpec) {
	sc.as = append(sc.as, row.Owner)
	if set.AllowConnections != nil {
		sc.add("ALTER DATABASE %s ALLOW_CONNECTIONS %t", name(row.Name), *set.AllowConnections)
	}
	if set.ConnectionLimit != nil {
		sc.add("ALTER DATABASE %s CONNECTION LIMIT %d", name(row.Name), *set.ConnectionLimit)
	}
	if set.IsTemplate != nil {
		sc.add("ALTER DATABASE %s IS_TEMPLATE %t", name(row.Name), *set.IsTemplate)
	}
	if owner := sql.Value(set.Owner); owner != "" && owner != unset {
		sc.as = append(sc.as, owner)
		sc.add("ALTER DATABASE %s OWNER TO %s", name(row.Name), name(owner))
	}
}

func (s *Session) changeDatabase(ctx context.Context, id string, plan func(*script, databaseRow)) (kind.Result, error) {
	return kind.Result{}, s.write(ctx, []string{}, func(all catalog) error {
		row, err := all.database(id)
		if err != nil {
			return err
		}
		var sc script
		plan(&sc, row)
		return s.run(ctx, all, s.Database, sc)
	})
}

func (c databaseClient) Update(ctx context.Context, r kind.Request[databaseSpec], _ database, delta kind.Delta[databaseSpec]) (kind.Result, error) {
	return c.changeDatabase(ctx, r.ID, func(sc *script, row databaseRow) { sc.alterDatabase(row, delta.Set) })
}

func (c databaseClient) SetMark(ctx context.Context, have database, m kind.Mark) (kind.Result, error) {
	return c.changeDatabase(ctx, have.ID, func(sc *script, row databaseRow) { sc.noteDatabase(row, sql.Remarking(have.Mark, m)) })
}

// Delete ends nobody's session: a database that is in use stays.
func (c databaseClient) Delete(ctx context.Context, r kind.Request[databaseSpec], _ database) (kind.Result, error) {
	return kind.Result{}, c.write(ctx, []string{}, func(all catalog) error {
		row, exists := all.Databases[r.ID]
		if !exists {
			return nil
		}
		// DROP DATABASE takes no transaction, so this membership has to outlast one.
		var leave []statement
		err := c.in(ctx, c.Database, func(conn *pgx.Conn) error {
			return pgx.BeginFunc(ctx, conn, func(pgx.Tx) (err error) {
				leave, err = join(ctx, conn, all, []string{row.Owner})
				return err
			})
		})
		if err != nil {
			return err
		}
		drop := []statement{{text: "DROP DATABASE " + name(r.ID)}}
		if row.Template {
			drop = slices.Insert(drop, 0, statement{text: "ALTER DATABASE " + name(r.ID) + " IS_TEMPLATE false"})
		}
		return cmp.Or(c.alone(ctx, drop...), c.alone(context.WithoutCancel(ctx), leave...))
	})
}
