// Package v1alpha1 holds the kinds of AWS Resource Access Manager.
//
// +groupName=ram.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1alpha1
