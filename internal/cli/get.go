package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
)

type getOptions struct {
	namespace     string
	allNamespaces bool
	selector      string
	output        getFormat
	watch         bool
}

// query is what one `get` asks the server for.
type query struct {
	resources []resource
	client.ListOptions
}

func (a *app) getCommand() *cobra.Command {
	var o getOptions
	cmd := &cobra.Command{
		Use:   "get [KIND [NAME]]",
		Short: "List objects as they were last seen",
		Long: `List objects as the last apply, or a running up, saw them. With no KIND it lists
the managed resources of all namespaces. No cloud is called, except that a table of
dbclustersnapshots also lists the snapshots that have no object, such as final ones.`,
		Example: `  trimtab get
  trimtab get dbcluster orders -o yaml
  trimtab get dbcluster orders -o jsonpath='{.status.atProvider.endpoint}'
  trimtab get secrets -n shop -l team=payments
  trimtab get dbinstances --watch`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeKind,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.showsCRDs = namesCRDs(args)
			if o.watch {
				return a.watch(cmd.Context(), args, o)
			}
			return a.withSession(cmd.Context(), embedded.Inspect, func(s *session) error { return s.get(cmd.Context(), args, o) })
		},
	}
	addNamespaceFlag(cmd, &o.namespace)
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "label `selector`, such as team=payments")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "after the list, print each object again when it changes, until Ctrl-C")
	o.output.addFlag(cmd)
	return cmd
}

func (s *session) get(ctx context.Context, args []string, o getOptions) error {
	q, single, err := s.checkedQuery(ctx, args, o)
	if err != nil {
		return err
	}
	if o.output.printer == nil {
		if err := s.printTables(ctx, q, o.output.wide()); err != nil {
			return err
		}
		if kind, name := kindAndName(args); kind == "" || name != "" || o.selector != "" {
			return nil
		}
		return s.printStrays(ctx, q.resources)
	}
	objects, err := s.list(ctx, q.resources, &q.ListOptions)
	if err != nil {
		return err
	}
	return printObjects(s.out, objects, o.output.printer, single)
}

// checkedQuery fails if a named object is missing. single says that the arguments name exactly one.
func (s *session) checkedQuery(ctx context.Context, args []string, o getOptions) (q query, single bool, err error) {
	if q, err = s.queryFor(args, o); err != nil {
		return q, false, err
	}
	var named []object
	if _, name := kindAndName(args); name != "" && !o.allNamespaces {
		if named, err = s.findAll(ctx, args, o.namespace); err != nil {
			return q, false, err
		}
	}
	return q, len(named) == 1, s.requireNamed(ctx, args, q, o)
}

// requireNamed fails if the object that was asked for is in no namespace, or the selector rules it out.
func (s *session) requireNamed(ctx context.Context, args []string, q query, o getOptions) error {
	kind, name := kindAndName(args)
	if name == "" || !o.allNamespaces && o.selector == "" {
		return nil
	}
	objects, err := s.list(ctx, q.resources, &q.ListOptions)
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("no %s named %q was found: check the name and any --selector, or list them with `trimtab get %[1]s -A`", kind, name)
	}
	return err
}

func (s *session) queryFor(args []string, o getOptions) (q query, err error) {
	if q.LabelSelector, err = labels.Parse(o.selector); err != nil {
		return q, fmt.Errorf("--selector: %w", err)
	}
	if o.allNamespaces {
		o.namespace = ""
	}
	kind, name := kindAndName(args)
	q.Namespace, q.FieldSelector = o.namespace, fields.Everything()
	if name != "" {
		q.FieldSelector = fields.OneTermEqualSelector("metadata.name", name)
	}
	if kind == "" {
		q.resources, err = s.resourcesWhere(resource.managed)
		q.resources = inScope(q.resources, o.namespace)
		return q, err
	}
	if !o.allNamespaces {
		q.Namespace = cmp.Or(o.namespace, metav1.NamespaceDefault)
	}
	for word := range strings.SplitSeq(kind, ",") {
		found, err := s.resourcesNamed(word)
		if err != nil {
			return q, err
		}
		q.resources = append(q.resources, inScope(found, o.namespace)...)
	}
	return q, nil
}

func printObjects(w io.Writer, objects []object, printer printers.ResourcePrinter, single bool) error {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for _, o := range objects {
		o.SetManagedFields(nil)
		list.Items = append(list.Items, *o.Unstructured)
	}
	if single && len(objects) == 1 {
		return printer.PrintObj(objects[0].Unstructured, w)
	}
	return printer.PrintObj(list, w)
}

func (s *session) printTables(ctx context.Context, q query, wide bool) error {
	server, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return err
	}
	printed := 0
	for _, r := range q.resources {
		if r.idle {
			continue
		}
		table, err := fetchTable(ctx, server, r, q)
		if err != nil {
			return fmt.Errorf("list %s: %w", r.Name, err)
		}
		if len(table.Rows) == 0 {
			continue
		}
		if printed++; printed > 1 {
			s.result("")
		}
		if err := printers.NewTablePrinter(q.tableOptions(r, wide)).PrintObj(table, s.out); err != nil {
			return err
		}
	}
	if printed == 0 && q.Namespace != "" {
		s.say("Nothing found. -A looks beyond namespace %s.", q.Namespace)
	} else if printed == 0 {
		s.say("Nothing found.")
	}
	return nil
}

func (q query) tableOptions(r resource, wide bool) printers.PrintOptions {
	return printers.PrintOptions{
		Wide:          wide,
		WithNamespace: r.Namespaced && q.Namespace == "",
		WithKind:      len(q.resources) > 1,
		Kind:          shortKind(r, q.resources),
	}
}

const asTable = "application/json;as=Table;v=v1;g=meta.k8s.io"

// fetchTable has the server choose the columns, as kubectl does.
func fetchTable(ctx context.Context, server *discovery.DiscoveryClient, r resource, q query) (*metav1.Table, error) {
	root := "/apis/" + r.Group
	if r.Group == "" {
		root = "/api"
	}
	data, err := server.RESTClient().Get().AbsPath(root, r.Version).
		NamespaceIfScoped(q.Namespace, r.Namespaced).Resource(r.Name).
		Param("labelSelector", q.LabelSelector.String()).Param("fieldSelector", q.FieldSelector.String()).
		SetHeader("Accept", asTable).Do(ctx).Raw()
	if err != nil {
		return nil, err
	}
	return decodeTable(data)
}

func decodeTable(data []byte) (table *metav1.Table, err error) {
	table = &metav1.Table{}
	if err := json.Unmarshal(data, table); err != nil {
		return nil, err
	}
	for i := range table.Rows {
		row := &table.Rows[i]
		for j, cell := range row.Cells {
			if text, ok := cell.(string); ok {
				row.Cells[j] = oneLine(text)
			}
		}
		row.Object.Object = &metav1.PartialObjectMetadata{}
		err = errors.Join(err, json.Unmarshal(row.Object.Raw, row.Object.Object))
	}
	return table, err
}

// shortKind leaves out the group unless it alone tells two kinds apart, as with
// AWS's and Google's ProviderConfig.
func shortKind(r resource, among []resource) schema.GroupKind {
	if slices.ContainsFunc(among, func(o resource) bool { return o.Kind == r.Kind && o.Namespaced == r.Namespaced && o.Group != r.Group }) {
		return r.gvk().GroupKind()
	}
	return schema.GroupKind{Kind: r.Kind}
}
