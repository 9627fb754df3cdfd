package rds

import (
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
)

const (
	oneDay  = 24 * time.Hour
	oneWeek = 7 * oneDay
	// overtime is how long after its window a roll may go on. Sixteen members take about that.
	overtime = 4 * time.Hour
)

// opening is one occurrence of a weekly window.
type opening struct{ opens, closes time.Time }

func (o opening) holds(t time.Time) bool { return !t.Before(o.opens) && t.Before(o.closes) }

// lastWindow returns the latest occurrence that has begun.
func lastWindow(w v1alpha1.MaintenanceWindow, now time.Time) opening {
	now = now.UTC()
	from, to, _ := strings.Cut(strings.ToLower(string(w)), "-")
	start, end := time.Duration(minuteOf(from))*time.Minute, time.Duration(minuteOf(to))*time.Minute
	opens := now.Truncate(oneDay).Add(start - time.Duration(now.Weekday())*oneDay)
	if opens.After(now) {
		opens = opens.Add(-oneWeek)
	}
	return opening{opens, opens.Add((end - start + oneWeek) % oneWeek)}
}
