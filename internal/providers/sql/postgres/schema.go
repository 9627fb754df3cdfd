package postgres

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

const cascade = "CASCADE"

var schemasQuery = `SELECT coalesce(json_agg(json_build_object('name', nspname, 'owner', pg_get_userbyid(nspowner), 'comment', obj_description(n.oid, 'pg_namespace'),
	'tables', (SELECT ` + tablesOf + `= n.oid), 'acl', ` + aclOf("nspacl") + `) ORDER BY nspname), '[]')
	FROM pg_namespace n WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'`

type (
	schemaSpec   = v1alpha1.SchemaParameters
	schemaStatus = v1alpha1.SchemaObservation
	schema       = kind.Remote[schemaSpec, schemaStatus]
)

type schemaRow struct {
	Name, Owner string
	Comment     comment
	Tables      int
	ACL         []aclItem
}

// inDatabase is the id of something in a database, or "" while a reference has yet to name that.
func inDatabase(database *string, referred bool, id string) string {
	if database == nil && referred {
		return ""
	}
	return sql.Qualified(sql.Value(database), id)
}

// locate splits such an id.
func (s *Session) locate(id string) (database, within string) {
	database, within = sql.Unqualified(id)
	return cmp.Or(database, s.Database), within
}

// Schema defines Schema.
func Schema() kind.Definition[schemaSpec, schemaStatus] {
	return kind.Definition[schemaSpec, schemaStatus]{
		Qualify: func(id string, want schemaSpec) string {
			return inDatabase(want.Database, want.DatabaseRef != nil || want.DatabaseSelector != nil, id)
		},
		Validate: func(id string, want schemaSpec) error {
			_, id = sql.Unqualified(id)
			return cmp.Or(checkNames("the external name", id), checkNames("database", sql.Value(want.Database)), checkNames("role", sql.Value(want.Role)))
		},
		Respell: func(want, have schemaSpec) schemaSpec {
			if !sql.Value(want.RevokePublicOnSchema) {
				have.RevokePublicOnSchema = want.RevokePublicOnSchema // false asks for nothing.
			}
			return have
		},
		Seed:          func(schemaSpec) kind.Seed { return kind.Empty },
		HowToRestore:  "restore the server from a snapshot",
		MayBeEmpty:    true,
		FinalSnapshot: func(schemaSpec, schema) string { return "" },
		CheckDelete: func(want schemaSpec, have schema) error {
			if have.Empty || sql.Value(want.DropBehavior) == cascade {
				return nil
			}
			return errors.New("it holds tables: to drop it with its data, first apply it with dropBehavior: CASCADE; to keep it, with a policy that orphans")
		},
	}
}

type schemaClient struct{ *Session }

var _ kind.Marker[schemaSpec, schemaStatus] = schemaClient{}

// NewSchemaClient reaches the schemas of a server's databases.
func NewSchemaClient(s *Session) kind.Client[schemaSpec, schemaStatus] { return schemaClient{s} }

func (c schemaClient) find(ctx context.Context, all catalog, id string) (schemaRow, error) {
	database, within := c.locate(id)
	rows, err := query[[]schemaRow](ctx, c.Session, all, database, schemasQuery, []string{})
	i := slices.IndexFunc(rows, func(row schemaRow) bool { return row.Name == within })
	if err != nil || i < 0 {
		return schemaRow{}, cmp.Or(err, kind.ErrNotFound)
	}
	return rows[i], nil
}

func (c schemaClient) Get(ctx context.Context, id string, _ schemaSpec) (schema, error) {
	all, err := c.catalog(ctx, []string{})
	if err != nil {
		return schema{}, err
	}
	row, err := c.find(ctx, all, id)
	database, _ := c.locate(id)
	return readSchema(id, database, row), err
}

func (c schemaClient) List(ctx context.Context) iter.Seq2[schema, error] {
	return sql.Each(func() (schemas []schema, _ error) {
		all, err := c.catalog(ctx, []string{})
		for _, d := range all.userDatabases() {
			if !d.Reachable {
				continue
			}
			rows, err := query[[]schemaRow](ctx, c.Session, all, d.Name, schemasQuery, []string{})
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				if row.Name != public || row.Comment.Mark().Marked() {
					schemas = append(schemas, readSchema(sql.Qualified(d.Name, row.Name), d.Name, row))
				}
			}
		}
		return schemas, err
	})
}

func readSchema(id, database string, row schemaRow) schema {
	return schema{
		ID: id, Mark: row.Comment.Mark(), Phase: kind.Available, Empty: row.Tables == 0, Status: schemaStatus{Database: database},
		Have: schemaSpec{Database: &database, Role: &row.Owner, RevokePublicOnSchema: new(!grantsPublic(row.ACL))},
	}
}

// change runs a script with the rights of the database's owner, and of the schema's if it exists.
func (c schemaClient) change(ctx context.Context, id string, plan func(sc *script, quoted string, row schemaRow)) (kind.Result, error) {
	return kind.Result{}, c.write(ctx, []string{}, func(all catalog) error {
		database, within := c.locate(id)
		d, err := all.database(database)
		if err != nil {
			return err
		}
		row, err := c.find(ctx, all, id)
		if err != nil && !errors.Is(err, kind.ErrNotFound) {
			return err
		}
		sc := script{as: []string{d.Owner, ownerIn(d, row.Owner)}}
		plan(&sc, name(within), row)
		return c.run(ctx, all, database, sc)
	})
}

func (sc *script) alterSchema(quoted string, set schemaSpec) {
	if sql.Value(set.RevokePublicOnSchema) {
		sc.add("REVOKE ALL ON SCHEMA %s FROM PUBLIC", quoted)
	}
	if set.Role != nil {
		sc.as = append(sc.as, *set.Role)
		sc.add("ALTER SCHEMA %s OWNER TO %s", quoted, name(*set.Role))
	}
}

func (c schemaClient) Create(ctx context.Context, r kind.Request[schemaSpec]) (kind.Result, error) {
	return c.change(ctx, r.ID, func(sc *script, quoted string, _ schemaRow) {
		sc.add("CREATE SCHEMA %s", quoted)
		sc.note("SCHEMA "+quoted, comment{}, r.Mark.Tags())
		sc.alterSchema(quoted, r.Want)
	})
}

func (c schemaClient) Update(ctx context.Context, r kind.Request[schemaSpec], _ schema, delta kind.Delta[schemaSpec]) (kind.Result, error) {
	return c.change(ctx, r.ID, func(sc *script, quoted string, _ schemaRow) { sc.alterSchema(quoted, delta.Set) })
}

func (c schemaClient) SetMark(ctx context.Context, have schema, m kind.Mark) (kind.Result, error) {
	return c.change(ctx, have.ID, func(sc *script, quoted string, row schemaRow) {
		sc.note("SCHEMA "+quoted, row.Comment, sql.Remarking(have.Mark, m))
	})
}

func (c schemaClient) Delete(ctx context.Context, r kind.Request[schemaSpec], _ schema) (kind.Result, error) {
	return c.change(ctx, r.ID, func(sc *script, quoted string, _ schemaRow) {
		if sql.Value(r.Want.DropBehavior) == cascade {
			quoted += " " + cascade
		}
		sc.add("DROP SCHEMA IF EXISTS %s", quoted)
	})
}
