// Package common holds what every Trimtab kind shares: references, publishing
// options, the status block and the names of annotations and labels.
//
// +kubebuilder:object:generate=true
package common
