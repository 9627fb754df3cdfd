package plan_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/plan"
)

func TestSavedPlanPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	const start = `{"savedPlanFormat": 1, "objects": [`
	half := `"` + strings.Repeat("x", plan.MaxSavedStepBytes/2) + `"`
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"steps at the limit":   {start + strings.Repeat("{},", plan.MaxSavedSteps-1) + "{}]}", nil},
		"too many steps":       {start + strings.Repeat("{},", plan.MaxSavedSteps) + "{}]}", plan.ErrSavedTooLarge},
		"large steps":          {start + `{"reason": ` + half + `}, {"reason": ` + half + `}], "set": "a"}`, nil},
		"too large a step":     {start + `{"reason": ` + half + `, "name": ` + half + "}]}", plan.ErrSavedTooLarge},
		"too much beside them": {`{"set": ` + half + `, "objects": [], "target": ` + half + "}", plan.ErrSavedTooLarge},
	} {
		if _, err := plan.ReadSaved(strings.NewReader(c.text)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
