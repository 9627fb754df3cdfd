// Package v1beta1 holds DBSubnetGroup and RDSInstance.
//
// +groupName=database.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1beta1
