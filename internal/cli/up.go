package cli

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
)

func (a *app) upCommand() *cobra.Command {
	var poll time.Duration
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Keep repairing drift until stopped",
		Long: `Run the embedded control plane until Ctrl-C, compare each resource with the cloud
every --poll, and print what is done about it. Meanwhile other trimtab commands
on this machine and the same state use this process, and kubectl works with the
kubeconfig that it names.`,
		Example: `  trimtab up --poll 30s
  kubectl --kubeconfig .trimtab/kubeconfig get managed`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.inCluster() {
				return errors.New("up runs the embedded control plane: for a cluster, use `trimtab controller`")
			}
			if poll < time.Second {
				return errors.New("--poll must be at least 1s")
			}
			return a.withSession(cmd.Context(), embedded.Serve, func(s *session) error { return s.up(cmd.Context(), poll) })
		},
	}
	cmd.Flags().DurationVar(&poll, "poll", defaultPoll, "how often to compare each resource with the cloud")
	return cmd
}

func (s *session) up(ctx context.Context, poll time.Duration) error {
	kubeconfig, err := filepath.Abs(s.directory().Kubeconfig())
	if err != nil {
		return err
	}
	s.say("Installation %s is up, and checks for drift every %s. Ctrl-C stops it. For kubectl:", s.plane.Installation, poll)
	s.result("export KUBECONFIG=%s", shellQuote(kubeconfig))
	if err := s.out.failure(); err != nil {
		return err
	}
	// From here on Ctrl-C is the way to stop, however soon it comes.
	if err := s.control(ctx, poll); ctx.Err() == nil {
		return err
	}
	return nil
}

// control runs the controllers and prints their events, until they fail or ctx ends.
func (s *session) control(ctx context.Context, poll time.Duration) error {
	if err := s.printEvents(ctx); err != nil {
		return err
	}
	failed, err := s.startControllers(ctx, controller.Options{Poll: poll})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// printEvents prints the events that happen from now until ctx ends.
func (s *session) printEvents(ctx context.Context) error {
	core, err := corev1client.NewForConfig(s.config)
	if err != nil {
		return err
	}
	var now corev1.EventList
	if err := s.client.List(ctx, &now, client.Limit(1)); err != nil {
		return err
	}
	source := cache.NewListWatchFromClient(core.RESTClient(), "events", corev1.NamespaceAll, fields.Everything())
	events, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, source)
	if err != nil {
		return err
	}
	go func() {
		for change := range events.ResultChan() {
			if e, ok := change.Object.(*corev1.Event); ok && change.Type != watch.Deleted {
				about := e.InvolvedObject
				id := binding.ObjectName(about.Kind, about.Namespace, about.Name)
				s.say("%s %s: %s", lastSeen(e).Local().Format(time.DateTime), id, oneLine(e.Message))
			}
		}
	}()
	return nil
}
