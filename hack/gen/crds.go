package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// definition is a CRD without a status.
type definition struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                  `json:"metadata"`
	Spec            extv1.CustomResourceDefinitionSpec `json:"spec"`
}

// finishCRDs adds to controller-gen's CRDs what markers cannot say, and files
// them by group, version and kind, so that one is found without parsing the rest.
func finishCRDs(drafts string) error {
	entries, err := os.ReadDir(drafts)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(drafts, entry.Name()))
		if err != nil {
			return err
		}
		var crd definition
		if err := yaml.Unmarshal(data, &crd); err != nil {
			return fmt.Errorf("read %s: %w", entry.Name(), err)
		}
		version := crd.Spec.Versions[0]
		if crd.Spec.Scope == extv1.ClusterScoped {
			requireSecretNamespaces(version.Schema.OpenAPIV3Schema)
		}
		defaultStatus(version.Schema.OpenAPIV3Schema)
		if data, err = json.MarshalIndent(crd, "", "  "); err != nil {
			return err
		}
		name := fmt.Sprintf("%s_%s_%s.json", crd.Spec.Group, version.Name, crd.Spec.Names.Kind)
		if err := os.WriteFile(filepath.Join(crdDir, name), append(data, '\n'), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// defaultStatus gives an object a status before the controller has seen it.
// Argo CD and kstatus both take an object without one for healthy.
func defaultStatus(root *extv1.JSONSchemaProps) {
	if status, has := root.Properties["status"]; has {
		status.Default = &extv1.JSON{Raw: []byte(`{"observedGeneration":0}`)}
		root.Properties["status"] = status
	}
}

// writeOutlines puts all CRDs into one file, a line each, without their schemas.
func writeOutlines() error {
	files, _ := filepath.Glob(crdDir + "/*.json") // fails only on a bad pattern
	var outlines bytes.Buffer
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		var crd definition
		if err := json.Unmarshal(data, &crd); err != nil {
			return fmt.Errorf("read %s: %w", file, err)
		}
		crd.Spec.Versions[0].Schema = nil
		if err := json.NewEncoder(&outlines).Encode(crd); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(crdDir, "outlines.jsonl"), outlines.Bytes(), 0o644)
}

// requireSecretNamespaces finds each SecretKeySelector by its shape. Both scopes
// share that type, but a cluster-scoped object has no namespace to fall back on.
func requireSecretNamespaces(s *extv1.JSONSchemaProps) {
	members := slices.Sorted(maps.Keys(s.Properties))
	if slices.Equal(members, []string{"key", "name", "namespace"}) {
		s.Required = members
	}
	for name, member := range s.Properties {
		requireSecretNamespaces(&member)
		s.Properties[name] = member
	}
	if s.Items != nil {
		requireSecretNamespaces(s.Items.Schema)
	}
}

func removeCRDs() error {
	files, _ := filepath.Glob(crdDir + "/*_*_*") // fails only on a bad pattern
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return nil
}
