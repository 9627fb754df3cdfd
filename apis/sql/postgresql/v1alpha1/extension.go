package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// ExtensionParameters describe an extension of a PostgreSQL database. It is dropped only if nothing depends on it.
//
// +trimtab:kind:plural=extensions
// +trimtab:column:name=VERSION,path=.status.atProvider.version
type ExtensionParameters struct {
	// Extension is its name, such as pgcrypto.
	// +kubebuilder:validation:MinLength=1
	Extension string `json:"extension" field:"immutable"`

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

	// Schema holds its objects. By default that is the extension's own choice, or else public.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Schema *string `json:"schema,omitempty" field:"mutable"`

	// Version is the one to install, or to update to.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Version *string `json:"version,omitempty" field:"mutable"`
}

// ExtensionObservation is what the server reports of an extension.
type ExtensionObservation struct {
	// Version is the one that is installed.
	Version string `json:"version,omitempty"`
}
