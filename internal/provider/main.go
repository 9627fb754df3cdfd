package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/trimtab-cloud/trimtab/internal/envflag"
)

// Main runs the provider's command line and returns the exit code.
func Main(args []string, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	o, err := parse(args, stderr)
	if err == nil {
		err = Run(ctx, o, stderr)
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	slog.New(slog.NewJSONHandler(stderr, nil)).Error("The provider has stopped", "err", err)
	return 1
}

func parse(args []string, usage io.Writer) (Options, error) {
	var o Options
	flags := pflag.NewFlagSet("provider", pflag.ContinueOnError)
	flags.SetOutput(usage)
	o.AddFlags(flags)
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "use the cluster in this `file` instead of the pod's own")
	flags.StringVar(&o.Context, "context", "", "use the cluster of this kubeconfig `context` instead of the pod's own")
	flags.StringVar(&o.Installation, "installation", "", "`name` that marks cloud resources as ours (default: derived from the cluster)")
	flags.TextVar(&o.LogLevel, "log-level", slog.LevelInfo, "`level` of the log: debug, info, warn or error")
	applyInherited := o.addInheritedFlags(flags)
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q: see --help", flags.Arg(0))
	}
	err := envflag.Apply(flags)
	applyInherited()
	return o, err
}
