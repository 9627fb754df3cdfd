// Package config holds what the ProviderConfigs and StoreConfigs of both clouds
// and both scopes share.
//
// +kubebuilder:object:generate=true
package config

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// Object is a ProviderConfig, ClusterProviderConfig or StoreConfig.
//
// +kubebuilder:object:generate=false
type Object interface {
	resource.Object

	// GetStatus returns the status.
	GetStatus() *Status
	// Secrets returns the Secrets that the spec reads.
	Secrets() []common.SecretKeySelector
	// Base returns the config whose credentials the spec builds on, or nil.
	Base() *Base
}

// Base is a ProviderConfig that another config, or a store, builds on.
//
// +kubebuilder:object:generate=false
type Base struct {
	Reference

	// Provider is the one that the ProviderConfig belongs to. Empty means the referring config's own.
	Provider string
	// Region is where a store calls that provider.
	Region string
}

// Usage is a ProviderConfigUsage.
//
// +kubebuilder:object:generate=false
type Usage interface {
	resource.Object

	// GetUse returns the config and its user.
	GetUse() xpv2.TypedProviderConfigUsage
	// SetUse sets the config and its user.
	SetUse(xpv2.TypedProviderConfigUsage)
}

// Status says whether a config works, and what keeps it from being deleted.
type Status struct {
	xpv2.ProviderConfigStatus `json:",inline"`

	// ObservedGeneration is the generation of the spec that was last checked.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Account is the AWS account that the credentials lead to.
	// +optional
	Account string `json:"account,omitempty"`

	// Project is the Google project that the config acts in.
	// +optional
	Project string `json:"project,omitempty"`

	// HeldSecrets are kept from deletion for as long as the config has users.
	// +optional
	HeldSecrets []xpv2.SecretReference `json:"heldSecrets,omitempty"`
}

// Reference names an AWS ProviderConfig from another config.
type Reference struct {
	// Kind is ProviderConfig or ClusterProviderConfig. By default it is the
	// ProviderConfig of the same scope and namespace; from a
	// ClusterProviderConfig it is another ClusterProviderConfig.
	// +optional
	// +kubebuilder:validation:Enum=ProviderConfig;ClusterProviderConfig
	Kind string `json:"kind,omitempty"`

	// Name of the config.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// Selectors say where a value is. The one that the source names is read.
type Selectors struct {
	// SecretRef is a key of a Secret.
	// +optional
	SecretRef *common.SecretKeySelector `json:"secretRef,omitempty"`

	// Env is a variable in the controller's environment. A namespaced config cannot use it.
	// +optional
	Env *xpv2.EnvSelector `json:"env,omitempty"`

	// Fs is a file of the controller's, read again on each use. ~/ is the home directory. A namespaced config cannot use it.
	// +optional
	Fs *xpv2.FsSelector `json:"fs,omitempty"`
}

// Source is a value kept outside the config.
//
// +kubebuilder:validation:XValidation:rule="(self.source == 'Secret') == has(self.secretRef)",message="source Secret and secretRef go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'Environment') == has(self.env)",message="source Environment and env go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'Filesystem') == has(self.fs)",message="source Filesystem and fs go together: set both or neither"
type Source struct {
	// Source is None, Secret, Environment or Filesystem.
	// +kubebuilder:validation:Enum=None;Secret;Environment;Filesystem
	Source xpv2.CredentialsSource `json:"source"`

	Selectors `json:",inline"`
}

// IsLocal reports whether a source is the identity, the environment or the files of the process that reads it.
func IsLocal(s xpv2.CredentialsSource) bool {
	return s == xpv2.CredentialsSourceInjectedIdentity || s == xpv2.CredentialsSourceEnvironment || s == xpv2.CredentialsSourceFilesystem
}

// SecretsOf returns the Secrets that the sources read. A nil source reads none.
func SecretsOf(sources ...*Source) []common.SecretKeySelector {
	var secrets []common.SecretKeySelector
	for _, s := range sources {
		if s != nil && s.Source == xpv2.CredentialsSourceSecret && s.SecretRef != nil {
			secrets = append(secrets, *s.SecretRef)
		}
	}
	return secrets
}
