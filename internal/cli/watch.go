package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// lookEvery is how often a watch looks at the state. Each look at a bucket is a request.
func (a *app) lookEvery() time.Duration {
	if a.inBucket() {
		return 2 * time.Second
	}
	return 200 * time.Millisecond
}

// watch is get --watch. Being stopped is how it ends.
func (a *app) watch(ctx context.Context, args []string, o getOptions) error {
	a.awaitState(ctx)
	err := a.withSession(ctx, embedded.Watch, func(s *session) error { return s.watch(ctx, args, o) })
	if ctx.Err() != nil {
		return nil //nolint:nilerr // The error is only that of the interrupt.
	}
	return err
}

// awaitState lets a watch start before the first apply. Opening the state reports any other trouble.
func (a *app) awaitState(ctx context.Context) {
	say := sync.OnceFunc(func() { a.say("There is no state in %s yet. Waiting for an apply to make one...", a.stateAt) })
	_ = wait.PollUntilContextCancel(ctx, a.lookEvery(), true, func(ctx context.Context) (bool, error) {
		missing := errors.Is(a.findState(ctx), state.ErrNoState)
		if missing {
			say()
		}
		return !missing, nil
	})
}

// watcher prints the objects of a query, and then each again as it changes.
type watcher struct {
	*session
	query
	format getFormat
	// api answers with tables if those are to be printed.
	api    dynamic.Interface
	tables *discovery.DiscoveryClient

	mu sync.Mutex
	// heading is the one printed last. rows remembers its columns' widths.
	heading []string
	rows    interface {
		io.Writer
		Flush() error
	}
}

// watched is one resource of a watch.
type watched struct {
	resource
	listedAt string
	// columns is kept, since a server sends it only now and then.
	columns []metav1.TableColumnDefinition
}

func (s *session) watch(ctx context.Context, args []string, o getOptions) error {
	q, _, err := s.checkedQuery(ctx, args, o)
	if err != nil {
		return err
	}
	w := &watcher{session: s, query: q, format: o.output}
	if err := w.connect(); err != nil {
		return err
	}
	all := make([]*watched, len(q.resources))
	for i, r := range q.resources {
		all[i] = &watched{resource: r}
		if err := w.printList(ctx, all[i]); err != nil {
			return fmt.Errorf("list %s: %w", r.Name, err)
		}
	}
	s.say("Watching for changes. Ctrl-C stops it.")
	group, ctx := errgroup.WithContext(ctx)
	for _, r := range all {
		group.Go(func() error { return w.printChanges(ctx, r) })
	}
	if s.plane != nil {
		group.Go(func() error { return s.plane.Follow(ctx, s.lookEvery()) })
	}
	return group.Wait()
}

func (w *watcher) connect() (err error) {
	config := dynamic.ConfigFor(w.config)
	if w.format.printer == nil {
		config.AcceptContentTypes = asTable
	}
	raw, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return err
	}
	w.api = dynamic.New(raw)
	w.tables, err = discovery.NewDiscoveryClientForConfig(w.config)
	return err
}

func (w *watcher) apiOf(r *watched) dynamic.ResourceInterface {
	api := w.api.Resource(r.gvk().GroupVersion().WithResource(r.Name))
	if r.Namespaced {
		return api.Namespace(w.Namespace)
	}
	return api
}

func (w *watcher) narrow(o metav1.ListOptions) metav1.ListOptions {
	o.LabelSelector, o.FieldSelector = w.LabelSelector.String(), w.FieldSelector.String()
	return o
}

func (w *watcher) printList(ctx context.Context, r *watched) error {
	if w.format.printer == nil {
		table, err := fetchTable(ctx, w.tables, r.resource, w.query)
		if err != nil {
			return err
		}
		r.listedAt = table.ResourceVersion
		return w.printRows(r, table)
	}
	list, err := w.apiOf(r).List(ctx, w.narrow(metav1.ListOptions{}))
	if err != nil {
		return err
	}
	r.listedAt = list.GetResourceVersion()
	for i := range list.Items {
		if err := w.printObject(&list.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) printChanges(ctx context.Context, r *watched) error {
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, r.listedAt, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return w.apiOf(r).Watch(ctx, w.narrow(o))
		},
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if change.Type == watch.Error {
			return fmt.Errorf("watch %s: %w", r.Name, apierrors.FromObject(change.Object))
		}
		if err := w.printChange(r, change); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *watcher) printChange(r *watched, change watch.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	u := change.Object.(*unstructured.Unstructured)
	if w.format.printer != nil {
		return w.printObject(u)
	}
	data, err := u.MarshalJSON()
	if err != nil {
		return err
	}
	table, err := decodeTable(data)
	if err != nil {
		return err
	}
	if err := w.printRows(r, table); err != nil || change.Type != watch.Deleted {
		return err
	}
	// The last row looks like any other. An object also leaves a list when its labels stop matching.
	for _, row := range table.Rows {
		if o, err := meta.Accessor(row.Object.Object); err == nil && w.LabelSelector.Empty() {
			w.say("%s is gone.", binding.ObjectName(r.Kind, o.GetNamespace(), o.GetName()))
		}
	}
	return nil
}

func (w *watcher) printObject(u *unstructured.Unstructured) error {
	u.SetManagedFields(nil)
	return w.format.printer.PrintObj(u, w.out)
}

// printRows repeats the heading only where the rows above have other columns.
func (w *watcher) printRows(r *watched, table *metav1.Table) error {
	if len(table.ColumnDefinitions) > 0 {
		r.columns = table.ColumnDefinitions
	}
	if len(table.Rows) == 0 {
		return nil
	}
	table.ColumnDefinitions = r.columns
	options := w.tableOptions(r.resource, w.format.wide())
	heading := headingOf(r.columns, options)
	if options.NoHeaders = slices.Equal(heading, w.heading); !options.NoHeaders {
		if w.heading != nil {
			w.result("")
		}
		w.heading, w.rows = heading, printers.GetNewTabWriter(w.out)
	}
	if err := printers.NewTablePrinter(options).PrintObj(table, w.rows); err != nil {
		return err
	}
	return w.rows.Flush()
}

func headingOf(columns []metav1.TableColumnDefinition, o printers.PrintOptions) (heading []string) {
	if o.WithNamespace {
		heading = append(heading, "Namespace")
	}
	for _, c := range columns {
		if c.Priority == 0 || o.Wide {
			heading = append(heading, c.Name)
		}
	}
	return heading
}
