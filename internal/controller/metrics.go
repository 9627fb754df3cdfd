package controller

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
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

// watchStates has the leader count a kind's objects that exist, are Ready and are
// Synced. Crossplane's own recorder would hold a second copy of every object.
func (m *metrics) watchStates(mgr manager.Manager, gvk schema.GroupVersionKind) error {
	if m.states == nil {
		return nil
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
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
				if mg.GetCondition(condition).Status == corev1.ConditionTrue {
					gauge.Add(by)
				}
			}
		}
		informer, err := mgr.GetCache().GetInformerForKind(ctx, gvk, cache.BlockUntilSynced(false))
		if err != nil {
			return err
		}
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { count(obj, 1) },
			UpdateFunc: func(old, obj any) { count(old, -1); count(obj, 1) },
			DeleteFunc: func(obj any) { count(obj, -1) },
		})
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A stopped informer takes no handler, and needs none.
		}
		return err
	}))
}
