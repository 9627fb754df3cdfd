package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

func (a *app) validateCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check manifests, offline",
		Long: `Check manifests against the schemas and each kind's own rules, and report all
problems with their file and line. It needs no state, no credentials and no
network. A reference to something outside the files is a warning. An object with
no external name must hold all that is needed to create its resource.`,
		Example: `  trimtab validate -f examples/quickstart
  kustomize build . | trimtab validate -f -`,
		Args: noPaths,
		RunE: func(*cobra.Command, []string) error { return a.runValidate(paths) },
	}
	addFilesFlag(cmd, &paths)
	return cmd
}

func (a *app) runValidate(paths []string) error {
	if len(paths) == 0 {
		return errors.New("name the manifests with -f PATH")
	}
	objects, warnings, err := manifest.Validate(paths, a.in)
	for _, warning := range warnings {
		a.say("Warning: %s", warning)
	}
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return fmt.Errorf("%s in the manifests:\n%w", count(len(problems), "problem"), err)
	}
	if err == nil {
		a.result("%s valid.", count(len(objects), "object"))
	}
	return err
}
