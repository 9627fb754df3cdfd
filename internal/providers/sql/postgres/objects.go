package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// objectsQuery reads all that can be granted on: in the schemas $2, for the grantees $1. It also spells the types $3 as the server does.
var objectsQuery = `SELECT json_build_object('objects', (SELECT json_agg(json_build_object(
		'on', class, 'schema', nspname, 'name', name, 'part', part, 'creator', creator, 'owner', pg_get_userbyid(owner), 'acl', ` + aclOf("list") + `))
	FROM (
		SELECT 'SCHEMA', oid, '', '', '', nspowner, coalesce(nspacl, acldefault('n', nspowner)) FROM pg_namespace
		UNION ALL SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, relnamespace, relname::text, '', '', relowner,
			coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)) FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
		UNION ALL SELECT 'COLUMN', relnamespace, relname::text, attname::text, '', relowner, attacl FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attacl IS NOT NULL AND NOT attisdropped
		UNION ALL SELECT 'ROUTINE', pronamespace, proname::text, oidvectortypes(proargtypes), '', proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
		UNION ALL SELECT 'FOREIGN DATA WRAPPER', 0, fdwname::text, '', '', fdwowner, coalesce(fdwacl, acldefault('F', fdwowner)) FROM pg_foreign_data_wrapper
		UNION ALL SELECT 'FOREIGN SERVER', 0, srvname::text, '', '', srvowner, coalesce(srvacl, acldefault('S', srvowner)) FROM pg_foreign_server
		UNION ALL SELECT CASE defaclobjtype WHEN 'r' THEN 'TABLE' WHEN 'S' THEN 'SEQUENCE' WHEN 'f' THEN 'ROUTINE' WHEN 'T' THEN 'TYPE' WHEN 'n' THEN 'SCHEMA' END,
			defaclnamespace, '', '', pg_get_userbyid(defaclrole)::text, defaclrole, defaclacl FROM pg_default_acl
	) o(class, namespace, name, part, creator, owner, list) LEFT JOIN pg_namespace n ON n.oid = namespace WHERE namespace = 0 OR nspname = ANY($2::text[])),
	'types', (SELECT json_object_agg(given, format_type(to_regtype(given), NULL)) FROM unnest($3::text[]) given))`

// place names an object of one database.
type place struct {
	On           class
	Schema, Name string
	// Part is a column's name, or a routine's argument types as the server spells them.
	Part string
	// Creator makes it the objects of its class that a role has yet to create.
	Creator string
}

// object is something that privileges are granted on. One with no Owner does not exist, or has no list yet.
type object struct {
	place
	Owner string
	ACL   []aclItem
}

// contents are the objects of one database.
type contents struct {
	Objects []object
	Types   map[string]string

	database databaseRow
	byPlace  map[place]object
}

// contents reads what some rights in one database are about, in at most one query.
func (s *Session) contents(ctx context.Context, c catalog, database string, rights []right) (in contents, err error) {
	var roles, schemas, types []string
	for _, r := range rights {
		if r.On != onRole && r.On != onDatabase {
			roles, schemas = append(roles, r.Role), append(schemas, r.Schema)
		}
		for _, routine := range r.Routines {
			types = append(types, routine.Args...)
		}
	}
	if roles != nil {
		slices.Sort(roles)
		in, err = query[contents](ctx, s, c, database, objectsQuery, slices.Compact(roles), slices.Compact(schemas), types)
	}
	in.database, in.byPlace = c.Databases[database], map[place]object{}
	in.byPlace[place{On: onDatabase, Name: database}] = object{place{On: onDatabase, Name: database}, in.database.Owner, in.database.ACL}
	for i, o := range in.Objects {
		o.Owner = ownerIn(in.database, o.Owner)
		in.Objects[i], in.byPlace[o.place] = o, o
	}
	return in, err
}

func (in contents) at(p place) object {
	o := in.byPlace[p]
	o.place = p
	return o
}

// of returns the objects that a right names.
func (in contents) of(c catalog, r right) (objects []object) {
	all := func(on class) []object {
		return slices.DeleteFunc(slices.Clone(in.Objects), func(o object) bool { return o.On != on || o.Schema != r.Schema || o.Creator != "" })
	}
	switch {
	case r.Creator != "":
		return []object{in.at(place{On: r.On, Schema: r.Schema, Creator: r.Creator})}
	case r.On == onRole:
		return []object{membershipOf(c.Roles[r.Role], r.Names[0])}
	case r.On == onDatabase:
		return []object{in.at(place{On: onDatabase, Name: r.Database})}
	case r.On == onSchema:
		return []object{in.at(place{On: onSchema, Schema: r.Schema})}
	}
	for _, routine := range r.Routines {
		if routine.Name == everything {
			return all(onRoutine)
		}
		types := make([]string, len(routine.Args))
		for i, given := range routine.Args {
			types[i] = cmp.Or(in.Types[given], name(given))
		}
		objects = append(objects, in.at(place{On: onRoutine, Schema: r.Schema, Name: routine.Name, Part: strings.Join(types, ", ")}))
	}
	if r.Schema != "" && slices.Contains(r.Names, everything) {
		return all(r.On)
	}
	for _, named := range r.Names {
		if r.On != onColumn {
			objects = append(objects, in.at(place{On: r.On, Schema: r.Schema, Name: named}))
		}
		for _, column := range r.Columns {
			o := in.at(place{On: onColumn, Schema: r.Schema, Name: named, Part: column})
			o.Owner = in.at(place{On: onTable, Schema: r.Schema, Name: named}).Owner
			objects = append(objects, o)
		}
	}
	return objects
}

// membershipOf leaves out the entry by which a role's creator merely administers it.
func membershipOf(r roleRow, of string) object {
	o := object{place: place{On: onRole, Name: of}}
	for _, m := range r.Memberships {
		if m.Of == of && (m.Set == nil || *m.Set || *m.Inherit) {
			o.ACL = append(o.ACL, aclItem{Grantee: r.Name, Grantor: m.Grantor, Privilege: member, Grantable: m.Admin})
		}
	}
	return o
}

func quotedGrantee(role string) string {
	if role == public {
		return "PUBLIC"
	}
	return name(role)
}

// command returns a GRANT or a REVOKE of one privilege on the object. Its words come from the server, or are checked.
func (o object) command(verb, privilege, party string) string {
	target := string(o.On) + " " + name(o.Schema, o.Name)
	switch {
	case o.On == onRole:
		return verb + " " + name(o.Name) + " " + party
	case o.Creator != "":
		scope := "ALTER DEFAULT PRIVILEGES FOR ROLE " + name(o.Creator)
		if o.Schema != "" {
			scope += " IN SCHEMA " + name(o.Schema)
		}
		verb, target = scope+" "+verb, string(o.On)+"S"
	case o.On == onSchema:
		target = "SCHEMA " + name(o.Schema)
	case o.On == onColumn:
		privilege, target = privilege+" ("+name(o.Part)+")", "TABLE "+name(o.Schema, o.Name)
	case o.On == onRoutine:
		target += "(" + o.Part + ")"
	case o.Schema == "":
		target = string(o.On) + " " + name(o.Name)
	}
	return verb + " " + privilege + " ON " + target + " " + party
}
