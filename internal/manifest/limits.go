package manifest

import (
	"fmt"
	"iter"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Limits on what one call of Load reads.
const (
	// MaxBytes bounds all input together.
	MaxBytes = 64 << 20
	// MaxEntries bounds the lines and commas of all input.
	MaxEntries = 3_000_000
	// MaxMarks bounds the other marks that open a value, since one line can nest any number of them.
	MaxMarks = 6_000_000
	// MaxPieceWeight bounds the marks and commas of what has to be parsed in one go. Each
	// makes up to two nodes of 160 bytes.
	MaxPieceWeight = 1_000_000
	// MaxObjects bounds the number of objects.
	MaxObjects = 50_000
	// MaxObjectBytes bounds one object with its aliases expanded. It is what etcd stores.
	MaxObjectBytes = 1536 << 10
	// MaxListItems bounds a list within an object. Kubernetes' validator compares each
	// fault that it finds with all earlier ones.
	MaxListItems = 5000
	// MaxExpandedBytes and MaxValues bound all objects together with their aliases expanded.
	MaxExpandedBytes = 128 << 20
	MaxValues        = 8_000_000
	// MaxProblems is how many problems, and how many warnings, are reported.
	MaxProblems = 1000
)

// batchWeight bounds the memory of the work that is under way, however many cores there are.
const batchWeight = 100_000

// census counts, without parsing, what could make nodes. It also counts within
// quotes, so it may count too many and never too few.
type census struct {
	lines, commas, marks int
	// notes are the comments and aliases.
	notes int
}

func (c census) weight() int { return c.commas + c.marks + c.notes }

func takeCensus(text string) (c census) {
	at := func(i int) byte {
		if i < 0 || i >= len(text) {
			return '\n'
		}
		return text[i]
	}
	// A byte beyond ASCII may start one of YAML's other line breaks.
	blank := func(b byte) bool { return b <= ' ' || b > '~' }
	lastComment := -2
	for i := range len(text) {
		switch text[i] {
		case '\r':
			if at(i+1) != '\n' {
				c.lines++
			}
		case '\n':
			c.lines++
		case ',':
			c.commas++
		case '[', '{':
			c.marks++
		case '-':
			if blank(at(i + 1)) {
				c.marks++
			}
		case ':', '?':
			if blank(at(i+1)) || !isWordByte(at(i-1)) {
				c.marks++
			}
		case '*':
			if isWordByte(at(i + 1)) {
				c.notes++
			}
		case '#':
			// The parser joins a block of whole-line comments.
			if lastComment != c.lines && (lastComment != c.lines-1 || !startsLine(text, i)) {
				c.notes++
			}
			lastComment = c.lines
		}
	}
	return c
}

func startsLine(text string, i int) bool {
	before := strings.TrimRight(text[:i], " ")
	return before == "" || before[len(before)-1] == '\n'
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-'
}

func (l *loader) exceed(file string, line int, limit string, n int) {
	l.stop(Problem{File: file, Line: line, Message: fmt.Sprintf("the input exceeds the limit of "+limit+": split it into several sets", n)})
}

// stop ends the reading. Its problem is reported however many others there are.
func (l *loader) stop(p Problem) {
	if !l.overLimit {
		l.overLimit, l.errors = true, append(l.errors, p.shortened())
	}
}

func (l *loader) stopped() bool { return l.overLimit || l.moreErrors }

// inBatches yields each item in order, after work has run on it. work runs on all cores.
func inBatches[T any](items []T, weight func(T) int, work func(T)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for len(items) > 0 {
			n, sum := 1, weight(items[0])
			for ; n < len(items) && sum+weight(items[n]) <= batchWeight; n++ {
				sum += weight(items[n])
			}
			var g errgroup.Group
			g.SetLimit(runtime.GOMAXPROCS(0))
			for _, item := range items[:n] {
				g.Go(func() error { work(item); return nil })
			}
			_ = g.Wait() // work returns no error
			for _, item := range items[:n] {
				if !yield(item) {
					return
				}
			}
			items = items[n:]
		}
	}
}
