package cli_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var timing = regexp.MustCompile(`msg=timing step=(\w+) took=(\S+)`)

// BenchmarkQuickstart runs the built binary. Besides wall time it reports CPU
// time, peak memory, and the milliseconds of each step: starting the plane,
// carrying out the plan, and the rest (starting the process, checking the
// manifests, planning, stopping). With nothing to do, all of it is the rest.
func BenchmarkQuickstart(b *testing.B) {
	binary.Path(b)
	b.Run("first", func(b *testing.B) {
		measure(b, func() *binary.User { return binary.NewUser(b) })
	})
	b.Run("no-op", func(b *testing.B) {
		u := binary.NewUser(b)
		u.OK("apply", "--sandbox", "-f", quickstart())
		measure(b, func() *binary.User { return u })
	})
}

func measure(b *testing.B, user func() *binary.User) {
	b.Helper()
	spent := map[string]time.Duration{}
	var peak int64
	for b.Loop() {
		u := user()
		logFile := filepath.Join(u.Dir, ".trimtab", "trimtab.log")
		must(b, os.RemoveAll(logFile))
		result := u.OK("apply", "--sandbox", "-f", quickstart())
		peak = max(peak, result.PeakBytes)
		spent["cpu"] += result.CPU
		spent["rest"] += result.Elapsed
		log, err := os.ReadFile(logFile)
		// An apply with nothing to do starts no plane, so it may write no log.
		if !errors.Is(err, fs.ErrNotExist) {
			must(b, err)
		}
		for _, step := range timing.FindAllStringSubmatch(string(log), -1) {
			took, err := time.ParseDuration(step[2])
			must(b, err)
			spent[step[1]] += took
			// The plane starts within the apply step.
			if step[1] == "plane" {
				spent["apply"] -= took
			} else {
				spent["rest"] -= took
			}
		}
	}
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
	for step, total := range spent {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), step+"-ms")
	}
}

// BenchmarkNoOpApplyBesidePlan reports the CPU time of a plan and of an apply
// of 300 clusters that need no change, and their ratio, which should be at most
// 2. The sandbox runs in this process, so its share is not counted.
func BenchmarkNoOpApplyBesidePlan(b *testing.B) {
	const clusters = 300
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	must(b, err)
	b.Cleanup(func() { must(b, cloud.Close()) })
	url, err := cloud.Listen(b.Context(), "127.0.0.1:0")
	must(b, err)
	u := binary.NewUser(b, binary.AWSEnv(url)...)
	var manifests strings.Builder
	for i := range clusters {
		manifests.WriteString(cluster(fmt.Sprint("db-", i)))
	}
	file := u.Write("clusters.yaml", manifests.String())
	u.OK("apply", "-f", file)

	cloud.ResetCalls()
	var plan, apply time.Duration
	for b.Loop() {
		plan += u.OK("plan", "-f", file, "--detailed-exitcode").CPU
		apply += u.OK("apply", "-f", file).CPU
	}
	if n := cloud.Writes(); n != 0 {
		b.Fatalf("got %d cloud writes, want none", n)
	}
	b.ReportMetric(float64(plan.Milliseconds())/float64(b.N), "plan-cpu-ms")
	b.ReportMetric(float64(apply.Milliseconds())/float64(b.N), "apply-cpu-ms")
	b.ReportMetric(float64(apply)/float64(plan), "apply/plan")
}
