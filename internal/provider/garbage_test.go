package provider

import (
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

func TestGarbageGetsRoomOnlyDuringARush(t *testing.T) {
	var c collector
	unsettled := catalog.All()[0].New(false)
	for _, step := range []struct {
		what    string
		passes  int
		live    uint64
		percent int
		release bool
	}{
		{"a few retries", rushPasses - 1, rushRoom / 2, restingPercent, false},
		{"a rush before the first collection", rushPasses, 0, 400, false},
		{"a rush", rushPasses, rushRoom / 2, 200, false},
		{"a rush on a large heap", rushPasses, 10 * rushRoom, restingPercent, false},
		{"its end", 0, rushRoom / 2, restingPercent, true},
		{"rest", 0, rushRoom / 2, restingPercent, false},
	} {
		for range step.passes {
			c.notePass(unsettled)
		}
		if percent, release := c.next(step.live); percent != step.percent || release != step.release {
			t.Errorf("%s: got %d%% and release %t, want %d%% and %t", step.what, percent, release, step.percent, step.release)
		}
	}
}
