package rds

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
)

const day = 24 * time.Hour

// spellWindow writes a window as RDS does: in lower case, with two-digit hours.
func spellWindow[W ~string](w *W) *W {
	if w == nil {
		return nil
	}
	ends := strings.Split(strings.ToLower(string(*w)), "-")
	for i, end := range ends {
		if len(end) == len("5:00") || len(end) == len("sun:5:00") {
			hour := len(end) - len("5:00")
			ends[i] = end[:hour] + "0" + end[hour:]
		}
	}
	return new(W(strings.Join(ends, "-")))
}

// span is a window's start within its day, and its length.
type span struct{ start, length time.Duration }

func parseWindow[W ~string](w *W, period time.Duration) (span, error) {
	from, to, _ := strings.Cut(string(*spellWindow(w)), "-")
	var at [2]time.Duration
	for i, end := range [...]string{from, to} {
		weekday := 0
		if period > day {
			var name string
			name, end, _ = strings.Cut(end, ":")
			weekday = slices.Index([]string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}, name)
		}
		clock, err := time.Parse("15:04", end)
		if err != nil || weekday < 0 {
			return span{}, fmt.Errorf("%q is not a window", *w)
		}
		at[i] = time.Duration(weekday)*day + clock.Sub(clock.Truncate(day))
	}
	return span{at[0] % day, (at[1] - at[0] + period) % period}, nil
}

func checkWindows(backup *v1alpha1.BackupWindow, maintenance *v1alpha1.MaintenanceWindow) error {
	if backup == nil || maintenance == nil {
		return nil
	}
	b, err := parseWindow(backup, day)
	if err != nil {
		return fmt.Errorf("preferredBackupWindow: %w", err)
	}
	m, err := parseWindow(maintenance, 7*day)
	if err != nil {
		return fmt.Errorf("preferredMaintenanceWindow: %w", err)
	}
	if (b.start-m.start+day)%day < m.length || (m.start-b.start+day)%day < b.length {
		return fmt.Errorf("preferredBackupWindow %s overlaps preferredMaintenanceWindow %s: move one of them", *backup, *maintenance)
	}
	return nil
}
