package mysql

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/sql/mysql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// noteRetains says that the account has its last password as the second one.
const noteRetains = "trimtab.login/retains"

type (
	userSpec   = v1alpha1.UserParameters
	userStatus = v1alpha1.UserObservation
	user       = kind.Remote[userSpec, userStatus]
	limits     = v1alpha1.ResourceOptions
)

// User defines User.
func User() kind.Definition[userSpec, userStatus] {
	password := func(want userSpec) kind.PasswordSource {
		return sql.Password(want.PasswordSecretRef, takesPassword(want), want.Rotation, time.Time{})
	}
	return kind.Definition[userSpec, userStatus]{
		Validate: func(id string, want userSpec) error {
			if !takesPassword(want) && (want.PasswordSecretRef != nil || want.Rotation != nil) {
				return kind.Invalid.Errorf("with this authenticationPlugin it has no password of Trimtab's: remove passwordSecretRef and rotation")
			}
			if plugin := sql.Value(want.AuthenticationPlugin); plugin.AuthString != nil && takesPassword(want) {
				return kind.Invalid.Errorf("authenticationPlugin.authString would be a password's hash, which plans show: use passwordSecretRef")
			}
			return cmp.Or(accountOf(id).check("the external name"), sql.CheckRotation(want.Rotation, password(want).Generate))
		},
		Password: password,
		CheckUpdate: func(want userSpec, _ user, delta kind.Delta[userSpec]) error {
			if delta.Set.AuthenticationPlugin != nil && takesPassword(want) {
				return kind.Invalid.Errorf("a change to the plugin %s would leave it with an empty password: make that change with ALTER USER, or make a new User", want.AuthenticationPlugin.Name)
			}
			return nil
		},
		Database: func(want userSpec, _ userStatus) kind.Database {
			return kind.Database{Protocol: "mysql", Name: sql.Value(want.Database)}
		},
	}
}

func takesPassword(want userSpec) bool {
	return want.AuthenticationPlugin == nil || strings.HasSuffix(want.AuthenticationPlugin.Name, "password")
}

type userClient struct{ *Session }

var (
	_ kind.Marker[userSpec, userStatus]    = userClient{}
	_ kind.Conductor[userSpec, userStatus] = userClient{}
)

// NewUserClient reaches the accounts of a server.
func NewUserClient(s *Session) kind.Client[userSpec, userStatus] { return userClient{s} }

func (c userClient) Get(ctx context.Context, id string, _ userSpec) (user, error) {
	row, err := c.account(ctx, accountOf(id))
	return c.read(id, row), err
}

// List leaves out the accounts of the server, the cloud, the administrator and the databases' marks.
func (c userClient) List(ctx context.Context) iter.Seq2[user, error] {
	return sql.Each(func() (users []user, _ error) {
		rows, err := c.accounts(ctx)
		for _, row := range rows {
			system := row.User == c.User || row.User == "root" || row.User == "rdsadmin" || row.Notes[noteDatabase] != ""
			if !system && !strings.HasPrefix(row.User, "mysql.") && !strings.HasPrefix(row.User, "rds_") {
				users = append(users, c.read(row.id(), row))
			}
		}
		return users, err
	})
}

func (c userClient) read(id string, row accountRow) user {
	plugin := &v1alpha1.AuthenticationPlugin{Name: row.Plugin}
	if row.AuthString != "" {
		plugin.AuthString = &row.AuthString
	}
	u := user{ID: id, Mark: row.Notes.Mark(), Phase: kind.Available, Details: c.Details(row.User), PasswordSince: row.Notes.Time(sql.NoteSince)}
	u.Have = userSpec{AuthenticationPlugin: plugin, ResourceOptions: &row.Limits}
	u.Status = userStatus{AuthenticationPlugin: plugin, ResourceOptionsAsClauses: clauses(&row.Limits), LastPasswordChange: sql.Stamp(u.PasswordSince)}
	if row.Locked && u.Mark.PasswordID != "" {
		u.Phase, u.Message = kind.Degraded, fmt.Sprintf("it was locked outside Trimtab: to let it sign in, run ALTER USER %s ACCOUNT UNLOCK", row.quoted())
	}
	u.Due = row.superseded() || row.expired()
	return u
}

// superseded reports whether the second password has a confirmed successor, and no end yet.
func (r accountRow) superseded() bool {
	return r.Notes[noteRetains] != "" && r.Notes[sql.NoteUntil] == "" && r.Notes[sql.NotePasswordID] == r.Notes.Mark().PasswordID
}

func (r accountRow) expired() bool {
	return r.Notes[sql.NoteUntil] != "" && !r.now().Before(r.Notes.Time(sql.NoteUntil))
}

