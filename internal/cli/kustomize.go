package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/kustomize"
)

func (a *app) kustomizeConfigCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kustomize-config",
		Short: "Print what kustomize has to know of the kinds, for Argo CD and Flux",
		Long: `Print the configuration with which a prefix, a suffix, a namespace or a label
follows the references, selectors, Secret names and config names of Trimtab's
kinds. -k always uses it. For any other kustomize, save it in the base and list
it under "configurations:". Using both does no harm.`,
		Example: `  trimtab kustomize-config > base/trimtab.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(a.out, kustomize.Config())
			return err
		},
	}
}
