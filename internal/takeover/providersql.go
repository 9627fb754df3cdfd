package takeover

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const sourcePostgreSQL = "PostgreSQLConnectionSecret"

// VerifyFull is the SSL mode that checks the server's certificate.
const VerifyFull = "verify-full"

// SQLConfig is a ProviderConfig of provider-sql, or of Trimtab's own SQL kinds, which have the same group.
type SQLConfig struct {
	*unstructured.Unstructured

	// source is the config's name for credentials in a connection Secret.
	source     string
	namespaced bool
}

// NewSQLConfig returns an empty config for a database. provider-sql has an API group for each protocol.
func NewSQLConfig(db kind.Database, namespaced bool) SQLConfig {
	group, source := "mysql.sql", "MySQLConnectionSecret"
	if db.Protocol == "postgresql" {
		group, source = "postgresql.sql", sourcePostgreSQL
	}
	if namespaced {
		group += ".m"
	}
	cfg := SQLConfig{&unstructured.Unstructured{}, source, namespaced}
	cfg.SetGroupVersionKind(schema.GroupVersionKind{Group: group + ".crossplane.io", Version: "v1alpha1", Kind: "ProviderConfig"})
	return cfg
}

// UseSecret sets the credentials, and leaves the other settings to the user. secret may be nil.
func (c SQLConfig) UseSecret(secret *corev1.Secret) error {
	credentials := map[string]any{"source": c.source}
	if secret != nil {
		ref := map[string]any{"name": secret.Name}
		if credentials["connectionSecretRef"] = ref; !c.namespaced {
			ref["namespace"] = secret.Namespace
		}
	}
	return unstructured.SetNestedMap(c.Object, credentials, "spec", "credentials")
}

// UseSSLMode sets how the config connects. With no mode it leaves a stored config as it is, and
// has a new one encrypt without verifying: provider-sql's image lacks the CAs of managed databases,
// so its own default for PostgreSQL, verify-full, cannot connect.
func (c SQLConfig) UseSSLMode(mode string) error {
	if mode == "" && c.GetResourceVersion() != "" {
		return nil
	}
	mode = cmp.Or(mode, "require")
	if c.source == sourcePostgreSQL {
		return unstructured.SetNestedField(c.Object, mode, "spec", "sslMode")
	}
	tls := "skip-verify"
	if mode == VerifyFull {
		tls = "true"
	}
	return unstructured.SetNestedField(c.Object, tls, "spec", "tls")
}

// CheckUnused returns a Blocked error while the config has users.
func (c SQLConfig) CheckUnused() error {
	users, _, _ := unstructured.NestedInt64(c.Object, "status", "users")
	if users <= 0 {
		return nil
	}
	group := c.GroupVersionKind().Group
	return kind.Blocked.Errorf("its ProviderConfig %s of %s is still used (users: %d): `kubectl get providerconfigusages.%s` names them", c.GetName(), group, users, group)
}

// NotInstalled is the error for a cluster that lacks the config's CRD.
func (c SQLConfig) NotInstalled() error {
	return kind.Blocked.Errorf("publishProviderConfigTo needs the ProviderConfig of %s, which is not installed: set sqlKinds in the chart, install provider-sql, or remove the field", c.GroupVersionKind().Group)
}
