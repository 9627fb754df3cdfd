package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is a fault in a file, or something worth a warning.
type Problem struct {
	File string `json:"file"`
	// Line is 0 where the problem is with the whole file.
	Line    int    `json:"line,omitempty"`
	Object  string `json:"object,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// String returns one line that is safe to print on a terminal.
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place += ":" + strconv.Itoa(p.Line)
	}
	parts := slices.DeleteFunc([]string{place, p.Object, p.Field, p.Message}, func(s string) bool { return s == "" })
	return Printable(strings.Join(parts, ": "))
}

// Printable escapes line breaks, control characters and invisible characters.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Problems is an error with one problem on each line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Cut reports whether the last problem only says that there are more.
func (ps Problems) Cut() bool { return len(ps) > 0 && ps[len(ps)-1] == moreOf("problems") }

func moreOf(noun string) Problem {
	return Problem{Message: fmt.Sprintf("there are more %s: only the first %d are listed", noun, MaxProblems)}
}

// report sorts the problems, and ends them with a line that says so if there are more.
func (ps Problems) report(more bool, noun string) Problems {
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	if ps = slices.Compact(ps); more {
		ps = append(ps, moreOf(noun))
	}
	return ps
}

// shortened drops the middle of any long text, since a message may quote a value of a megabyte.
func (p Problem) shortened() Problem {
	const kept = 400
	for _, text := range []*string{&p.Object, &p.Field, &p.Message} {
		if len(*text) > 2*kept {
			*text = strings.ToValidUTF8((*text)[:kept]+"..."+(*text)[len(*text)-kept:], "")
		}
	}
	return p
}

// findings holds up to MaxProblems errors, and as many warnings.
type findings struct {
	errors, warnings         Problems
	moreErrors, moreWarnings bool
}

func (f *findings) fail(p Problem) {
	if f.moreErrors = len(f.errors) >= MaxProblems; !f.moreErrors {
		f.errors = append(f.errors, p.shortened())
	}
}

func (f *findings) warn(p Problem) {
	if f.moreWarnings = len(f.warnings) >= MaxProblems; !f.moreWarnings {
		f.warnings = append(f.warnings, p.shortened())
	}
}

// add takes over the findings about one object.
func (f *findings) add(found findings, object string) {
	for _, p := range found.errors {
		p.Object = object
		f.fail(p)
	}
	for _, p := range found.warnings {
		p.Object = object
		f.warn(p)
	}
	f.moreErrors, f.moreWarnings = f.moreErrors || found.moreErrors, f.moreWarnings || found.moreWarnings
}

// problem places a message at a field, or at the nearest parent that was written.
func (d *draft) problem(path, format string, args ...any) Problem {
	return Problem{File: d.file, Line: d.root.lineOf(path), Object: d.title, Field: path, Message: fmt.Sprintf(format, args...)}
}

// within reports whether path is parent or lies below it.
func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
