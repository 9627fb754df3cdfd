// Package v1alpha1 holds the kinds of AWS Key Management Service.
//
// +groupName=kms.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1alpha1
