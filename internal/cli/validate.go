package cli

import "github.com/spf13/cobra"

func (a *app) validateCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check manifests, offline",
		Long: `Check manifests against the schemas and each kind's own rules, and report all
problems with their file and line. It needs no state, no credentials and no
network. A reference to something outside the files is a warning.`,
		Example: `  trimtab validate -f examples/quickstart
  kustomize build . | trimtab validate -f -`,
		Args: noPaths,
		RunE: func(*cobra.Command, []string) error {
			manifests, err := a.load(paths)
			if err == nil {
				a.result("%s valid.", count(len(manifests), "object"))
			}
			return err
		},
	}
	addFilesFlag(cmd, &paths)
	return cmd
}