func clauses(l *limits) (all []string) {
	given := sql.Value(l)
	for i, limit := range []*int32{given.MaxQueriesPerHour, given.MaxUpdatesPerHour, given.MaxConnectionsPerHour, given.MaxUserConnections} {
		if limit != nil {
			all = append(all, fmt.Sprintf("%s %d", []string{"MAX_QUERIES_PER_HOUR", "MAX_UPDATES_PER_HOUR", "MAX_CONNECTIONS_PER_HOUR", "MAX_USER_CONNECTIONS"}[i], *limit))
		}
	}
	return all
}

// send makes all changes to an account, with its notes, in one statement.
func send(run exec, verb string, r kind.Request[userSpec], set userSpec, retain bool, change sql.Notes) error {
	a := accountOf(r.ID)
	text, literals := verb+" USER ?@?", []any{a.User, a.Host}
	plugin := set.AuthenticationPlugin
	if plugin != nil || r.Password != "" {
		text += " IDENTIFIED"
	}
	if plugin != nil {
		text, literals = text+" WITH ?", append(literals, plugin.Name)
	}
	if r.Password != "" {
		text, literals = text+" BY ?", append(literals, string(r.Password))
	} else if as := sql.Value(plugin).AuthString; as != nil {
		text, literals = text+" AS ?", append(literals, *as)
	}
	if retain {
		text, change[noteRetains] = text+" RETAIN CURRENT PASSWORD", "true"
	}
	if options := clauses(set.ResourceOptions); options != nil {
		text += " WITH " + strings.Join(options, " ")
	}
	return run(text+" ATTRIBUTE ?", append(literals, patch(change))...)
}

func (c userClient) Create(ctx context.Context, r kind.Request[userSpec]) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error {
		notes := sql.Notes(r.Mark.Tags())
		if r.Password != "" {
			notes = notes.With(sql.Fresh(r.PasswordID, r.Now))
		}
		return send(run, "CREATE", r, r.Want, false, notes)
	})
}

func (c userClient) Update(ctx context.Context, r kind.Request[userSpec], _ user, delta kind.Delta[userSpec]) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error {
		row, err := c.account(ctx, accountOf(r.ID))
		if err != nil {
			return err
		}
		if r.Password == "" {
			return send(run, "ALTER", r, delta.Set, false, nil)
		}
		// A first password that nobody confirmed is in nobody's hands, and must not push out the second, which is.
		confirmed := row.Notes[sql.NotePasswordID] == row.Notes.Mark().PasswordID
		retain, change := r.Want.Rotation != nil && confirmed, sql.Fresh(r.PasswordID, row.now())
		return send(run, "ALTER", r, delta.Set, retain, change)
	})
}

// Conduct implements kind.Conductor. The second password's grace period begins only once the first is published.
func (c userClient) Conduct(ctx context.Context, cue kind.Cue[userSpec, userStatus]) (course kind.Course, _ error) {
	if cue.Have == nil || (cue.Changes && !cue.Password) {
		return course, nil
	}
	a := accountOf(cue.ID)
	row, err := c.account(ctx, a)
	task := func(summary string, do func(exec) error) *kind.Task {
		course.Steps = append(course.Steps, kind.Step{Summary: summary})
		return &kind.Task{Step: kind.Step{Summary: summary}, Key: summary, AfterPublishing: true, Send: func(ctx context.Context) error {
			_, err := c.write(ctx, cue.Want.BinLog, func(run exec) error {
				if now, err := c.account(ctx, a); err != nil || now.Notes[sql.NotePasswordID] != row.Notes[sql.NotePasswordID] {
					return cmp.Or(err, kind.ErrRaced)
				}
				return do(run)
			})
			return err
		}}
	}
	switch {
	case row.superseded() && (cue.Published || cue.Password):
		course.Next = task(fmt.Sprint("let the old password end in ", sql.Grace(cue.Want.Rotation)), func(run exec) error {
			return a.note(run, sql.Retiring(cue.Want.Rotation, row.now().Add(time.Second)))
		})
	case cue.Password:
		course.Hold = sql.AwaitGrace(row.Notes, cue.Want.Rotation, row.now())
	case row.expired():
		course.Next = task("discard the old password", func(run exec) error {
			return run("ALTER USER ?@? DISCARD OLD PASSWORD ATTRIBUTE ?", a.User, a.Host, patch(sql.Notes{noteRetains: "", sql.NoteRetired: "", sql.NoteUntil: ""}))
		})
	}
	return course, err
}

func (c userClient) SetMark(ctx context.Context, have user, m kind.Mark) (kind.Result, error) {
	return c.write(ctx, nil, func(run exec) error { return accountOf(have.ID).note(run, sql.Remarking(have.Mark, m)) })
}

func (c userClient) Delete(ctx context.Context, r kind.Request[userSpec], _ user) (kind.Result, error) {
	return c.write(ctx, r.Want.BinLog, func(run exec) error { return run("DROP USER IF EXISTS " + accountOf(r.ID).quoted()) })
}
