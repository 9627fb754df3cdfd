package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

type grantClient struct{ *Session }

var _ kind.Marker[grantSpec, grantStatus] = grantClient{}

// NewGrantClient reaches the grants of a server.
func NewGrantClient(s *Session) kind.Client[grantSpec, grantStatus] { return grantClient{s} }

// ledger is one account, with its privileges and its records.
type ledger struct {
	accountRow
	rows []privilegeRow
}

func (a account) grantee() string { return "'" + a.User + "'@'" + a.Host + "'" }

func (c grantClient) ledger(ctx context.Context, id string) (l ledger, err error) {
	user, _ := sql.Unqualified(id)
	if l.accountRow, err = c.account(ctx, accountOf(user)); err == nil {
		// Compared as text, a name with a quote or a backslash is not found within a UNION.
		l.rows, err = query[privilegeRow](ctx, c.Session, privilegesQuery+" WHERE HEX(grantee) = ?", fmt.Sprintf("%X", l.grantee()))
	}
	return l, err
}

// spelt returns a scope as the server has to be told it.
func (l ledger) spelt(s scope) scope {
	if s.Table == "" && len(l.rows) > 0 && !l.rows[0].Literal {
		s.Database = unpattern.Replace(s.Database)
	}
	return s
}

// held returns the privileges in a scope, by where the server has each. Others may have granted on a database's name unescaped.
func (l ledger) held(s scope) map[string][]scope {
	held := map[string][]scope{}
	for _, row := range l.rows {
		if row.scope != s && row.scope != l.spelt(s) {
			continue
		}
		if row.Privilege != "USAGE" {
			held[row.Privilege] = append(held[row.Privilege], row.scope)
		}
		if row.Grantable && !slices.Contains(held[grantOption], row.scope) {
			held[grantOption] = append(held[grantOption], row.scope)
		}
	}
	return held
}

// explained returns the privileges that the account's other records give in a scope.
func (l ledger) explained(id string, s scope) (all []string) {
	for other, r := range sql.Records[right](l.Notes, noteGrant) {
		if other != id && r.Spec.scope == s {
			all = append(all, r.Spec.wanted()...)
		}
	}
	return all
}

func (l ledger) read(id string, stored record) grant {
	r := stored.Spec
	g := grant{ID: id, Mark: stored.Mark.Mark(), Phase: kind.Available}
	g.Have = grantSpec{User: new(l.id()), Database: new(cmp.Or(r.Database, everything)), Table: new(cmp.Or(r.Table, everything))}
	explained := l.explained(id, r.scope)
	for p := range l.held(r.scope) {
		if g.Status.Privileges = append(g.Status.Privileges, p); slices.Contains(r.wanted(), p) || !slices.Contains(explained, p) {
			g.Have.Privileges = append(g.Have.Privileges, p)
		}
	}
	slices.Sort(g.Status.Privileges)
	if slices.Sort(g.Have.Privileges); slices.Equal(g.Have.Privileges, r.wanted()) {
		g.Have.Privileges = r.Privileges
	}
	return g
}

func (c grantClient) Get(ctx context.Context, id string, want grantSpec) (grant, error) {
	l, err := c.ledger(ctx, id)
	if err != nil {
		return grant{}, err
	}
	if stored, found := sql.RecordAt[right](l.Notes, noteGrant+id); found {
		return l.read(id, stored), nil
	}
	// Privileges that nobody has a record of are taken on, and a plan shows any that then go.
	r := rightOf(want)
	for p := range l.held(r.scope) {
		if want.User != nil && !slices.Contains(l.explained(id, r.scope), p) {
			g := l.read(id, record{Spec: r})
			g.Claimed = true
			return g, nil
		}
	}
	return grant{}, kind.ErrNotFound
}

