package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/takeover/terraform"
)

const carryFlag = "carry-passwords"

type terraformOptions struct {
	state, removed string
	// decided says that carry was given, as true or as false.
	carry, decided bool
}

func addTerraformFlags(cmd *cobra.Command, o *terraformOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.state, "from-terraform", "", "import the resources in this state `file` or output of terraform show -json; - is standard input")
	flags.StringVar(&o.removed, "removed", "", "with --from-terraform and --manage, write the removed blocks to this new `file` (default: standard error)")
	flags.BoolVar(&o.carry, carryFlag, false, "with --from-terraform, store the state's passwords and secret keys in Trimtab's own")
}

func (o *importOptions) checkTerraform(args []string) error {
	switch t := o.terraform; {
	case t.state == "" && (t.removed != "" || t.carry):
		return errors.New("--removed and --carry-passwords go with --from-terraform")
	case t.state != "" && (len(args) > 0 || o.all || len(o.tags) > 0 || o.Only):
		return errors.New("--from-terraform takes its kinds and ids from the state: give none, and no --all, --tag or --only")
	case t.removed != "" && !o.Manage:
		return errors.New("--removed needs --manage: once Terraform lets go, manifests that only observe would leave the resources to nobody")
	}
	return nil
}

func (a *app) readTerraformState(path string) ([]terraform.Resource, error) {
	in, name := a.in, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in, name = file, path
	}
	resources, err := terraform.Read(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return resources, nil
}

// runTerraformImport stores the passwords first, so that nothing tells Terraform to let go of the only copy.
func (a *app) runTerraformImport(ctx context.Context, o importer.Options, t terraformOptions) error {
	resources, err := a.readTerraformState(t.state)
	if err != nil {
		return err
	}
	var move importer.Move
	err = a.withPreview(ctx, func(against basis) (err error) {
		o.Options = against.Options
		move, err = importer.FromTerraform(ctx, o, resources, t.carry)
		return err
	})
	if err != nil {
		return err
	}
	a.sayLeft(move.Left)
	if len(move.Left) == len(resources) {
		return errors.New("none of the state's resources can be imported")
	}
	if err := a.carrySecrets(ctx, move.Secrets, t, o.Manage); err != nil {
		return err
	}
	if t.removed != "" {
		if err := writeNew(t.removed, move.Blocks); err != nil {
			return err
		}
	}
	if err := a.printImport(move.Result); err != nil {
		return err
	}
	if t.carry && len(move.Secrets) > 0 {
		a.say("Stored the password or secret key of %s, for objects of this same state.", addresses(move.Secrets))
	}
	if o.Manage {
		a.sayHowToLetGo(move.LetGo, t.removed)
	}
	return nil
}

func (a *app) sayLeft(left []terraform.Resource) {
	if len(left) == 0 {
		return
	}
	byReason := map[string][]string{}
	for _, r := range left {
		byReason[r.Unserved] = append(byReason[r.Unserved], r.Address)
	}
	a.say("Not imported: %s. Keep them in Terraform's configuration, or it destroys them.", count(len(left), "resource"))
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		a.say("  %s:", oneLine(reason))
		for _, address := range byReason[reason] {
			a.say("    %s", oneLine(address))
		}
	}
}

func addresses(secrets []importer.Secret) string {
	var all []string
	for _, s := range secrets {
		all = append(all, s.Address)
	}
	return oneLine(strings.Join(all, ", "))
}

func (a *app) carrySecrets(ctx context.Context, secrets []importer.Secret, t terraformOptions, manage bool) error {
	switch {
	case len(secrets) > 0 && manage && !t.decided:
		return fmt.Errorf("the state holds the password or secret key of %s, which Terraform forgets when it lets go: "+
			"pass --%s to keep them, or --%[2]s=false if you have them elsewhere", addresses(secrets), carryFlag)
	case len(secrets) == 0 || !t.carry:
		return nil
	}
	var differing []importer.Secret
	err := a.withSession(ctx, embedded.Run, func(s *session) error {
		return s.withPreview(ctx, func(into basis) (err error) {
			differing, err = importer.Carry(ctx, s.client, into.Options, secrets)
			return err
		})
	})
	if err != nil {
		return err
	}
	if len(differing) > 0 {
		return fmt.Errorf("another password is in use for %s, and nothing shows which is right, so that one stays: "+
			"if it is wrong, put the right one in a Secret that the manifest names, or run `trimtab rotate`", addresses(differing))
	}
	return nil
}

// writeNew never replaces other blocks: a workspace that has yet to apply them would destroy those resources.
func writeNew(path, text string) error {
	switch old, err := os.ReadFile(path); {
	case err == nil && len(old) > 0 && string(old) != text:
		return fmt.Errorf("--removed: %s exists and holds something else: name a new file", path)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644) //nolint:gosec // It is source code, with no secret.
}

func (a *app) sayHowToLetGo(l terraform.LetGo, file string) {
	switch {
	case l.Blocks == "":
	case file != "":
		a.say("Apply the manifests. Then replace those resources' blocks in Terraform's configuration with %s, and apply that.", file)
	default:
		a.say("Apply the manifests. Then replace those resources' blocks in Terraform's configuration with these, and apply that:\n\n%s", l.Blocks)
	}
	if len(l.ByHand) > 0 {
		a.say("These share a resource block with others that stay. Take them out of its count or for_each, and run:")
	}
	for _, address := range l.ByHand {
		a.say("  terraform state rm %s", oneLine(shellQuote(address)))
	}
}
