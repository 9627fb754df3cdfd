package rig

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Object reads a manifest that is part of the program, so a mistake in it panics.
func Object(format string, args ...any) *unstructured.Unstructured {
	var u unstructured.Unstructured
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &u); err != nil {
		panic(err)
	}
	return &u
}

// AWSCredentials is a Secret, named aws, with keys to the sandbox's default account.
func AWSCredentials(namespace string) *unstructured.Unstructured {
	return Object(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: aws},
		stringData: {credentials: "[default]\naws_access_key_id = sandbox\naws_secret_access_key = sandbox\n"}}`, namespace)
}
