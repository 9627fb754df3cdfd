// Package postgres manages what lives in a PostgreSQL server, as an administrator who is no superuser.
package postgres

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/trimtab-cloud/trimtab/apis/config"
	configapi "github.com/trimtab-cloud/trimtab/apis/sql/postgresql/config/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// Provider is PostgreSQL.
type Provider struct{ sql.Provider }

// Info implements kind.Provider.
func (Provider) Info() kind.ProviderInfo {
	return kind.ProviderInfo{Name: "postgresql.sql", Title: "PostgreSQL", AccountNoun: "server", InServer: true}
}

// NewConnector implements kind.Provider.
func (p Provider) NewConnector(o kind.ConnectOptions) kind.Connector {
	return &sql.Connector{Options: o, Open: open, Classify: p.Classify, Settings: func(cfg config.Object) sql.Settings {
		spec := cfg.(configapi.Config).GetSpec()
		return sql.Settings{
			Login: spec.Credentials.Login, Database: cmp.Or(spec.DefaultDatabase, "postgres"), DefaultPort: "5432",
			Mode: cmp.Or(sql.TLSMode(spec.SSLMode), sql.VerifyFull), TLS: spec.TLSConfig,
		}
	}}
}

// Classify implements kind.Provider, by the SQLSTATE of the manual's appendix A.
func (Provider) Classify(err error) error {
	if classed, is := errors.AsType[*kind.Error](err); is {
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
			return classed // The driver's own words add nothing.
		}
		return err
	}
	refusal, is := errors.AsType[*pgconn.PgError](err)
	if !is {
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting && strings.Contains(err.Error(), "refused TLS") {
			return kind.Blocked.Errorf("the server offers no TLS: switch that on, or give the config sslMode: disable")
		}
		return err
	}
	text := refusal.Message
	if refusal.Detail != "" {
		text += ": " + strings.Join(strings.Fields(refusal.Detail), " ")
	}
	return verdictOn(refusal.Code).Errorf("PostgreSQL says: %s (%s)", text, refusal.Code)
}

func verdictOn(state string) kind.Verdict {
	switch state {
	case "28P01", "28000": // A password of the administrator's may be changing.
		return kind.Denied.For(15 * time.Second)
	case "42501":
		return kind.Invalid.For(0)
	case "42704", "42P01", "42703", "42883", "3D000", "3F000", "42710", "42P04", "42P06", "2BP01", "55000": // Missing, taken or needed.
		return kind.Blocked.For(0)
	case "55006", "55P03", "25006", "57P03": // In use, locked, read-only in a failover, starting.
		return kind.Blocked.For(20 * time.Second)
	}
	switch state[:2] {
	case "08", "40", "53", "57", "58", "XX":
		return kind.Passing.For(0)
	}
	return kind.Invalid.For(0)
}
