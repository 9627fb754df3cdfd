// Package v1beta1 holds the Cloud SQL kinds.
// +groupName=database.gcp.crossplane.io
// +kubebuilder:object:generate=true
package v1beta1
