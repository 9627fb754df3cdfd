package common

import "github.com/crossplane/crossplane-runtime/v2/pkg/resource"

// Managed is an object of any managed kind, in either scope.
//
// +kubebuilder:object:generate=false
type Managed interface {
	resource.Managed

	// GetPublishing returns the publishing options of the spec.
	GetPublishing() *Publishing
	// GetStatus returns the part of the status that all kinds share.
	GetStatus() *Status
}

// Typed is a Managed whose spec.forProvider is P and whose status.atProvider
// is O. Both scopes of a kind implement the same Typed.
//
// +kubebuilder:object:generate=false
type Typed[P, O any] interface {
	Managed

	GetForProvider() *P
	GetAtProvider() *O
}
