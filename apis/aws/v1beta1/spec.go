// Package v1beta1 says how to reach AWS.
package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
)

// Config is an AWS ProviderConfig or ClusterProviderConfig of either scope.
//
// +kubebuilder:object:generate=false
type Config interface {
	config.Object

	// GetSpec returns the spec.
	GetSpec() *ProviderConfigSpec
}

// SourceProviderConfig takes the credentials of another config.
const SourceProviderConfig xpv2.CredentialsSource = "ProviderConfig"

// ProviderConfigSpec says whom to act as in AWS, and where. Roles are assumed in
// this order: assumeRoleWithWebIdentity, assumeRoleChain, assumeRole.
//
// +kubebuilder:validation:XValidation:rule="!has(self.assumeRole) || has(self.assumeRole.roleARN) || has(self.assumeRoleARN)",message="assumeRole needs roleARN"
// +kubebuilder:validation:XValidation:rule="!has(self.externalID) || has(self.assumeRoleARN) || has(self.assumeRole)",message="externalID needs a role: set assumeRole.roleARN"
// +kubebuilder:validation:XValidation:rule="!has(self.assumeRoleARN) || !has(self.assumeRole) || !has(self.assumeRole.roleARN) || self.assumeRoleARN == self.assumeRole.roleARN",message="assumeRoleARN and assumeRole.roleARN differ: keep assumeRole.roleARN, or use assumeRoleChain for several roles"
// +kubebuilder:validation:XValidation:rule="!has(self.externalID) || !has(self.assumeRole) || !has(self.assumeRole.externalID) || self.externalID == self.assumeRole.externalID",message="externalID and assumeRole.externalID differ: keep assumeRole.externalID"
// +kubebuilder:validation:XValidation:rule="!has(self.assumeRoleWithWebIdentity) || self.credentials.source in ['InjectedIdentity', 'None']",message="assumeRoleWithWebIdentity takes the place of other credentials: set credentials.source to InjectedIdentity or None"
type ProviderConfigSpec struct {
	// Credentials are the first identity.
	Credentials Credentials `json:"credentials"`

	// AssumeRoleWithWebIdentity exchanges an OpenID Connect token for a role.
	// +optional
	AssumeRoleWithWebIdentity *WebIdentity `json:"assumeRoleWithWebIdentity,omitempty"`

	// AssumeRoleChain are roles to assume in order, each with the credentials of the one before.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:XValidation:rule="has(self.roleARN)",message="each role of the chain needs roleARN"
	AssumeRoleChain []AssumeRole `json:"assumeRoleChain,omitempty"`

	// AssumeRole is the role to act as.
	// +optional
	AssumeRole *AssumeRole `json:"assumeRole,omitempty"`

	// AssumeRoleARN is the older spelling of assumeRole.roleARN.
	// +optional
	AssumeRoleARN RoleARN `json:"assumeRoleARN,omitempty"`

	// ExternalID is the older spelling of assumeRole.externalID.
	// +optional
	// +kubebuilder:validation:MaxLength=1224
	ExternalID string `json:"externalID,omitempty"`

	// Endpoint replaces AWS's own endpoints.
	// +optional
	Endpoint *Endpoint `json:"endpoint,omitempty"`
}

// Secrets returns the Secrets that the spec reads.
func (s *ProviderConfigSpec) Secrets() []common.SecretKeySelector {
	sources := []*config.Source{s.Credentials.Value()}
	if s.AssumeRoleWithWebIdentity != nil {
		sources = append(sources, s.AssumeRoleWithWebIdentity.TokenConfig)
	}
	return config.SecretsOf(sources...)
}

// Base returns the config whose credentials the spec builds on, or nil.
func (s *ProviderConfigSpec) Base() *config.Base {
	if ref := s.Credentials.ProviderConfigRef; ref != nil {
		return &config.Base{Reference: *ref}
	}
	return nil
}

// Credentials are a config's first identity.
//
// +kubebuilder:validation:XValidation:rule="(self.source == 'Secret') == has(self.secretRef)",message="source Secret and secretRef go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'Environment') == has(self.env)",message="source Environment and env go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'Filesystem') == has(self.fs)",message="source Filesystem and fs go together: set both or neither"
// +kubebuilder:validation:XValidation:rule="(self.source == 'ProviderConfig') == has(self.providerConfigRef)",message="source ProviderConfig and providerConfigRef go together: set both or neither"
type Credentials struct {
	// Source is Secret, Environment or Filesystem for the text of a credentials
	// file; InjectedIdentity for whatever the AWS SDK finds; ProviderConfig for
	// another config's identity; None for a web identity or an emulator.
	// +kubebuilder:validation:Enum=None;Secret;InjectedIdentity;Environment;Filesystem;ProviderConfig
	Source xpv2.CredentialsSource `json:"source"`

	config.Selectors `json:",inline"`

	// ProviderConfigRef is the config to build on. Its endpoint is inherited.
	// +optional
	ProviderConfigRef *config.Reference `json:"providerConfigRef,omitempty"`
}

