// Package provider runs the controller in a cluster: leader election, probes,
// metrics, logs, and a start that waits for each kind's CRD.
package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/discovery"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// shutdownGrace lets the passes in hand record what they did. The chart
	// gives the pod longer than this.
	shutdownGrace = 30 * time.Second
	// startTimeout turns an API server that never answers into an error.
	startTimeout = time.Minute
	// probeTimeout is below the probes' own.
	probeTimeout = time.Second
)

// Run serves until ctx ends or the lease is lost. It writes JSON lines to logs,
// and sends the process-wide loggers of Kubernetes' libraries there too.
func Run(ctx context.Context, o Options, logs io.Writer) error {
	co, err := o.controllerOptions()
	if err != nil {
		return err
	}
	co.Log = logr.FromSlogHandler(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: o.LogLevel}))
	klog.SetLogger(co.Log)
	ctrllog.SetLogger(co.Log)
	for _, arg := range o.needless {
		co.Log.Info("An argument has no effect, and can be removed", "argument", "--"+arg.Name, "because", arg.Why)
	}

	if os.Getenv("GOGC") == "" {
		var garbage collector
		co.BeforePass = garbage.notePass
		go garbage.run(ctx)
	}
	if o.PprofAddress == "" {
		runtime.MemProfileRate = 0 // Nothing could read the samples.
	}

	config, err := o.restConfig()
	if err != nil {
		return err
	}
	config.QPS = -1                  // The server's priority and fairness does the limiting.
	config.DisableCompression = true // Each watch would hold a decompressor for life.
	// The server warns about Crossplane's finalizers with each new object.
	config.WarningHandlerWithContext = ctrllog.NewKubeAPIWarningLogger(ctrllog.KubeAPIWarningLoggerOptions{Deduplicate: true})
	direct := rest.CopyConfig(config)
	direct.Timeout = startTimeout
	if co.Installation == "" {
		core, err := corev1.NewForConfig(direct)
		if err != nil {
			return err
		}
		if co.Installation, err = installation(ctx, core, o.Namespace); err != nil {
			return err
		}
	}
	served, err := discovery.NewDiscoveryClientForConfig(direct)
	if err != nil {
		return err
	}
	gate := &gate{discovery: served, log: co.Log, fewerLegacyKinds: !o.AllLegacyKinds}
	co.Gate, co.Metrics = gate.register, metrics.Registry

	mgr, err := manager.New(config, o.managerOptions(co))
	if err != nil {
		return fmt.Errorf("start the manager: %w", err)
	}
	if err := controller.Setup(mgr, co); err != nil {
		return err
	}
	// What is installed already is set up before anything runs, so that the first
	// pass sees every kind's objects and a standby has its caches filled.
	err = errors.Join(gate.open(), mgr.Add(gate), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", synced(mgr)))
	if err != nil {
		return err
	}
	co.Log.Info("Starting", "installation", co.Installation, "lease", leaseName(co.Shard), "shard", co.Shard.String(), "legacyKinds", o.LegacyKinds)
	return mgr.Start(ctx)
}

func (o Options) managerOptions(co controller.Options) manager.Options {
	m := controller.ManagerOptions(co)
	m.Metrics.BindAddress, m.HealthProbeBindAddress, m.PprofBindAddress = o.MetricsAddress, o.HealthAddress, o.PprofAddress
	m.GracefulShutdownTimeout = new(shutdownGrace)
	m.LeaderElection, m.LeaderElectionNamespace, m.LeaderElectionID = true, o.Namespace, leaseName(co.Shard)
	m.LeaseDuration, m.RenewDeadline, m.RetryPeriod = &o.LeaseDuration, new(o.LeaseDuration*2/3), new(o.LeaseDuration/10)
	// Safe because the process ends with Run.
	m.LeaderElectionReleaseOnCancel = true
	return m
}

// leaseName depends on the shard alone, so that a rolling update which changes
// any other setting still has one leader.
func leaseName(shard labels.Selector) string {
	if shard.Empty() {
		return "trimtab"
	}
	return "trimtab-" + kind.Fingerprint(shard.String())
}

// synced holds for a standby too, or a rolling update could never finish.
func synced(mgr manager.Manager) healthz.Checker {
	return func(r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the caches have not been filled")
		}
		return nil
	}
}
