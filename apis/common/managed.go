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

	// Parameters returns a pointer to spec.forProvider, for code that serves every kind.
	Parameters() any
	// SameSpec reports whether other is of the same type and has a deeply equal spec.
	SameSpec(other Managed) bool
	// CopyStatusFrom replaces the status with a shallow copy of other's. It
	// panics if other is of another type.
	CopyStatusFrom(other Managed)
	// Assign replaces the whole object with a shallow copy of from. It panics if
	// from is of another type.
	Assign(from Managed)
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

// Keepsake is a spec.forProvider whose resource is deleted only if the spec asks for that, whatever the policies allow.
//
// +kubebuilder:object:generate=false
type Keepsake interface{ OutlivesObject() bool }
