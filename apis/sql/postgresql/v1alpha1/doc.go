// Package v1alpha1 holds what lives in a PostgreSQL server.
//
// +groupName=postgresql.sql.crossplane.io
// +kubebuilder:object:generate=true
package v1alpha1
