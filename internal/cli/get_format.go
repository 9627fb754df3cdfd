package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
)

const getFormats = "table, wide, yaml, json, name, jsonpath=TEMPLATE, jsonpath-as-json=TEMPLATE"

// getFormat is the -o of get, as a flag's value.
type getFormat struct {
	text string
	// printer is nil for a table.
	printer printers.ResourcePrinter
}

func (f *getFormat) addFlag(cmd *cobra.Command) {
	f.text = "table"
	cmd.Flags().VarP(f, "output", "o", "one of "+getFormats)
	names := strings.Split(strings.ReplaceAll(getFormats, "TEMPLATE", ""), ", ")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func (f *getFormat) wide() bool     { return f.text == "wide" }
func (f *getFormat) String() string { return f.text }
func (f *getFormat) Type() string   { return "format" }

func (f *getFormat) Set(text string) (err error) {
	f.text = text
	switch name, template, _ := strings.Cut(text, "="); {
	case text == "table" || text == "wide":
		f.printer = nil
	case text == "yaml":
		f.printer = &printers.YAMLPrinter{}
	case text == "json":
		f.printer = &printers.JSONPrinter{}
	case text == "name":
		f.printer = &printers.NamePrinter{}
	case name == "jsonpath" || name == "jsonpath-as-json":
		f.printer, err = jsonPathPrinter(template, name != "jsonpath")
	default:
		err = errors.New("use one of " + getFormats)
	}
	return err
}

// jsonPathPrinter prints nothing for a missing field, as kubectl's does.
func jsonPathPrinter(template string, asJSON bool) (printers.ResourcePrinter, error) {
	if template == "" {
		return nil, errors.New("give a template, as in jsonpath='{.metadata.name}'")
	}
	printer, err := printers.NewJSONPathPrinter(template)
	if err != nil {
		return nil, err
	}
	printer.AllowMissingKeys(true)
	printer.EnableJSONOutput(asJSON)
	return printer, nil
}
