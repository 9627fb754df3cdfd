package manifest

import (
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

// readPieces turns the text of all files into drafts.
func (l *loader) readPieces() {
	parse := func(p *piece) {
		if !p.file.broken && !p.tooHeavy() {
			p.parse()
		}
	}
	// A piece with few marks can still be long.
	weight := func(p *piece) int { return p.weight + len(p.text)/100 + 1 }
	for p := range inBatches(l.pieces, weight, parse) {
		if !p.file.broken {
			l.readPiece(p)
		}
		if *p = (piece{}); l.stopped() {
			break
		}
	}
	l.pieces = nil
}

// tryLongPieces reads ahead the few pieces that are longer than an object may be, so that
// one at the end of a large input is refused without waiting for all that comes before it.
func (l *loader) tryLongPieces() {
	before := 0
	for _, p := range l.pieces {
		if len(p.text) > MaxObjectBytes && before > len(p.text) && !l.stopped() {
			trial, ahead := &loader{}, *p
			ahead.file = &file{name: p.file.name, source: &source{}}
			ahead.parse()
			if trial.readPiece(&ahead); trial.overLimit {
				l.stop(trial.errors[len(trial.errors)-1])
			}
		}
		before += len(p.text)
	}
}

func (p *piece) tooHeavy() bool { return p.weight+p.file.keptNodes/2 > MaxPieceWeight }

func (l *loader) refuseHeavy(p *piece) {
	l.stop(Problem{File: p.file.name, Line: p.line + 1, Message: fmt.Sprintf("the document exceeds the limit of %d marks and commas: "+
		"give each object a document, or a dash in a list, of its own", MaxPieceWeight)})
}

func (l *loader) readPiece(p *piece) {
	if p.tooHeavy() {
		l.refuseHeavy(p)
		return
	}
	if p.mayUseAnchors || p.mayBeAliased {
		p.link()
	}
	before := l.count
	for _, document := range p.documents {
		switch {
		case p.form == yamlDocuments || p.form == jsonDocuments || p.form == built:
			l.readDocument(p.file, document, 0)
		case p.form != yamlWrapper && document.Kind == yaml.SequenceNode:
			for _, item := range document.Content {
				l.readDocument(p.file, item, 1)
			}
		case p.form != yamlWrapper || document.Kind != yaml.MappingNode || len(p.documents) > 1:
			p.failure = &Problem{File: p.file.name, Line: document.Line, Message: "not valid YAML: check the indentation from here on"}
		}
	}
	if p.file.broken = p.failure != nil; p.file.broken {
		l.fail(*p.failure)
	}
	if p.file.broken || l.count > before {
		p.file.source.markUsed()
	}
	if !p.mayBeAliased {
		p.file.anchors, p.file.keptNodes = nil, 0
	}
}

func (p *piece) parse() {
	switch p.form {
	case built:
	case jsonDocuments:
		p.parseJSON(p.text)
	case jsonItems:
		p.parseJSON("[" + p.text + "]")
	default:
		p.parseYAML()
	}
}

func (p *piece) parseYAML() {
	standIns := p.standIns()
	added := strings.Count(standIns, "\n")
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(standIns), strings.NewReader(p.text)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			p.failure = new(p.syntaxProblem(err, added))
			return
		}
		switch root := document.Content[0]; {
		case root.Line <= added:
			walk(root, func(n *yaml.Node) { n.Line = 0 })
		case !isNull(root) || root.Anchor != "":
			walk(root, func(n *yaml.Node) { n.Line += p.line - added })
			p.documents = append(p.documents, root)
		}
	}
}

var (
	syntaxError   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	hardSpace     = regexp.MustCompile(`^[ -]*\w+:\x{a0}`)
)

// syntaxProblem names the likely cause of a parser's error. It quotes no input,
// which may be a password. The parser has read added lines before the piece.
func (p *piece) syntaxProblem(err error, added int) Problem {
	reported, message := 0, err.Error()
	if m := syntaxError.FindStringSubmatch(message); m != nil {
		reported, _ = strconv.Atoi(m[1]) // the parser gives none for line 1
		reported, message = max(0, reported-added), m[2]
	}
	anchor := unknownAnchor.FindStringSubmatch(message)
	number := 0
	for line := range strings.Lines(p.text) {
		number++
		near := reported <= number && number <= reported+1
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
		var cause string
		switch {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			cause = "the file is not UTF-8 text: save it as UTF-8"
		case anchor != nil && len(line) > len(anchor[1]) && strings.Contains(line, "*"+anchor[1]):
			cause = noAnchor
		case near && strings.Contains(indent, "\t"):
			cause = "the line is indented with a tab: YAML takes only spaces"
		case near && strings.Contains(indent, "\u00a0"):
			cause = "the line is indented with non-breaking spaces: retype them as ordinary ones"
		case number <= reported+1 && strings.Contains(line, ":\u00a0") && hardSpace.MatchString(line):
			cause = "the colon is followed by a non-breaking space: retype it as an ordinary one"
		case strings.HasPrefix(line, "```"):
			cause = "the line is a Markdown code fence: remove it"
		default:
			continue
		}
		return Problem{File: p.file.name, Line: p.line + number, Message: cause}
	}
	if anchor != nil {
		message = "an alias has no anchor"
	}
	return Problem{File: p.file.name, Line: p.line + reported,
		Message: fmt.Sprintf("not valid YAML or JSON: %s: check the indentation and quotes from here on", message)}
}

// parseJSON makes the same nodes as the YAML parser does, of text that is known to be valid.
func (p *piece) parseJSON(text string) {
	j := jsonParser{text: text, line: p.line + 1}
	for j.skipToValue() {
		p.documents = append(p.documents, j.node())
	}
}

type jsonParser struct {
	text     string
	at, line int
}

// skipToValue reports whether the present list, object or stream holds another value.
func (j *jsonParser) skipToValue() bool {
	for ; j.at < len(j.text); j.at++ {
		switch b := j.text[j.at]; {
		case b == '\n':
			j.line++
		case b > ' ' && b != ',' && b != ':':
			return b != ']' && b != '}'
		}
	}
	return false
}

func (j *jsonParser) node() *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: j.line}
	if open := j.text[j.at]; open == '[' || open == '{' {
		if n.Kind = yaml.SequenceNode; open == '{' {
			n.Kind = yaml.MappingNode
		}
		for j.at++; j.skipToValue(); {
			n.Content = append(n.Content, j.node())
		}
		j.at++
		return n
	}
	for from, to := range jsonValues(j.text, j.at, len(j.text)) {
		n.Value, j.at = j.text[from:to], to
		break
	}
	if quoted := n.Value; quoted[0] == '"' {
		n.Value, n.Style = quoted[1:len(quoted)-1], yaml.DoubleQuotedStyle
		if strings.Contains(quoted, `\`) {
			_ = json.Unmarshal([]byte(quoted), &n.Value) // It is valid.
		}
	}
	return n
}
