package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// defaultTimeout covers an Aurora cluster and then its members.
const defaultTimeout = time.Hour

var errNoFiles = errors.New("name the manifests with -f PATH or -k DIR")

// addFilesFlag adds -f and -k, which fill one list of paths for manifest.Input.
func addFilesFlag(cmd *cobra.Command, paths *[]string) {
	files := cmd.Flags().VarPF(pathList{paths, ""}, "filename", "f", "`path` of a manifest file or a directory of them, or - for standard input; repeats")
	builds := cmd.Flags().VarPF(pathList{paths, manifest.Kustomized}, "kustomize", "k", "`directory` of a kustomization to build, offline; repeats")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // Fails only for an unknown flag.
	_ = cmd.MarkFlagDirname("kustomize")

	// Either flag outranks the variables of both, or `delete -k dev` would also delete what TRIMTAB_FILENAME names.
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(*paths) > 0 {
			files.Changed, builds.Changed = true, true
		}
		if checkArgs == nil {
			return nil
		}
		return checkArgs(cmd, args)
	}
}

// pathList appends each value, with a mark before it.
type pathList struct {
	paths *[]string
	mark  string
}

func (l pathList) String() string { return strings.Join(*l.paths, ",") }
func (l pathList) Type() string   { return "stringArray" }

func (l pathList) Set(path string) error {
	*l.paths = append(*l.paths, l.mark+path)
	return nil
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
