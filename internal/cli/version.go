package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/bucket"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: `  trimtab version`,
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			version := "(devel)"
			if build, ok := debug.ReadBuildInfo(); ok {
				version = build.Main.Version
			}
			a.result("trimtab %s (Kubernetes %s, state format %d, bucket format %d, %s %s/%s)",
				version, embedded.KubernetesVersion(), state.Format, bucket.Format, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a shell's completion script",
		Example: `  source <(trimtab completion bash)
  trimtab completion fish > ~/.config/fish/completions/trimtab.fish`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.out, true)
			case "zsh":
				return root.GenZshCompletion(a.out)
			case "fish":
				return root.GenFishCompletion(a.out, true)
			default:
				return root.GenPowerShellCompletionWithDesc(a.out)
			}
		},
	}
}
