package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	// name is the path below the module's directory.
	name   string
	prose  []line
	blocks []block
}

type line struct {
	number int
	text   string
}

type block struct {
	// start is the number of the line with the opening fence.
	start    int
	language string
	lines    []line
	directives
}

// directives are what the comments above a block say.
type directives struct {
	notRun, file string
	given, needs []string
}

var (
	fence     = regexp.MustCompile("^( *)```(\\w*)")
	directive = regexp.MustCompile(`^ *<!-- ([a-z ]+): *(.*?) *-->$`)
)

// pages reads the files that match the patterns.
func pages(t *testing.T, patterns ...string) []page {
	t.Helper()
	var all []page
	for _, pattern := range patterns {
		paths, err := filepath.Glob(binary.Root(pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			all = append(all, readPage(t, filepath.Join(filepath.Dir(pattern), filepath.Base(path))))
		}
	}
	return all
}

// handWritten returns the pages that no program generates.
func handWritten(t *testing.T) []page {
	t.Helper()
	return pages(t, "README.md", "docs/*.md")
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	data, err := os.ReadFile(binary.Root(name))
	if err != nil {
		t.Fatal(err)
	}
	p := page{name: name}
	var (
		open    *block
		indent  string
		pending *directives
	)
	for i, text := range strings.Split(string(data), "\n") {
		number := i + 1
		edge, comment := fence.FindStringSubmatch(text), directive.FindStringSubmatch(text)
		switch {
		case open != nil && edge != nil:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.lines = append(open.lines, line{number, strings.TrimPrefix(text, indent)})
		case edge != nil:
			open, indent = &block{start: number, language: edge[2]}, edge[1]
			if pending != nil {
				open.directives, pending = *pending, nil
			}
		case comment != nil:
			if pending == nil {
				pending = &directives{}
			}
			if !pending.add(comment[1], comment[2]) {
				t.Errorf("%s:%d: unknown or empty directive %q", name, number, comment[1])
			}
		case pending != nil:
			t.Fatalf("%s:%d: a block has to follow the directive", name, number)
		default:
			p.prose = append(p.prose, line{number, text})
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the block never ends", name, open.start)
	}
	return p
}

func (d *directives) add(name, value string) (ok bool) {
	switch name {
	case "not run":
		d.notRun = value
	case "file":
		d.file = value
	case "given":
		d.given = append(d.given, value)
	case "needs":
		d.needs = append(d.needs, strings.Fields(value)...)
	default:
		return false
	}
	return value != ""
}

// commands returns what the reader would type. It is empty unless the block is of a shell.
func (b block) commands() []line {
	switch b.language {
	case "sh", "bash", "shell":
		return b.lines
	case "console":
		var typed []line
		for _, l := range b.lines {
			if command, ok := strings.CutPrefix(l.text, "$ "); ok {
				typed = append(typed, line{l.number, command})
			}
		}
		return typed
	}
	return nil
}

// output returns what a console block says is printed, less the progress, whose times and order vary.
func (b block) output() []line {
	if b.language != "console" {
		return nil
	}
	var printed []line
	for _, l := range b.lines {
		if !strings.HasPrefix(l.text, "$ ") && !strings.HasPrefix(l.text, "[") {
			printed = append(printed, l)
		}
	}
	return printed
}
