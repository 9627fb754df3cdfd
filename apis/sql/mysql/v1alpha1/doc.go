// Package v1alpha1 holds what lives in a MySQL server.
//
// +groupName=mysql.sql.crossplane.io
// +kubebuilder:object:generate=true
package v1alpha1
