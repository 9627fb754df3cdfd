package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksResolve(t *testing.T) {
	t.Parallel()
	all := pages(t, "*.md", "docs/*.md", "docs/reference/*.md")
	anchors := map[string][]string{}
	for _, p := range all {
		anchors[p.name] = p.anchors()
	}
	for _, p := range all {
		for _, l := range p.links(t) {
			if _, err := os.Stat(binary.Root(l.file)); err != nil {
				t.Errorf("%s:%d: there is no %s", p.name, l.number, l.file)
			} else if l.anchor != "" && !slices.Contains(anchors[l.file], l.anchor) {
				t.Errorf("%s:%d: %s has no heading #%s", p.name, l.number, l.file, l.anchor)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	links := readPage(t, "README.md").links(t)
	for _, p := range pages(t, "docs/*.md") {
		if !slices.ContainsFunc(links, func(l target) bool { return l.file == p.name && l.anchor == "" }) {
			t.Errorf("README.md does not link to %s", p.name)
		}
	}
}

// target is where a link on a line leads, below the module's directory.
type target struct {
	number       int
	file, anchor string
}

// links returns the page's relative links.
func (p page) links(t *testing.T) []target {
	t.Helper()
	var targets []target
	for _, l := range p.prose {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(l.text, ""), -1) {
			address, err := url.Parse(match[1])
			switch {
			case err != nil:
				t.Errorf("%s:%d: %v", p.name, l.number, err)
			case address.IsAbs():
			case address.Path == "":
				targets = append(targets, target{l.number, p.name, address.Fragment})
			default:
				targets = append(targets, target{l.number, filepath.Join(filepath.Dir(p.name), address.Path), address.Fragment})
			}
		}
	}
	return targets
}

// anchors names the page's headings as GitHub does.
func (p page) anchors() []string {
	var anchors []string
	for _, l := range p.prose {
		if match := heading.FindStringSubmatch(l.text); match != nil {
			name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
			anchor := name
			for n := 1; slices.Contains(anchors, anchor); n++ {
				anchor = fmt.Sprintf("%s-%d", name, n)
			}
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}
