package takeover

import (
	"fmt"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestSQLConfigEncryptsAndKeepsASettingThatTheUserMade(t *testing.T) {
	for _, c := range []struct{ protocol, mode, version, want string }{
		{"postgresql", "", "", "map[sslMode:require]"},
		{"postgresql", "verify-full", "1", "map[sslMode:verify-full]"},
		{"postgresql", "", "1", "<nil>"},
		{"mysql", "", "", "map[tls:skip-verify]"},
		{"mysql", "verify-full", "", "map[tls:true]"},
	} {
		cfg := NewSQLConfig(kind.Database{Protocol: c.protocol}, false)
		cfg.SetResourceVersion(c.version)
		if err := cfg.UseSSLMode(c.mode); err != nil || fmt.Sprint(cfg.Object["spec"]) != c.want {
			t.Errorf("%+v: got %v, %v", c, cfg.Object["spec"], err)
		}
	}
}
