package bucket

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxChanges is how many of a command's changes its version names.
const maxChanges = 100

// Outcome is how a command ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	// Unfinished is that of a command that was killed or lost its lease.
	Unfinished Outcome = "unfinished"
	// Running is shown in place of Unfinished while nobody has taken the command's lease.
	Running Outcome = "running"
)

// Version is the state as one command left it.
type Version struct {
	Number int `json:"version"`
	// Run is random for each command.
	Run     string    `json:"run"`
	Author  string    `json:"author"`
	Command string    `json:"command"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome Outcome   `json:"outcome"`
	// Changes are what the command's plan listed. MoreChanges counts those that are left out.
	Changes     []string `json:"changes,omitempty"`
	MoreChanges int      `json:"moreChanges,omitempty"`
}

func versionFile(number int) string { return fmt.Sprintf("%s%010d", versionsFolder, number) }

// SetChanges says, for the history, what the command sets out to do.
func (b *Bucket) SetChanges(changes []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changes = changes
}

// SetOutcome says, for the history, how the command has ended. Call it before the writer is closed.
func (b *Bucket) SetOutcome(o Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.outcome = o
}

// History returns up to limit versions, the latest first. 0 is no limit.
func (b *Bucket) History(ctx context.Context, limit int) ([]Version, error) {
	h, err := b.readHead(ctx)
	if err != nil {
		return nil, err
	}
	if h.Lease != nil && h.Lease.Run == h.Version.Run {
		h.Version.Outcome = Running
	}
	if limit == 0 || limit > h.Version.Number {
		limit = h.Version.Number
	}
	versions := make([]Version, limit)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for i := range versions {
		group.Go(func() error {
			then, err := b.readVersion(ctx, h, h.Version.Number-i)
			versions[i] = then.Version
			return err
		})
	}
	return versions, group.Wait()
}

// readVersion returns the head as it was at the end of a version. The latest one has no file yet.
func (b *Bucket) readVersion(ctx context.Context, now head, number int) (head, error) {
	switch latest := now.Version.Number; {
	case number == latest:
		return now, nil
	case number < 1 || number > latest:
		return head{}, fmt.Errorf("%s has no version %d: its latest is %d", b, number, latest)
	}
	body, err := b.readSealed(ctx, now.key, versionFile(number))
	if err != nil {
		return head{}, err
	}
	then, err := decodeBody(body, now.key)
	if err != nil {
		return head{}, b.damaged(versionFile(number), err)
	}
	return then, nil
}

// hasEnded reports whether the bucket holds the last write of a command.
func (b *Bucket) hasEnded(ctx context.Context, v Version) bool {
	h, err := b.readHead(ctx)
	if err == nil {
		h, err = b.readVersion(ctx, h, v.Number)
	}
	return err == nil && h.Version.Run == v.Run && !h.Version.Ended.IsZero()
}
