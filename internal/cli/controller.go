package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/provider"
)

func (a *app) controllerCommand() *cobra.Command {
	var o provider.Options
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run the controller against a Kubernetes cluster",
		Long: `Run the controller against a Kubernetes cluster until stopped, as the provider
image does. In a pod it uses the pod's cluster; elsewhere name one. It serves
each kind as soon as that kind's CRD is installed, and logs to standard error.
The installation's name is derived from the cluster unless you give one.`,
		Example: `  trimtab controller --context staging
  trimtab controller --context staging --legacy-kinds --shard team=payments`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.sandbox {
				return errors.New("a controller has no state directory to keep a sandbox in: run `trimtab sandbox`, and pass its URL as --sandbox-url")
			}
			o.Kubeconfig, o.Context, o.Installation, o.LogLevel = a.kubeconfig, a.kubeContext, a.installation, a.logLevel
			return provider.Run(cmd.Context(), o, a.errOut)
		},
	}
	o.AddFlags(cmd.Flags())
	return cmd
}
