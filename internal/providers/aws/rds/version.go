package rds

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// version is an engine version, such as 15.4 or 8.0.mysql_aurora.3.05.2, or a prefix of one.
type version struct {
	parts []string
	// majorParts is how many of the parts name the major version.
	majorParts int
}

func parseVersion(engine, text string) version {
	v := version{parts: strings.Split(strings.ToLower(text), "."), majorParts: 2}
	if first, err := strconv.Atoi(v.parts[0]); err == nil && first >= 10 && isPostgres(engine) {
		v.majorParts = 1
	}
	return v
}

func (v version) major() []string { return v.parts[:min(v.majorParts, len(v.parts))] }

func (v version) onlyMajor() bool { return len(v.parts) <= v.majorParts }

// order compares as far as both lists go. Parts that differ and are not both
// numbers have no order.
func order(a, b []string) (sign int, ordered bool) {
	for i := range min(len(a), len(b)) {
		x, errX := strconv.Atoi(a[i])
		y, errY := strconv.Atoi(b[i])
		switch {
		case a[i] == b[i]:
		case errX != nil || errY != nil:
			return 0, false
		case x != y:
			return cmp.Compare(x, y), true
		}
	}
	return 0, true
}

// meets reports whether v is want, or a later release of want's major version.
func (v version) meets(want version) bool {
	sign, ordered := order(v.parts, want.parts)
	if sign == 0 {
		return ordered && len(v.parts) >= len(want.parts)
	}
	return sign > 0 && slices.Equal(v.major(), want.major())
}

// majorStep is positive if to has a later major version than v, and negative if an earlier one.
func (v version) majorStep(to version) int {
	sign, _ := order(to.major(), v.major())
	return sign
}

func isPostgres(engine string) bool { return strings.Contains(strings.ToLower(engine), "postgres") }

func isAurora(engine string) bool { return strings.HasPrefix(strings.ToLower(engine), "aurora") }

// protocol is the wire protocol of an engine, or "" if the engine is not known.
func protocol(engine string) string {
	switch {
	case isPostgres(engine):
		return "postgresql"
	case isAurora(engine), strings.EqualFold(engine, "mysql"), strings.EqualFold(engine, "mariadb"):
		return "mysql"
	}
	return ""
}

func majorOf(engine, text string) string {
	return strings.Join(parseVersion(engine, text).major(), ".")
}

// familyOf is the parameter group family of an engine version, such as aurora-mysql8.0.
func familyOf(engine, text string) string { return strings.ToLower(engine) + majorOf(engine, text) }
