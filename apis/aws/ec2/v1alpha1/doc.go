// Package v1alpha1 holds SecurityGroupRule.
//
// +groupName=ec2.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1alpha1
