package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/trimtab-cloud/trimtab/test/rig"
)

const (
	productionExample = "examples/production"
	stacksFile        = "stacks.yaml"
	// The one-field apply raises this field of the first cluster.
	capacityField, exampleCapacity, editedCluster = "maxCapacity: ", 8, "orders0001"
	// manyStacks is where a command takes long enough for one run to do.
	manyStacks = 300
)

// estate measures the commands on one number of stacks.
type estate struct {
	*bench
	workspace
	size int
	// plan is Trimtab's plan with nothing to do.
	plan outcome
}

func (b *bench) measureEstate(ctx context.Context, size int) error {
	progress("estate: %d stacks", size)
	manifests, err := rig.ProductionStacks(productionExample, size)
	if err != nil {
		return err
	}
	return b.withWorkspace(ctx, func(w workspace) error {
		e := &estate{bench: b, workspace: w, size: size}
		if err := e.measureFirst(ctx, manifests); err != nil {
			return err
		}
		if err := e.measureLater(ctx, manifests); err != nil {
			return err
		}
		if b.tofu == "" || size > b.mostTofu {
			return nil
		}
		return e.measureTofu(ctx)
	})
}

func (e *estate) runs() int {
	if e.size >= manyStacks {
		return 1
	}
	return planRuns
}

// trimtab runs a command on the stacks. name is that of its profiles.
func (e *estate) trimtab(ctx context.Context, name string, args ...string) (outcome, error) {
	w, program := e.workspace, "trimtab"
	if e.profiles != "" {
		prefix := filepath.Join(e.profiles, fmt.Sprintf("%d-stacks-%s-", e.size, name))
		w.env, program = []string{"PROFILE_PREFIX=" + prefix}, "profiled"
		defer profileSelf(prefix + "sandbox.pprof")()
	}
	return w.run(ctx, filepath.Join(e.bin, program), append(args, "-f", stacksFile, "--timeout", "1h")...)
}

// record adds a command's costs, and how those of one stack have grown since the size before.
func (e *estate) record(c *command, column string, o outcome) {
	t := &e.estateTable
	for _, figure := range []struct {
		of, growth *metric
		value      float64
	}{{c.time, c.timeGrowth, o.seconds}, {c.cpu, nil, o.cpu}, {c.peak, c.peakGrowth, o.peak}, {c.calls, nil, o.calls}, {c.sandboxCPU, nil, o.sandboxCPU}} {
		if size, before := t.last(figure.of, column); size > 0 && figure.growth != nil {
			t.add(figure.growth, e.size, column, figure.value/float64(e.size)/(before/float64(size)))
		}
		t.add(figure.of, e.size, column, figure.value)
	}
}

func (e *estate) measureFirst(ctx context.Context, manifests string) error {
	if err := e.write(stacksFile, manifests); err != nil {
		return err
	}
	first, err := e.trimtab(ctx, "first", "apply")
	if err == nil {
		e.record(firstApply, batchingOn, first)
	}
	return err
}

// measureLater checks that each command did what its row says. With the detailed exit code, a plan that finds a change fails.
func (e *estate) measureLater(ctx context.Context, manifests string) (err error) {
	if e.plan, err = median(e.runs(), func() (outcome, error) { return e.trimtab(ctx, "plan", "plan", "--detailed-exitcode") }); err != nil {
		return err
	}
	e.record(idlePlan, batchingOn, e.plan)

	idle, err := median(e.runs(), func() (outcome, error) {
		o, err := e.trimtab(ctx, "no-op", "apply")
		if err == nil && o.writes > 0 {
			err = fmt.Errorf("an apply with nothing to do made %.0f writes", o.writes)
		}
		return o, err
	})
	if err != nil {
		return err
	}
	e.record(idleApply, batchingOn, idle)
	e.estateTable.add(idleApplyShare, e.size, batchingOn, idle.seconds/e.plan.seconds)

	capacity := exampleCapacity
	edit, err := median(e.runs(), func() (outcome, error) {
		capacity++
		return e.applyCapacity(ctx, manifests, capacity)
	})
	if err != nil {
		return err
	}
	e.record(editApply, batchingOn, edit)
	e.estateTable.add(editApplyShare, e.size, batchingOn, edit.seconds/e.plan.seconds)
	return nil
}

func (e *estate) applyCapacity(ctx context.Context, manifests string, capacity int) (outcome, error) {
	if err := e.write(stacksFile, strings.Replace(manifests, fmt.Sprint(capacityField, exampleCapacity), fmt.Sprint(capacityField, capacity), 1)); err != nil {
		return outcome{}, err
	}
	o, err := e.trimtab(ctx, "one-field", "apply")
	if err == nil && e.capacityOf(editedCluster) != capacity {
		err = fmt.Errorf("the edit of %s has not reached the cloud", editedCluster)
	}
	return o, err
}

func (e *estate) capacityOf(cluster string) (capacity int) {
	if c, _ := e.cloud.RDS.Cluster(cluster); c.ServerlessV2ScalingConfiguration != nil {
		capacity = int(*c.ServerlessV2ScalingConfiguration.MaxCapacity)
	}
	return capacity
}
