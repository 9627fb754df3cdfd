//go:build pins

// Package pins keeps two k8s.io staging modules in go.mod. k8s.io/kubernetes
// requires them at v0.0.0, which does not exist, so without these imports
// `go mod tidy` drops our versions and `go list -m all` fails.
package pins

import (
	_ "k8s.io/cri-streaming/pkg/streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
