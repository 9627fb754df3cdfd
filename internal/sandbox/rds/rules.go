package rds

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

var (
	identifierPattern = regexp.MustCompile(`^[A-Za-z](-?[A-Za-z0-9])*$`)
	sqlNamePattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
)

func checkIdentifier(field string, id *string, limit int) error {
	if len(val(id)) > limit || !identifierPattern.MatchString(val(id)) {
		return invalidValue("%s must be 1 to %d letters, digits and single hyphens, begin with a letter and not end with a hyphen.", field, limit)
	}
	return nil
}

func checkSQLName(field string, name *string, limit int) error {
	if name != nil && (len(*name) > limit || !sqlNamePattern.MatchString(*name) || strings.EqualFold(*name, "rdsadmin")) {
		return invalidValue("%s must be 1 to %d letters and digits, begin with a letter and not be a reserved word.", field, limit)
	}
	return nil
}

func checkPassword(password *string) error {
	illegal := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`/"@'`, r) }
	if password != nil && (len(*password) < 8 || len(*password) > 41 || strings.ContainsFunc(*password, illegal)) {
		return invalidValue("MasterUserPassword must be 8 to 41 printable ASCII characters without slashes, quotes, at signs or spaces.")
	}
	return nil
}

func checkRange[T cmp.Ordered](field string, v *T, low, high T) error {
	if v != nil && (*v < low || *v > high) {
		return invalidValue("%s must be between %v and %v, not %v.", field, low, high, *v)
	}
	return nil
}

func checkOneOf[T comparable](field string, v *T, allowed ...T) error {
	if v != nil && !slices.Contains(allowed, *v) {
		return invalidValue("%s must be one of %v, not %v.", field, allowed, *v)
	}
	return nil
}

func checkMonitoring(interval *int32, role *string) error {
	if val(interval) != 0 && val(role) == "" {
		return invalidCombination("A MonitoringInterval other than 0 needs a MonitoringRoleArn.")
	}
	return checkOneOf("MonitoringInterval", interval, 0, 1, 5, 10, 15, 30, 60)
}

func checkServerless(c *types.ServerlessV2ScalingConfigurationInfo) error {
	if c == nil {
		return nil
	}
	if c.MinCapacity == nil || c.MaxCapacity == nil || math.Mod(*c.MinCapacity, 0.5) != 0 || math.Mod(*c.MaxCapacity, 0.5) != 0 {
		return invalidValue("Serverless v2 needs a minimum and a maximum capacity, in steps of 0.5.")
	}
	return cmp.Or(
		checkRange("MaxCapacity", c.MaxCapacity, 0.5, 256),
		checkRange("MinCapacity", c.MinCapacity, 0, *c.MaxCapacity),
		checkRange("SecondsUntilAutoPause", c.SecondsUntilAutoPause, 300, 86400),
	)
}

// keyARN is how a KMS key reads back, whether it was named by id, alias or ARN.
func keyARN(c sim.Caller, name *string) *string {
	if name == nil {
		return nil
	}
	if _, alias, ok := strings.Cut(*name, "alias/"); ok {
		h := digest(c.Scope() + alias)
		return new(c.RegionalARN("kms", "key/"+h[:8]+"-"+h[8:12]+"-"+h[12:16]+"-"+h[16:20]+"-"+h[20:32]))
	}
	if strings.HasPrefix(*name, "arn:") {
		return name
	}
	return new(c.RegionalARN("kms", "key/"+*name))
}

const (
	day       = 24 * time.Hour
	week      = 7 * day
	minWindow = 30 * time.Minute
)

// window is a span that recurs daily or weekly, counted from Sunday 00:00 UTC.
type window struct{ start, length time.Duration }

func parseWindow(field, text string, period time.Duration) (window, error) {
	from, to, _ := strings.Cut(strings.ToLower(text), "-")
	start, startOK := parseMoment(from, period)
	end, endOK := parseMoment(to, period)
	w := window{start, (end - start + period) % period}
	if !startOK || !endOK || w.length < minWindow {
		return w, invalidValue("%s %q is malformed or shorter than 30 minutes.", field, text)
	}
	return w, nil
}

func parseMoment(text string, period time.Duration) (time.Duration, bool) {
	days := 0
	if period == week {
		var name string
		name, text, _ = strings.Cut(text, ":")
		days = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, name)
	}
	t, err := time.Parse("15:04", text)
	return time.Duration((days*24+t.Hour())*60+t.Minute()) * time.Minute, err == nil && days >= 0
}

func checkWindows(backup, maintenance string) error {
	b, backupErr := parseWindow("PreferredBackupWindow", backup, day)
	m, maintenanceErr := parseWindow("PreferredMaintenanceWindow", maintenance, week)
	if err := cmp.Or(backupErr, maintenanceErr); err != nil {
		return err
	}
	if gap := (m.start - b.start + day) % day; gap < b.length || day-gap < m.length {
		return invalidValue("The backup window and the maintenance window must not overlap.")
	}
	return nil
}

// chooseWindows fills in the windows that a create left out, clear of the other.
func chooseWindows(backup, maintenance *string) (chosenBackup, chosenMaintenance *string) {
	for _, b := range []string{"07:11-07:41", "21:11-21:41"} {
		for _, m := range []string{"wed:09:17-wed:09:47", "wed:23:17-wed:23:47"} {
			chosenBackup, chosenMaintenance = cmp.Or(backup, &b), cmp.Or(maintenance, &m)
			if checkWindows(*chosenBackup, *chosenMaintenance) == nil {
				return chosenBackup, chosenMaintenance
			}
		}
	}
	return chosenBackup, chosenMaintenance
}

// nextMaintenance is when a valid maintenance window next opens.
func nextMaintenance(now time.Time, text string) time.Time {
	w, _ := parseWindow("", text, week)
	opens := now.Truncate(day).Add(w.start - time.Duration(now.Weekday())*day)
	if !opens.After(now) {
		opens = opens.Add(week)
	}
	return opens
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
