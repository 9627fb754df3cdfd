package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxDepth is far beyond any schema's. It ends aliases that contain themselves.
const maxDepth = 64

// readDocuments reads the objects of one file, and returns how many it holds.
func (l *loader) readDocuments(file string, data []byte) int {
	before := l.count
	if documents, ok := parseJSON(data); ok {
		for _, document := range documents {
			l.readDocument(file, document, 0)
		}
		return l.count - before
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for !l.overLimit {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				l.fail(syntaxProblem(file, data, err))
			}
			break
		}
		l.readDocument(file, document.Content[0], 0)
	}
	return l.count - before
}

var (
	syntaxError   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	hardSpace     = regexp.MustCompile(`^[ -]*\w+:\x{a0}`)
)

// syntaxProblem names the likely cause of a parser's error. It quotes no input,
// which may be a password.
func syntaxProblem(file string, data []byte, err error) Problem {
	p := Problem{File: file, Message: err.Error()}
	if m := syntaxError.FindStringSubmatch(p.Message); m != nil {
		p.Line, _ = strconv.Atoi(m[1]) // the parser gives none for line 1
		p.Message = m[2]
	}
	anchor := unknownAnchor.FindStringSubmatch(p.Message)
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		near := p.Line <= number && number <= p.Line+1
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
		var cause string
		switch {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			cause = "the file is not UTF-8 text: save it as UTF-8"
		case anchor != nil && strings.Contains(line, "*"+anchor[1]):
			cause = "a value that starts with * is an alias, and this one has no anchor: define the anchor above it, or quote the value"
		case near && strings.Contains(indent, "\t"):
			cause = "the line is indented with a tab: YAML takes only spaces"
		case near && strings.Contains(indent, "\u00a0"):
			cause = "the line is indented with non-breaking spaces: retype them as ordinary ones"
		case number <= p.Line+1 && hardSpace.MatchString(line):
			cause = "the colon is followed by a non-breaking space: retype it as an ordinary one"
		case strings.HasPrefix(line, "```"):
			cause = "the line is a Markdown code fence: remove it"
		default:
			continue
		}
		return Problem{File: file, Line: number, Message: cause}
	}
	if anchor != nil {
		p.Message = "an alias has no anchor"
	}
	p.Message = fmt.Sprintf("not valid YAML or JSON: %s: check the indentation and quotes from here on", p.Message)
	return p
}

// parseJSON reads a stream of JSON values. The YAML parser would refuse several
// in a row, as jq prints them, and some of JSON's escapes.
func parseJSON(data []byte) (documents []*yaml.Node, ok bool) {
	if !utf8.Valid(data) {
		return nil, false
	}
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	p.UseNumber()
	for p.More() {
		document, err := p.node(0)
		if err != nil || document.Kind == yaml.ScalarNode {
			return nil, false
		}
		documents = append(documents, document)
	}
	_, err := p.Token()
	return documents, errors.Is(err, io.EOF)
}

type jsonParser struct {
	*json.Decoder
	data []byte
	// line is the line that holds data[counted].
	line    int
	counted int64
}

func (p *jsonParser) node(depth int) (*yaml.Node, error) {
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	p.line += bytes.Count(p.data[p.counted:p.InputOffset()], []byte("\n"))
	p.counted = p.InputOffset()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case string:
		n.Value, n.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		return n, p.children(n, depth)
	case nil:
		n.Value = "null"
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, nil
}

func (p *jsonParser) children(n *yaml.Node, depth int) error {
	if depth > maxDepth {
		return errors.New("nested too deeply")
	}
	for p.More() {
		child, err := p.node(depth + 1)
		if err != nil {
			return err
		}
		n.Content = append(n.Content, child)
	}
	_, err := p.Token()
	return err
}
