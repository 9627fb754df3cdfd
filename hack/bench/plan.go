package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// planRuns evens out the noise of a command that takes a second or less.
const planRuns = 5

// measurePlan times both tools on the same clusters. With the detailed exit
// code, a plan that finds a change is an error.
func (b *bench) measurePlan(ctx context.Context, w workspace) error {
	var manifests, resources strings.Builder
	for i := range b.count {
		manifests.WriteString("---\n" + clusterManifest(i))
		fmt.Fprintf(&resources, tofuCluster, clusterName(i))
	}
	if err := w.write("clusters.yaml", manifests.String()); err != nil {
		return err
	}
	trimtab := filepath.Join(b.bin, "trimtab")
	if _, err := w.run(ctx, trimtab, "apply", "-f", "clusters.yaml"); err != nil {
		return err
	}
	ours, err := median(planRuns, func() (outcome, error) {
		return w.run(ctx, trimtab, "plan", "-f", "clusters.yaml", "--detailed-exitcode")
	})
	if err != nil {
		return err
	}
	if b.recordPlan(batchingOn, ours); b.tofu == "" {
		return nil
	}
	theirs, err := b.planWithTofu(ctx, w, resources.String(), planRuns)
	if err != nil {
		return err
	}
	b.recordPlan(openTofu, theirs)
	b.table.add(planShare, b.count, batchingOn, 100*ours.seconds/theirs.seconds)
	return nil
}

func (b *bench) recordPlan(column string, o outcome) {
	b.table.add(planCalls, b.count, column, o.calls)
	b.table.add(planTime, b.count, column, o.seconds)
}

const tofuCluster = `import aws_rds_cluster.%s %[1]s
resource "aws_rds_cluster" %[1]q {
  cluster_identifier      = %[1]q
  engine                  = "aurora-postgresql"
  master_username         = "app"
  backup_retention_period = 7
  skip_final_snapshot     = true
  tags                    = { team = "shop" }
}
`
