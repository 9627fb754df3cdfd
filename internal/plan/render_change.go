package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// contextLines are shown around each change in a document. They cover a policy's statement.
const contextLines = 5

// Laying a document out and comparing it take quadratic time, so one past these limits, which no policy is, stays on one line.
const (
	maxDocumentBytes = 128 << 10
	maxDocumentDepth = 16
)

// lines returns a change of a step, without the indent.
func (c Change) lines(s Step) []string {
	fresh := s.Action == Create && c.Old == nil
	values := shown(c.Old) + " -> " + shown(c.New)
	old, now := documentLines(c.Old), documentLines(c.New)
	switch {
	case c.Unmanaged && c.Sensitive:
		values = "no longer managed; it stays as it is"
	case c.Unmanaged:
		values = "no longer managed; it stays " + shown(c.Old)
	case c.Sensitive && fresh:
		values = "(sensitive)"
	case c.Sensitive:
		values = "(sensitive, changed)"
	case now != nil && (old != nil || c.Old == nil):
		return append([]string{c.Path + ":" + c.remarks(s)}, compareLines(old, now)...)
	case fresh:
		values = shown(c.New)
	}
	return []string{c.Path + ": " + values + c.remarks(s)}
}

func (c Change) remarks(s Step) string {
	var remarks []string
	if c.Outage {
		remarks = append(remarks, "outage")
	}
	if c.Deferred {
		remarks = append(remarks, "waits for the maintenance window")
	}
	if c.Drift {
		remarks = append(remarks, "drift: changed outside Trimtab")
	}
	if c.Local && s.Cloud {
		remarks = append(remarks, "not sent to the cloud")
	}
	return inBrackets(remarks)
}

func shown(value json.RawMessage) string {
	return strings.ReplaceAll(schema.Shown(string(value)), `"`+binding.Unknown+`"`, binding.Unknown)
}

// documentLines lays out a string that holds a JSON object, such as a policy,
// with its keys sorted. It returns nil for any other value.
func documentLines(value json.RawMessage) []string {
	var text string
	if json.Unmarshal(value, &text) != nil || len(text) > maxDocumentBytes || !json.Valid([]byte(text)) {
		return nil
	}
	var members map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&members) != nil || members == nil || depthOf(members) > maxDocumentDepth {
		return nil
	}
	var laidOut strings.Builder
	encoder := json.NewEncoder(&laidOut)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(members) // It came from JSON.
	return strings.Split(strings.TrimSpace(laidOut.String()), "\n")
}

func depthOf(value any) (depth int) {
	children, _ := value.([]any)
	if members, is := value.(map[string]any); is {
		children = slices.Collect(maps.Values(members))
	}
	for _, child := range children {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}

func compareLines(old, now []string) (lines []string) {
	add := func(sign string, part []string) {
		for _, line := range part {
			lines = append(lines, sign+line)
		}
	}
	if old == nil {
		add("  ", now)
		return lines
	}
	shownTo := 0
	for _, hunk := range difflib.NewMatcher(old, now).GetGroupedOpCodes(contextLines) {
		if hunk[0].I1 > shownTo {
			lines = append(lines, "  ...")
		}
		for _, op := range hunk {
			if shownTo = op.I2; op.Tag == 'e' {
				add("  ", old[op.I1:op.I2])
			} else {
				add("- ", old[op.I1:op.I2])
				add("+ ", now[op.J1:op.J2])
			}
		}
	}
	if shownTo < len(old) {
		lines = append(lines, "  ...")
	}
	return lines
}
