// Package v1beta1 holds the kinds of AWS Identity and Access Management.
//
// +groupName=iam.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1beta1
