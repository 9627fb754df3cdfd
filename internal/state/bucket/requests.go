package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state/blob"
)

const (
	// A failing read is given up sooner than a write, which has work to save.
	readPatience, writePatience = 10 * time.Second, time.Minute
	// leastTries outlasts a time in which the process was suspended.
	leastTries = 4
	// The head is small, and is worth another try before the lease runs out.
	headTimeout, partTimeout = 15 * time.Second, 10 * time.Minute
	// slowestUpload, in bytes a second, tells a large write from one that has stalled.
	slowestUpload            = 32 << 10
	firstPause, longestPause = 50 * time.Millisecond, time.Second
)

// insist repeats a request while its failure may pass.
func (b *Bucket) insist(ctx context.Context, action, name string, size int, request func(context.Context) error) error {
	patience, timeout := readPatience, headTimeout
	if action == "write" {
		patience, timeout = writePatience, headTimeout+time.Duration(size/slowestUpload)*time.Second
	} else if strings.HasPrefix(name, partsFolder) {
		timeout = partTimeout
	}
	began := time.Now()
	for try, gap := 1, firstPause; ; try, gap = try+1, min(2*gap, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := request(attempt)
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !blob.IsPassing(err), try >= leastTries && time.Since(began) > patience:
			return fmt.Errorf("%s %s/%s: %w", action, b, name, err)
		case errors.Is(err, blob.ErrTooOften):
			b.throttled.Store(true)
			gap = longestPause
		}
		if err := pause(ctx, gap); err != nil {
			return err
		}
	}
}

// pause waits for about d, so that rivals fall out of step.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d/2 + rand.N(d)):
		return nil
	}
}

func (b *Bucket) get(ctx context.Context, name string) (data []byte, tag blob.Tag, err error) {
	err = b.insist(ctx, "read", name, 0, func(ctx context.Context) (err error) {
		data, tag, err = b.Files.Get(ctx, name)
		return err
	})
	return data, tag, err
}

func (b *Bucket) put(ctx context.Context, name string, data []byte, when blob.Condition) (tag blob.Tag, err error) {
	err = b.insist(ctx, "write", name, len(data), func(ctx context.Context) (err error) {
		tag, err = b.Files.Put(ctx, name, data, when)
		return err
	})
	return tag, err
}

// swap writes a head in place of the one with its tag, or returns blob.ErrConflict.
func (b *Bucket) swap(ctx context.Context, h head) (blob.Tag, error) {
	data := h.encode()
	tag, err := b.put(ctx, headFile, data, blob.Condition{Absent: h.tag == "", Tag: h.tag})
	if !errors.Is(err, blob.ErrConflict) {
		return tag, err
	}
	// The conflict may be with an attempt of this same write, whose answer was lost. No two heads have the same bytes.
	switch found, tag, readErr := b.get(ctx, headFile); {
	case readErr != nil && !errors.Is(readErr, blob.ErrNotFound):
		return "", readErr
	case bytes.Equal(found, data):
		return tag, nil
	}
	return "", err
}

const notice = "The files here are the state of Trimtab, with passwords that may exist nowhere else.\n" +
	"Old files are in use too: delete none, and let no lifecycle rule expire or archive them.\n"

// checkConditions refuses a store that accepts a condition and ignores it. There, two runners would overwrite each other.
func (b *Bucket) checkConditions(ctx context.Context) error {
	for i, when := range []blob.Condition{{Absent: true}, {Absent: true}, {Tag: "1"}} {
		switch _, err := b.put(ctx, noticeFile, []byte(notice), when); {
		case err == nil && i > 0:
			return fmt.Errorf("%s cannot hold a state, because its store ignores the conditions of a write (If-None-Match and If-Match): upgrade the store, or use another", b)
		case err != nil && !errors.Is(err, blob.ErrConflict):
			return err
		}
	}
	return nil
}
