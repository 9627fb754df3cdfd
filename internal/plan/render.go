package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/engine"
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
	last := 0 // lines of the step before
	for _, s := range p.Steps {
		if !s.shown() {
			continue
		}
		lines := s.Lines()
		if last > 1 || last == 1 && len(lines) > 1 {
			b.WriteString("\n")
		}
		last = len(lines)
		if color {
			lines[0] = fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", s.Action.look().color, lines[0])
		}
		b.WriteString(strings.Join(lines, "\n") + "\n")
	}
	if last > 0 {
		b.WriteString("\n")
	}
	for _, line := range p.Remarks() {
		b.WriteString(line + "\n")
	}
	b.WriteString(p.headline() + "\n")
	if caution := p.caution(); caution != "" {
		b.WriteString("Caution: " + caution + "\n")
	}
	return b.String()
}

// Markdown returns the plan for a pull request. Users' text is inside one code
// block, which it cannot end: each of its lines starts with a sign or an indent.
func (p *Plan) Markdown() string {
	var block strings.Builder
	omitted := 0
	add := func(text string) {
		if block.Len()+len(text) > markdownLimit {
			omitted++
		} else {
			block.WriteString(text + "\n")
		}
	}
	// What needs a reviewer comes first, so that it is the last to be cut.
	addSteps := func(urgent bool) {
		for _, s := range p.Steps {
			if s.shown() && urgent == (s.Action == Blocked || s.Action == Delete || s.Interrupts()) {
				add(strings.Join(s.Lines(), "\n"))
			}
		}
	}
	addSteps(true)
	for _, line := range p.Remarks() {
		add("# " + line)
	}
	addSteps(false)

	text := "### " + p.headline() + "\n"
	if caution := p.caution(); caution != "" {
		text += "\n> [!CAUTION]\n> " + caution + "\n"
	}
	if block.Len() > 0 {
		text += "\n```diff\n" + block.String() + "```\n"
	}
	if omitted > 0 {
		text += fmt.Sprintf("\nLeft out for length: %d more. `trimtab plan` shows all.\n", omitted)
	}
	return text
}

// Remarks returns the lines that are about no single step, safe for a terminal.
func (p *Plan) Remarks() (lines []string) {
	for _, warning := range p.Warnings {
		lines = append(lines, "Warning: "+manifest.Printable(warning))
	}
	if len(p.Searched) > 0 {
		lines = append(lines, "Searched for the set's marks in "+manifest.Printable(places(p.Searched))+", with the configs of the files. No other account or project was searched.")
	}
	if n := len(slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Action != None || !s.Cloud || !s.Work.Store })); n > 0 {
		lines = append(lines, "Apply also brings the state up to date for "+resources(n)+" with nothing to change.")
	}
	return lines
}

// places names where a prune searched, and counts a cloud's regions where they are many.
func places(searched []string) string {
	const mostNamed = 4
	regions := map[string][]string{}
	for _, place := range searched {
		cloud, _, _ := strings.Cut(place, " ")
		regions[cloud] = append(regions[cloud], place)
	}
	var names []string
	for _, cloud := range slices.Sorted(maps.Keys(regions)) {
		if len(regions[cloud]) > mostNamed {
			names = append(names, fmt.Sprintf("%d regions of %s", len(regions[cloud]), cloud))
		} else {
			names = append(names, regions[cloud]...)
		}
	}
	return strings.Join(names, ", ")
}

func (s Step) shown() bool { return s.Action != None || len(s.Notes) > 0 }

func (p *Plan) headline() string {
	switch adopted := p.Summary[Adopt]; {
	case p.Empty() && adopted > 0:
		return fmt.Sprintf("No changes: the cloud matches the manifests. Apply adopts %d.", adopted)
	case p.Empty():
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

// caution sums up what cannot be taken back.
func (p *Plan) caution() string {
	outages, destroyed := 0, 0
	for _, s := range p.Steps {
		if s.Interrupts() {
			outages++
		}
		if s.DestroysData && s.Action == Delete {
			destroyed++
		}
	}
	var harms []string
	if outages > 0 {
		harms = append(harms, "interrupts "+resources(outages))
	}
	if destroyed > 0 {
		harms = append(harms, "destroys the data of "+resources(destroyed))
	}
	if harms == nil {
		return ""
	}
	return "Applying this " + strings.Join(harms, " and ") + "."
}

func resources(n int) string {
	if n == 1 {
		return "1 resource"
	}
	return fmt.Sprintf("%d resources", n)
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
	add(s.DestroysData && s.Action == Delete, "DESTROYS DATA: no final snapshot")
	add(s.FinalSnapshot != "" && s.Action == Delete, "final snapshot "+s.FinalSnapshot)
	lines := []string{s.Action.look().sign + " " + s.Object() + inBrackets(remarks)}
	if s.Reason != "" {
		lines = append(lines, "    "+s.Reason)
	}
	for _, c := range s.Changes {
		for _, line := range c.lines(s) {
			lines = append(lines, "    "+line)
		}
	}
	for _, line := range s.consequences() {
		lines = append(lines, "    "+line)
	}
	for _, note := range s.Notes {
		lines = append(lines, "    note: "+note)
	}
	for i, line := range lines {
		lines[i] = manifest.Printable(line)
	}
	return lines
}

// consequences returns what the step does besides its changes.
func (s Step) consequences() (lines []string) {
	if s.Action == Blocked || s.Action == None {
		return nil
	}
	if len(s.Calls) > 0 {
		lines = append(lines, "in this order: "+strings.Join(s.Calls, "; "))
	}
	for _, why := range s.Outages {
		// A field's own outage is marked on its line.
		if !slices.ContainsFunc(s.Changes, func(c Change) bool { return why == engine.FieldOutage(c.Path).Why }) {
			lines = append(lines, "outage: "+why)
		}
	}
	verb := "writes "
	if s.Action == Delete || s.Action == Release {
		verb = "removes "
	}
	for _, w := range s.Writes {
		if w.Removes {
			lines = append(lines, "removes "+w.Name)
		} else if w.Name != "" && !w.IfChanged {
			lines = append(lines, verb+w.Name)
		}
	}
	return lines
}

func inBrackets(remarks []string) string {
	if len(remarks) == 0 {
		return ""
	}
	return "  [" + strings.Join(remarks, "; ") + "]"
}
