// Package v1beta1 holds the Compute Engine kinds.
// +groupName=compute.gcp.crossplane.io
// +kubebuilder:object:generate=true
package v1beta1
