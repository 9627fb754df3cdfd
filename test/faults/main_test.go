//go:build unix

// Package faults runs seeded storms of faults, against a real controller process
// and against the built command. It then checks that each object has one cloud
// resource, that none is leaked, that nothing is stuck, and that every published
// secret is the real one.
//
//	go test ./test/faults                                                # a few seeds
//	go test ./test/faults -run Controller -seeds=200 -timeout=30m        # the long runs
//	go test ./test/faults -run Commands -vault -seeds=200 -timeout=2h
//	go test ./test/faults -run Commands -first=13 -seeds=1 -v            # one seed, with its story
//
// A seed fixes the objects, the faults and the steps at which they strike. It
// does not fix how goroutines are scheduled, so a failure may take several runs to repeat.
package faults

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

var (
	seeds    = flag.Int("seeds", 0, "how many seeds to run, if not the few that reach each of the suite's variants")
	first    = flag.Int("first", 1, "the first seed")
	together = flag.Int("together", 0, "how many seeds run at once, if not the suite's own number")
)

// mostFailures ends a run early.
const mostFailures = 10

func TestControllerLosesNothingUnderFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("starts and kills processes")
	}
	t.Parallel()
	plane := startPlane(t)
	eachSeed(t, 8, 8, func(t *testing.T, seed int) { newTrial(t, plane, seed).run() })
}

// eachSeed runs a subtest for each seed that the flags ask for, atOnce at a time.
func eachSeed(t *testing.T, few, atOnce int, run func(t *testing.T, seed int)) {
	var running errgroup.Group
	var failures atomic.Int32
	running.SetLimit(cmp.Or(*together, atOnce))
	for seed := *first; seed < *first+cmp.Or(*seeds, few); seed++ {
		running.Go(func() error {
			// Each failure waits out its patience, and one fault may fail them all.
			if failures.Load() >= mostFailures {
				return nil
			}
			if !t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { run(t, seed) }) {
				failures.Add(1)
			}
			return nil
		})
	}
	_ = running.Wait() // The subtests report for themselves.
}

// roleVariable holds a role, in JSON, and makes the test binary play it.
const roleVariable = "FAULTS_ROLE"

// role is an API server if StateDir is set, and otherwise a controller.
type role struct {
	StateDir string

	API                 address
	Namespace, CloudURL string
	Kinds               []string
	Namespaced, NoBatch bool
}

// address leads to an API server.
type address struct {
	Host, Token string
	CA          []byte
}

func addressOf(c *rest.Config) address { return address{c.Host, c.BearerToken, c.CAData} }

func (a address) config() *rest.Config {
	return &rest.Config{Host: a.Host, BearerToken: a.Token, TLSClientConfig: rest.TLSClientConfig{CAData: a.CA}, QPS: -1, WarningHandlerWithContext: rest.NoWarnings{}}
}

// start runs this binary again, in the role.
func (r role) start(t *testing.T, stdout, stderr io.Writer) (*rig.Process, error) {
	text, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	cmd := rig.Command(t.Context(), os.TempDir(), os.Args[0])
	cmd.Env = append(cmd.Env, roleVariable+"="+string(text))
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return rig.Start(cmd)
}

func TestMain(m *testing.M) {
	text := os.Getenv(roleVariable)
	if text == "" {
		embedded.RouteLogs(io.Discard, slog.LevelError)
		os.Exit(m.Run())
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // This ends when the parent does, however it goes.
		os.Exit(1)
	}()
	if err := play(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func play(text string) error {
	var r role
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return err
	}
	embedded.RouteLogs(os.Stderr, slog.LevelError)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if r.StateDir != "" {
		return r.serveAPI(ctx)
	}
	return controller.Run(ctx, r.API.config(), controller.Options{
		Installation: "faults",
		Namespace:    r.Namespace,
		Clouds:       binding.CloudOptions{SandboxURL: r.CloudURL},
		// The sandbox is quick, so the waits can be short.
		Poll:       time.Second,
		Retry:      40 * time.Millisecond,
		Lag:        time.Second,
		Kinds:      slices.DeleteFunc(catalog.InClouds(), func(k engine.Kind) bool { return !slices.Contains(r.Kinds, k.Info().Cluster.Kind) }),
		Legacy:     !r.Namespaced,
		Namespaced: r.Namespaced,
		Shard:      labels.SelectorFromSet(labels.Set{trialLabel: r.Namespace}),
		NoBatch:    r.NoBatch,
		Log:        logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)),
	})
}

// serveAPI prints its address and serves. From fillDisk on, every write to a file fails.
func (r role) serveAPI(ctx context.Context) error {
	full := make(chan os.Signal, 1)
	signal.Notify(full, fillDisk)
	plane, err := embedded.Open(ctx, embedded.Options{State: state.Directory{Path: r.StateDir, NoSync: true}, CRDs: crds.All(), Failed: func() { os.Exit(1) }})
	if err != nil {
		return err
	}
	if err := json.NewEncoder(os.Stdout).Encode(addressOf(plane.Config)); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return plane.Close()
		case <-full:
			if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{}); err != nil {
				return err
			}
		}
	}
}
