package provider

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// Options are the provider's settings. AddFlags explains most of them.
type Options struct {
	// Kubeconfig and Context pick a cluster. With neither it is the pod's own.
	Kubeconfig, Context string
	// Installation overrides the name that the cluster has recorded.
	Installation string
	LogLevel     slog.Level

	Namespace                     string
	LegacyKinds, AllLegacyKinds   bool
	SQLKinds                      bool
	Kinds                         []string
	Shard                         string
	Poll, LeaseDuration           time.Duration
	MetricsAddress, HealthAddress string
	PprofAddress, SandboxURL      string
	NoBatch                       bool
	TenantHosts                   []string

	// needless are the arguments that were meant for the provider that came before.
	needless []takeover.Argument
}

// AddFlags declares the flags that only a controller in a cluster has.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	// Crossplane sets POD_NAMESPACE for the providers that it runs.
	flags.StringVar(&o.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), controller.DefaultNamespace),
		"`namespace` for the lease, the installation's name and the passwords of cluster-scoped objects")
	flags.BoolVar(&o.LegacyKinds, "legacy-kinds", false, "also serve the cluster-scoped kinds; never beside provider-aws or provider-gcp")
	flags.BoolVar(&o.AllLegacyKinds, "all-legacy-kinds", true, "if false, --legacy-kinds covers only Aurora, RAM, IAM and private service access")
	flags.BoolVar(&o.SQLKinds, "sql-kinds", false, "also serve the kinds of PostgreSQL and MySQL; never beside provider-sql")
	flags.StringSliceVar(&o.Kinds, "kinds", nil, "serve only these `kinds`, such as DBCluster,DBInstance")
	flags.StringSliceVar(&o.TenantHosts, "tenant-hosts", nil, "the `hosts` that a namespaced config may name, such as vault.example.com:8200,*.example.net")
	flags.StringVar(&o.Shard, "shard", "", "reconcile only the objects that match this label `selector`, under a lease of its own")
	flags.DurationVar(&o.Poll, "poll", time.Minute, "how often each resource is compared with the cloud")
	flags.DurationVar(&o.LeaseDuration, "lease-duration", 30*time.Second, "how long a standby waits for a leader that has died")
	flags.StringVar(&o.MetricsAddress, "metrics-address", ":8080", "`address` of /metrics; 0 switches it off")
	flags.StringVar(&o.HealthAddress, "health-address", ":8081", "`address` of /healthz and /readyz; 0 switches them off")
	flags.StringVar(&o.PprofAddress, "pprof-address", "", "`address` of /debug/pprof, which asks for no credentials (default: off)")
	flags.BoolVar(&o.NoBatch, "no-batch", false, "read each resource by itself, never from a list")
	flags.StringVar(&o.SandboxURL, "sandbox-url", "", "send every cloud call to the simulated cloud at this `URL`")
}

// controllerOptions checks the settings, and translates those that need no cluster.
func (o Options) controllerOptions() (controller.Options, error) {
	kinds, err := pickKinds(o.Kinds, o.SQLKinds)
	errs := []error{err}
	shard, err := labels.Parse(o.Shard)
	if err != nil {
		errs = append(errs, fmt.Errorf("--shard %q is not a label selector: %w", o.Shard, err))
	}
	if o.Installation != "" && validation.IsDNS1123Label(o.Installation) != nil {
		errs = append(errs, fmt.Errorf("--installation %q: use up to 63 lower-case letters, digits and inner hyphens", o.Installation))
	}
	if validation.IsDNS1123Label(o.Namespace) != nil {
		errs = append(errs, fmt.Errorf("--namespace %q is not the name of a namespace", o.Namespace))
	}
	if o.Poll < time.Second || o.LeaseDuration < time.Second {
		errs = append(errs, errors.New("--poll and --lease-duration must be at least 1s"))
	}
	if u, err := url.Parse(o.SandboxURL); o.SandboxURL != "" && (err != nil || u.Host == "") {
		errs = append(errs, fmt.Errorf("--sandbox-url %q is not a URL such as http://127.0.0.1:4566", o.SandboxURL))
	}
	hosts, err := binding.ParseHosts(o.TenantHosts)
	if err != nil {
		errs = append(errs, fmt.Errorf("--tenant-hosts: %w", err))
	}
	return controller.Options{
		Installation: o.Installation, Namespace: o.Namespace, Poll: o.Poll, Kinds: kinds, Shard: shard, NoBatch: o.NoBatch,
		Namespaced: true, Legacy: o.LegacyKinds, Clouds: binding.CloudOptions{SandboxURL: o.SandboxURL, TenantHosts: hosts},
	}, errors.Join(errs...)
}

func pickKinds(names []string, withSQL bool) ([]engine.Kind, error) {
	all := catalog.InClouds()
	if withSQL {
		all = catalog.All()
	}
	if len(names) == 0 {
		return all, nil
	}
	var known []string
	for _, k := range all {
		known = append(known, k.Info().Cluster.Kind)
	}
	among := func(list []string, name string) bool {
		return slices.ContainsFunc(list, func(s string) bool { return strings.EqualFold(strings.TrimSpace(s), strings.TrimSpace(name)) })
	}
	for _, name := range names {
		if !among(known, name) {
			return nil, fmt.Errorf("--kinds: %q is not one of %s", name, strings.Join(slices.Sorted(slices.Values(known)), ", "))
		}
	}
	return slices.DeleteFunc(all, func(k engine.Kind) bool { return !among(names, k.Info().Cluster.Kind) }), nil
}

// restConfig never uses a kubeconfig unasked.
func (o Options) restConfig() (*rest.Config, error) {
	if o.Kubeconfig == "" && o.Context == "" {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, errors.New("this is not a pod: name a cluster with --kubeconfig or --context")
		}
		return config, err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, o.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
}
