package mysql

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// The hash of a password is left out.
const accountsQuery = `SELECT JSON_OBJECT('user', User, 'host', Host, 'plugin', plugin, 'now', UNIX_TIMESTAMP(), 'locked', account_locked = 'Y',
	'authString', IF(plugin LIKE '%password', '', CONVERT(authentication_string USING utf8mb4)),
	'limits', JSON_OBJECT('maxQueriesPerHour', max_questions, 'maxUpdatesPerHour', max_updates, 'maxConnectionsPerHour', max_connections, 'maxUserConnections', max_user_connections),
	'notes', JSON_EXTRACT(User_attributes, '$.metadata.trimtab')) FROM mysql.user`

// account is a user at a host.
type account struct{ User, Host string }

func accountOf(id string) account {
	if at := strings.LastIndex(id, "@"); at >= 0 {
		return account{id[:at], strings.ToLower(id[at+1:])}
	}
	return account{id, "%"}
}

func (a account) id() string {
	if a.Host == "%" && !strings.Contains(a.User, "@") {
		return a.User
	}
	return a.User + "@" + a.Host
}

func (a account) quoted() string { return name(a.User) + "@" + name(a.Host) }

func (a account) check(field string) error {
	if a.User == "" || a.Host == "" {
		return kind.Invalid.Errorf("%s: write USER or USER@HOST", field)
	}
	return cmp.Or(checkName(field, a.User, 32), checkName(field, a.Host, 255))
}

type accountRow struct {
	account
	Plugin, AuthString string
	Limits             limits
	Notes              sql.Notes
	Now                int64
	Locked             bool
}

func (r accountRow) now() time.Time { return time.Unix(r.Now, 0) }

func (s *Session) accounts(ctx context.Context) ([]accountRow, error) {
	return query[accountRow](ctx, s, accountsQuery+" ORDER BY User, Host")
}

func (s *Session) account(ctx context.Context, a account) (accountRow, error) {
	rows, err := query[accountRow](ctx, s, accountsQuery+" WHERE User = ? AND Host = ?", a.User, a.Host)
	if err != nil || len(rows) == 0 {
		return accountRow{}, cmp.Or(err, kind.ErrNotFound)
	}
	return rows[0], nil
}

// patch is a change of notes for ATTRIBUTE, which merges it into what the account has.
func patch(change sql.Notes) string {
	values := map[string]*string{}
	for key, value := range change {
		if values[key] = nil; value != "" {
			values[key] = &value
		}
	}
	text, _ := json.Marshal(map[string]map[string]*string{"trimtab": values}) // Strings always encode.
	return string(text)
}

func (a account) note(run exec, change sql.Notes) error {
	return run("ALTER USER ?@? ATTRIBUTE ?", a.User, a.Host, patch(change))
}