// Value says where the credentials file is.
func (c Credentials) Value() *config.Source {
	return &config.Source{Source: c.Source, Selectors: c.Selectors}
}

// RoleARN is the ARN of an IAM role.
//
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:Pattern=`^arn:[a-z-]+:iam::[0-9]{12}:role/\S+$`
type RoleARN string

// AssumeRole is a role to assume.
type AssumeRole struct {
	// RoleARN names the role.
	// +optional
	RoleARN RoleARN `json:"roleARN,omitempty"`

	// ExternalID is the value that the role's trust policy asks for.
	// +optional
	// +kubebuilder:validation:MaxLength=1224
	ExternalID string `json:"externalID,omitempty"`

	// Tags are the session's tags.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	// +listType=map
	// +listMapKey=key
	Tags []SessionTag `json:"tags,omitempty"`

	// TransitiveTagKeys name the tags that pass on to later roles.
	// +optional
	TransitiveTagKeys []string `json:"transitiveTagKeys,omitempty"`
}

// SessionTag is a tag of a role session.
type SessionTag struct {
	// Key names the tag.
	Key string `json:"key"`
	// Value may be empty.
	Value string `json:"value"`
}

// WebIdentity is a role to assume with an OpenID Connect token.
type WebIdentity struct {
	// RoleARN names the role. The default is $AWS_ROLE_ARN.
	// +optional
	RoleARN RoleARN `json:"roleARN,omitempty"`

	// RoleSessionName shows in CloudTrail. The default is trimtab.
	// +optional
	RoleSessionName string `json:"roleSessionName,omitempty"`

	// TokenConfig is the token. The default is the file at
	// $AWS_WEB_IDENTITY_TOKEN_FILE, or where EKS mounts it.
	// +optional
	TokenConfig *config.Source `json:"tokenConfig,omitempty"`
}

// Endpoint replaces AWS's own endpoints.
type Endpoint struct {
	// URL is where calls go.
	URL EndpointURL `json:"url"`

	// HostnameImmutable keeps the SDK from adding a prefix to the host.
	// +optional
	HostnameImmutable *bool `json:"hostnameImmutable,omitempty"`

	// PartitionID is the partition, such as aws-cn. It chooses the region for IAM.
	// +optional
	// +kubebuilder:validation:Enum=aws;aws-cn;aws-us-gov;aws-iso;aws-iso-b;aws-iso-e;aws-iso-f;aws-eusc
	PartitionID string `json:"partitionId,omitempty"`

	// SigningName replaces the service's name in signatures.
	// +optional
	SigningName string `json:"signingName,omitempty"`

	// SigningRegion replaces the region in signatures.
	// +optional
	SigningRegion string `json:"signingRegion,omitempty"`

	// SigningMethod can only be v4.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 'v4'",message="signingMethod can only be v4, the one method that these services accept"
	SigningMethod string `json:"signingMethod,omitempty"`

	// Source tells the SDK whether the URL is AWS's own (ServiceMetadata) or not (Custom).
	// +optional
	// +kubebuilder:validation:Enum=ServiceMetadata;Custom
	Source string `json:"source,omitempty"`
}

// EndpointURL is one URL, or a pattern for one per service and region.
//
// +kubebuilder:validation:XValidation:rule="(self.type == 'Static') == has(self.static) && (self.type == 'Dynamic') == has(self.dynamic)",message="give only static for type Static, or only dynamic for type Dynamic"
type EndpointURL struct {
	// Type is Static or Dynamic.
	// +kubebuilder:validation:Enum=Static;Dynamic
	Type string `json:"type"`

	// Static is the URL of every service, such as http://localstack:4566.
	// +optional
	// +kubebuilder:validation:Pattern=`^https?://[^/@\s]+(/\S*)?$`
	Static string `json:"static,omitempty"`

	// Dynamic makes PROTOCOL://SERVICE.REGION.HOST, and PROTOCOL://iam.HOST.
	// +optional
	Dynamic *DynamicURL `json:"dynamic,omitempty"`
}

// DynamicURL is a pattern for a URL per service and region.
type DynamicURL struct {
	// Protocol is http or https.
	// +kubebuilder:validation:Enum=http;https
	Protocol string `json:"protocol"`

	// Host is the domain, such as amazonaws.com, with a port if need be.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9.-]+(:[0-9]+)?$`
	Host string `json:"host"`
}
