package postgres

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	dependantsQuery = `SELECT DISTINCT datname::text FROM pg_shdepend s JOIN pg_database d ON d.oid = s.dbid JOIN pg_roles r ON r.oid = s.refobjid
		WHERE refclassid = 'pg_authid'::regclass AND rolname = ANY($1::text[]) AND datname <> current_database()`
	// Only its grantor can take a privilege back, and that is nearly always the object's owner.
	ownersQuery = `SELECT json_agg(DISTINCT pg_get_userbyid(owner)) FROM (
		SELECT relowner FROM pg_class WHERE relacl IS NOT NULL OR oid IN (SELECT attrelid FROM pg_attribute WHERE attacl IS NOT NULL)
		UNION SELECT nspowner FROM pg_namespace UNION SELECT proowner FROM pg_proc WHERE proacl IS NOT NULL UNION SELECT datdba FROM pg_database
		UNION SELECT typowner FROM pg_type WHERE typacl IS NOT NULL UNION SELECT defaclrole FROM pg_default_acl UNION SELECT srvowner FROM pg_foreign_server) o(owner)`
)

// Delete hands all that the role owns to the administrator, in every database. It ends the role's
// sessions first: what they made between the two statements would be dropped.
func (c roleClient) Delete(ctx context.Context, r kind.Request[roleSpec], _ role) (kind.Result, error) {
	return kind.Result{}, c.write(ctx, withLogins(r.ID), func(all catalog) error {
		f := familyOf(all, r.ID)
		if f.Name == "" {
			return nil
		}
		var names, quoted []string
		var lock, end script
		for _, member := range append(f.logins, f.roleRow) {
			names, quoted = append(names, member.Name), append(quoted, name(member.Name))
			lock.add("ALTER ROLE %s NOLOGIN", name(member.Name))
			end.addWith("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = $1", member.Name)
		}
		end.as = names
		rows, _ := c.pool.Query(ctx, dependantsQuery, names)
		databases, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for _, database := range databases {
			if !all.Databases[database].Reachable {
				err = cmp.Or(err, kind.Blocked.Errorf("it has objects or privileges in the database %q, to which the administrator cannot connect", database))
			}
		}
		if err != nil {
			return err
		}
		if err := cmp.Or(c.run(ctx, all, c.Database, lock), c.run(ctx, all, c.Database, end)); err != nil {
			return err
		}
		list := strings.Join(quoted, ", ")
		for _, database := range append(databases, c.Database) {
			owners, err := query[[]string](ctx, c.Session, all, database, ownersQuery)
			if err != nil {
				return err
			}
			sc := script{as: append(owners, names...)}
			sc.add("REASSIGN OWNED BY %s TO CURRENT_USER", list)
			sc.add("DROP OWNED BY %s", list)
			if err := c.run(ctx, all, database, sc); err != nil {
				return err
			}
		}
		var drop script
		drop.add("DROP ROLE %s", list)
		return c.run(ctx, all, c.Database, drop)
	})
}
