package plan

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/diff"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// markdownLimit keeps a comment under GitHub's 65,536 characters.
const markdownLimit = 60_000

// look is how an action is shown.
type look struct {
	sign  string
	color int // ANSI
}

func (a Action) look() look {
	switch a {
	case Create:
		return look{"+", 32}
	case Update, Differs:
		return look{"~", 33}
	case Delete, Release:
		return look{"-", 31}
	case Blocked:
		return look{"!", 31}
	}
	return look{"=", 36}
}

// Text returns the plan for a terminal.
func (p *Plan) Text(color bool) string {
	var b strings.Builder
	for _, s := range p.Steps {
		if s.Action == None && len(s.Notes) == 0 {
			continue
		}
		lines := s.Lines()
		if color {
			lines[0] = fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", s.Action.look().color, lines[0])
		}
		b.WriteString(strings.Join(lines, "\n") + "\n")
	}
	for _, warning := range p.Warnings {
		b.WriteString("Warning: " + manifest.Printable(warning) + "\n")
	}
	return b.String() + p.headline() + "\n"
}

// Markdown returns the plan for a pull request. Users' text is inside one code
// block, which it cannot end: each of its lines starts with a sign or an indent.
func (p *Plan) Markdown() string {
	var block strings.Builder
	omitted, outages, destroyed := 0, 0, 0
	add := func(text string) {
		if block.Len()+len(text) > markdownLimit {
			omitted++
		} else {
			block.WriteString(text)
		}
	}
	for _, warning := range p.Warnings {
		add("# Warning: " + manifest.Printable(warning) + "\n")
	}
	// What needs a reviewer comes first, so that it is never cut.
	for _, urgent := range []bool{true, false} {
		for _, s := range p.Steps {
			if (s.Action != None || len(s.Notes) > 0) && urgent == (s.Action == Blocked || s.Action == Delete || s.outage()) {
				add(strings.Join(s.Lines(), "\n") + "\n")
			}
		}
	}
	for _, s := range p.Steps {
		if s.outage() {
			outages++
		}
		if s.DestroysData && s.Action == Delete {
			destroyed++
		}
	}
	text := "### " + p.headline() + "\n"
	if outages+destroyed > 0 {
		text += fmt.Sprintf("\n> [!WARNING]\n> Resources with an outage: %d. Resources whose data is destroyed: %d.\n", outages, destroyed)
	}
	if block.Len() > 0 {
		text += "\n```diff\n" + block.String() + "```\n"
	}
	if omitted > 0 {
		text += fmt.Sprintf("\nLeft out for length: %d more. `trimtab plan` shows all.\n", omitted)
	}
	return text
}

func (s Step) outage() bool {
	for _, c := range s.Changes {
		if c.Outage && s.Action == Update {
			return true
		}
	}
	return false
}

func (p *Plan) headline() string {
	if len(p.Steps) == p.Summary[None] {
		return "No changes: the cloud matches the manifests."
	}
	line := fmt.Sprintf("Plan: %d to create, %d to update, %d to delete", p.Summary[Create], p.Summary[Update], p.Summary[Delete])
	for _, more := range []struct {
		action Action
		words  string
	}{{Adopt, "to adopt"}, {Release, "to release"}, {Differs, "differing but not to be changed"}, {Wait, "in progress"}, {Blocked, "blocked"}} {
		if n := p.Summary[more.action]; n > 0 {
			line += fmt.Sprintf(", %d %s", n, more.words)
		}
	}
	return line + "."
}

// Lines returns the step as a heading and indented lines, safe for a terminal.
func (s Step) Lines() []string {
	var remarks []string
	add := func(applies bool, remark string) {
		if applies {
			remarks = append(remarks, remark)
		}
	}
	add(s.Action == Blocked || s.Action == Differs, string(s.Action))
	add(s.Action == Wait, "in progress")
	add(s.Action == Release, "release: the object goes, and nothing is deleted in the cloud")
	add(s.Adopts && s.Action != Blocked, "adopts "+s.ExternalName)
	add(s.Drift, "drift: deleted outside Trimtab")
	add(s.DestroysData, "DESTROYS DATA: no final snapshot")
	add(s.FinalSnapshot != "", "final snapshot "+s.FinalSnapshot)
	lines := []string{s.Action.look().sign + " " + s.Object() + inBrackets(remarks)}
	if s.Reason != "" {
		lines = append(lines, "    "+s.Reason)
	}
	for _, c := range s.Changes {
		lines = append(lines, "    "+c.line(s.Action == Create))
	}
	for _, note := range s.Notes {
		lines = append(lines, "    note: "+note)
	}
	for i, line := range lines {
		lines[i] = manifest.Printable(line)
	}
	return lines
}

func (c Change) line(create bool) string {
	shown := func(value json.RawMessage) string {
		return strings.ReplaceAll(diff.Shown(string(value)), `"`+binding.Unknown+`"`, binding.Unknown)
	}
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
	values := shown(c.Old) + " -> " + shown(c.New)
	switch {
	case c.Sensitive && create:
		values = "(sensitive)"
	case c.Sensitive:
		values = "(sensitive, changed)"
	case create && c.Old == nil:
		values = shown(c.New)
	}
	return c.Path + ": " + values + inBrackets(remarks)
}

func inBrackets(remarks []string) string {
	if len(remarks) == 0 {
		return ""
	}
	return "  [" + strings.Join(remarks, "; ") + "]"
}
