package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// SchemaParameters describe a schema of a PostgreSQL database.
//
// +trimtab:kind:plural=schemas
// +trimtab:column:name=DATABASE,path=.status.atProvider.database
type SchemaParameters struct {
	// Database is the one that it is in. By default that is the config's defaultDatabase.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Database *string `json:"database,omitempty" field:"immutable" ref:"Database.postgresql.sql.crossplane.io"`

	// DatabaseRef names the Database that gives database.
	// +optional
	DatabaseRef *xpv2.Reference `json:"databaseRef,omitempty" field:"local"`

	// DatabaseSelector selects that object by label.
	// +optional
	DatabaseSelector *xpv2.Selector `json:"databaseSelector,omitempty" field:"local"`

	// Role is its owner. By default that is the administrator.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Role *string `json:"role,omitempty" field:"mutable" ref:"Role.postgresql.sql.crossplane.io"`

	// RoleRef names the Role that gives role.
	// +optional
	RoleRef *xpv2.Reference `json:"roleRef,omitempty" field:"local"`

	// RoleSelector selects that object by label.
	// +optional
	RoleSelector *xpv2.Selector `json:"roleSelector,omitempty" field:"local"`

	// RevokePublicOnSchema takes away whatever PUBLIC may do in it.
	// +optional
	RevokePublicOnSchema *bool `json:"revokePublicOnSchema,omitempty" field:"mutable"`

	// DropBehavior is CASCADE to let a deletion drop its tables and all else in it. With RESTRICT, only an empty one is dropped.
	// +optional
	// +kubebuilder:default=RESTRICT
	// +kubebuilder:validation:Enum=CASCADE;RESTRICT
	DropBehavior *string `json:"dropBehavior,omitempty" field:"local"`
}

// SchemaObservation is what the server reports of a schema.
type SchemaObservation struct {
	// Database is the one that it is in.
	Database string `json:"database,omitempty"`
}
