package postgres

import (
	"cmp"
	"context"
	"iter"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

const (
	// An extension's mark is in its database's notes, since a cloud may keep the extension's own comment to itself.
	noteExtension = "trimtab.extension/"

	extensionsQuery = `SELECT coalesce(json_agg(json_build_object('name', extname, 'version', extversion,
		'schema', nspname) ORDER BY extname), '[]') FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace`
)

type (
	extensionSpec   = v1alpha1.ExtensionParameters
	extensionStatus = v1alpha1.ExtensionObservation
	extension       = kind.Remote[extensionSpec, extensionStatus]
)

type extensionRow struct{ Name, Version, Schema string }

// Extension defines Extension.
func Extension() kind.Definition[extensionSpec, extensionStatus] {
	return kind.Definition[extensionSpec, extensionStatus]{
		Qualify: func(_ string, want extensionSpec) string {
			return inDatabase(want.Database, want.DatabaseRef != nil || want.DatabaseSelector != nil, want.Extension)
		},
		Validate: func(_ string, want extensionSpec) error {
			return cmp.Or(checkNames("extension", want.Extension), checkNames("database", sql.Value(want.Database)), checkNames("schema", sql.Value(want.Schema)))
		},
	}
}

type extensionClient struct{ *Session }

var _ kind.Marker[extensionSpec, extensionStatus] = extensionClient{}

// NewExtensionClient reaches the extensions of a server's databases.
func NewExtensionClient(s *Session) kind.Client[extensionSpec, extensionStatus] {
	return extensionClient{s}
}

func (c extensionClient) read(ctx context.Context, all catalog, database string) (extensions []extension, _ error) {
	rows, err := query[[]extensionRow](ctx, c.Session, all, database, extensionsQuery)
	for _, row := range rows {
		record, _ := sql.RecordAt[struct{}](all.Databases[database].Comment.Notes, noteExtension+row.Name)
		extensions = append(extensions, extension{
			ID: sql.Qualified(database, row.Name), Mark: record.Mark.Mark(), Phase: kind.Available, Status: extensionStatus{Version: row.Version},
			Have: extensionSpec{Extension: row.Name, Database: &database, Schema: &row.Schema, Version: &row.Version},
		})
	}
	return extensions, err
}

func (c extensionClient) Get(ctx context.Context, id string, _ extensionSpec) (extension, error) {
	all, err := c.catalog(ctx, []string{})
	if err != nil {
		return extension{}, err
	}
	database, within := c.locate(id)
	extensions, err := c.read(ctx, all, database)
	for _, e := range extensions {
		if e.ID = id; e.Have.Extension == within {
			return e, nil
		}
	}
	return extension{}, cmp.Or(err, kind.ErrNotFound)
}

func (c extensionClient) List(ctx context.Context) iter.Seq2[extension, error] {
	return sql.Each(func() (extensions []extension, _ error) {
		all, err := c.catalog(ctx, []string{})
		for _, d := range all.userDatabases() {
			if !d.Reachable {
				continue
			}
			found, err := c.read(ctx, all, d.Name)
			if err != nil {
				return nil, err
			}
			for _, e := range found {
				if e.Have.Extension != "plpgsql" || e.Mark.Marked() {
					extensions = append(extensions, e)
				}
			}
		}
		return extensions, err
	})
}

// change also sets the extension's mark, unless that is nil.
func (c extensionClient) change(ctx context.Context, id string, schema *string, mark *kind.Mark, plan func(sc *script, quoted string)) (kind.Result, error) {
	return kind.Result{}, c.write(ctx, []string{}, func(all catalog) error {
		database, within := c.locate(id)
		d, err := all.database(database)
		if err != nil {
			return err
		}
		schemas, err := query[[]schemaRow](ctx, c.Session, all, database, schemasQuery, []string{})
		if err != nil {
			return err
		}
		sc := script{as: []string{d.Owner}}
		for _, row := range schemas {
			if row.Name == sql.Value(schema) {
				sc.as = append(sc.as, ownerIn(d, row.Owner))
			}
		}
		plan(&sc, name(within))
		if key := noteExtension + within; mark != nil && mark.Marked() {
			sc.noteDatabase(d, sql.Record[struct{}]{Mark: mark.Tags()}.Noted(key))
		} else if mark != nil {
			sc.noteDatabase(d, sql.Notes{key: ""})
		}
		return c.run(ctx, all, database, sc)
	})
}

func (c extensionClient) Create(ctx context.Context, r kind.Request[extensionSpec]) (kind.Result, error) {
	return c.change(ctx, r.ID, r.Want.Schema, &r.Mark, func(sc *script, quoted string) {
		create := statement{text: "CREATE EXTENSION " + quoted}
		if r.Want.Schema != nil {
			create.text += " SCHEMA " + name(*r.Want.Schema)
		}
		if r.Want.Version != nil {
			create.text, create.literals = create.text+" VERSION $1", []string{*r.Want.Version}
		}
		sc.add("SET LOCAL search_path = public")
		sc.statements = append(sc.statements, create)
	})
}

func (c extensionClient) Update(ctx context.Context, r kind.Request[extensionSpec], _ extension, delta kind.Delta[extensionSpec]) (kind.Result, error) {
	return c.change(ctx, r.ID, r.Want.Schema, nil, func(sc *script, quoted string) {
		if version := delta.Set.Version; version != nil {
			sc.addWith("ALTER EXTENSION "+quoted+" UPDATE TO $1", *version)
		}
		if schema := delta.Set.Schema; schema != nil {
			sc.add("ALTER EXTENSION %s SET SCHEMA %s", quoted, name(*schema))
		}
	})
}

func (c extensionClient) SetMark(ctx context.Context, have extension, m kind.Mark) (kind.Result, error) {
	return c.change(ctx, have.ID, nil, &m, func(*script, string) {})
}

func (c extensionClient) Delete(ctx context.Context, r kind.Request[extensionSpec], _ extension) (kind.Result, error) {
	return c.change(ctx, r.ID, nil, &kind.Mark{}, func(sc *script, quoted string) { sc.add("DROP EXTENSION IF EXISTS %s", quoted) })
}
