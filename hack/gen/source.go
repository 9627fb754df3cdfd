package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// apiPackage is what the hand-written files of one directory declare.
type apiPackage struct {
	Dir   string
	Group string
	Kinds []managedKind
}

type managedKind struct {
	Name               string
	Summary            string
	Plural             string
	Columns            []column
	PublishesConfig    bool
	OptionalParameters bool
	EmptyParameters    bool
}

type column struct{ Name, Path string }

func (p apiPackage) Import() string  { return module + "/" + p.Dir }
func (p apiPackage) Version() string { return path.Base(p.Dir) }

// Cloud is aws, gcp or sql.
func (p apiPackage) Cloud() string {
	return strings.Split(strings.TrimPrefix(p.Dir, namespacedDir), "/")[1]
}

// Alias is an import name that no other package has.
func (p apiPackage) Alias() string {
	return strings.ReplaceAll(strings.TrimPrefix(p.Dir, apiDir), "/", "")
}

// findPackages returns the directories of Go packages that hold API types.
func findPackages() ([]string, error) {
	var dirs []string
	err := filepath.WalkDir(apiDir, func(file string, _ fs.DirEntry, err error) error {
		if dir := filepath.ToSlash(filepath.Dir(file)); filepath.Ext(file) == ".go" && dir != apiDir && dir != crdDir {
			dirs = append(dirs, dir)
		}
		return err
	})
	slices.Sort(dirs)
	return slices.Compact(dirs), err
}

func readPackage(dir string) (apiPackage, error) {
	pkg := apiPackage{Dir: dir}
	files, _ := filepath.Glob(dir + "/*.go") // fails only on a bad pattern
	if len(files) == 0 {
		return pkg, fmt.Errorf("%s holds no Go files: name a directory under %s, from the module's root", dir, apiDir)
	}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return pkg, err
		}
		for _, comment := range file.Comments {
			for line := range strings.Lines(comment.Text()) {
				if group, ok := strings.CutPrefix(line, "+groupName="); ok {
					pkg.Group = strings.TrimSpace(group)
				}
			}
		}
		kinds, err := readKinds(file)
		if err != nil {
			return pkg, fmt.Errorf("%s: %w", name, err)
		}
		pkg.Kinds = append(pkg.Kinds, kinds...)
	}
	if len(pkg.Kinds) > 0 && pkg.Group == "" {
		return pkg, fmt.Errorf("%s has no +groupName marker", dir)
	}
	return pkg, nil
}

// readKinds gives each declaration the markers between it and the one before.
func readKinds(file *ast.File) ([]managedKind, error) {
	var kinds []managedKind
	from := file.Package
	for _, decl := range file.Decls {
		var k managedKind
		for _, comment := range file.Comments {
			if from < comment.Pos() && comment.End() < decl.Pos() {
				if err := k.readMarkers(comment.Text()); err != nil {
					return nil, err
				}
			}
		}
		from = decl.End()
		if k.Plural == "" {
			continue
		}
		var ok bool
		if k.Name, ok = strings.CutSuffix(typeName(decl), "Parameters"); !ok {
			return nil, fmt.Errorf("the marker of %s belongs on a type named <Kind>Parameters", k.Plural)
		}
		if k.Summary, ok = summary(file, k.Name); !ok {
			return nil, fmt.Errorf("%sParameters needs a comment that starts with its name and a verb", k.Name)
		}
		kinds = append(kinds, k)
	}
	return kinds, nil
}

// summary turns "NetworkParameters describe a network." into "Network describes a network."
func summary(file *ast.File, kindName string) (string, bool) {
	for _, comment := range file.Comments {
		prose, _, _ := strings.Cut(comment.Text(), "\n+")
		if words := strings.Fields(prose); len(words) > 2 && words[0] == kindName+"Parameters" {
			return kindName + " " + words[1] + "s " + strings.Join(words[2:], " "), true
		}
	}
	return "", false
}

func typeName(decl ast.Decl) string {
	if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.TYPE {
		return d.Specs[0].(*ast.TypeSpec).Name.Name
	}
	return ""
}

func (k *managedKind) readMarkers(comment string) error {
	for line := range strings.Lines(comment) {
		marker, ours := strings.CutPrefix(strings.TrimSpace(line), "+trimtab:")
		if !ours {
			continue
		}
		switch key, value, _ := strings.Cut(marker, "="); key {
		case "kind:plural":
			k.Plural = value
		case "column:name":
			name, jsonPath, _ := strings.Cut(value, ",path=")
			k.Columns = append(k.Columns, column{Name: name, Path: jsonPath})
		case "publishesConfig":
			k.PublishesConfig = true
		case "optionalParameters":
			k.OptionalParameters = true
		case "emptyParameters":
			k.OptionalParameters, k.EmptyParameters = true, true
		default:
			return fmt.Errorf("unknown marker +trimtab:%s", marker)
		}
	}
	return nil
}
