// Package cli is the trimtab command: its flags, its commands and their output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/envflag"
	"github.com/trimtab-cloud/trimtab/internal/state/bucket"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// errChanges ends a command with exit code 2 and no message.
var errChanges = errors.New("changes found")

// installationPattern is what fits an AWS tag, a Google label and a Kubernetes label alike.
var installationPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// app holds the streams and the global flags. Results go to out, progress to errOut.
type app struct {
	in     io.Reader
	out    *output
	errOut io.Writer

	stateFlags
	sandbox      bool
	kubeconfig   string
	kubeContext  string
	trustCluster bool
	installation string
	logLevel     slog.Level

	// command is the one that runs, such as "state move".
	command string
	// keys is nil if none was given.
	keys *seal.Keys
	// bucket is set once --state has been opened, if it names one.
	bucket *bucket.Bucket
	// holder is whom the user was last told that the command waits for.
	holder string
	// plannedInstallation is a saved plan's, for where nothing else gives the name.
	plannedInstallation string
	deadline            deadline
	// showsCRDs says that the command prints CRDs, which then have to be whole.
	showsCRDs bool
	// abort cancels the command, which then gives the reason itself.
	abort context.CancelFunc
}

// Main runs the command line and returns the exit code.
func Main(args []string, in io.Reader, out, errOut io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.

	// A closed pipe is an error of the write. By default it would kill the process, even halfway through an apply.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	running, abort := context.WithCancel(ctx)
	defer abort()
	a := &app{in: in, out: &output{stream: out}, errOut: errOut, abort: abort}
	root := a.rootCommand()
	root.SetArgs(args)
	err := a.out.outcome(root.ExecuteContext(running))
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errChanges):
		return 2
	case ctx.Err() != nil:
		a.say("Interrupted. Nothing is lost: run the command again to carry on.")
	default:
		a.say("Error: %s", err)
	}
	return 1
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "trimtab",
		Short: "Keep cloud resources equal to the YAML that declares them",
		Long: `Trimtab keeps cloud resources equal to the YAML that declares them. It needs no
cluster: a control plane runs inside the command, on a state directory or a bucket.

Every flag can also come from a variable: --state is TRIMTAB_STATE, and so on.`,
		Example: `  trimtab apply --sandbox -f examples/quickstart
  trimtab get`,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.command = strings.TrimPrefix(cmd.CommandPath(), "trimtab ")
			if err := errors.Join(envflag.Apply(cmd.Flags()), a.checkFlags()); err != nil {
				return err
			}
			return a.readKeys()
		},
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	a.addStateFlags(flags)
	flags.BoolVar(&a.sandbox, "sandbox", false, "send every cloud call to a simulated cloud in the state directory")
	flags.StringVar(&a.kubeconfig, "kubeconfig", "", "use the cluster in this `file` instead of the embedded control plane")
	flags.StringVar(&a.kubeContext, "context", "", "use the cluster of this kubeconfig `context` instead of the embedded control plane")
	flags.BoolVar(&a.trustCluster, "trust-cluster", false, "let the cluster's configs send this machine's credentials to their endpoints, and run programs on it")
	flags.StringVar(&a.installation, "installation", "", "`name` that marks cloud resources as ours (default: random per state)")
	flags.TextVar(&a.logLevel, "log-level", slog.LevelInfo, "`level` of the log, trimtab.log: debug, info, warn or error")
	_ = root.MarkPersistentFlagDirname("state") // Fails only for an unknown flag.

	root.AddCommand(
		a.validateCommand(),
		a.permissionsCommand(),
		a.planCommand(),
		a.applyCommand(),
		a.importCommand(),
		a.convertCommand(),
		a.exportCommand(),
		a.deleteCommand(),
		a.rotateCommand(),
		a.failoverCommand(),
		a.restartCommand(),
		a.promoteCommand(),
		a.snapshotCommand(),
		a.getCommand(),
		a.describeCommand(),
		a.connectionCommand(),
		a.stateCommand(),
		a.upCommand(),
		a.controllerCommand(),
		a.sandboxCommand(),
		a.schemaCommand(),
		a.kustomizeConfigCommand(),
		a.versionCommand(),
		a.completionCommand(),
	)
	return root
}

func (a *app) checkFlags() error {
	switch {
	case a.stateAt == "":
		return errors.New("--state is empty: give a directory or a bucket")
	case a.lease < 3*time.Second || a.lease > time.Hour:
		return errors.New("--state-lease: use 3s to 1h")
	case a.sandbox && a.inBucket():
		return errSandboxInBucket
	case a.logLevel < slog.LevelDebug: // Any lower, and client-go logs request bodies, Secrets too.
		return errors.New("--log-level: use debug, info, warn or error")
	case a.sandbox && a.inCluster():
		return errors.New("--sandbox cannot go with --kubeconfig or --context: a cluster's controller chooses its own cloud")
	case a.installation != "" && !installationPattern.MatchString(a.installation):
		return fmt.Errorf("--installation %q: use up to 63 lower-case letters, digits and inner hyphens", a.installation)
	}
	return nil
}

// inCluster reports whether the user aimed the command at a cluster.
func (a *app) inCluster() bool { return a.kubeconfig != "" || a.kubeContext != "" }
