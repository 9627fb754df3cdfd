package postgres

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
)

type (
	attributes = v1alpha1.RolePrivileges
	setting    = v1alpha1.RoleParameter
)

// newRole is as CREATE ROLE leaves one.
func newRole(id string) roleRow {
	no := new(false)
	return roleRow{Name: id, Limit: -1, Attributes: attributes{SuperUser: no, CreateDB: no, CreateRole: no, Login: no, Inherit: new(true), Replication: no, BypassRLS: no}}
}

type attribute struct {
	word  string
	value **bool
}

func wordsOf(a *attributes) []attribute {
	return []attribute{
		{"SUPERUSER", &a.SuperUser}, {"INHERIT", &a.Inherit}, {"CREATEDB", &a.CreateDB}, {"CREATEROLE", &a.CreateRole},
		{"LOGIN", &a.Login}, {"REPLICATION", &a.Replication}, {"BYPASSRLS", &a.BypassRLS},
	}
}

// clauses names only what differs: the server refuses even NOSUPERUSER from an administrator who is none.
func clauses(want, have attributes) (all []string) {
	held := wordsOf(&have)
	for i, a := range wordsOf(&want) {
		switch wanted, now := *a.value, *held[i].value; {
		case wanted == nil || (now != nil && *now == *wanted):
		case *wanted:
			all = append(all, a.word)
		default:
			all = append(all, "NO"+a.word)
		}
	}
	return all
}

// alter brings a role in line with a spec, and returns it as it then is.
func (sc *script) alter(r roleRow, want roleSpec) roleRow {
	var options []string
	if want.Privileges != nil {
		options = clauses(*want.Privileges, r.Attributes)
		wanted := wordsOf(want.Privileges)
		for i, a := range wordsOf(&r.Attributes) {
			*a.value = cmp.Or(*wanted[i].value, *a.value)
		}
	}
	if limit := want.ConnectionLimit; limit != nil && *limit != r.Limit {
		options, r.Limit = append(options, fmt.Sprint("CONNECTION LIMIT ", *limit)), *limit
	}
	if options != nil {
		sc.add("ALTER ROLE %s %s", name(r.Name), strings.Join(options, " "))
	}
	if want.ConfigurationParameters == nil {
		return r
	}
	sc.configure("ROLE "+name(r.Name), parseSettings(r.Settings), want.ConfigurationParameters)
	r.Settings = nil
	for _, p := range want.ConfigurationParameters {
		r.Settings = append(r.Settings, p.Name+"="+p.Value)
	}
	return r
}

// configure gives a subject, such as `ROLE "app"`, exactly the wanted settings.
func (sc *script) configure(subject string, held, wanted []setting) {
	for _, old := range held {
		if !slices.ContainsFunc(wanted, func(p setting) bool { return strings.EqualFold(p.Name, old.Name) }) {
			sc.add("ALTER %s RESET %s", subject, name(strings.Split(old.Name, ".")...))
		}
	}
	for _, p := range wanted {
		if slices.ContainsFunc(held, func(old setting) bool { return sameSetting(p, old) }) {
			continue
		}
		values := valuesOf(p)
		places := make([]string, len(values))
		for i := range values {
			places[i] = fmt.Sprint("$", i+1)
		}
		sc.addWith("ALTER "+subject+" SET "+name(strings.Split(p.Name, ".")...)+" = "+strings.Join(places, ", "), values...)
	}
}

func (sc *script) copyDatabaseSettings(from, to roleRow) {
	databases := slices.AppendSeq(slices.Collect(maps.Keys(from.DatabaseSettings)), maps.Keys(to.DatabaseSettings))
	slices.Sort(databases)
	for _, d := range slices.Compact(databases) {
		sc.configure("ROLE "+name(to.Name)+" IN DATABASE "+name(d), parseSettings(to.DatabaseSettings[d]), parseSettings(from.DatabaseSettings[d]))
	}
}

func parseSettings(texts []string) (all []setting) {
	for _, text := range texts {
		key, value, _ := strings.Cut(text, "=")
		all = append(all, setting{Name: key, Value: value})
	}
	slices.SortFunc(all, func(a, b setting) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func sameSetting(a, b setting) bool {
	return strings.EqualFold(a.Name, b.Name) && slices.Equal(valuesOf(a), valuesOf(b))
}

// valuesOf splits a list of names. Given as one text, the server would take it for one name.
func valuesOf(p setting) []string {
	if slices.Contains([]string{"search_path", "temp_tablespaces", "session_preload_libraries", "local_preload_libraries"}, strings.ToLower(p.Name)) {
		reader := csv.NewReader(strings.NewReader(p.Value))
		reader.TrimLeadingSpace = true
		if names, err := reader.Read(); err == nil {
			return names
		}
	}
	return []string{p.Value}
}