// List has only the grants with records.
func (c grantClient) List(ctx context.Context) iter.Seq2[grant, error] {
	return sql.Each(func() (grants []grant, _ error) {
		accounts, err := c.accounts(ctx)
		if err != nil {
			return nil, err
		}
		rows, err := query[privilegeRow](ctx, c.Session, privilegesQuery)
		byGrantee := map[string][]privilegeRow{}
		for _, row := range rows {
			byGrantee[row.Grantee] = append(byGrantee[row.Grantee], row)
		}
		for _, a := range accounts {
			for id, stored := range sql.Records[right](a.Notes, noteGrant) {
				grants = append(grants, ledger{a, byGrantee[a.grantee()]}.read(id, stored))
			}
		}
		return grants, err
	})
}

func (s scope) quoted() string {
	quote := func(text string) string {
		if text == "" {
			return everything
		}
		return name(text)
	}
	return quote(s.Database) + "." + quote(s.Table)
}

// revoke takes away the privileges in a scope that goes accepts, unless another record explains them.
func (l ledger) revoke(run exec, id string, s scope, goes func(string) bool) error {
	explained := l.explained(id, s)
	for p, places := range l.held(s) {
		for _, place := range places {
			if !goes(p) || slices.Contains(explained, p) {
				continue
			}
			if err := run("REVOKE " + p + " ON " + place.quoted() + " FROM " + l.quoted()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c grantClient) Create(ctx context.Context, r kind.Request[grantSpec]) (kind.Result, error) {
	return c.Update(ctx, r, grant{}, kind.Delta[grantSpec]{})
}

// Update grants before it records. If it is cut short in between, the next read takes the privileges on.
func (c grantClient) Update(ctx context.Context, r kind.Request[grantSpec], _ grant, _ kind.Delta[grantSpec]) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error {
		l, err := c.ledger(ctx, r.ID)
		if errors.Is(err, kind.ErrNotFound) {
			return kind.Blocked.Errorf("waiting for the user %q, which does not exist", sql.Value(r.Want.User))
		} else if err != nil {
			return err
		}
		next := record{Mark: r.Mark.Tags(), Spec: rightOf(r.Want)}
		if stored, found := sql.RecordAt[right](l.Notes, noteGrant+r.ID); found {
			if next.Mark = stored.Mark; stored.Mark.Mark().Owner != r.Mark.Owner {
				return kind.ErrRaced
			}
		}
		wanted, held := next.Spec.wanted(), l.held(next.Spec.scope)
		if missing := slices.DeleteFunc(slices.Clone(wanted), func(p string) bool { return held[p] != nil }); len(missing) > 0 {
			if err := run("GRANT " + strings.Join(missing, ", ") + " ON " + l.spelt(next.Spec.scope).quoted() + " TO " + l.quoted()); err != nil {
				return err
			}
		}
		if err := l.revoke(run, r.ID, next.Spec.scope, func(p string) bool { return !slices.Contains(wanted, p) }); err != nil {
			return err
		}
		return l.note(run, next.Noted(noteGrant+r.ID))
	})
}

func (c grantClient) SetMark(ctx context.Context, have grant, m kind.Mark) (kind.Result, error) {
	return c.write(ctx, nil, func(run exec) error {
		l, err := c.ledger(ctx, have.ID)
		if err != nil {
			return err
		}
		next, found := sql.RecordAt[right](l.Notes, noteGrant+have.ID)
		if next.Mark = m.Tags(); !found {
			next.Spec = rightOf(have.Have)
		}
		return l.note(run, next.Noted(noteGrant+have.ID))
	})
}

func (c grantClient) Delete(ctx context.Context, r kind.Request[grantSpec], _ grant) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error {
		l, err := c.ledger(ctx, r.ID)
		if err != nil {
			return err
		}
		stored, found := sql.RecordAt[right](l.Notes, noteGrant+r.ID)
		if !found {
			stored.Spec = rightOf(r.Want)
		}
		if err := l.revoke(run, r.ID, stored.Spec.scope, func(p string) bool { return slices.Contains(stored.Spec.wanted(), p) }); err != nil {
			return err
		}
		return l.note(run, sql.Notes{noteGrant + r.ID: ""})
	})
}
