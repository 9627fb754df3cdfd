// Package apis gathers Trimtab's API types.
package apis

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

//go:generate go run -C .. ./hack/gen

// NewScheme returns a scheme with all of Trimtab's kinds and Kubernetes' core group.
func NewScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := append(groups(), corev1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	return s
}
