// Package v1alpha1 says how to reach a MySQL server.
package v1alpha1

import (
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
)

// Config is a MySQL ProviderConfig or ClusterProviderConfig of either scope.
//
// +kubebuilder:object:generate=false
type Config interface {
	config.Object

	// GetSpec returns the spec.
	GetSpec() *ProviderConfigSpec
}

// ProviderConfigSpec names a MySQL server and its administrator.
type ProviderConfigSpec struct {
	// Credentials are those of a user that may create users and databases, and read the schema mysql.
	Credentials Credentials `json:"credentials"`

	// TLS is true or custom to verify the server, which is the default. skip-verify only
	// encrypts, and preferred does so only if the server can.
	// +optional
	// +kubebuilder:validation:Enum="true";skip-verify;preferred;custom
	TLS string `json:"tls,omitempty"`

	// TLSConfig holds certificates.
	// +optional
	TLSConfig *TLSConfig `json:"tlsConfig,omitempty"`
}

// TLSConfig holds the certificates of a connection.
type TLSConfig struct {
	config.TLS `json:",inline"`

	// InsecureSkipVerify is as tls: skip-verify.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// Credentials say where the server's address and administrator are found.
type Credentials struct {
	// Source has one value.
	// +kubebuilder:validation:Enum=MySQLConnectionSecret
	Source string `json:"source"`

	config.Login `json:",inline"`
}

// Certificates returns those of TLSConfig, or nil.
func (s *ProviderConfigSpec) Certificates() *config.TLS {
	if s.TLSConfig == nil {
		return nil
	}
	return &s.TLSConfig.TLS
}

// Secrets returns the Secrets that the spec reads.
func (s *ProviderConfigSpec) Secrets() []common.SecretKeySelector {
	return config.LoginSecrets(s.Credentials.Login, s.Certificates())
}

// Base returns nil: such a config builds on no other.
func (s *ProviderConfigSpec) Base() *config.Base { return nil }
