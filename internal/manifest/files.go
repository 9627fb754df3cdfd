package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-cloud/trimtab/internal/charset"
	"github.com/trimtab-cloud/trimtab/internal/kustomize"
)

// stdinName stands for standard input in messages.
const stdinName = "<stdin>"

// source is a file or a directory.
type source struct {
	// used says that it holds an object, or something that is reported as a problem.
	used bool
	// within are the directories that lead to it.
	within []*source
}

func (s *source) markUsed() {
	if !s.used {
		s.used = true
		for _, dir := range s.within {
			dir.markUsed()
		}
	}
}

// file is what the pieces of one file share.
type file struct {
	name   string
	source *source
	// origin is set for an object that a kustomization has built.
	origin origin
	// broken says that a piece did not parse, so that the later ones may start anywhere.
	broken bool
	// anchors are those of the pieces read so far, and keptNodes is their size.
	anchors   map[string]*yaml.Node
	keptNodes int
}

// gather reads the text of all paths. Nothing is parsed until all of it is known to be within the limits.
func (l *loader) gather(paths []string) (given map[string]*source) {
	given = map[string]*source{}
	for _, path := range paths {
		switch dir, kustomized := strings.CutPrefix(path, Kustomized); {
		case l.stopped() || given[path] != nil:
		case path == "":
			l.fail(Problem{Message: "a path is empty: name a file, a directory or -"})
		case kustomized:
			given[path] = l.once(Kustomized+realPath(dir), func(s *source) { l.readKustomization(dir, s) })
		case path == "-":
			given[stdinName] = l.once(stdinName, func(s *source) { l.read(stdinName, s, l.Stdin) })
		default:
			given[path] = l.visit(path, realPath(path), true)
		}
	}
	return given
}

// once reads what is reached by several paths, or through a loop of links, a single time.
func (l *loader) once(identity string, read func(*source)) *source {
	if l.sources[identity] == nil {
		l.sources[identity] = &source{}
		read(l.sources[identity])
	}
	return l.sources[identity]
}

// visit follows links, because whatever it skipped would be pruned.
func (l *loader) visit(path, identity string, named bool) *source {
	info, err := os.Stat(path)
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	switch {
	case err != nil:
		return l.failToRead(path, &source{}, err)
	case info.IsDir():
		return l.once(identity, func(s *source) { l.readDir(path, identity, s) })
	case kustomize.IsKustomization(path) && (named || isManifest):
		return l.failToRead(path, &source{}, errors.New("is a kustomization: build it with -k "+filepath.Dir(path)))
	case named || isManifest && info.Mode().IsRegular():
		return l.once(identity, func(s *source) { l.readFile(path, s) })
	}
	return &source{}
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

func (l *loader) readDir(path, realDir string, dir *source) {
	entries, err := os.ReadDir(path)
	if err != nil {
		l.failToRead(path, dir, err)
	}
	for _, entry := range entries {
		if l.stopped() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		identity := filepath.Join(realDir, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			identity = realPath(identity)
		}
		s := l.visit(filepath.Join(path, entry.Name()), identity, false)
		if s.within = append(s.within, dir); s.used {
			dir.markUsed()
		}
	}
}

func (l *loader) readFile(path string, s *source) {
	f, err := os.Open(path)
	if err != nil {
		l.failToRead(path, s, err)
		return
	}
	defer func() { _ = f.Close() }()
	l.read(path, s, f)
}

func (l *loader) read(name string, s *source, r io.Reader) {
	var data []byte
	var err error
	if r = charset.NewReader(r); l.Decrypt != nil {
		r, err = l.Decrypt(r)
	}
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(MaxBytes-l.bytes)+1))
	}
	if err != nil {
		l.failToRead(name, s, err)
		return
	}
	if l.bytes += len(data); l.bytes > MaxBytes {
		l.exceed(name, 0, "%d MiB", MaxBytes>>20)
		return
	}
	text := string(data)
	counted := takeCensus(text)
	l.entries, l.marks = l.entries+counted.lines+counted.commas, l.marks+counted.marks
	switch {
	case l.entries > MaxEntries:
		l.exceed(name, 0, "%d lines and list entries", MaxEntries)
	case l.marks > MaxMarks:
		l.exceed(name, 0, "%d brackets, dashes and colons", MaxMarks)
	default:
		pieces, objects := cut(&file{name: name, source: s}, text, isJSON(data, text))
		l.pieces = append(l.pieces, pieces...)
		if l.foreseen += objects; l.foreseen > MaxObjects {
			l.exceed(name, 0, "%d objects", MaxObjects)
		} else if i := slices.IndexFunc(pieces, (*piece).tooHeavy); i >= 0 {
			l.refuseHeavy(pieces[i])
		}
	}
}

func (l *loader) failToRead(path string, s *source, err error) *source {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.fail(Problem{File: path, Message: err.Error()})
	s.markUsed()
	return s
}
