// Package v1beta1 says how to reach Google Cloud.
package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
)

// Config is a Google Cloud ProviderConfig or ClusterProviderConfig of either scope.
//
// +kubebuilder:object:generate=false
type Config interface {
	config.Object

	// GetSpec returns the spec.
	GetSpec() *ProviderConfigSpec
}

// ProviderConfigSpec says whom to act as in Google Cloud, and in which project.
type ProviderConfigSpec struct {
	// Credentials are the first identity.
	Credentials Credentials `json:"credentials"`

	// ProjectID is the project that holds the resources. By default it is that of the credentials.
	// +optional
	ProjectID string `json:"projectID,omitempty"`

	// ImpersonateServiceAccount is a service account to act as.
	// +optional
	ImpersonateServiceAccount *Impersonation `json:"impersonateServiceAccount,omitempty"`

	// ClientOptions aim the calls elsewhere.
	// +optional
	ClientOptions *ClientOptions `json:"clientOptions,omitempty"`
}

// Secrets returns the Secrets that the spec reads.
func (s *ProviderConfigSpec) Secrets() []common.SecretKeySelector {
	return config.SecretsOf(s.Credentials.Value())
}

// Base returns nil: a Google Cloud config builds on no other.
func (s *ProviderConfigSpec) Base() *config.Base { return nil }

// Credentials are a config's first identity.
//
// +kubebuilder:validation:XValidation:rule="(self.source == 'Secret') == has(self.secretRef)",message="source Secret and secretRef go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'Environment') == has(self.env)",message="source Environment and env go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'Filesystem') == has(self.fs)",message="source Filesystem and fs go together: set both or neither"
type Credentials struct {
	// Source is Secret, Environment or Filesystem for credential JSON or an access
	// token; InjectedIdentity for the application default credentials; None for
	// an emulator.
	// +kubebuilder:validation:Enum=None;Secret;InjectedIdentity;Environment;Filesystem
	Source xpv2.CredentialsSource `json:"source"`

	config.Selectors `json:",inline"`
}

// Value says where the credentials are.
func (c Credentials) Value() *config.Source {
	return &config.Source{Source: c.Source, Selectors: c.Selectors}
}

// Impersonation is a service account to act as.
type Impersonation struct {
	// Name is the service account's e-mail address.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Delegates are the service accounts that lie between the credentials and it, in order.
	// +optional
	Delegates []string `json:"delegates,omitempty"`
}

// ClientOptions aim the calls elsewhere.
type ClientOptions struct {
	// Endpoint replaces the URL of Google's APIs.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// WithoutAuthentication sends no credentials.
	// +optional
	WithoutAuthentication bool `json:"withoutAuthentication,omitempty"`
}
