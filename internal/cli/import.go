package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

type importOptions struct {
	importer.Options
	all     bool
	tags    []string
	timeout time.Duration

	terraform terraformOptions
}

func (a *app) importCommand() *cobra.Command {
	var o importOptions
	cmd := &cobra.Command{
		Use:   "import (KIND[,KIND...] (ID... | --all) | --from-terraform FILE)",
		Short: "Print manifests for cloud resources that exist",
		Long: `Read resources and print manifests that match them, so that their plan is empty.
Resources that are imported together refer to each other. KIND may also be aws or
gcp, for all kinds of that cloud. A database that you name comes with its members
and groups. It writes nothing to the cloud, and without --manage the manifests
only observe.

With --from-terraform it imports the resources of a Terraform or OpenTofu state,
lists the rest, and with --manage gives the blocks that make Terraform let go.`,
		Example: `  trimtab import dbcluster orders --region eu-west-1 > orders.yaml
  trimtab import dbcluster,dbinstance,dbsubnetgroup --all --tag team=payments --manage
  trimtab import gcp --all --project shop-prod
  terraform show -json | trimtab import --from-terraform - --manage --carry-passwords --removed removed.tf`,
		ValidArgsFunction: completeKind,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.terraform.decided = o.terraform.carry || cmd.Flags().Changed(carryFlag)
			if err := o.complete(args); err != nil {
				return err
			}
			return a.within(cmd.Context(), o.timeout, func(ctx context.Context) error {
				if o.terraform.state != "" {
					return a.runTerraformImport(ctx, o.Options, o.terraform)
				}
				return a.runImport(ctx, o.Options)
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.all, "all", false, "import every resource of these kinds")
	flags.StringArrayVar(&o.tags, "tag", nil, "with --all, only resources with this tag or label, as `KEY=VALUE` or KEY; repeats")
	flags.StringVar(&o.Region, "region", "", "AWS `region` (default: the AWS SDK's)")
	flags.StringVar(&o.Project, "project", "", "Google Cloud `project` (default: the provider config's)")
	flags.StringVar(&o.ProviderConfig, "provider-config", "default", "`name` of the stored ProviderConfig to read with")
	flags.StringVarP(&o.InNamespace, "namespace", "n", "", "print namespaced objects, in this `namespace`")
	flags.BoolVar(&o.Manage, "manage", false, "let Trimtab change and delete the resources")
	flags.BoolVar(&o.Only, "only", false, "leave out the members and groups of a database that you name")
	addTerraformFlags(cmd, &o.terraform)
	addTimeoutFlag(cmd, &o.timeout)
	return cmd
}

func (o *importOptions) complete(args []string) error {
	switch err := o.checkTerraform(args); {
	case o.InNamespace != "" && validation.IsDNS1123Label(o.InNamespace) != nil:
		return fmt.Errorf("-n %q: use up to 63 lower-case letters, digits and inner hyphens", o.InNamespace)
	case err != nil || o.terraform.state != "":
		return err
	case len(args) == 0:
		return errors.New("name a kind, as in `trimtab import dbcluster --all`")
	case o.all == (len(args) > 1):
		return errors.New("give either ids or --all")
	case slices.Contains(args[1:], ""):
		return errors.New("an id is empty")
	case len(o.tags) > 0 && !o.all:
		return errors.New("--tag goes with --all")
	}
	o.IDs, o.Tags = args[1:], map[string]*string{}
	for _, tag := range o.tags {
		key, value, exact := strings.Cut(tag, "=")
		if o.Tags[key] = nil; exact {
			o.Tags[key] = &value
		}
	}
	var err error
	if o.Kinds, err = importer.KindsNamed(catalog.All(), strings.Split(args[0], ",")); err != nil {
		return err
	}
	if titles, applies := providersWith(o.Kinds, hasRegions); o.Region != "" && !applies {
		return fmt.Errorf("--region is for %s kinds: these are global", titles)
	}
	if titles, applies := providersWith(o.Kinds, hasProjects); o.Project != "" && !applies {
		return fmt.Errorf("--project is for %s kinds", titles)
	}
	return nil
}

func hasRegions(p kind.Provider) bool {
	return slices.ContainsFunc(catalog.All(), func(k engine.Kind) bool { return k.Info().Regional && string(k.Info().Cloud) == p.Info().Name })
}

func hasProjects(p kind.Provider) bool {
	_, chooses := p.(kind.AccountChooser)
	return chooses
}

// providersWith names the providers that have a property, and reports whether one of kinds belongs to them.
func providersWith(kinds []engine.Kind, has func(kind.Provider) bool) (titles string, applies bool) {
	var names []string
	for _, p := range catalog.Providers() {
		if has(p) {
			names = append(names, p.Info().Title)
		}
	}
	return strings.Join(names, " and "), slices.ContainsFunc(kinds, func(k engine.Kind) bool { return has(catalog.ProviderOf(k)) })
}

// runImport puts the time limit on the clouds alone. Each of their errors names
// its call, so the one that the limit causes says what hung.
func (a *app) runImport(ctx context.Context, o importer.Options) error {
	return a.withPreview(ctx, func(against basis) error {
		o.Options = against.Options
		found, err := importer.Import(ctx, o)
		if err != nil {
			return err
		}
		return a.printImport(found)
	})
}

func (a *app) printImport(found importer.Result) error {
	for _, warning := range found.Warnings {
		a.say("Warning: %s", oneLine(warning))
	}
	if err := printManifests(a.out, found.Objects); err != nil {
		return err
	}
	a.say("Printed %s, read from: %s.", count(len(found.Objects), "manifest"), strings.Join(found.Locations, ", "))
	return nil
}

func printManifests(to io.Writer, objects []*unstructured.Unstructured) error {
	for _, o := range objects {
		text, err := yaml.Marshal(o.Object)
		if err == nil {
			_, err = fmt.Fprintf(to, "---\n%s", text)
		}
		if err != nil {
			return fmt.Errorf("print %s: %w", graph.KeyOf(o), err)
		}
	}
	return nil
}
