package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// GrantParameters describe a role's membership of another, or its privileges on some objects.
// On those objects it loses any privilege that no Grant or DefaultPrivileges gives it.
//
// +trimtab:kind:plural=grants
// +trimtab:column:name=ON,path=.status.atProvider.on
// +kubebuilder:validation:XValidation:rule="has(self.role) || has(self.roleRef) || has(self.roleSelector)",message="set role, roleRef or roleSelector"
type GrantParameters struct {
	// Role gets the privileges. It may be PUBLIC.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Role *string `json:"role,omitempty" field:"immutable" ref:"Role.postgresql.sql.crossplane.io"`

	// RoleRef names the Role that gives role.
	// +optional
	RoleRef *xpv2.Reference `json:"roleRef,omitempty" field:"local"`

	// RoleSelector selects that object by label.
	// +optional
	RoleSelector *xpv2.Selector `json:"roleSelector,omitempty" field:"local"`

	// MemberOf is a role to make it a member of, in place of privileges.
	// +optional
	// +kubebuilder:validation:MinLength=1
	MemberOf *string `json:"memberOf,omitempty" field:"mutable" ref:"Role.postgresql.sql.crossplane.io"`

	// MemberOfRef names the Role that gives memberOf.
	// +optional
	MemberOfRef *xpv2.Reference `json:"memberOfRef,omitempty" field:"local"`

	// MemberOfSelector selects that object by label.
	// +optional
	MemberOfSelector *xpv2.Selector `json:"memberOfSelector,omitempty" field:"local"`

	// WithInherit says whether a member has that role's privileges without SET ROLE. It needs PostgreSQL 16.
	// +optional
	WithInherit *bool `json:"withInherit,omitempty" field:"mutable"`

	// Privileges are words such as SELECT, or ALL.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z]+( [A-Za-z]+)?$`
	Privileges []string `json:"privileges,omitzero" field:"mutable,set"`

	// WithOption is GRANT to let it pass the privileges on, or ADMIN a membership. The default is NONE.
	// +optional
	// +kubebuilder:validation:Enum=ADMIN;GRANT;NONE
	WithOption *string `json:"withOption,omitempty" field:"mutable"`

	// Database holds the objects or, with none, is the object. By default it is the config's defaultDatabase.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Database *string `json:"database,omitempty" field:"immutable" ref:"Database.postgresql.sql.crossplane.io"`

	// DatabaseRef names the Database that gives database.
	// +optional
	DatabaseRef *xpv2.Reference `json:"databaseRef,omitempty" field:"local"`

	// DatabaseSelector selects that object by label.
	// +optional
	DatabaseSelector *xpv2.Selector `json:"databaseSelector,omitempty" field:"local"`

	// Schema holds the tables, sequences or routines or, with none, is the object.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Schema *string `json:"schema,omitempty" field:"mutable" ref:"Schema.postgresql.sql.crossplane.io"`

	// SchemaRef names the Schema that gives schema.
	// +optional
	SchemaRef *xpv2.Reference `json:"schemaRef,omitempty" field:"local"`

	// SchemaSelector selects that object by label.
	// +optional
	SchemaSelector *xpv2.Selector `json:"schemaSelector,omitempty" field:"local"`

	// Tables are the objects, views included. "*" is all of the schema, as they are at each poll.
	// +optional
	// +kubebuilder:validation:MinItems=1
	Tables []string `json:"tables,omitzero" field:"mutable,set"`

	// Columns narrow the privileges on named tables to these.
	// +optional
	// +kubebuilder:validation:MinItems=1
	Columns []string `json:"columns,omitzero" field:"mutable,set"`

	// Sequences are the objects. "*" is all of the schema.
	// +optional
	// +kubebuilder:validation:MinItems=1
	Sequences []string `json:"sequences,omitzero" field:"mutable,set"`

	// Routines are the objects: functions and procedures.
	// +optional
	// +kubebuilder:validation:MinItems=1
	Routines []Routine `json:"routines,omitzero" field:"mutable"`

	// ForeignDataWrappers are the objects.
	// +optional
	// +kubebuilder:validation:MinItems=1
	ForeignDataWrappers []string `json:"foreignDataWrappers,omitzero" field:"mutable,set"`

	// ForeignServers are the objects.
	// +optional
	// +kubebuilder:validation:MinItems=1
	ForeignServers []string `json:"foreignServers,omitzero" field:"mutable,set"`

	// RevokePublicOnDB takes away PUBLIC's privileges on the database, so that only those who are granted CONNECT can.
	// +optional
	RevokePublicOnDB *bool `json:"revokePublicOnDb,omitempty" field:"mutable"`
}

