// Package mysql manages what lives in a MySQL server, from 8.0.21 on, as an administrator who lacks SUPER.
package mysql

import (
	"errors"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/trimtab-cloud/trimtab/apis/config"
	configapi "github.com/trimtab-cloud/trimtab/apis/sql/mysql/config/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
)

// Provider is MySQL.
type Provider struct{ sql.Provider }

// Info implements kind.Provider.
func (Provider) Info() kind.ProviderInfo {
	return kind.ProviderInfo{Name: "mysql.sql", Title: "MySQL", AccountNoun: "server", InServer: true}
}

// NewConnector implements kind.Provider.
func (p Provider) NewConnector(o kind.ConnectOptions) kind.Connector {
	return &sql.Connector{Options: o, Open: open, Classify: p.Classify, Settings: func(cfg config.Object) sql.Settings {
		spec := cfg.(configapi.Config).GetSpec()
		s := sql.Settings{Login: spec.Credentials.Login, DefaultPort: "3306", Mode: sql.VerifyFull, TLS: spec.Certificates()}
		if spec.TLS == "preferred" {
			s.Mode = sql.Prefer
		} else if spec.TLS == "skip-verify" || sql.Value(spec.TLSConfig).InsecureSkipVerify {
			s.Mode = sql.Require
		}
		return s
	}}
}

// Classify implements kind.Provider, by the numbers of the server's error reference.
func (Provider) Classify(err error) error {
	if errors.Is(err, driver.ErrNoTLS) {
		return kind.Blocked.Errorf("the server offers no TLS: switch that on, or give the config tls: preferred")
	}
	refusal, is := errors.AsType[*driver.MySQLError](err)
	if _, classed := errors.AsType[*kind.Error](err); classed || !is {
		return err
	}
	verdict := kind.Invalid.For(0)
	switch refusal.Number {
	case 1045: // A password of the administrator's may be changing.
		verdict = kind.Denied.For(15 * time.Second)
	case 1007, 1049, 1133, 1146, 1396, 1410: // Taken or missing.
		verdict = kind.Blocked.For(0)
	case 1205, 1290, 1836: // Locked, or read-only in a failover.
		verdict = kind.Blocked.For(20 * time.Second)
	case 1040, 1053, 1213, 1317:
		verdict = kind.Passing.For(0)
	case 1054:
		return kind.Invalid.Errorf("the server keeps no attributes of users, which hold Trimtab's marks: it needs MySQL 8.0.21 or later")
	}
	return verdict.Errorf("MySQL says: %s (%d)", refusal.Message, refusal.Number)
}
