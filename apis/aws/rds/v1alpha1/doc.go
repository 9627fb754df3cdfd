// Package v1alpha1 holds the RDS kinds: clusters, instances and their
// parameter groups.
//
// +groupName=rds.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1alpha1
