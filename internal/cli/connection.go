package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

var (
	wordBoundary    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInVariable   = regexp.MustCompile(`[^A-Za-z0-9_]`)
	variablePattern = regexp.MustCompile(`^([A-Za-z_][A-Za-z0-9_]*)?$`)
)

type connectionOptions struct {
	namespace, output, prefix string
}

func (a *app) connectionCommand() *cobra.Command {
	var o connectionOptions
	cmd := &cobra.Command{
		Use:   "connection KIND NAME",
		Short: "Print a resource's connection details, secrets included",
		Long: `Print the connection details that a resource has published, from its Secret or
its secret store. The output holds passwords and keys in the clear.`,
		Example: `  trimtab connection dbcluster orders
  eval "$(trimtab connection dbcluster orders -o env --prefix DB_)"
  psql "$(trimtab connection dbcluster orders -o url)"`,
		Args:              oneObject,
		ValidArgsFunction: completeKind,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !variablePattern.MatchString(o.prefix) {
				return fmt.Errorf("--prefix %q: use letters, digits and underscores, and no digit first", o.prefix)
			}
			return a.withSession(cmd.Context(), embedded.Inspect, func(s *session) error { return s.connection(cmd.Context(), args, o) })
		},
	}
	addNamespaceFlag(cmd, &o.namespace)
	addOutputFlag(cmd, &o.output, "table", "env", "json", "url")
	cmd.Flags().StringVar(&o.prefix, "prefix", "", "`text` to put before each variable of -o env")
	return cmd
}

func (s *session) connection(ctx context.Context, args []string, options connectionOptions) error {
	o, err := s.find(ctx, args, options.namespace)
	if err != nil {
		return err
	}
	k, mg, err := managedForm(o)
	if err != nil {
		return err
	}
	details, err := s.published(ctx, o, k, mg)
	if err != nil {
		return err
	}
	status := o.status()
	if known := status.GetCondition(common.TypeSecretKnown); known.Reason == common.ReasonLost || known.Reason == common.ReasonUnverified {
		s.say("Warning: %s", oneLine(known.Message))
	}
	switch options.output {
	case "json":
		encoder := json.NewEncoder(s.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(details)
	case "url":
		db, _ := k.Database(mg)
		link, err := databaseURL(o, db, details)
		if err == nil {
			s.result("%s", link)
		}
		return err
	case "env":
		return s.printVariables(details, options.prefix)
	}
	w := printers.GetNewTabWriter(s.out)
	for _, key := range slices.Sorted(maps.Keys(details)) {
		_, _ = fmt.Fprintf(w, "%s:\t%s\n", oneLine(key), strings.ReplaceAll(printable(strings.TrimSuffix(details[key], "\n")), "\n", "\n\t"))
	}
	return w.Flush()
}

// managedForm returns an object's kind and its typed form.
func managedForm(o object) (engine.Kind, common.Managed, error) {
	k, served := catalog.For(o.GroupVersionKind().GroupKind())
	if !served {
		return nil, nil, fmt.Errorf("%s is not a cloud resource, so it has no connection details", o)
	}
	mg := k.New(o.GetNamespace() != "")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, mg); err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", o, err)
	}
	return k, mg, nil
}

func (s *session) published(ctx context.Context, o object, k engine.Kind, mg common.Managed) (map[string]string, error) {
	if !slices.ContainsFunc(publish.Targets(mg), func(t publish.Target) bool { return t.Type != publish.TargetConfig }) {
		return nil, fmt.Errorf("%s publishes no connection details: add spec.writeConnectionSecretToRef and apply", o)
	}
	clouds, err := s.cloudOptions(ctx)
	if err != nil {
		return nil, err
	}
	clouds.ReadOnly = true
	owner := kind.NewOwner(o.GetAnnotations()[common.AnnotationInstallation], k.Info().MarkedAs, o.GetNamespace(), o.GetName())
	_, publisher := catalog.Connect(s.client, clouds, "")
	secrets, err := publisher.Published(ctx, mg, owner)
	if err != nil {
		return nil, fmt.Errorf("read the connection details of %s: %w", o, err)
	}
	if len(secrets) == 0 {
		return nil, fmt.Errorf("%s has published no connection details (its state: %s)", o, oneLine(apply.StandingOf(o.Unstructured).Text))
	}
	details := make(map[string]string, len(secrets))
	for key, value := range secrets {
		details[key] = string(value)
	}
	return details, nil
}

// printVariables writes exact values for a shell to read, and safe ones for a person to see.
func (a *app) printVariables(details map[string]string, prefix string) error {
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(details)) {
		name := prefix + strings.ToUpper(notInVariable.ReplaceAllString(wordBoundary.ReplaceAllString(key, "${1}_$2"), "_"))
		if name == "" || !variablePattern.MatchString(name) {
			name = "_" + name
		}
		fmt.Fprintf(&lines, "export %s=%s\n", name, shellQuote(details[key]))
	}
	text := lines.String()
	if a.out.isTerminal() {
		text = printable(text)
	}
	_, err := fmt.Fprint(a.out, text)
	return err
}

func databaseURL(o object, db kind.Database, details map[string]string) (string, error) {
	if db.Protocol == "" || details["endpoint"] == "" || details["port"] == "" {
		return "", fmt.Errorf("%s has no database endpoint, so it has no URL: use -o env or -o json", o)
	}
	link := url.URL{Scheme: db.Protocol, Host: net.JoinHostPort(details["endpoint"], details["port"])}
	if password, ok := details["password"]; ok {
		link.User = url.UserPassword(details["username"], password)
	} else if user, ok := details["username"]; ok {
		link.User = url.User(user)
	}
	if db.Name != "" {
		link.Path = "/" + db.Name
	}
	return link.String(), nil
}
