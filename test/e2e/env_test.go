package e2e

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

// env is one test's own API server, sandbox and controllers.
type env struct {
	*plane
	t   *testing.T
	ctx context.Context

	Cloud *sandbox.Cloud
	// URL is the sandbox's. Options.Clouds.SandboxURL starts out as it.
	URL string
	// Options may be changed before Start.
	Options controller.Options
	// Metrics belongs to the controllers that were started last.
	Metrics *prometheus.Registry

	sandbox sandbox.Options
	private bool
	// intercept may fail a request of the controllers. Set it before Start.
	intercept func(*http.Request) error
	stop      func()
	dead      *atomic.Bool

	mu        sync.Mutex
	passes    map[string]int
	apiWrites []string
	// objectReads are the paths from which the controllers read whole objects, not just their metadata.
	objectReads []string
	logs        strings.Builder
}

// option changes an env before anything starts.
type option func(*env)

// withKinds starts only the named kinds' controllers, which is quicker.
func withKinds(names ...string) option {
	return func(e *env) {
		e.Options.Kinds = slices.DeleteFunc(catalog.InClouds(), func(k engine.Kind) bool { return !slices.Contains(names, k.Info().Cluster.Kind) })
	}
}

// withSandbox sets the sandbox's options.
func withSandbox(o sandbox.Options) option { return func(e *env) { e.sandbox = o } }

// awkward makes the sandbox as slow, stale and strict as the real services.
func awkward(e *env) { e.sandbox.Awkward = true }

// withPrivatePlane is for a test that adds or deletes CRDs or namespaces.
func withPrivatePlane(e *env) { e.private = true }

// newEnv makes the test parallel. The controllers start with the first wait, or with Start.
func newEnv(t *testing.T, options ...option) *env {
	t.Helper()
	t.Parallel()
	e := &env{t: t, ctx: t.Context(), passes: map[string]int{}, sandbox: sandbox.Options{Transition: new(30 * time.Millisecond)}}
	e.Options = controller.Options{
		Installation: "test", Poll: 60 * time.Millisecond, Retry: 40 * time.Millisecond, Lag: time.Second,
		Log:       logr.FromSlogHandler(slog.NewTextHandler(logWriter{e}, &slog.HandlerOptions{Level: slog.LevelDebug})),
		AfterPass: e.countPass,
	}
	for _, o := range options {
		o(e)
	}
	e.plane = takePlane(t, e.private)
	var err error
	e.Cloud, err = sandbox.New(e.sandbox)
	must(t, err)
	e.URL, err = e.Cloud.Listen(context.Background(), "127.0.0.1:0")
	must(t, err)
	e.Options.Clouds = binding.CloudOptions{SandboxURL: e.URL}
	t.Cleanup(func() {
		e.Stop()
		_ = e.Cloud.Close()
	})
	return e
}

// Start starts the controllers, unless they run.
func (e *env) Start() {
	if e.stop != nil {
		return
	}
	dead := &atomic.Bool{}
	cfg := rest.CopyConfig(e.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return apiTap{e, dead, next} })
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	e.Metrics = prometheus.NewRegistry()
	options := e.Options
	options.Metrics = e.Metrics
	go func() { done <- controller.Run(ctx, cfg, options) }()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dead = dead
	e.stop = func() {
		cancel()
		if err := <-done; err != nil && !dead.Load() && !errors.Is(err, context.Canceled) {
			e.t.Errorf("controllers: %v", err)
		}
	}
}

// Stop stops the controllers in good order. The next wait starts them again.
func (e *env) Stop() {
	if e.stop != nil {
		e.stop()
		e.stop = nil
	}
}

// Kill cuts the controllers off from the API server, so that nothing they know
// is ever recorded. A sandbox hook may call it. Follow it with AwaitKill.
func (e *env) Kill() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dead.Store(true)
}

// AwaitKill waits for Kill, and discards the controllers.
func (e *env) AwaitKill() {
	e.t.Helper()
	e.Eventually("the kill", func() bool { return e.dead.Load() })
	e.Stop()
}

// apiTap counts the controllers' writes to the API server.
type apiTap struct {
	env  *env
	dead *atomic.Bool
	next http.RoundTripper
}

func (a apiTap) RoundTrip(r *http.Request) (*http.Response, error) {
	if a.dead.Load() {
		return nil, errors.New("killed")
	}
	a.env.mu.Lock()
	if r.Method != http.MethodGet {
		a.env.apiWrites = append(a.env.apiWrites, r.Method+" "+r.URL.Path)
	} else if !strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
		a.env.objectReads = append(a.env.objectReads, r.URL.Path)
	}
	a.env.mu.Unlock()
	if a.env.intercept != nil {
		if err := a.env.intercept(r); err != nil {
			return nil, err
		}
	}
	return a.next.RoundTrip(r)
}

// APIWrites lists the controllers' writes so far, as method and path.
func (e *env) APIWrites() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.apiWrites)
}

func (e *env) countPass(mg common.Managed) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.passes[refOf(mg)]++
}

// Passes counts the passes over an object so far.
func (e *env) Passes(ref string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.passes[ref]
}

// Logs returns all that the controllers logged, at debug level.
func (e *env) Logs() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.logs.String()
}

type logWriter struct{ env *env }

func (w logWriter) Write(p []byte) (int, error) {
	w.env.mu.Lock()
	defer w.env.mu.Unlock()
	return w.env.logs.Write(p)
}
