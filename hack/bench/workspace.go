package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

// workspace is a directory in which commands reach only the sandbox.
type workspace struct {
	dir, cloudURL string
	cloud         *sandbox.Cloud
	env           []string
}

// withWorkspace gives measure an empty directory and an empty cloud.
func (b *bench) withWorkspace(ctx context.Context, measure func(workspace) error) (err error) {
	var w workspace
	if w.dir, err = os.MkdirTemp(b.dir, ""); err != nil {
		return err
	}
	if w.cloud, w.cloudURL, err = serveCloud(ctx); err != nil {
		return err
	}
	return errors.Join(measure(w), w.cloud.Close())
}

func (w workspace) write(name, text string) error {
	return os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600)
}

// outcome is what a command printed and what it cost.
type outcome struct {
	stdout []byte
	// cpu includes the command's children, and peak is in MiB.
	seconds, cpu, peak float64
	calls, writes      float64
	// sandboxCPU is this process's CPU meanwhile.
	sandboxCPU float64
}

func (w workspace) run(ctx context.Context, program string, args ...string) (o outcome, err error) {
	var stdout, stderr bytes.Buffer
	cmd := rig.Command(ctx, w.dir, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, &stdout, &stderr
	cmd.Env = append(slices.Concat(cmd.Env, w.env), "AWS_ENDPOINT_URL="+w.cloudURL, "AWS_REGION="+region,
		"AWS_ACCESS_KEY_ID=sandbox", "AWS_SECRET_ACCESS_KEY=sandbox", "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color")
	w.cloud.ResetCalls()
	cpuBefore, err := ownCPU()
	if err != nil {
		return o, err
	}
	began := time.Now()
	process, err := rig.Start(cmd)
	if err != nil {
		return o, err
	}
	o.peak = awaitPeak(process)
	o.seconds, o.stdout = time.Since(began).Seconds(), stdout.Bytes()
	if !cmd.ProcessState.Success() {
		return o, fmt.Errorf("%s: %s\n%s%s", cmd, cmd.ProcessState, tail(o.stdout), tail(stderr.Bytes()))
	}
	stats := w.cloud.Stats()
	cpuAfter, err := ownCPU()
	o.calls, o.writes, o.sandboxCPU = float64(stats.Total), float64(stats.Writes), cpuAfter-cpuBefore
	o.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	progress("%s %s: %.2f s, %.2f s of CPU, %v", filepath.Base(program), args[0], o.seconds, o.cpu, stats.Operations)
	return o, err
}

func tail(text []byte) []byte { return text[max(0, len(text)-4000):] }

// median returns the run of median time.
func median(runs int, run func() (outcome, error)) (o outcome, err error) {
	all := make([]outcome, runs)
	for i := range all {
		if all[i], err = run(); err != nil {
			return o, err
		}
	}
	slices.SortFunc(all, func(a, b outcome) int { return cmp.Compare(a.seconds, b.seconds) })
	return all[runs/2], nil
}

func ownCPU() (seconds float64, err error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	stat, err := self.Stat()
	return stat.CPUTime(), err
}

// awaitPeak waits for a process to end, and returns the most memory that it and its children held.
// The figure that Linux gives at the end would be no less than this process's own at the fork.
func awaitPeak(p *rig.Process) (mebibytes float64) {
	// Finding the children takes enough CPU to disturb the measurement, so it is done seldom.
	const looksPerSearch = 50
	ticker := time.NewTicker(glance)
	defer ticker.Stop()
	var family []int
	for look := 0; ; look++ {
		if look%looksPerSearch == 0 {
			family = append(childrenOf(p.Process.Pid), p.Process.Pid)
		}
		select {
		case <-p.Ended:
			return mebibytes
		case <-ticker.C:
			mebibytes = max(mebibytes, peakOf(family))
		}
	}
}

// peakOf counts nothing for a process that has ended.
func peakOf(pids []int) (mebibytes float64) {
	for _, pid := range pids {
		if proc, err := procfs.NewProc(pid); err == nil {
			status, _ := proc.NewStatus()
			mebibytes += float64(status.VmHWM) / mebibyte
		}
	}
	return mebibytes
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // The pattern is sound.
	for _, list := range lists {
		text, _ := os.ReadFile(list) // Its thread may have ended.
		for word := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}
