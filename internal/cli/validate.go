package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

func (a *app) validateCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "validate (-f PATH | -k DIR)",
		Short: "Check manifests, offline",
		Long: `Check manifests against the schemas and each kind's own rules, and report all
problems with their file and line. It needs no state, no credentials and no
network. A reference to something outside the files is a warning. An object with
no external name must hold all that is needed to create its resource.`,
		Example: `  trimtab validate -f examples/quickstart
  trimtab validate -k examples/environments/dev`,
		Args: noPaths,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runValidate(cmd.Context(), paths) },
	}
	addFilesFlag(cmd, &paths)
	return cmd
}

func (a *app) runValidate(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return errNoFiles
	}
	defer limitMemory()()
	objects, warnings, err := a.input(ctx).Validate(paths)
	for _, warning := range warnings {
		a.say("Warning: %s", warning)
	}
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return fmt.Errorf("%s in the manifests:\n%w", countProblems(problems), err)
	}
	if err == nil {
		a.result("%s valid.", count(objects, "object"))
	}
	return err
}

func countProblems(problems manifest.Problems) string {
	if problems.Cut() {
		return "more than " + count(len(problems)-1, "problem")
	}
	return count(len(problems), "problem")
}

// limitMemory has the garbage collector keep the process under 1 GiB while it reads
// its input. Left alone, it lets the heap grow to twice what is in use.
func limitMemory() (restore func()) {
	const limit = 800 << 20
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, limit))
	return func() { debug.SetMemoryLimit(before) }
}
