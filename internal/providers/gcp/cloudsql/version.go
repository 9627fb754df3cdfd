package cloudsql

import (
	"slices"
	"strconv"
	"strings"
)

// engine is what all versions of one database share.
type engine struct {
	name, protocol, port string
	// user and host name the account whose password Trimtab sets.
	user, host string
	// majorParts is how many numbers of a version name its major version.
	majorParts int
}

var (
	postgres  = engine{name: "POSTGRES", protocol: "postgresql", port: "5432", user: "postgres", majorParts: 1}
	mysql     = engine{name: "MYSQL", protocol: "mysql", port: "3306", user: "root", host: "%", majorParts: 2}
	sqlServer = engine{name: "SQLSERVER", port: "1433", user: "sqlserver", majorParts: 1}
)

// engineOf returns the zero engine for a version of no other.
func engineOf(version string) engine {
	for _, e := range []engine{postgres, mysql, sqlServer} {
		if strings.HasPrefix(version, e.name+"_") {
			return e
		}
	}
	return engine{}
}

// numbersOf splits a version, such as MYSQL_8_0_36, into the numbers of its major and its minor version.
func numbersOf(version string) (major, minor []int) {
	var numbers []int
	for part := range strings.SplitSeq(version, "_") {
		if n, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, n)
		}
	}
	at := min(engineOf(version).majorParts, len(numbers))
	return numbers[:at], numbers[at:]
}

// majorStep is positive if to is a later major version than from, and negative if it is an earlier one.
func majorStep(from, to string) int {
	a, _ := numbersOf(from)
	b, _ := numbersOf(to)
	return slices.Compare(b, a)
}

// satisfies reports whether a running MySQL is the wanted version, or a later minor version that Google moved it to.
func satisfies(have, want string) bool {
	_, haveMinor := numbersOf(have)
	_, wantMinor := numbersOf(want)
	return engineOf(have) == mysql && engineOf(want) == mysql && majorStep(have, want) == 0 && slices.Compare(haveMinor, wantMinor) >= 0
}
