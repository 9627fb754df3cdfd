package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

func (b *bench) findTofu() (err error) {
	if b.tofu == "" || !b.wants("plan") {
		return nil
	}
	if b.tofu, err = exec.LookPath(b.tofu); err != nil {
		return fmt.Errorf("%w: install conda-forge's opentofu and terraform-provider-aws, or pass -tofu=", err)
	}
	b.plugins = cmp.Or(b.plugins, filepath.Join(filepath.Dir(b.tofu), "..", "plugins"))
	return nil
}

// workspace is a directory in which commands reach only the sandbox.
type workspace struct {
	dir, cloudURL string
	cloud         *sandbox.Cloud
}

// run runs a command, and returns its time in seconds and its number of cloud calls.
func (w workspace) run(ctx context.Context, program string, args ...string) (seconds, calls float64, err error) {
	progress("%s %s", filepath.Base(program), args[0])
	cmd := rig.Command(ctx, w.dir, program, args...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Env, "AWS_ENDPOINT_URL="+w.cloudURL, "AWS_REGION="+region,
		"AWS_ACCESS_KEY_ID=sandbox", "AWS_SECRET_ACCESS_KEY=sandbox", "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color")
	w.cloud.ResetCalls()
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w\n%s", cmd, err, out[max(0, len(out)-2000):])
	}
	return time.Since(began).Seconds(), float64(w.cloud.Stats().Total), nil
}

// measurePlan times both tools on the same clusters. With the detailed exit
// code, a plan that finds a change is an error.
func (b *bench) measurePlan(ctx context.Context) (err error) {
	w := workspace{dir: filepath.Join(b.dir, "plan")}
	if w.cloud, w.cloudURL, err = serveCloud(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.cloud.Close()) }()
	manifests := make([]string, b.count)
	for i := range manifests {
		manifests[i] = clusterManifest(i)
	}
	if err := errors.Join(os.Mkdir(w.dir, 0o700),
		os.WriteFile(filepath.Join(w.dir, "clusters.yaml"), []byte(strings.Join(manifests, "---\n")), 0o600),
		os.WriteFile(filepath.Join(w.dir, "main.tf"), []byte(b.tofuConfig()), 0o600)); err != nil {
		return err
	}
	trimtab := filepath.Join(b.bin, "trimtab")
	ours, err := b.timePlan(ctx, w, batchingOn, trimtab,
		[]string{"apply", "-f", "clusters.yaml"},
		[]string{"plan", "-f", "clusters.yaml", "--detailed-exitcode"})
	if err != nil || b.tofu == "" {
		return err
	}
	theirs, err := b.timePlan(ctx, w, openTofu, b.tofu,
		[]string{"init", "-plugin-dir", b.plugins},
		[]string{"apply", "-auto-approve"},
		[]string{"plan", "-detailed-exitcode"})
	if err == nil {
		b.table.add(planShare, b.count, batchingOn, 100*ours/theirs)
	}
	return err
}

// planRuns evens out the noise of a command that takes a fraction of a second.
const planRuns = 5

// timePlan runs the commands, repeats the last, and records its median time.
func (b *bench) timePlan(ctx context.Context, w workspace, column, program string, commands ...[]string) (median float64, err error) {
	last := len(commands) - 1
	for _, args := range commands[:last] {
		if _, _, err := w.run(ctx, program, args...); err != nil {
			return 0, err
		}
	}
	var seconds, calls [planRuns]float64
	for i := range planRuns {
		if seconds[i], calls[i], err = w.run(ctx, program, commands[last]...); err != nil {
			return 0, err
		}
	}
	slices.Sort(seconds[:])
	median = seconds[planRuns/2]
	b.table.add(planCalls, b.count, column, slices.Max(calls[:]))
	b.table.add(planTime, b.count, column, median)
	return median, nil
}

// tofuConfig imports the clusters, because the provider waits 30 s after each create.
func (b *bench) tofuConfig() string {
	var config strings.Builder
	config.WriteString(`terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  skip_metadata_api_check = true
  ignore_tags { key_prefixes = ["trimtab.io/"] }
}
`)
	for i := range b.count {
		fmt.Fprintf(&config, `import {
  to = aws_rds_cluster.%s
  id = %[1]q
}
resource "aws_rds_cluster" %[1]q {
  cluster_identifier      = %[1]q
  engine                  = "aurora-postgresql"
  master_username         = "app"
  backup_retention_period = 7
  skip_final_snapshot     = true
  tags                    = { team = "shop" }
}
`, clusterName(i))
	}
	return config.String()
}
