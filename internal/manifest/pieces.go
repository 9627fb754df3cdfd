package manifest

import (
	"encoding/json"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// pieceSize is the length from which a file is cut. The parser holds a whole
// document as a tree of up to a hundred times its size, so a long list of objects
// has to reach it in parts.
const pieceSize = 64 << 10

// A piece is a part of a file that parses on its own.
type piece struct {
	file *file
	text string
	// line is how many lines of the file come before it.
	line   int
	form   form
	weight int
	// mayUseAnchors says that an earlier piece may define one; mayBeAliased, that a later piece may use one.
	mayUseAnchors, mayBeAliased bool

	// documents and failure are what parsing made of it.
	documents []*yaml.Node
	failure   *Problem
}

type form int

const (
	yamlDocuments form = iota
	// yamlItems are entries of a list of objects.
	yamlItems
	// yamlWrapper is what a `kind: List` holds before or after its items.
	yamlWrapper
	jsonDocuments
	jsonItems
	// built has no text: it is one object that a kustomization has made.
	built
)

// cutter cuts one file into pieces.
type cutter struct {
	file   *file
	text   string
	pieces []*piece
	// objects is how many objects the file holds at least.
	objects int

	// text[from:to] is the piece that is being gathered, and text[:from] has line lines.
	from, to, line int
	form           form
}

func cut(f *file, text string, isJSON bool) (pieces []*piece, objects int) {
	c := &cutter{file: f, text: text}
	if isJSON {
		c.cutJSON()
	} else {
		c.cutYAML()
	}
	c.flush()
	return c.pieces, c.objects
}

// add appends text[from:to] to the present piece, or starts the next with it.
func (c *cutter) add(from, to int, f form) {
	if f != c.form || to-c.from > pieceSize {
		c.flush()
	}
	if c.from == c.to {
		c.line += strings.Count(c.text[c.from:from], "\n")
		c.from, c.form = from, f
	}
	c.to = to
}

func (c *cutter) flush() {
	if text := c.text[c.from:c.to]; text != "" {
		c.pieces = append(c.pieces, &piece{file: c.file, text: text, line: c.line, form: c.form, weight: takeCensus(text).weight()})
		c.from, c.line = c.to, c.line+strings.Count(text, "\n")
	}
}

// cutYAML cuts before the line ---, which ends a document wherever it stands.
func (c *cutter) cutYAML() {
	start, at, directive := 0, 0, false
	for line := range strings.Lines(c.text) {
		if startsWith(line, "---") {
			if !directive {
				c.addDocument(start, at)
				start = at
			}
			directive = false
		}
		directive = directive || line[0] == '%'
		at += len(line)
	}
	c.addDocument(start, at)
	c.flush()

	anchors, aliases := false, false
	for i, p := range c.pieces {
		p.mayUseAnchors, anchors = anchors, anchors || strings.Contains(p.text, "&")
		last := c.pieces[len(c.pieces)-1-i]
		last.mayBeAliased, aliases = aliases, aliases || strings.Contains(last.text, "*")
	}
}

func (c *cutter) addDocument(from, to int) {
	text := c.text[from:to]
	if len(text) > pieceSize {
		if start, end, isList := findItems(text); isList {
			c.add(from, from+start, yamlWrapper)
			c.addItems(from+start, from+end)
			c.add(from+end, to, yamlWrapper)
			c.flush()
			return
		}
	}
	if (strings.HasPrefix(text, "kind: ") || strings.Contains(text, "\nkind: ")) && !strings.Contains(text, "items") {
		c.objects++
	}
	c.add(from, to, yamlDocuments)
}

// addItems cuts before each dash that is indented like the first. A cut within
// quotes or brackets leaves them open, which is an error and never another meaning.
func (c *cutter) addItems(from, to int) {
	lead := c.text[from : from+indentOf(c.text[from:to])+len("-")]
	at := from
	for line := range strings.Lines(c.text[from:to]) {
		if startsWith(line, lead) {
			c.objects++
			c.add(from, at, yamlItems)
			from = at
		}
		at += len(line)
	}
	c.add(from, to, yamlItems)
	c.flush()
}

var (
	listKind = regexp.MustCompile(`^kind: +["']?\w*List["']?\s*(\s#.*\s*)?$`)
	itemsKey = regexp.MustCompile(`^items:\s*(\s#.*\s*)?$`)
)

// findItems returns where a document that is a block list, or a `kind: List` of one, has its entries.
func findItems(document string) (start, end int, found bool) {
	var kinds, keys, next int
	isList, expectItem := false, true
	start, end = -1, len(document)
	for line := range strings.Lines(document) {
		at, indent := next, indentOf(line)
		next += len(line)
		content := strings.TrimSpace(line)
		if content == "" || content[0] == '#' || at == 0 && content == "---" {
			continue
		}
		isItem := startsWith(line[indent:], "-")
		switch {
		case expectItem && isItem && keys == 0:
			return at, end, true
		case expectItem && isItem:
			start = at
		case start >= 0 && end == len(document) && indent == 0 && !isItem:
			end = at
		}
		if expectItem = false; strings.HasPrefix(line, "items:") {
			keys, expectItem = keys+1, itemsKey.MatchString(line)
		} else if strings.HasPrefix(line, "kind:") {
			kinds, isList = kinds+1, listKind.MatchString(line)
		}
	}
	return start, end, start >= 0 && isList && kinds == 1 && keys == 1
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// startsWith reports whether a line's first word is mark.
func startsWith(line, mark string) bool {
	rest, starts := strings.CutPrefix(line, mark)
	return starts && (rest == "" || rest[0] <= ' ')
}

// isJSON reports whether a file is a stream of JSON objects and arrays. The YAML parser
// would refuse several in a row, as jq prints them, and some of JSON's escapes.
func isJSON(data []byte, text string) bool {
	end := 0
	for from, to := range jsonValues(text, 0, len(text)) {
		if !strings.ContainsAny(text[from:from+1], "[{") || strings.TrimSpace(text[end:from]) != "" || !json.Valid(data[from:to]) {
			return false
		}
		end = to
	}
	return strings.TrimSpace(text[end:]) == "" && utf8.Valid(data)
}

func (c *cutter) cutJSON() {
	for from, to := range jsonValues(c.text, 0, len(c.text)) {
		if start, end, isList := findJSONItems(c.text, from, to); isList {
			for from, to := range jsonValues(c.text, start+1, end-1) {
				c.objects++
				c.add(from, to, jsonItems)
			}
			c.flush()
			continue
		}
		if c.text[from] == '{' && !strings.Contains(c.text[from:to], `"items"`) {
			c.objects++
		}
		c.add(from, to, jsonDocuments)
	}
}

// findJSONItems returns the array of a long value that is one, or that is a `kind: List`.
func findJSONItems(text string, from, to int) (start, end int, found bool) {
	if long := to-from > pieceSize; !long || text[from] == '[' {
		return from, to, long
	}
	var key string
	var kinds, keys int
	for from, to := range jsonValues(text, from+1, to-1) {
		switch key {
		case "":
			key = text[from:to]
			continue
		case `"kind"`:
			kinds, found = kinds+1, strings.HasSuffix(text[from:to], `List"`)
		case `"items"`:
			keys, start, end = keys+1, from, to
		}
		key = ""
	}
	return start, end, found && kinds == 1 && keys == 1 && text[start] == '['
}

// jsonValues yields the bounds of the outermost values and keys in text[from:to]. It checks nothing.
func jsonValues(text string, from, to int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		start, depth := -1, 0
		for i := from; i < to; i++ {
			switch b := text[i]; {
			case b <= ' ' || b == ',' || b == ':':
				continue
			case start < 0:
				start = i
			}
			switch text[i] {
			case '"':
				for i++; i < to && text[i] != '"'; i++ {
					if text[i] == '\\' {
						i++
					}
				}
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			default:
				for i+1 < to && (isWordByte(text[i+1]) || text[i+1] == '.' || text[i+1] == '+') {
					i++
				}
			}
			if depth <= 0 || i+1 >= to {
				if !yield(start, min(i+1, to)) {
					return
				}
				start = -1
			}
		}
	}
}
