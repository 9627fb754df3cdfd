// Package v1beta1 holds the Service Networking kinds.
// +groupName=servicenetworking.gcp.crossplane.io
// +kubebuilder:object:generate=true
package v1beta1
