package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
)

const tofuProvider = `terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  skip_metadata_api_check = true
  ignore_tags { key_prefixes = ["trimtab.io/"] }
}
`

//go:embed stack.tf.tmpl
var tofuStack string

// stackNames are those that rig.ProductionStacks gives one stack.
type stackNames struct{ Shop, Orders string }

func (b *bench) findTofu() (err error) {
	if b.tofu == "" || !b.wantsCommands() {
		return nil
	}
	if b.tofu, err = exec.LookPath(b.tofu); err != nil {
		return fmt.Errorf("%w: install conda-forge's opentofu and terraform-provider-aws, or pass -tofu=", err)
	}
	b.plugins = cmp.Or(b.plugins, filepath.Join(filepath.Dir(b.tofu), "..", "plugins"))
	return nil
}

// planWithTofu imports what a configuration names, because the provider sleeps after each
// create, and returns the median of some plans. One that finds a change is an error.
func (b *bench) planWithTofu(ctx context.Context, w workspace, resources string, runs int) (outcome, error) {
	imports, configuration := splitImports(resources)
	if err := cmp.Or(w.write("main.tf", tofuProvider+configuration), w.write("imports.tf", imports)); err != nil {
		return outcome{}, err
	}
	for _, args := range [][]string{{"init", "-plugin-dir", b.plugins}, {"apply", "-auto-approve"}} {
		o, err := w.run(ctx, b.tofu, args...)
		if err == nil && o.writes > 0 {
			err = fmt.Errorf("OpenTofu's configuration is not of the same resources: the import made %.0f writes\n%s", o.writes, tail(o.stdout))
		}
		if err != nil {
			return o, err
		}
	}
	// Spent import blocks would slow the plans down.
	if err := w.write("imports.tf", ""); err != nil {
		return outcome{}, err
	}
	return median(runs, func() (outcome, error) { return w.run(ctx, b.tofu, "plan", "-detailed-exitcode") })
}

// splitImports turns each line "import ADDRESS ID" into a block, and returns those apart from the rest.
func splitImports(text string) (imports, rest string) {
	var blocks, others strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "import" {
			fmt.Fprintf(&blocks, "import {\n  to = %s\n  id = %q\n}\n", words[1], words[2])
		} else {
			others.WriteString(line)
		}
	}
	return blocks.String(), others.String()
}

// measureTofu has OpenTofu plan the very resources that Trimtab has made.
func (e *estate) measureTofu(ctx context.Context) error {
	resources, err := e.tofuStacks(ctx)
	if err != nil {
		return err
	}
	theirs, err := e.planWithTofu(ctx, e.workspace, resources, 1)
	if err != nil {
		return err
	}
	e.record(idlePlan, openTofu, theirs)
	e.estateTable.add(planTimeShare, e.size, batchingOn, 100*e.plan.seconds/theirs.seconds)
	e.estateTable.add(planCallsShare, e.size, batchingOn, 100*e.plan.calls/theirs.calls)
	return nil
}

// tofuStacks takes the ids that the cloud chose from Trimtab's plan.
func (e *estate) tofuStacks(ctx context.Context) (string, error) {
	planned, err := e.trimtab(ctx, "json", "plan", "-o", "json")
	if err != nil {
		return "", err
	}
	var plan struct {
		Objects []struct{ Kind, Name, ExternalName string }
	}
	if err := json.Unmarshal(planned.stdout, &plan); err != nil {
		return "", err
	}
	ids := map[[2]string]string{}
	for _, o := range plan.Objects {
		ids[[2]string{o.Kind, o.Name}] = o.ExternalName
	}
	stack := template.Must(template.New("").Funcs(template.FuncMap{
		"id":       func(kind, name, suffix string) string { return ids[[2]string{kind, name + suffix}] },
		"capacity": e.capacityOf,
	}).Parse(tofuStack))
	var text strings.Builder
	for i := 1; i <= e.size; i++ {
		if err := stack.Execute(&text, stackNames{fmt.Sprintf("shop%04d", i), fmt.Sprintf("orders%04d", i)}); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}
