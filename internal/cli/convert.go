package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/takeover/translate"
)

func (a *app) convertCommand() *cobra.Command {
	var paths []string
	var options translate.Options
	cmd := &cobra.Command{
		Use:   "convert (-f PATH | -k DIR)",
		Short: "Turn other Crossplane providers' manifests into Trimtab's",
		Long: `Print the manifests of the upjet providers, and outdated ones of the providers
that Trimtab stands in for, as Trimtab's. It works offline and changes no file.
External names, references and policies are kept. A field that cannot be carried
over is an error, and nothing is printed until all of the result is valid.

Give it the objects as kubectl prints them: only those hold the ids that the
cloud chose. Notes on standard error say what changes, such as Secret keys.`,
		Example: `  kubectl get managed -o yaml | trimtab convert --skip-unserved -f - > trimtab.yaml
  trimtab convert --new -f templates > trimtab.yaml`,
		Args: noPaths,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runConvert(cmd.Context(), paths, options) },
	}
	addFilesFlag(cmd, &paths)
	cmd.Flags().BoolVar(&options.New, "new", false, "take an object with no external name and no status to have no resource yet")
	cmd.Flags().BoolVar(&options.SkipUnserved, "skip-unserved", false, "leave out, and list, the objects of kinds that Trimtab does not serve")
	return cmd
}

func (a *app) runConvert(ctx context.Context, paths []string, options translate.Options) error {
	if len(paths) == 0 {
		return errNoFiles
	}
	defer limitMemory()()
	conversion, err := a.input(ctx).Convert(paths, options)
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return fmt.Errorf("%s in the manifests:\n%w", countProblems(problems), err)
	}
	if err != nil {
		return err
	}
	for _, note := range conversion.Notes {
		a.say("Note: %s", note)
	}
	for _, warning := range conversion.Warnings {
		a.say("Warning: %s", warning)
	}
	if conversion.HasSecrets {
		if err := a.out.makePrivate(); err != nil {
			return err
		}
	}
	if _, err := a.out.Write(conversion.YAML); err != nil {
		return err
	}
	a.say("Converted %s, and printed %d. Run `trimtab plan` on the result before you apply it.", count(conversion.Converted, "object"), conversion.Objects)
	return nil
}
