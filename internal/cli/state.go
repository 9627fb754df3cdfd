package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

const newPassphraseVariable = "TRIMTAB_NEW_PASSPHRASE"

func (a *app) stateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "state",
		Short:   "Read a state's history, move it, or change its key",
		Example: `  trimtab state log --state s3://acme-state/prod`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.logCommand(), a.showCommand(), a.moveCommand(), a.rekeyCommand())
	return cmd
}

// existingState returns the place that --state names, which must hold a state.
func (a *app) existingState(ctx context.Context) (state.Place, error) {
	if a.inCluster() {
		return nil, errors.New("a cluster keeps its own objects: leave out --kubeconfig and --context, or use `trimtab export`")
	}
	if err := a.findState(ctx); err != nil {
		return nil, err
	}
	if a.bucket != nil {
		a.bucket.Hopeful, a.bucket.Failed = false, nil
	}
	return a.state(ctx)
}

func (a *app) moveCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "move DESTINATION",
		Short: "Move the state to a bucket or a directory",
		Long: `Copy the state to a place that has none, read it back, and only then leave a
pointer in the old place. The keys stay the same, and the cloud is not called.
If it is cut short, run it again.`,
		Example: `  trimtab state move s3://acme-state/prod
  trimtab state move .trimtab --state s3://acme-state/prod`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.within(cmd.Context(), timeout, func(ctx context.Context) error { return a.move(ctx, args[0]) })
		},
	}
	addTimeoutFlag(cmd, &timeout)
	return cmd
}

func (a *app) move(ctx context.Context, destination string) error {
	if a.sandbox {
		return errors.New("a sandbox holds its cloud too: move or copy its directory")
	}
	from, err := a.existingState(ctx)
	if err != nil {
		return err
	}
	if dir, is := from.(state.Directory); is {
		// The new place names the old one, which must hold from any working directory.
		if dir.Path, err = filepath.Abs(dir.Path); err != nil {
			return err
		}
		from = dir
	}
	to, err := a.destination(ctx, destination)
	if err != nil {
		return err
	}
	if samePlace(from, to) {
		return fmt.Errorf("the state is already in %s", to)
	}
	if err := state.Move(ctx, from, to, a.keys, a.sayWaiting); err != nil {
		return err
	}
	a.result("Moved the state from %s to %s. From now on, use --state %[2]s", from, to)
	return nil
}

func (a *app) destination(ctx context.Context, text string) (state.Place, error) {
	if blob.IsAddress(text) {
		return a.openBucket(ctx, text)
	}
	if text == "" {
		return nil, errors.New("the destination is empty: give a directory or a bucket")
	}
	// The pointer must hold from any working directory.
	path, err := filepath.Abs(text)
	return state.Directory{Path: path, Mode: state.Real, Keys: a.keys}, err
}

func samePlace(a, b state.Place) bool {
	first, firstErr := os.Stat(a.String())
	second, secondErr := os.Stat(b.String())
	return a.String() == b.String() || (firstErr == nil && secondErr == nil && os.SameFile(first, second))
}

func (a *app) rekeyCommand() *cobra.Command {
	var timeout time.Duration
	var fresh keyFlags
	var unencrypted bool
	cmd := &cobra.Command{
		Use:   "rekey",
		Short: "Change the state's key",
		Long: `Encrypt the state with another key, in one step. Give today's key as for any
command, and the new one with ` + newPassphraseVariable + ` or the --new flags. They
replace all of today's keys, so name each that is to stay.

The old key then opens the state no more. Backups and saved plans keep the key that
they were made with, and whoever had it may know your passwords: rotate those too.`,
		Example: `  ` + newPassphraseVariable + `="$NEW" trimtab state rekey
  trimtab state rekey --new-recipient "$MINE" --new-recipient "$CI"
  trimtab state rekey --new-kms-key alias/trimtab`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			keys, err := a.newKeys(fresh, unencrypted)
			if err != nil {
				return err
			}
			return a.within(cmd.Context(), timeout, func(ctx context.Context) error { return a.rekey(ctx, keys) })
		},
	}
	fresh.add(cmd.Flags(), "new", "the state from now on")
	cmd.Flags().BoolVar(&unencrypted, "unencrypted", false, "leave a state directory with no key at all")
	addTimeoutFlag(cmd, &timeout)
	return cmd
}

// newKeys returns nil only for unencrypted.
func (a *app) newKeys(flags keyFlags, unencrypted bool) (*seal.Keys, error) {
	if len(flags.recipients) > 0 {
		flags.identity = cmp.Or(flags.identity, a.identity) // It shows that the user is not shut out.
	}
	settings, err := flags.settings(newPassphraseVariable)
	if err != nil {
		return nil, err
	}
	keys, err := seal.NewKeys(settings)
	if err != nil {
		return nil, fmt.Errorf("the new keys: %w", err)
	}
	if unencrypted && (keys != nil || a.inBucket()) {
		return nil, errors.New("--unencrypted is for a state directory, and goes with no new key")
	}
	if keys == nil && !unencrypted {
		return nil, errors.New("give the new key with " + newPassphraseVariable + ", --new-recipient, --new-identity or --new-kms-key")
	}
	return keys, nil
}

func (a *app) rekey(ctx context.Context, keys *seal.Keys) error {
	place, err := a.existingState(ctx)
	if err != nil {
		return err
	}
	sent, done := false, false
	err = state.WithWriter(ctx, place, a.sayWaiting, func(w state.Writer, _ state.Info, c state.Contents) error {
		if err := c.CheckNotMoved(place); err != nil {
			return err
		}
		err := w.Rekey(ctx, keys)
		sent, done = a.bucket != nil && a.bucket.Err() != nil, err == nil
		return err
	})
	switch {
	case done && keys == nil:
		a.result("%s is no longer encrypted. A command that is given a key encrypts it again.", place)
	case done:
		a.result("%s now opens with the new key, and not with the old one.", place)
	case sent:
		return fmt.Errorf("keep both keys, since either may be the one that opens %s now: %w", place, err)
	case errors.Is(err, seal.ErrShutOut):
		return fmt.Errorf("%w, with --new-identity", err)
	default:
		return err
	}
	if err != nil {
		a.say("Warning: the command could not give up its lock, so the next one may have to wait.")
	}
	return nil
}
