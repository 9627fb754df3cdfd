package config

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// Store is a StoreConfig.
//
// +kubebuilder:object:generate=false
type Store interface {
	Object

	// GetSpec returns the spec.
	GetSpec() *StoreSpec
}

// StoreType is a kind of secret store.
type StoreType string

// The store types.
const (
	StoreKubernetes     StoreType = "Kubernetes"
	StoreVault          StoreType = "Vault"
	StoreSecretsManager StoreType = "SecretsManager"
)

// StoreSpec describes a secret store.
//
// +kubebuilder:validation:XValidation:rule="self.type != 'Plugin' && !has(self.plugin)",message="Plugin stores are not served: use one of the built-in types Kubernetes, Vault and SecretsManager"
// +kubebuilder:validation:XValidation:rule="(self.type == 'Vault') == has(self.vault)",message="type Vault and the vault block go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.type == 'SecretsManager') == has(self.secretsManager)",message="type SecretsManager and the secretsManager block go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="self.type == 'Kubernetes' || !has(self.kubernetes)",message="the kubernetes block needs type Kubernetes"
type StoreSpec struct {
	// Type is Kubernetes, Vault or SecretsManager. Plugin is refused.
	// +optional
	// +kubebuilder:default=Kubernetes
	// +kubebuilder:validation:Enum=Kubernetes;Vault;SecretsManager;Plugin
	Type StoreType `json:"type,omitempty"`

	// DefaultScope holds the entries: a namespace in Kubernetes, a path in Vault
	// and Secrets Manager.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9_.-]*(/[A-Za-z0-9][A-Za-z0-9_.-]*)*/?$') && !self.contains('..')",message="use letters, digits, '_', '-' and single dots, with '/' between the parts of a path"
	DefaultScope string `json:"defaultScope"`

	// Kubernetes names another cluster. Without it, entries are Secrets in this one.
	// +optional
	Kubernetes *KubernetesStore `json:"kubernetes,omitempty"`

	// Vault is a key-value engine of HashiCorp Vault.
	// +optional
	Vault *VaultStore `json:"vault,omitempty"`

	// SecretsManager is AWS Secrets Manager in one account and region.
	// +optional
	SecretsManager *SecretsManagerStore `json:"secretsManager,omitempty"`

	// Plugin is refused: use a built-in type.
	// +optional
	Plugin *PluginStore `json:"plugin,omitempty"`
}

// Secrets returns the Secrets that the spec reads.
func (s *StoreSpec) Secrets() []common.SecretKeySelector {
	var sources []*Source
	if s.Kubernetes != nil {
		sources = append(sources, &s.Kubernetes.Auth)
	}
	if v := s.Vault; v != nil {
		sources = append(sources, v.CABundle, v.Auth.Token)
		if v.Auth.Kubernetes != nil {
			sources = append(sources, v.Auth.Kubernetes.ServiceAccountTokenSource)
		}
	}
	return SecretsOf(sources...)
}

// Base returns the ProviderConfig that a cloud's own store is reached with, or nil.
func (s *StoreSpec) Base() *Base {
	if s.SecretsManager == nil {
		return nil
	}
	base := &Base{Reference: Reference{Name: "default"}, Provider: "aws", Region: s.SecretsManager.Region}
	if ref := s.SecretsManager.ProviderConfigRef; ref != nil {
		base.Reference = *ref
	}
	return base
}

// KubernetesStore is a cluster that holds Secrets.
type KubernetesStore struct {
	// Auth is the cluster's kubeconfig. Source None means this cluster.
	Auth Source `json:"auth"`
}

// VaultStore is a key-value engine of HashiCorp Vault.
type VaultStore struct {
	// Server is Vault's URL.
	// +kubebuilder:validation:Pattern=`^https?://[^/@\s]+(/\S*)?$`
	Server string `json:"server"`

	// Namespace is the Vault Enterprise namespace.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_./-]*$`
	Namespace string `json:"namespace,omitempty"`

	// MountPath is where the engine is mounted, such as secret/.
	// +kubebuilder:validation:Pattern=`^(/?[A-Za-z0-9_][A-Za-z0-9_.-]*)+/?$`
	MountPath string `json:"mountPath"`

	// Version of the engine: v1 or v2.
	// +optional
	// +kubebuilder:default=v2
	// +kubebuilder:validation:Enum=v1;v2
	Version string `json:"version,omitempty"`

	// CABundle holds the PEM certificates that vouch for the server, in place of the system's.
	// +optional
	CABundle *Source `json:"caBundle,omitempty"`

	// Auth says how to sign in.
	Auth VaultAuth `json:"auth"`
}

// VaultAuth says how to sign in to Vault.
//
// +kubebuilder:validation:XValidation:rule="(self.method == 'Token') == has(self.token) && (self.method == 'Kubernetes') == has(self.kubernetes)",message="give the token block for method Token, or the kubernetes block for method Kubernetes"
type VaultAuth struct {
	// Method is Token or Kubernetes.
	// +kubebuilder:validation:Enum=Token;Kubernetes
	Method string `json:"method"`

	// Token is a Vault token. A file is read again on each use, so an agent may renew it.
	// +optional
	Token *Source `json:"token,omitempty"`

	// Kubernetes signs in with a service account's token.
	// +optional
	Kubernetes *VaultKubernetesAuth `json:"kubernetes,omitempty"`
}

// VaultKubernetesAuth is a role of Vault's Kubernetes auth method.
type VaultKubernetesAuth struct {
	// Role is the Vault role to sign in as.
	Role string `json:"role"`

	// MountPath is where the auth method is mounted. The default is kubernetes.
	// +optional
	// +kubebuilder:validation:Pattern=`^(/?[A-Za-z0-9_][A-Za-z0-9_.-]*)+/?$`
	MountPath string `json:"mountPath,omitempty"`

	// ServiceAccountTokenSource is the token to present. The default is the
	// controller's own, which a namespaced StoreConfig cannot use.
	// +optional
	ServiceAccountTokenSource *Source `json:"serviceAccountTokenSource,omitempty"`
}

// SecretsManagerStore is AWS Secrets Manager in one account and region.
type SecretsManagerStore struct {
	// Region holds the secrets.
	// +kubebuilder:validation:MinLength=1
	Region string `json:"region"`

	// ProviderConfigRef names the AWS ProviderConfig to act with.
	// +optional
	// +kubebuilder:default={"name": "default"}
	ProviderConfigRef *Reference `json:"providerConfigRef,omitempty"`

	// KMSKeyID encrypts the secrets that are made from now on. The default is AWS's own key.
	// +optional
	KMSKeyID string `json:"kmsKeyId,omitempty"`
}

// PluginStore is in the schema so that it can be refused by name.
type PluginStore struct {
	// Endpoint is refused.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// ConfigRef is refused.
	// +optional
	ConfigRef *PluginReference `json:"configRef,omitempty"`
}

// PluginReference is in the schema so that it can be refused by name.
type PluginReference struct {
	// APIVersion is refused.
	APIVersion string `json:"apiVersion"`
	// Kind is refused.
	Kind string `json:"kind"`
	// Name is refused.
	Name string `json:"name"`
}

// Outside reports whether the store is anywhere but in the API server that holds its config.
func (s *StoreSpec) Outside() bool {
	ownServer := s.Kubernetes == nil || s.Kubernetes.Auth.Source == "" || s.Kubernetes.Auth.Source == xpv2.CredentialsSourceNone
	return s.Vault != nil || s.SecretsManager != nil || !ownServer
}
