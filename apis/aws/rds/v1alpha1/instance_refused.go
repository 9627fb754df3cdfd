package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// RefusedInstanceFields are in the schema so that the refusal can say why, where
// a plain unknown field could not.
type RefusedInstanceFields struct {
	// CustomIAMInstanceProfile is refused: it is for RDS Custom.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="customIAMInstanceProfile is not supported: it is for RDS Custom"
	CustomIAMInstanceProfile *string `json:"customIAMInstanceProfile,omitempty" field:"refused"`

	// DBSecurityGroups is refused: it is for instances outside a VPC.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbSecurityGroups is not supported: it is for instances outside a VPC"
	DBSecurityGroups []string `json:"dbSecurityGroups,omitzero" field:"refused"`

	// DBSystemID is refused: it is for Oracle.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbSystemID is not supported: it is for Oracle"
	DBSystemID *string `json:"dbSystemID,omitempty" field:"refused"`

	// DomainAuthSecretARN is refused: it is for SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainAuthSecretARN is not supported: it is for SQL Server"
	DomainAuthSecretARN *string `json:"domainAuthSecretARN,omitempty" field:"refused"`

	// DomainDNSIPs is refused: it is for SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainDNSIPs is not supported: it is for SQL Server"
	DomainDNSIPs []string `json:"domainDNSIPs,omitzero" field:"refused"`

	// DomainFqdn is refused: it is for SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainFqdn is not supported: it is for SQL Server"
	DomainFqdn *string `json:"domainFqdn,omitempty" field:"refused"`

	// DomainOu is refused: it is for SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainOu is not supported: it is for SQL Server"
	DomainOu *string `json:"domainOu,omitempty" field:"refused"`

	// NcharCharacterSetName is refused: it is for Oracle.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="ncharCharacterSetName is not supported: it is for Oracle"
	NcharCharacterSetName *string `json:"ncharCharacterSetName,omitempty" field:"refused"`

	// ProcessorFeatures is refused: it is for Oracle and SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="processorFeatures is not supported: it is for Oracle and SQL Server"
	ProcessorFeatures []ProcessorFeature `json:"processorFeatures,omitzero" field:"refused"`

	// SourceDBClusterID is refused: it is for replicas of Multi-AZ clusters.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBClusterID is not supported: it is for replicas of Multi-AZ clusters"
	SourceDBClusterID *string `json:"sourceDBClusterID,omitempty" field:"refused"`

	// SourceDBClusterIDRef is refused: it is for replicas of Multi-AZ clusters.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBClusterIDRef is not supported: it is for replicas of Multi-AZ clusters"
	SourceDBClusterIDRef *xpv2.Reference `json:"sourceDBClusterIDRef,omitempty" field:"refused"`

	// SourceDBClusterIDSelector is refused: it is for replicas of Multi-AZ clusters.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBClusterIDSelector is not supported: it is for replicas of Multi-AZ clusters"
	SourceDBClusterIDSelector *xpv2.Selector `json:"sourceDBClusterIDSelector,omitempty" field:"refused"`

	// TDECredentialARN is refused: it is for Oracle and SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="tdeCredentialARN is not supported: it is for Oracle and SQL Server"
	TDECredentialARN *string `json:"tdeCredentialARN,omitempty" field:"refused"`

	// TDECredentialPassword is refused: it is for Oracle and SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="tdeCredentialPassword is not supported: it is for Oracle and SQL Server"
	TDECredentialPassword *string `json:"tdeCredentialPassword,omitempty" field:"refused,secret"`

	// Timezone is refused: it is for SQL Server and Db2.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="timezone is not supported: it is for SQL Server and Db2"
	Timezone *string `json:"timezone,omitempty" field:"refused"`
}

// ProcessorFeature is an instance's count of cores or threads.
type ProcessorFeature struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
}
