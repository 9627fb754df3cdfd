package cli

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

func (a *app) describeCommand() *cobra.Command {
	var namespace string
	cmd := &cobra.Command{
		Use:   "describe KIND NAME",
		Short: "Explain the state of one object",
		Long: `Show an object's state, how the cloud differs from it, what blocks it, its
events, what it uses and what uses it. No cloud is called, and no secret shown.`,
		Example:           `  trimtab describe dbcluster orders`,
		Args:              oneObject,
		ValidArgsFunction: completeKind,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSession(cmd.Context(), embedded.Inspect, func(s *session) error { return s.describe(cmd.Context(), args, namespace) })
		},
	}
	addNamespaceFlag(cmd, &namespace)
	return cmd
}

func (s *session) describe(ctx context.Context, args []string, namespace string) error {
	o, err := s.find(ctx, args, namespace)
	if err != nil {
		return err
	}
	trees, err := s.loadTrees(ctx)
	if err != nil {
		return err
	}
	events, err := s.eventRows(ctx, o)
	if err != nil {
		return err
	}
	status := o.status()
	var conditions, differences, notices []string
	slices.SortFunc(status.Conditions, func(a, b xpv2.Condition) int { return cmp.Compare(a.Type, b.Type) })
	for _, c := range status.Conditions {
		conditions = append(conditions, row(string(c.Type), string(c.Status), string(c.Reason), age(c.LastTransitionTime.Time), c.Message))
	}
	for _, d := range status.Trimtab.Differences {
		differences = append(differences, row(d.Path+":", cmp.Or(d.Have, "(none)")+" -> "+cmp.Or(d.Want, "(none)")))
	}
	for _, notice := range status.Trimtab.Notices {
		notices = append(notices, row(notice))
	}
	s.section(o.String(), s.overview(o))
	s.section("\nIn the cloud, when last seen", s.facts(o))
	s.section("\nConditions", conditions)
	s.section("\nDifferences (cloud -> spec)", differences)
	s.section("\nNotices", notices)
	s.section("\nKeys", secretKeys(o))
	s.section("\nUses", trees.draw(trees.uses, graph.KeyOf(o)))
	s.section("\nUsed by", trees.draw(trees.usedBy, graph.KeyOf(o)))
	s.section("\nEvents", events)
	return nil
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = oneLine(cell)
	}
	return strings.TrimRight(strings.Join(cells, "\t"), "\t")
}

// section prints a title and aligned rows, or nothing if there are no rows.
func (a *app) section(title string, rows []string) {
	if len(rows) == 0 {
		return
	}
	a.result("%s", title)
	w := printers.GetNewTabWriter(a.out)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, "  "+row)
	}
	_ = w.Flush()
}

func age(t time.Time) string { return duration.HumanDuration(time.Since(t)) + " ago" }

func (s *session) overview(o object) []string {
	var rows []string
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, row(label+":", value))
		}
	}
	add("API version", o.GetAPIVersion())
	if o.resource.managed() {
		if now := apply.StandingOf(o.Unstructured); now.Done() {
			add("State", now.Text)
		} else {
			add("State", fmt.Sprintf("%s: %s", now.Outlook, now.Text))
		}
	}
	add("External name", meta.GetExternalName(o))
	add("Location", o.GetAnnotations()[common.AnnotationLocation])
	add("Installation", o.GetAnnotations()[common.AnnotationInstallation])
	add("Set", o.GetLabels()[common.LabelSet])
	add("Created", age(o.GetCreationTimestamp().Time))
	if deleted := o.GetDeletionTimestamp(); deleted != nil {
		add("Deletion asked", age(deleted.Time))
		add("Held by", strings.Join(o.GetFinalizers(), ", "))
	}
	add("Final snapshot", o.status().Trimtab.FinalSnapshot)
	if secret, ok := s.connectionSecret(o); ok {
		add("Connection details", secret.String())
	}
	return rows
}

func (s *session) facts(o object) (rows []string) {
	k, served := catalog.For(o.GroupVersionKind().GroupKind())
	if mg, is := s.typed(o).(common.Managed); served && is {
		for _, fact := range k.Facts(mg) {
			rows = append(rows, row(fact.Label+":", fact.Value))
		}
	}
	return rows
}

func secretKeys(o object) []string {
	if !graph.KeyOf(o).IsSecret() {
		return nil
	}
	data, _, _ := unstructured.NestedStringMap(o.Object, "data")
	var rows []string
	for _, key := range slices.Sorted(maps.Keys(data)) {
		value, _ := base64.StdEncoding.DecodeString(data[key]) // The server encoded it.
		rows = append(rows, row(key+":", count(len(value), "byte")))
	}
	return rows
}

func (s *session) eventRows(ctx context.Context, o object) ([]string, error) {
	var events corev1.EventList
	if err := s.client.List(ctx, &events, client.InNamespace(o.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(o.GetUID())}); err != nil {
		return nil, fmt.Errorf("list events: %w", err)
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return lastSeen(&a).Compare(lastSeen(&b)) })
	var rows []string
	for _, e := range events.Items {
		when := age(lastSeen(&e))
		if e.Count > 1 {
			when += fmt.Sprintf(" (x%d)", e.Count)
		}
		rows = append(rows, row(when, e.Type, e.Reason, e.Message))
	}
	return rows, nil
}

// lastSeen reads the time of an event from either generation of the events API.
func lastSeen(e *corev1.Event) time.Time {
	switch {
	case e.Series != nil:
		return e.Series.LastObservedTime.Time
	case e.LastTimestamp.IsZero():
		return e.EventTime.Time
	}
	return e.LastTimestamp.Time
}
