package kind

import (
	"slices"
	"strings"
	"time"
)

// ErrorTable says what the errors of one service mean. The first row that fits counts.
type ErrorTable struct {
	Service string
	Rows    []ErrorRow
}

// ErrorRow gives some errors their verdict.
type ErrorRow struct {
	// Codes are matched whole. A row with none fits any code.
	Codes []string
	// Statuses, if given, narrow the row to those HTTP statuses.
	Statuses []int
	// Operations, if given, narrow the row to those calls.
	Operations []string
	// Message, if given, narrows the row to answers that contain it, in any case.
	// It is for a code with several meanings that nothing else tells apart.
	Message string

	Class Class
	// Patience is as in Verdict.
	Patience time.Duration
	// Cure, if given, is added to the error's text.
	Cure string
	// Source says where the row was read.
	Source string
}

// Answer is a service's refusal or failure.
type Answer struct {
	Operation     string
	Status        int
	Code, Message string
}

// Verdict returns the row's class and patience.
func (r ErrorRow) Verdict() Verdict { return r.Class.For(r.Patience) }

// Explain adds the row's cure to the text of an error.
func (r ErrorRow) Explain(text string) string {
	if r.Cure == "" {
		return text
	}
	return strings.TrimSuffix(text, ".") + "; " + r.Cure
}

func (r ErrorRow) fits(a Answer) bool {
	return anyOr(r.Codes, a.Code) && anyOr(r.Statuses, a.Status) && anyOr(r.Operations, a.Operation) &&
		strings.Contains(strings.ToLower(a.Message), strings.ToLower(r.Message))
}

func anyOr[T comparable](allowed []T, v T) bool {
	return len(allowed) == 0 || slices.Contains(allowed, v)
}

// RowFor returns the first row of the tables that fits the answer. If none does,
// the row's class is Passing, which assumes nothing of what the call did.
func RowFor(a Answer, tables ...ErrorTable) ErrorRow {
	for _, table := range tables {
		if i := slices.IndexFunc(table.Rows, func(r ErrorRow) bool { return r.fits(a) }); i >= 0 {
			return table.Rows[i]
		}
	}
	return ErrorRow{Class: Passing}
}
