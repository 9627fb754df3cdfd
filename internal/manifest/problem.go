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

func (ps Problems) sorted() Problems {
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}

type findings struct{ errors, warnings Problems }

func (f *findings) fail(p Problem) { f.errors = append(f.errors, p) }
func (f *findings) warn(p Problem) { f.warnings = append(f.warnings, p) }

// problem places a message at a field, or at the nearest parent that was written.
func (o Object) problem(path, format string, args ...any) Problem {
	p := Problem{File: o.File, Line: o.Line, Object: o.Key().String(), Field: path, Message: fmt.Sprintf(format, args...)}
	for ; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if line, written := o.lines[path]; written {
			p.Line = line
			break
		}
	}
	return p
}

// within reports whether path is parent or lies below it.
func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
