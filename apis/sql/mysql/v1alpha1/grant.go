package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// GrantParameters describe an account's privileges on the server, a database or a table.
// There it loses any privilege that no Grant gives it.
//
// +trimtab:kind:plural=grants
// +kubebuilder:validation:XValidation:rule="has(self.user) || has(self.userRef) || has(self.userSelector)",message="set user, userRef or userSelector"
type GrantParameters struct {
	// User is USER or USER@HOST.
	// +optional
	// +kubebuilder:validation:MinLength=1
	User *string `json:"user,omitempty" field:"immutable" ref:"User.mysql.sql.crossplane.io"`

	// UserRef names the User that gives user.
	// +optional
	UserRef *xpv2.Reference `json:"userRef,omitempty" field:"local"`

	// UserSelector selects that object by label.
	// +optional
	UserSelector *xpv2.Selector `json:"userSelector,omitempty" field:"local"`

	// Privileges are words such as SELECT, ALL or GRANT OPTION.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z_]+( [A-Za-z0-9]+){0,3}$`
	Privileges []string `json:"privileges" field:"mutable,set"`

	// Database is a name, and no pattern. "*", the default, is the whole server.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Database *string `json:"database,omitempty" field:"immutable" ref:"Database.mysql.sql.crossplane.io"`

	// DatabaseRef names the Database that gives database.
	// +optional
	DatabaseRef *xpv2.Reference `json:"databaseRef,omitempty" field:"local"`

	// DatabaseSelector selects that object by label.
	// +optional
	DatabaseSelector *xpv2.Selector `json:"databaseSelector,omitempty" field:"local"`

	// Table is a name. "*", the default, is the whole database.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Table *string `json:"table,omitempty" field:"immutable"`

	// BinLog is false to keep the statements out of the binary log, which the administrator has to be allowed.
	// +optional
	BinLog *bool `json:"binlog,omitempty" field:"local"`
}

// GrantObservation is what the server reports of a grant.
type GrantObservation struct {
	// Privileges are all that the account has there.
	Privileges []string `json:"privileges,omitempty"`
}
