// Package v1alpha1 says how to reach a PostgreSQL server.
package v1alpha1

import (
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
)

// Config is a PostgreSQL ProviderConfig or ClusterProviderConfig of either scope.
//
// +kubebuilder:object:generate=false
type Config interface {
	config.Object

	// GetSpec returns the spec.
	GetSpec() *ProviderConfigSpec
}

// ProviderConfigSpec names a PostgreSQL server and its administrator.
type ProviderConfigSpec struct {
	// Credentials are those of a role with CREATEROLE and CREATEDB.
	Credentials Credentials `json:"credentials"`

	// DefaultDatabase is the one to sign in to, and that of an object which names none.
	// +optional
	// +kubebuilder:default=postgres
	DefaultDatabase string `json:"defaultDatabase,omitempty"`

	// SSLMode is as in libpq.
	// +optional
	// +kubebuilder:default=verify-full
	// +kubebuilder:validation:Enum=disable;require;verify-ca;verify-full
	SSLMode string `json:"sslMode,omitempty"`

	// TLSConfig holds certificates.
	// +optional
	TLSConfig *config.TLS `json:"tlsConfig,omitempty"`
}

// Credentials say where the server's address and administrator are found.
type Credentials struct {
	// Source has one value.
	// +kubebuilder:validation:Enum=PostgreSQLConnectionSecret
	Source string `json:"source"`

	config.Login `json:",inline"`
}

// Secrets returns the Secrets that the spec reads.
func (s *ProviderConfigSpec) Secrets() []common.SecretKeySelector {
	return config.LoginSecrets(s.Credentials.Login, s.TLSConfig)
}

// Base returns nil: such a config builds on no other.
func (s *ProviderConfigSpec) Base() *config.Base { return nil }
