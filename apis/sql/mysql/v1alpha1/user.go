package v1alpha1

import (
	"github.com/trimtab-cloud/trimtab/apis/common"
)

// UserParameters describe a MySQL account. Its external name is USER or USER@HOST, and the default host is %.
//
// +trimtab:kind:plural=users
// +trimtab:emptyParameters
type UserParameters struct {
	// PasswordSecretRef holds the password. Without it, an account whose plugin takes one gets a generated one.
	// +optional
	PasswordSecretRef *common.SecretKeySelector `json:"passwordSecretRef,omitempty" field:"local"`

	// Rotation keeps the old password as the second one of the account.
	// +optional
	Rotation *common.Rotation `json:"rotation,omitempty" field:"local"`

	// AuthenticationPlugin signs it in by other means than a password of Trimtab's.
	// +optional
	AuthenticationPlugin *AuthenticationPlugin `json:"authenticationPlugin,omitempty" field:"mutable"`

	// ResourceOptions limit its use of the server.
	// +optional
	ResourceOptions *ResourceOptions `json:"resourceOptions,omitempty" field:"mutable"`

	// Database is the one that `trimtab connection -o url` opens. It grants nothing.
	// +optional
	Database *string `json:"database,omitempty" field:"local"`

	// BinLog is false to keep the statements out of the binary log, which the administrator has to be allowed.
	// +optional
	BinLog *bool `json:"binlog,omitempty" field:"local"`
}

// AuthenticationPlugin is how an account signs in.
type AuthenticationPlugin struct {
	// Name of the plugin, such as AWSAuthenticationPlugin.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_]+$`
	Name string `json:"name"`

	// AuthString is what the plugin is given, such as RDS.
	// +optional
	AuthString *string `json:"authString,omitempty"`
}

// ResourceOptions are limits, of which 0 is none.
type ResourceOptions struct {
	// MaxQueriesPerHour limits its statements.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxQueriesPerHour *int32 `json:"maxQueriesPerHour,omitempty"`

	// MaxUpdatesPerHour limits its writes.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxUpdatesPerHour *int32 `json:"maxUpdatesPerHour,omitempty"`

	// MaxConnectionsPerHour limits its sign-ins.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxConnectionsPerHour *int32 `json:"maxConnectionsPerHour,omitempty"`

	// MaxUserConnections limits its sessions.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxUserConnections *int32 `json:"maxUserConnections,omitempty"`
}

// UserObservation is what the server reports of an account.
type UserObservation struct {
	// AuthenticationPlugin is how it signs in, without any password's hash.
	AuthenticationPlugin *AuthenticationPlugin `json:"authenticationPlugin,omitempty"`

	// ResourceOptionsAsClauses are its limits, as SQL has them.
	ResourceOptionsAsClauses []string `json:"resourceOptionsAsClauses,omitempty"`

	// LastPasswordChange is when Trimtab set its password, in RFC 3339.
	LastPasswordChange string `json:"lastPasswordChange,omitempty"`
}
