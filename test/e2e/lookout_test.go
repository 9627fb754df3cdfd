package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

// running returns the managed kinds whose controllers have started, and the resources that have informers.
func (e *env) running() (controllers, informers []string) {
	for line := range strings.Lines(e.Logs()) {
		if _, name, found := strings.Cut(line, `msg="Starting workers" controller=managed/`); found {
			controllers = append(controllers, strings.Fields(name)[0])
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, path := range e.objectReads {
		if parts := strings.Split(path, "/"); len(parts) == 5 && parts[1] == "apis" {
			informers = append(informers, parts[4]+"."+parts[2])
		}
	}
	slices.Sort(controllers)
	slices.Sort(informers)
	return controllers, slices.Compact(informers)
}

func TestAKindStartsWithItsFirstObject(t *testing.T) {
	e := newEnv(t, func(e *env) { e.Options.Kinds, e.Options.Poll = catalog.InClouds(), time.Hour })
	check := func(wantControllers, wantInformers []string) {
		t.Helper()
		if controllers, informers := e.running(); !slices.Equal(controllers, wantControllers) || !slices.Equal(informers, wantInformers) {
			t.Fatalf("got the controllers %v and the informers %v, want %v and %v", controllers, informers, wantControllers, wantInformers)
		}
	}
	e.Eventually("every empty kind to be counted as zero", func() bool {
		families, err := e.Metrics.Gather()
		must(t, err)
		for _, family := range families {
			if family.GetName() == "crossplane_managed_resource_exists" {
				return len(family.GetMetric()) == 2*len(e.Options.Kinds)
			}
		}
		return false
	})
	check(nil, nil)

	// Reading a kind that has no objects starts nothing.
	e.Apply(strings.Replace(plainCluster("db"), "forProvider: {", "forProvider: {dbSubnetGroupNameRef: {name: net}, ", 1))
	e.Says(plainRef, common.OutlookWaiting, "which does not exist")
	e.Eventually("the usages to be watched", func() bool { _, informers := e.running(); return len(informers) > 1 })
	check([]string{"dbcluster.rds.aws.crossplane.io"}, []string{"dbclusters.rds.aws.crossplane.io", "providerconfigusages.aws.crossplane.io"})

	e.Settled(e.Apply(labelledSubnetGroup("net", ""))[0], plainRef)
	check([]string{"dbcluster.rds.aws.crossplane.io", "dbsubnetgroup.database.aws.crossplane.io"},
		[]string{"dbclusters.rds.aws.crossplane.io", "dbsubnetgroups.database.aws.crossplane.io", "providerconfigusages.aws.crossplane.io"})
}

func TestNothingIsDeletedWhileAKindThatMayUseItCannotBeListed(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	var refusals atomic.Int64
	e.intercept = func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/dbclusters") && refusals.Add(-1) >= 0 {
			return errors.New("refused")
		}
		return nil
	}
	group := e.Apply(labelledSubnetGroup("net", ""))[0]
	e.Settled(group)
	e.Stop()

	// The cluster is not in the cloud, so only its object can hold up the deletion.
	e.Apply(plainCluster("db", "managementPolicies: []"))
	e.Edit(plainRef, "dbSubnetGroupNameRef: {name: net}")
	e.Delete(group)
	refusals.Store(8)
	e.Says(group, common.OutlookWaiting, plainRef)
	if n := e.Cloud.Calls("DeleteDBSubnetGroup"); n != 0 {
		t.Errorf("got %d calls of DeleteDBSubnetGroup", n)
	}
}

func TestAnEmptyKindMayLoseItsCRDAndGetItBack(t *testing.T) {
	e := newEnv(t, withPrivatePlane, withKinds("DBCluster", "DBSubnetGroup"))
	e.Settled(e.Apply(plainCluster("first"))...)
	definition := crds.For(e.blank("DBSubnetGroup/net").GroupVersionKind())
	definition.SetGroupVersionKind(extv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(definition)
	must(t, err)
	crd := &unstructured.Unstructured{Object: content}
	must(t, e.client.Delete(e.ctx, crd.DeepCopy()))
	e.Eventually("the CRD to go", func() bool { return e.client.Create(e.ctx, crd.DeepCopy(), client.DryRunAll) == nil })

	e.Apply(strings.Replace(plainCluster("db"), "forProvider: {", "forProvider: {dbSubnetGroupNameRef: {name: net}, ", 1))
	e.Says(plainRef, common.OutlookWaiting, "which does not exist")

	must(t, e.client.Create(e.ctx, crd))
	e.Eventually("the kind to be served", func() bool { return e.TryApply(labelledSubnetGroup("net", "")) == nil })
	e.Settled(plainRef)
}
