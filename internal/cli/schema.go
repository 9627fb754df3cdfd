package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/jsonschema"
)

func (a *app) schemaCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "schema [KIND]",
		Short: "Print JSON Schemas of the kinds, for editors and kubeconform",
		Long: `Print one JSON Schema that fits a manifest of any kind, or that of one kind.
With --out, write the first as trimtab.json and the others as
GROUP/kind_version.json. They flag unknown fields, wrong types and missing
fields. Rules between fields are left to "trimtab validate".`,
		Example: `  trimtab schema > trimtab.json
  trimtab schema dbcluster.rds.aws.m.crossplane.io
  trimtab schema --out schemas`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeKind,
		RunE:              func(_ *cobra.Command, args []string) error { return a.runSchema(args, dir) },
	}
	cmd.Flags().StringVar(&dir, "out", "", "write all schemas into this `directory`")
	_ = cmd.MarkFlagDirname("out") // Fails only for an unknown flag.
	return cmd
}

func (a *app) runSchema(args []string, dir string) error {
	switch {
	case len(args) > 0 && dir != "":
		return errors.New("--out writes every kind: leave KIND out, or redirect the output")
	case len(args) > 0:
		gvk, err := definedKind(args[0])
		if err != nil {
			return err
		}
		return jsonschema.For(gvk).Print(a.out)
	case dir == "":
		return jsonschema.All().Print(a.out)
	}
	kinds, err := jsonschema.WriteDir(dir)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	a.result("Wrote the schemas of %s to %s.", count(kinds, "kind"), dir)
	return nil
}

// definedKind finds KIND or KIND.GROUP among the CRDs. Without a group it means the cluster-scoped kind, if there is one.
func definedKind(name string) (schema.GroupVersionKind, error) {
	found := map[bool][]schema.GroupVersionKind{}
	for _, gvk := range crds.Kinds() {
		if strings.HasPrefix(strings.ToLower(gvk.GroupKind().String())+".", strings.ToLower(name)+".") {
			namespaced := binding.FamilyOf(gvk.Group).Namespaced
			found[namespaced] = append(found[namespaced], gvk)
		}
	}
	kinds := found[len(found[false]) == 0]
	switch len(kinds) {
	case 0:
		return schema.GroupVersionKind{}, fmt.Errorf("%q is no kind of Trimtab's: `trimtab schema --out DIR` writes them all", name)
	case 1:
		return kinds[0], nil
	}
	var names []string
	for _, gvk := range kinds {
		names = append(names, strings.ToLower(gvk.GroupKind().String()))
	}
	return schema.GroupVersionKind{}, fmt.Errorf("%q is in several groups: use one of %s", name, strings.Join(names, ", "))
}
