package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/charset"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// target says, for a saved plan, what a command is aimed at.
func (a *app) target() string {
	switch {
	case a.inCluster():
		return "a cluster"
	case a.inBucket():
		address, _ := blob.ParseAddress(a.stateAt) // A malformed one is refused when the state is opened.
		return "the state in " + address.String()
	case a.sandbox:
		return "a state directory with --sandbox"
	}
	return "a state directory"
}

func (a *app) savePlan(ctx context.Context, path string, saved plan.Saved) error {
	text, err := json.MarshalIndent(saved, "", "  ")
	if err == nil {
		_, err = plan.ReadSaved(bytes.NewReader(text)) // It may be past a limit.
	}
	if text = append(text, '\n'); err == nil && a.keys != nil {
		text, err = a.keys.EncryptFile(ctx, text)
	}
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// readPlan reads a saved plan, and refuses flags that contradict it.
func (a *app) readPlan(ctx context.Context, path string, given applyOptions) (*plan.Saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--plan: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := a.keys.DecryptFile(ctx, charset.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("--plan %s: %w", path, err)
	}
	saved, err := plan.ReadSaved(text)
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(text, plan.MaxSavedStepBytes)) // Only its end shows that an encrypted file is whole.
	}
	switch {
	case errors.Is(err, seal.ErrAltered):
		return nil, fmt.Errorf("--plan %s: %w", path, err)
	case errors.Is(err, plan.ErrSavedTooLarge):
		return nil, fmt.Errorf("--plan %s: %w", path, plan.ErrSavedTooLarge)
	case err != nil || saved.Format == 0 || len(saved.Paths) == 0:
		return nil, fmt.Errorf("--plan %s: this is no whole saved plan: make one with `trimtab plan --out FILE`", path)
	case saved.Format != plan.SavedFormat:
		return nil, fmt.Errorf("--plan %s: another release of Trimtab made it: plan again", path)
	case len(given.paths) > 0:
		return nil, errors.New("--plan goes without -f or -k: it reads the paths that it was made from, " + strings.Join(saved.Paths, ", "))
	case saved.Target != a.target():
		return nil, fmt.Errorf("--plan %s was made for %s, and this command is aimed at %s", path, saved.Target, a.target())
	case (given.set != "" && given.set != saved.Set) || (given.prune && !saved.Prune) || (len(given.regions) > 0 && !slices.Equal(given.regions, saved.Regions)):
		return nil, fmt.Errorf("--plan %s was made with another --set, --prune or --prune-region: leave them out, or plan again", path)
	}
	return &saved, nil
}

// requireFresh refuses a saved plan that is no longer the plan of its files.
func requireFresh(saved *plan.Saved, fresh *plan.Plan) error {
	lines := saved.Differences(fresh)
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was done, because the saved plan is stale: plan again.\n  %s", strings.Join(lines, "\n  "))
}
