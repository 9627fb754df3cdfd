package rds

import (
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// agree makes *have read as want, if both are set and same says that they mean the same.
func agree[T any](have **T, want *T, same func(want, have T) bool) {
	if want != nil && *have != nil && same(*want, **have) {
		*have = want
	}
}

// assume makes a value that RDS left out read as want, if want is its default.
func assume[T comparable](have **T, want *T, usual T) {
	if *have == nil && want != nil && *want == usual {
		*have = want
	}
}

func sameWindow[W ~string](want, have W) bool { return *spellWindow(&want) == *spellWindow(&have) }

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

// windowsOverlap reports whether two well-formed windows share a minute. The daily one recurs on every day of the weekly one.
func windowsOverlap(backup v1alpha1.BackupWindow, maintenance v1alpha1.MaintenanceWindow) bool {
	const day, week = 24 * 60, 7 * 24 * 60
	if backup == "" || maintenance == "" {
		return false
	}
	span := func(window string, period int) (start, length int) {
		from, to, _ := strings.Cut(strings.ToLower(window), "-")
		return minuteOf(from), (minuteOf(to) - minuteOf(from) + period) % period
	}
	backupStart, backupLength := span(string(backup), day)
	start, length := span(string(maintenance), week)
	gap := (start - backupStart + day) % day
	return gap < backupLength || day-gap < length
}

// minuteOf counts the minutes to hh:mm or ddd:hh:mm.
func minuteOf(moment string) (minutes int) {
	parts := strings.Split(moment, ":")
	for i, part := range parts {
		n, err := strconv.Atoi(part)
		if err != nil {
			n = max(strings.Index("sunmontuewedthufrisat", part), 0) / 3 * 24
		}
		if minutes += n; i == len(parts)-2 {
			minutes *= 60
		}
	}
	return minutes
}

// sameKey matches a KMS key's id or alias with the ARN that RDS reports. Only KMS
// can tell where an alias leads, so here it matches any key, and Verify asks.
func sameKey(want, have string) bool { return aws.IsKeyAlias(want) || aws.SameKey(want, have) }

func sameVersion(engine string) func(want, have string) bool {
	return func(want, have string) bool { return parseVersion(engine, have).meets(parseVersion(engine, want)) }
}

// switchedOff reports whether a spec sets a switch or an interval to zero. RDS
// then forgets the settings that go with it, so they are no difference.
func switchedOff[T bool | int32](setting *T) bool { return setting != nil && isZero(*setting) }
