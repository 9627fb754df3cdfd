package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/permissions"
)

type permissionsOptions struct {
	paths                     []string
	command, identity, format string
	prune                     bool
}

func (a *app) permissionsCommand() *cobra.Command {
	var o permissionsOptions
	cmd := &cobra.Command{
		Use:   "permissions (-f PATH | -k DIR)",
		Short: "Print the least cloud permissions for manifests, offline",
		Long: `Print what each identity that the manifests act as has to be allowed: one document
for planning, and one for applying, which also covers planning and deleting. It
needs no state, no credentials and no network.

The documents go to standard output and their headings to standard error, so with
--for and --identity the output is ready for the cloud's own tools.`,
		Example: `  trimtab permissions -f examples/quickstart
  trimtab permissions -f examples/aurora --for apply > policy.json`,
		Args: noPaths,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runPermissions(cmd.Context(), o) },
	}
	addFilesFlag(cmd, &o.paths)
	addOutputFlag(cmd, &o.format, "text", "json")
	commands := []string{permissions.Plan, permissions.Apply}
	cmd.Flags().Var(choice{&o.command, commands}, "for", "print only what this `command` needs: plan or apply")
	_ = cmd.RegisterFlagCompletionFunc("for", cobra.FixedCompletions(commands, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringVar(&o.identity, "identity", "", "print only what the identity with this `name` in a heading needs")
	cmd.Flags().BoolVar(&o.prune, "prune", false, "add what a prune by marks needs, and the reads with which import lists every kind")
	return cmd
}

func (a *app) runPermissions(ctx context.Context, o permissionsOptions) error {
	if len(o.paths) == 0 {
		return errNoFiles
	}
	defer limitMemory()()
	objects, looseEnds, err := a.input(ctx).Load(o.paths)
	for _, warning := range looseEnds {
		a.say("Warning: %s", warning)
	}
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return fmt.Errorf("%s in the manifests:\n%w", countProblems(problems), err)
	} else if err != nil {
		return err
	}
	grants, warnings, err := permissions.Of(objects, permissions.Options{Prune: o.prune})
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.say("Warning: %s", warning)
	}
	if grants, err = o.choose(grants); err != nil {
		return err
	}
	out := json.NewEncoder(a.out)
	out.SetIndent("", "  ")
	if o.format == "json" {
		return out.Encode(grants)
	}
	if len(grants) == 0 {
		a.say("These files need no cloud permission.")
	}
	for _, g := range grants {
		for i, document := range g.Documents {
			a.say("# %s", grantHeading(g, i))
			if err := out.Encode(document.Text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o permissionsOptions) choose(all []permissions.Grant) ([]permissions.Grant, error) {
	chosen, names := []permissions.Grant{}, []string{}
	for _, g := range all {
		names = append(names, g.Identity)
		if (o.command == "" || o.command == g.For) && (o.identity == "" || o.identity == g.Identity) {
			chosen = append(chosen, g)
		}
	}
	if len(chosen) == 0 && len(all) > 0 {
		return nil, fmt.Errorf("--identity %q: these files act as %s", o.identity, strings.Join(slices.Compact(names), ", "))
	}
	return chosen, nil
}

func grantHeading(g permissions.Grant, document int) string {
	heading := "To " + g.For + " as " + g.Identity
	if g.Identity == g.Provider {
		heading += " (this machine's credentials)"
	}
	if on := g.Documents[document].On; on != "" {
		heading += ", on " + on
	}
	if len(g.Documents) > 1 {
		heading += fmt.Sprintf(", part %d of %d", document+1, len(g.Documents))
	}
	return heading
}
