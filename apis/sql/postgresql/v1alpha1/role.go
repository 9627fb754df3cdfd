package v1alpha1

import (
	"github.com/trimtab-cloud/trimtab/apis/common"
)

// RoleParameters describe a PostgreSQL role. Dropping it hands what it owns to the administrator.
//
// +trimtab:kind:plural=roles
// +trimtab:column:name=LOGIN,path=.status.atProvider.login
type RoleParameters struct {
	// Privileges are the role's attributes.
	// +optional
	Privileges *RolePrivileges `json:"privileges,omitempty" field:"mutable"`

	// ConnectionLimit is how many sessions it can have, or -1 for any number.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	ConnectionLimit *int32 `json:"connectionLimit,omitempty" field:"mutable"`

	// ConfigurationParameters are the settings that its sessions start with. Any other is reset.
	// +optional
	ConfigurationParameters []RoleParameter `json:"configurationParameters,omitzero" field:"mutable,exact,fold"`

	// PasswordSecretRef holds the password. Without it, a role that may log in gets a generated one.
	// +optional
	PasswordSecretRef *common.SecretKeySelector `json:"passwordSecretRef,omitempty" field:"local"`

	// PasswordRotationTrigger is a time in RFC 3339. Once that has come, a generated password from before it is replaced.
	// +optional
	PasswordRotationTrigger *string `json:"passwordRotationTrigger,omitempty" field:"local"`

	// Rotation gives each new password to the other of two logins, NAME_a and NAME_b, which act
	// as this role. Applications then have to read the username with the password.
	// +optional
	Rotation *common.Rotation `json:"rotation,omitempty" field:"local"`

	// Database is the one that `trimtab connection -o url` opens. It grants nothing.
	// +optional
	Database *string `json:"database,omitempty" field:"local"`
}

// RolePrivileges are the attributes of a role. One that is left out is not managed.
type RolePrivileges struct {
	// SuperUser needs an administrator who is one, which RDS and Cloud SQL do not have.
	// +optional
	SuperUser *bool `json:"superUser,omitempty"`

	// CreateDB lets it create databases.
	// +optional
	CreateDB *bool `json:"createDb,omitempty"`

	// CreateRole lets it create roles.
	// +optional
	CreateRole *bool `json:"createRole,omitempty"`

	// Login lets it sign in.
	// +optional
	Login *bool `json:"login,omitempty"`

	// Inherit gives it the privileges of the roles that it is a member of.
	// +optional
	Inherit *bool `json:"inherit,omitempty"`

	// Replication lets it stream changes.
	// +optional
	Replication *bool `json:"replication,omitempty"`

	// BypassRLS exempts it from row-level security.
	// +optional
	BypassRLS *bool `json:"bypassRls,omitempty"`
}

// RoleParameter is one setting.
type RoleParameter struct {
	// Name of the setting, such as statement_timeout.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*$`
	Name string `json:"name" field:"key"`

	// Value is its text. A list, such as search_path, is separated by commas.
	// +optional
	Value string `json:"value,omitempty"`
}

// RoleObservation is what the server reports of a role.
type RoleObservation struct {
	// Login is the name that the published password signs in with.
	Login string `json:"login,omitempty"`

	// LastPasswordChange is when Trimtab set that password, in RFC 3339.
	LastPasswordChange string `json:"lastPasswordChange,omitempty"`

	// PrivilegesAsClauses are its attributes, as SQL has them.
	PrivilegesAsClauses []string `json:"privilegesAsClauses,omitempty"`

	// ConfigurationParameters are its settings.
	ConfigurationParameters []RoleParameter `json:"configurationParameters,omitempty"`
}
