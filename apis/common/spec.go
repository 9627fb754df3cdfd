package common

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// Tag is an AWS tag.
type Tag struct {
	// Key names the tag. The prefixes aws:, rds: and trimtab.io/ are reserved.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('aws:') && !self.startsWith('rds:') && !self.startsWith('trimtab.io/')",message="the tag prefixes aws:, rds: and trimtab.io/ are reserved: choose another key"
	Key string `json:"key" field:"key"`

	// Value may be empty.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Value string `json:"value,omitempty"`
}

// ObservedTag is an AWS tag as the cloud reports it.
type ObservedTag struct {
	// Key names the tag.
	Key string `json:"key,omitempty"`
	// Value may be empty.
	Value string `json:"value,omitempty"`
}

// SecretKeySelector names one key of a Secret.
type SecretKeySelector struct {
	// Name of the Secret.
	Name string `json:"name"`

	// Namespace of the Secret. A cluster-scoped object must give it; a
	// namespaced one reaches only its own namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Key within the Secret.
	Key string `json:"key"`
}

// ObjectReference names an object of any kind that has an ARN in its status.
type ObjectReference struct {
	// APIVersion of the object. It may be left out for a kind that Trimtab serves.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`

	// Kind of the object, such as DBCluster.
	Kind string `json:"kind"`

	// Name of the object.
	Name string `json:"name"`

	// FieldPath is where the object holds its ARN. By default that is
	// status.atProvider.arn, or the field named after the kind, such as
	// status.atProvider.dbClusterARN.
	// +optional
	// +kubebuilder:validation:Pattern=`^status\.`
	FieldPath string `json:"fieldPath,omitempty"`
}

// Publishing says where connection details go besides writeConnectionSecretToRef.
type Publishing struct {
	// PublishConnectionDetailsTo writes the connection details to a secret store.
	// +optional
	PublishConnectionDetailsTo *StoreTarget `json:"publishConnectionDetailsTo,omitempty"`

	// PublishProviderConfigTo writes a ProviderConfig that acts with what this
	// object made. Only AccessKey, IAM's Role and the database servers accept it.
	// +optional
	PublishProviderConfigTo *ProviderConfigTarget `json:"publishProviderConfigTo,omitempty"`
}

// StoreTarget is an entry in a secret store.
type StoreTarget struct {
	// Name of the entry, within the store's scope.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9_.-]*$') && !self.contains('..')",message="use letters, digits, '_', '-' and single dots: an entry cannot leave the store's scope"
	Name string `json:"name"`

	// Metadata is put on the entry.
	// +optional
	Metadata *StoreMetadata `json:"metadata,omitempty"`

	// ConfigRef names the StoreConfig.
	// +optional
	// +kubebuilder:default={"name": "default"}
	ConfigRef *xpv2.Reference `json:"configRef,omitempty"`
}

// StoreMetadata describes an entry in a secret store.
type StoreMetadata struct {
	// Labels become Secret labels, Vault custom metadata or AWS tags.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are for Kubernetes stores only.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Type is the Secret's type, for Kubernetes stores only.
	// +optional
	Type string `json:"type,omitempty"`
}

// ProviderConfigTarget names a ProviderConfig to write.
type ProviderConfigTarget struct {
	// Name of the ProviderConfig. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`

	// SSLMode is for a database's config. require encrypts; verify-full also checks the
	// server's certificate, which is the default. A new config for provider-sql, which lacks
	// the clouds' CAs, gets require. Left out, the setting is then yours to edit.
	// +optional
	// +kubebuilder:validation:Enum=require;verify-full
	SSLMode string `json:"sslMode,omitempty"`
}
