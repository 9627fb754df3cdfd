// Command bench measures the built binaries against the sandbox, on Linux, and
// prints Markdown tables. Run it from the module's root:
//
//	go run ./hack/bench
//	go run ./hack/bench -rows polls,estate
//	go run ./hack/bench -rows fleet -sizes 1000,10000 -batching on -profiles /tmp/profiles
//
// The controller is cmd/provider. The API server and the sandbox run in this
// process, on the same cores, and the calls are counted where they arrive.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
)

// bench is one run's settings and results.
type bench struct {
	rows, batching       []string
	sizes, stacks        []int
	mostDirect, mostTofu int
	count                int
	rest, transition     time.Duration
	bin, profiles        string
	tofu, plugins        string

	dir                string
	table, estateTable table
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b, err := parseFlags()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	embedded.RouteLogs(io.Discard, slog.LevelError)
	debug.SetGCPercent(300) // The servers share the controller's cores, so they give up memory for CPU.
	if b.dir, err = os.MkdirTemp("", "trimtab-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.build(ctx); err != nil {
		return err
	}
	// What was measured before a failure is still worth seeing.
	measureErr := b.measure(ctx)
	_, err = fmt.Fprintf(os.Stdout, "%s%s%s/%s, %d cores, %s\n", &b.table, &b.estateTable, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	return errors.Join(measureErr, err)
}

func parseFlags() (*bench, error) {
	b := bench{table: clusterTable(), estateTable: estateTable()}
	const allRows = "fleet,reaction,kills,plan,polls,estate"
	rows := flag.String("rows", allRows, "what to measure: fleet is creates, quiet polls and memory; polls and estate are the controller and the commands on whole stacks")
	batching := flag.String("batching", "on,off", "how the controller reads")
	sizes := flag.String("sizes", "500,1000,10000", "numbers of objects, for fleet")
	flag.IntVar(&b.mostDirect, "most-direct", 1000, "the largest of the sizes that is also measured with batching off")
	stacks := flag.String("stacks", "10,100,1000", "numbers of stacks, for estate")
	flag.IntVar(&b.mostTofu, "most-tofu", 100, "the most stacks that OpenTofu plans too")
	flag.IntVar(&b.count, "count", 100, "number of objects, for reaction, kills and plan")
	flag.DurationVar(&b.rest, "rest", 12*time.Second, "how long to watch quiet polls for; at least one is watched")
	flag.DurationVar(&b.transition, "transition", 10*time.Second, "how long a cluster takes to become available, for reaction")
	flag.StringVar(&b.bin, "bin", "", "`directory` with the trimtab and provider binaries (default: build them)")
	flag.StringVar(&b.profiles, "profiles", "", "`directory` for CPU and heap profiles, for fleet and estate")
	flag.StringVar(&b.tofu, "tofu", "tofu", "OpenTofu's `program`; empty leaves it out")
	flag.StringVar(&b.plugins, "tofu-plugins", "", "`directory` with terraform-provider-aws (default: conda-forge's, beside tofu)")
	flag.Parse()

	var rowsErr, batchingErr, sizesErr, stacksErr error
	b.rows, rowsErr = choose("-rows", *rows, allRows)
	b.batching, batchingErr = choose("-batching", *batching, "on,off")
	b.sizes, sizesErr = numbers("-sizes", *sizes)
	b.stacks, stacksErr = numbers("-stacks", *stacks)
	if b.count < kills {
		return nil, fmt.Errorf("-count must be at least %d", kills)
	}
	return &b, errors.Join(rowsErr, batchingErr, sizesErr, stacksErr, b.findTofu(), b.prepareProfiles())
}

func numbers(name, given string) (all []int, err error) {
	for word := range strings.SplitSeq(given, ",") {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 {
			return nil, fmt.Errorf("%s: %q is not a positive number", name, word)
		}
		all = append(all, n)
	}
	return all, nil
}

func choose(name, given, allowed string) ([]string, error) {
	chosen := strings.Split(given, ",")
	for _, c := range chosen {
		if !slices.Contains(strings.Split(allowed, ","), c) {
			return nil, fmt.Errorf("%s: %q is not one of %s", name, c, allowed)
		}
	}
	return chosen, nil
}

func (b *bench) wants(row string) bool { return slices.Contains(b.rows, row) }

func (b *bench) wantsCommands() bool { return b.wants("plan") || b.wants("estate") }

func (b *bench) build(ctx context.Context) (err error) {
	if b.bin != "" {
		b.bin, err = filepath.Abs(b.bin)
		return err
	}
	b.bin = b.dir
	args := []string{"build", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-s -w", "-o", b.bin, "./cmd/provider"}
	if b.wantsCommands() {
		args = append(args, "./cmd/trimtab")
	}
	if b.wants("estate") && b.profiles != "" {
		args = append(args, "./hack/bench/profiled")
	}
	progress("building")
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

func (b *bench) measure(ctx context.Context) error {
	var errs []error
	onFleet := func(row, batching string, size int, measure func(context.Context, *fleet) error) {
		if !b.wants(row) || ctx.Err() != nil {
			return
		}
		progress("%s: %d objects, batching %s", row, size, batching)
		if err := b.withFleet(ctx, batching, size, measure); err != nil {
			errs = append(errs, fmt.Errorf("%s of %d, batching %s: %w", row, size, batching, err))
		}
	}
	for _, batching := range b.batching {
		for _, size := range b.sizes {
			if batching == batchingOn || size <= b.mostDirect {
				onFleet("fleet", batching, size, measureFleet)
			}
		}
		onFleet("reaction", batching, b.count, measureReaction)
		onFleet("kills", batching, b.count, measureKills)
	}
	if b.wants("plan") {
		errs = append(errs, b.withWorkspace(ctx, func(w workspace) error { return b.measurePlan(ctx, w) }))
	}
	if b.wants("polls") {
		errs = append(errs, b.measurePolls(ctx))
	}
	for _, size := range b.stacks {
		if b.wants("estate") && ctx.Err() == nil {
			errs = append(errs, b.measureEstate(ctx, size))
		}
	}
	return errors.Join(errs...)
}

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
