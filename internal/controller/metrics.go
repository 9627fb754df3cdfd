package controller

import (
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// metrics holds Crossplane's metrics and our count of drift.
type metrics struct {
	managed managed.MetricRecorder
	// states is nil when nothing collects metrics.
	states *statemetrics.MRStateMetrics
	drift  *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, cloudCalls prometheus.Collector) (*metrics, error) {
	m := &metrics{
		managed: managed.NewNopMetricRecorder(),
		drift: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "trimtab_drift_total", Help: "Repairs of a change that was made outside Trimtab.",
		}, []string{"gvk"}),
	}
	if registry == nil {
		return m, nil
	}
	m.managed, m.states = managed.NewMRMetricRecorder(), statemetrics.NewMRStateMetrics()
	for _, c := range []prometheus.Collector{m.managed, m.states, m.drift, cloudCalls} {
		if err := registry.Register(c); err != nil {
			return nil, fmt.Errorf("register metrics: %w", err)
		}
	}
	return m, nil
}

func (m *metrics) drifted(gvk schema.GroupVersionKind) { m.drift.WithLabelValues(gvk.String()).Inc() }

// watchStates counts a kind's objects that exist, are Ready and are Synced.
func (m *metrics) watchStates(mgr manager.Manager, gvk schema.GroupVersionKind, every time.Duration) error {
	if m.states == nil {
		return nil
	}
	list, err := newList(mgr, gvk)
	if err != nil {
		return err
	}
	return mgr.Add(statemetrics.NewMRStateRecorder(mgr.GetClient(), logging.NewLogrLogger(mgr.GetLogger()), m.states, list, every))
}
