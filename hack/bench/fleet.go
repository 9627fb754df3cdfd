package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	rds "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

const (
	namespace = "crossplane-system"
	region    = "us-east-1"
	// glance is how often a wait looks at what it waits for.
	glance = 20 * time.Millisecond
)

// fleet is a new API server and a new cloud, for one measurement of a controller.
type fleet struct {
	*bench
	column string
	size   int
	home   string

	cloud      *sandbox.Cloud
	cloudURL   string
	client     client.Client
	controller *rig.Process
	// writes counts the controller's requests to the API server that are neither
	// reads nor renewals of its lease, which do not grow with the objects.
	writes atomic.Int64

	mu sync.Mutex
	// readyAt says since when each cluster has been Ready and Synced.
	readyAt map[string]time.Time
}

func clusterName(i int) string { return fmt.Sprintf("db-%05d", i) }

func clusterManifest(i int) string {
	return fmt.Sprintf(`apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: %s}
spec:
  forProvider:
    region: %s
    engine: aurora-postgresql
    masterUsername: app
    autogeneratePassword: true
    backupRetentionPeriod: 7
    skipFinalSnapshot: true
    tags: [{key: team, value: shop}]
  writeConnectionSecretToRef: {namespace: default, name: %[1]s}
`, clusterName(i), region)
}

func serveCloud(ctx context.Context) (*sandbox.Cloud, string, error) {
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	if err != nil {
		return nil, "", err
	}
	url, err := cloud.Listen(ctx, "127.0.0.1:0")
	return cloud, url, err
}

func (b *bench) withFleet(ctx context.Context, column string, size int, measure func(context.Context, *fleet) error) (err error) {
	f := &fleet{bench: b, column: column, size: size, readyAt: map[string]time.Time{}}
	if f.home, err = os.MkdirTemp(b.dir, ""); err != nil {
		return err
	}
	plane, err := embedded.Open(ctx, embedded.Options{State: state.Directory{Path: filepath.Join(f.home, "state")}, CRDs: crds.All()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Close()) }()
	if f.cloud, f.cloudURL, err = serveCloud(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.cloud.Close()) }()

	var api rig.Upstream
	front := rig.NewFront(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") {
			f.writes.Add(1)
		}
		api.ServeHTTP(w, r)
	}))
	defer front.Close()
	ctx, cancel := context.WithCancel(ctx) // This also ends the controller.
	defer cancel()
	if err := errors.Join(api.Point(plane.Config), front.WriteKubeconfig(f.kubeconfig()), f.follow(ctx, plane), f.configure(ctx, plane)); err != nil {
		return err
	}
	if err := measure(ctx, f); err != nil {
		log, _ := os.ReadFile(f.logFile()) // There is none if the controller never started.
		return fmt.Errorf("%w\nthe end of the controller's log:\n%s", err, tail(log))
	}
	return nil
}

func (f *fleet) kubeconfig() string { return filepath.Join(f.home, "kubeconfig") }
func (f *fleet) logFile() string    { return filepath.Join(f.home, "log") }

func (f *fleet) record(m *metric, value float64) { f.table.add(m, f.size, f.column, value) }

func (f *fleet) configure(ctx context.Context, plane *embedded.Plane) (err error) {
	if f.client, err = client.New(plane.Config, client.Options{Scheme: apis.NewScheme()}); err != nil {
		return err
	}
	for _, o := range []*unstructured.Unstructured{
		rig.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, namespace),
		rig.AWSCredentials(namespace),
		rig.Object(`{apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: default}, spec: {
			credentials: {source: Secret, secretRef: {namespace: %s, name: aws, key: credentials}},
			endpoint: {url: {type: Static, static: %q}}}}`, namespace, f.cloudURL),
	} {
		if err := f.client.Create(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

// follow keeps readyAt up to date.
func (f *fleet) follow(ctx context.Context, plane *embedded.Plane) error {
	informers, err := cache.New(plane.Config, cache.Options{Scheme: apis.NewScheme()})
	if err != nil {
		return err
	}
	informer, err := informers.GetInformer(ctx, &rds.DBCluster{})
	if err != nil {
		return err
	}
	seen := func(o any) {
		db := o.(*rds.DBCluster)
		f.mu.Lock()
		defer f.mu.Unlock()
		if db.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue || db.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionTrue {
			delete(f.readyAt, db.Name)
		} else if f.readyAt[db.Name].IsZero() {
			f.readyAt[db.Name] = time.Now()
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: seen, UpdateFunc: func(_, o any) { seen(o) }})
	go func() { _ = informers.Start(ctx) }() // Start fails only if called twice.
	return err
}

// start runs the controller with every kind, in both scopes.
func (f *fleet) start(ctx context.Context, poll time.Duration, more ...string) error {
	args := append([]string{
		"--kubeconfig", f.kubeconfig(), "--installation", "bench", "--poll", poll.String(), "--legacy-kinds",
		"--metrics-address=0", "--health-address=0",
		fmt.Sprint("--no-batch=", f.column == batchingOff),
	}, more...)
	log, err := os.Create(f.logFile())
	if err != nil {
		return err
	}
	cmd := rig.Command(ctx, f.home, filepath.Join(f.bin, "provider"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	f.controller, err = rig.Start(cmd)
	return errors.Join(err, log.Close())
}

// await waits for check to pass, while the controller runs.
func (f *fleet) await(ctx context.Context, limit time.Duration, check func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return rig.Eventually(ctx, limit, glance, func() error {
		select {
		case <-f.controller.Ended:
			cancel(fmt.Errorf("the controller ended: %s", f.controller.ProcessState))
		default:
		}
		return check()
	})
}

// awaitSignIn waits until the controller has started, which shows when it checks its credentials.
func (f *fleet) awaitSignIn(ctx context.Context) error {
	return f.await(ctx, time.Minute, func() error {
		if f.cloud.Stats().Total == 0 || f.writes.Load() == 0 {
			return errors.New("the controller has not checked its ProviderConfig")
		}
		return nil
	})
}

func (f *fleet) apply(ctx context.Context) error {
	creates, ctx := errgroup.WithContext(ctx)
	creates.SetLimit(4)
	for i := range f.size {
		creates.Go(func() error { return f.client.Create(ctx, rig.Object("%s", clusterManifest(i))) })
	}
	return creates.Wait()
}

func (f *fleet) notReady() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size - len(f.readyAt)
}

func (f *fleet) awaitReady(ctx context.Context) error {
	return f.await(ctx, 2*time.Minute+f.transition+time.Duration(f.size)*300*time.Millisecond, func() error {
		if n := f.notReady(); n > 0 {
			return fmt.Errorf("%d clusters are not Ready", n)
		}
		return nil
	})
}

func connectionSecret(i int) *corev1.Secret {
	var s corev1.Secret
	s.Namespace, s.Name = "default", clusterName(i)
	return &s
}

// checkPassword compares a cluster's published password with the cloud's.
func (f *fleet) checkPassword(ctx context.Context, i int) error {
	s := connectionSecret(i)
	if err := f.client.Get(ctx, client.ObjectKeyFromObject(s), s); err != nil {
		return err
	}
	if actual := f.cloud.RDS.Password(s.Name); actual == "" || actual != string(s.Data["password"]) {
		return fmt.Errorf("the published password of %s is not the cloud's", s.Name)
	}
	return nil
}
