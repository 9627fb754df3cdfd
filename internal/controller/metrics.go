package controller

import (
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// metrics holds Crossplane's metrics, under its names, and our count of drift.
type metrics struct {
	toReconcile, toReady, toDeletion, sinceMatch *prometheus.HistogramVec
	drift                                        *prometheus.CounterVec
	// states is nil when nothing collects metrics.
	states *statemetrics.MRStateMetrics
}

// history is what the metrics remember of one object.
type history struct {
	// awaitsReady is set from the object's first pass until it is first Ready and Synced.
	awaitsReady bool
	lastMatch   time.Time
}

func newMetrics(registry prometheus.Registerer, cloudCalls prometheus.Collector) (*metrics, error) {
	seconds := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "crossplane_managed_resource_" + name + "_seconds", Help: help, Buckets: buckets}, []string{"gvk"})
	}
	fine, coarse := prometheus.ExponentialBuckets(1e-8, 10, 10), []float64{1, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600}
	m := &metrics{
		toReconcile: seconds("first_time_to_reconcile", "From an object's creation to its first pass.", fine),
		toReady:     seconds("first_time_to_readiness", "From an object's creation until it is first Ready.", coarse),
		toDeletion:  seconds("deletion", "From an object's deletion until it is let go.", coarse),
		sinceMatch:  seconds("drift", "From the last pass that found a resource in sync to an update.", fine),
		drift: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "trimtab_drift_total", Help: "Repairs of a change that was made outside Trimtab.",
		}, []string{"gvk"}),
	}
	if registry == nil {
		return m, nil
	}
	m.states = statemetrics.NewMRStateMetrics()
	for _, c := range []prometheus.Collector{m.toReconcile, m.toReady, m.toDeletion, m.sinceMatch, m.states, m.drift, cloudCalls} {
		if err := registry.Register(c); err != nil {
			return nil, fmt.Errorf("register metrics: %w", err)
		}
	}
	return m, nil
}

// record counts one pass. before is the object as the pass found it.
func (m *metrics) record(before common.Managed, outcome engine.Outcome, h *history) {
	observe := func(histogram *prometheus.HistogramVec, since time.Time) {
		histogram.WithLabelValues(before.GetObjectKind().GroupVersionKind().String()).Observe(time.Since(since).Seconds())
	}
	created := before.GetCreationTimestamp().Time
	if before.GetCondition(xpv2.TypeSynced).Reason == "" {
		observe(m.toReconcile, created)
		h.awaitsReady = true
	}
	switch {
	case outcome.Released:
		observe(m.toDeletion, before.GetDeletionTimestamp().Time)
	case outcome.Action == decide.None:
		if h.lastMatch = time.Now(); h.awaitsReady && outcome.Ready {
			observe(m.toReady, created)
			h.awaitsReady = false
		}
	case outcome.Acted && outcome.Action == decide.Update && !h.lastMatch.IsZero():
		observe(m.sinceMatch, h.lastMatch)
		h.lastMatch = time.Now()
	}
	if outcome.Acted && engine.Quiet(before) {
		m.drift.WithLabelValues(before.GetObjectKind().GroupVersionKind().String()).Inc()
	}
}

// stateCounter counts a kind's objects that exist, are Ready and are Synced, starting from zero. It is nil
// when nothing collects metrics. Crossplane's own recorder would hold a second copy of every object.
func (m *metrics) stateCounter(gvk schema.GroupVersionKind) toolscache.ResourceEventHandler {
	if m.states == nil {
		return nil
	}
	label := gvk.String()
	exists := m.states.Exists.WithLabelValues(label)
	holds := map[xpv2.ConditionType]prometheus.Gauge{
		xpv2.TypeReady: m.states.Ready.WithLabelValues(label), xpv2.TypeSynced: m.states.Synced.WithLabelValues(label),
	}
	count := func(obj any, by float64) {
		if last, missed := obj.(toolscache.DeletedFinalStateUnknown); missed {
			obj = last.Obj
		}
		mg, _ := obj.(resource.Managed)
		exists.Add(by)
		for condition, gauge := range holds {
			if c := mg.GetCondition(condition); c.Status == corev1.ConditionTrue || c.Reason == common.ReasonUpdating {
				gauge.Add(by)
			}
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { count(obj, 1) },
		UpdateFunc: func(old, obj any) { count(old, -1); count(obj, 1) },
		DeleteFunc: func(obj any) { count(obj, -1) },
	}
}
