package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var timing = regexp.MustCompile(`msg=timing step=(\w+) took=(\S+)`)

// BenchmarkQuickstart runs the built binary. Besides wall time it reports CPU
// time, peak memory, and the milliseconds of each step: starting the plane,
// reading and writing the objects, converging, and the rest (starting the
// process, checking the manifests, stopping).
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
		must(b, err)
		for _, step := range timing.FindAllStringSubmatch(string(log), -1) {
			took, err := time.ParseDuration(step[2])
			must(b, err)
			spent[step[1]] += took
			spent["rest"] -= took
		}
	}
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
	for step, total := range spent {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), step+"-ms")
	}
}