// Routine names a function or a procedure.
type Routine struct {
	// Name is its name, or "*" for all of the schema.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Args are the types of its arguments. One that is not built in needs its schema.
	// +optional
	Args []string `json:"args,omitzero"`
}

// GrantObservation is what a grant is about.
type GrantObservation struct {
	// On is the sort of its objects.
	On string `json:"on,omitempty"`
}

// DefaultPrivilegesParameters describe a role's privileges on the objects that another will create.
//
// +trimtab:kind:plural=defaultprivileges
// +kubebuilder:validation:XValidation:rule="has(self.role) || has(self.roleRef) || has(self.roleSelector)",message="set role, roleRef or roleSelector"
// +kubebuilder:validation:XValidation:rule="has(self.targetRole) || has(self.targetRoleRef) || has(self.targetRoleSelector)",message="set targetRole, targetRoleRef or targetRoleSelector"
type DefaultPrivilegesParameters struct {
	// Role gets the privileges. It may be PUBLIC.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Role *string `json:"role,omitempty" field:"immutable" ref:"Role.postgresql.sql.crossplane.io"`

	// RoleRef names the Role that gives role.
	// +optional
	RoleRef *xpv2.Reference `json:"roleRef,omitempty" field:"local"`

	// RoleSelector selects that object by label.
	// +optional
	RoleSelector *xpv2.Selector `json:"roleSelector,omitempty" field:"local"`

	// TargetRole is the one that creates the objects.
	// +optional
	// +kubebuilder:validation:MinLength=1
	TargetRole *string `json:"targetRole,omitempty" field:"immutable" ref:"Role.postgresql.sql.crossplane.io"`

	// TargetRoleRef names the Role that gives targetRole.
	// +optional
	TargetRoleRef *xpv2.Reference `json:"targetRoleRef,omitempty" field:"local"`

	// TargetRoleSelector selects that object by label.
	// +optional
	TargetRoleSelector *xpv2.Selector `json:"targetRoleSelector,omitempty" field:"local"`

	// ObjectType is the sort of the objects.
	// +kubebuilder:validation:Enum=table;sequence;function;schema;type
	ObjectType string `json:"objectType" field:"immutable"`

	// Privileges are words such as SELECT, or ALL.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z]+( [A-Za-z]+)?$`
	Privileges []string `json:"privileges" field:"mutable,set"`

	// WithOption is GRANT to let it pass the privileges on. The default is NONE.
	// +optional
	// +kubebuilder:validation:Enum=ADMIN;GRANT;NONE
	WithOption *string `json:"withOption,omitempty" field:"mutable"`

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

	// Schema limits them to the objects that are created there.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Schema *string `json:"schema,omitempty" field:"immutable" ref:"Schema.postgresql.sql.crossplane.io"`

	// SchemaRef names the Schema that gives schema.
	// +optional
	SchemaRef *xpv2.Reference `json:"schemaRef,omitempty" field:"local"`

	// SchemaSelector selects that object by label.
	// +optional
	SchemaSelector *xpv2.Selector `json:"schemaSelector,omitempty" field:"local"`
}

// DefaultPrivilegesObservation is what default privileges are about.
type DefaultPrivilegesObservation struct {
	// On is the sort of their objects.
	On string `json:"on,omitempty"`
}
