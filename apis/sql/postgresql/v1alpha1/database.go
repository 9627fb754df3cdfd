package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// DatabaseParameters describe a PostgreSQL database.
//
// +trimtab:kind:plural=databases
// +trimtab:column:name=OWNER,path=.status.atProvider.owner
type DatabaseParameters struct {
	// Owner is a role. By default it is the administrator.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Owner *string `json:"owner,omitempty" field:"mutable" ref:"Role.postgresql.sql.crossplane.io"`

	// OwnerRef names the Role that gives owner.
	// +optional
	OwnerRef *xpv2.Reference `json:"ownerRef,omitempty" field:"local"`

	// OwnerSelector selects that object by label.
	// +optional
	OwnerSelector *xpv2.Selector `json:"ownerSelector,omitempty" field:"local"`

	// Template is the database to copy.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Template *string `json:"template,omitempty" field:"createOnly"`

	// Strategy is how that is copied.
	// +optional
	// +kubebuilder:validation:Enum=WAL_LOG;FILE_COPY
	Strategy *string `json:"strategy,omitempty" field:"createOnly"`

	// Encoding is a character set, such as UTF8. One that is not the template's needs template0.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Encoding *string `json:"encoding,omitempty" field:"immutable"`

	// LCCollate is the locale that sorts text.
	// +optional
	// +kubebuilder:validation:MinLength=1
	LCCollate *string `json:"lcCollate,omitempty" field:"immutable"`

	// LCCType is the locale that classifies characters.
	// +optional
	// +kubebuilder:validation:MinLength=1
	LCCType *string `json:"lcCType,omitempty" field:"immutable"`

	// Tablespace holds its files.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Tablespace *string `json:"tablespace,omitempty" field:"immutable"`

	// AllowConnections is false to keep everyone out.
	// +optional
	AllowConnections *bool `json:"allowConnections,omitempty" field:"mutable"`

	// ConnectionLimit is how many sessions it takes, or -1 for any number.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	ConnectionLimit *int32 `json:"connectionLimit,omitempty" field:"mutable"`

	// IsTemplate lets any role with CREATEDB copy it.
	// +optional
	IsTemplate *bool `json:"isTemplate,omitempty" field:"mutable"`

	// AllowDataLoss lets a deletion drop the database although it holds tables.
	// +optional
	AllowDataLoss *bool `json:"allowDataLoss,omitempty" field:"local"`
}

// DatabaseObservation is what the server reports of a database.
type DatabaseObservation struct {
	// Owner is a role.
	Owner string `json:"owner,omitempty"`
}
