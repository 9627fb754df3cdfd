package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/state/bucket"
)

// changesOf is what the history says of a plan: objects and the names of fields, never their values.
func changesOf(p *plan.Plan) (changes []string) {
	for _, step := range p.Where(func(s plan.Step) bool { return s.Action != plan.None }) {
		line := fmt.Sprint(step.Action, " ", step.Object())
		if step.Action == plan.Update && len(step.Changes) > 0 {
			var paths []string
			for _, c := range step.Changes {
				paths = append(paths, c.Path)
			}
			line += ": " + strings.Join(paths, ", ")
		}
		changes = append(changes, fmt.Sprintf("%.300s", line))
	}
	return changes
}

func outcomeOf(err error) bucket.Outcome {
	if err != nil {
		return bucket.Failed
	}
	return bucket.Succeeded
}

// requireHistory opens the bucket.
func (a *app) requireHistory(ctx context.Context) error {
	if a.inCluster() || !a.inBucket() {
		return errors.New("only a state in a bucket has a history: name one with --state, or move this one with `trimtab state move`")
	}
	_, err := a.state(ctx)
	return err
}

func (a *app) logCommand() *cobra.Command {
	var limit uint
	var format string
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show who changed a bucket's state, how and when",
		Long: `List the versions of a state in a bucket, the latest first. Each command that
changes the state makes one. Its changes are those that its plan listed: a
command that failed or is unfinished may have made only some of them.`,
		Example: `  trimtab state log --state s3://acme-state/prod`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.requireHistory(cmd.Context()); err != nil {
				return err
			}
			versions, err := a.bucket.History(cmd.Context(), int(min(limit, 1<<30)))
			if err != nil {
				return err
			}
			if format == "json" {
				encoder := json.NewEncoder(a.out)
				encoder.SetIndent("", "  ")
				return encoder.Encode(versions)
			}
			for _, v := range versions {
				a.printVersion(v)
			}
			return nil
		},
	}
	cmd.Flags().UintVar(&limit, "limit", 20, "how many versions to show; 0 is all")
	addOutputFlag(cmd, &format, "text", "json")
	return cmd
}

func (a *app) printVersion(v bucket.Version) {
	outcome := string(v.Outcome)
	if !v.Ended.IsZero() {
		outcome += " after " + v.Ended.Sub(v.Began).Round(time.Second).String()
	}
	a.result("Version %d  %s  %s  %s, %s", v.Number, v.Began.Local().Format(time.DateTime+" MST"), oneLine(v.Author), oneLine(v.Command), oneLine(outcome))
	for _, change := range v.Changes {
		a.result("    %s", oneLine(change))
	}
	if v.MoreChanges > 0 {
		a.result("    and %d more", v.MoreChanges)
	}
}

func (a *app) showCommand() *cobra.Command {
	var backup bool
	cmd := &cobra.Command{
		Use:   "show VERSION",
		Short: "Print the objects of an earlier version",
		Long: `Print the objects as one version of a bucket's state held them, without Secrets.
With --backup it prints what "trimtab export" would have, encrypted and with the
Secrets. "trimtab state log" lists the versions.`,
		Example: `  trimtab state show 41
  trimtab state show 41 --backup > before.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			version, err := strconv.Atoi(args[0])
			if err != nil || version < 1 {
				return fmt.Errorf("%q is no version: give a number from `trimtab state log`", args[0])
			}
			ctx := cmd.Context()
			if err := a.requireHistory(ctx); err != nil {
				return err
			}
			a.bucket.Version = version
			return a.withSession(ctx, embedded.Inspect, func(s *session) error {
				if backup {
					return s.export(ctx, false)
				}
				return s.printWithoutSecrets(ctx)
			})
		},
	}
	cmd.Flags().BoolVar(&backup, "backup", false, "print an encrypted backup, with the Secrets")
	return cmd
}

func (s *session) printWithoutSecrets(ctx context.Context) error {
	objects, _, err := s.backup(ctx)
	if err != nil {
		return err
	}
	shown := slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return graph.KeyOf(o).IsSecret() })
	s.say("Version %d has %s, and %s that only --backup prints.", s.bucket.Version, count(len(shown), "object"), count(len(objects)-len(shown), "Secret"))
	return printManifests(s.out, shown)
}
