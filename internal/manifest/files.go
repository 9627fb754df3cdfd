package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/charset"
)

// stdinName stands for standard input in messages.
const stdinName = "<stdin>"

// loader gathers objects and problems, and keeps count against the limits.
type loader struct {
	findings
	stdin   io.Reader
	schemas *schemas
	objects []Object
	// assumeNew adds the checks that apply only to a resource that does not exist.
	assumeNew bool

	// documents counts the documents in each file and directory read, by its real path.
	documents map[string]int

	bytes, entries, count, expanded int
	suggestions                     int
	overLimit                       bool
}

func newLoader(stdin io.Reader) *loader {
	return &loader{stdin: stdin, schemas: servedSchemas(), documents: map[string]int{}}
}

func (l *loader) readPath(path string) {
	failures := len(l.errors)
	var documents int
	switch path {
	case "":
		l.fail(Problem{Message: "a path is empty: name a file, a directory or -"})
	case "-":
		path = stdinName
		documents = l.once(path, func() int { return l.read(path, l.stdin) })
	default:
		documents = l.visit(path, true)
	}
	if documents == 0 && len(l.errors) == failures && !l.overLimit {
		l.fail(Problem{File: path, Message: "holds no objects (in a directory, only .yaml, .yml and .json files are read)"})
	}
}

// once reads what is reached by several paths, or through a loop of links, a single time.
func (l *loader) once(identity string, read func() int) int {
	if _, seen := l.documents[identity]; !seen && !l.overLimit {
		l.documents[identity] = 0
		l.documents[identity] = read()
	}
	return l.documents[identity]
}

// visit follows links, because whatever it skipped would be pruned.
func (l *loader) visit(path string, named bool) int {
	info, err := os.Stat(path)
	if err != nil {
		l.failToRead(path, err)
		return 0
	}
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	switch {
	case info.IsDir():
		return l.once(realPath(path), func() int { return l.readDir(path) })
	case named || isManifest && info.Mode().IsRegular():
		return l.once(realPath(path), func() int { return l.readFile(path) })
	}
	return 0
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // a pipe has no real path
		return resolved
	}
	return path
}

func (l *loader) readDir(dir string) (documents int) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.failToRead(dir, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			documents += l.visit(filepath.Join(dir, entry.Name()), false)
		}
	}
	return documents
}

func (l *loader) readFile(path string) int {
	f, err := os.Open(path)
	if err != nil {
		l.failToRead(path, err)
		return 0
	}
	defer func() { _ = f.Close() }()
	return l.read(path, f)
}

func (l *loader) read(file string, r io.Reader) int {
	data, err := io.ReadAll(io.LimitReader(charset.NewReader(r), int64(MaxBytes-l.bytes)+1))
	if err != nil {
		l.failToRead(file, err)
		return 0
	}
	l.bytes += len(data)
	l.entries += bytes.Count(data, []byte("\n")) + bytes.Count(data, []byte(","))
	switch {
	case l.bytes > MaxBytes:
		l.exceed(file, 0, "%d MiB", MaxBytes>>20)
	case l.entries > MaxEntries:
		l.exceed(file, 0, "%d lines and list entries", MaxEntries)
	default:
		return l.readDocuments(file, data)
	}
	return 0
}

func (l *loader) failToRead(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.fail(Problem{File: path, Message: err.Error()})
}

func (l *loader) exceed(file string, line int, limit string, n int) {
	l.overLimit = true
	l.fail(Problem{File: file, Line: line, Message: fmt.Sprintf("the input exceeds the limit of "+limit+": split it into several sets", n)})
}
