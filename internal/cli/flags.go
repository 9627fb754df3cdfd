package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/apis/crds"
)

// defaultTimeout covers an Aurora cluster and then its members.
const defaultTimeout = time.Hour

func addFilesFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVarP(paths, "filename", "f", nil, "`path` of a manifest file or a directory of them, or - for standard input; repeats")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // Fails only for an unknown flag.
}

func addTimeoutFlag(cmd *cobra.Command, timeout *time.Duration) {
	cmd.Flags().DurationVar(timeout, "timeout", defaultTimeout, "how long to wait; 0 is for ever")
}

func addYesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask")
}

func addNamespaceFlag(cmd *cobra.Command, namespace *string) {
	cmd.Flags().StringVarP(namespace, "namespace", "n", "", "`namespace` to look in (default: cluster-scoped objects, and the default namespace)")
}

// addOutputFlag adds -o, which takes one of formats. The first is the default.
func addOutputFlag(cmd *cobra.Command, format *string, formats ...string) {
	*format = formats[0]
	cmd.Flags().VarP(choice{format, formats}, "output", "o", "one of "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "format" }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// completeKind completes a KIND argument without starting a control plane.
func completeKind(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names := []string{"secret", "namespace"}
	for _, gvk := range crds.Kinds() {
		names = append(names, strings.ToLower(gvk.Kind))
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// kindAndName accepts KIND NAME and KIND/NAME. Either may come back empty.
func kindAndName(args []string) (kind, name string) {
	kind, name, _ = strings.Cut(strings.Join(args, "/"), "/")
	return kind, name
}

// oneObject is the argument check of the commands that take KIND NAME.
func oneObject(cmd *cobra.Command, args []string) error {
	if kind, name := kindAndName(args); kind == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("name one object, as in `%s dbcluster orders`", cmd.CommandPath())
	}
	return nil
}
