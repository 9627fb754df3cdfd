package catalog_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

// genericPackages, under internal, must serve any provider and any kind.
var genericPackages = []string{
	"apply", "binding", "budget", "charset", "cli", "controller", "controller/providerconfig", "decide", "embedded", "engine", "graph",
	"importer", "jsonschema", "kind", "kustomize", "manifest", "observe", "permissions", "plan", "preview", "provider", "publish", "schema",
}

// homonyms are identifiers, as package.Name, that are spelt like a kind and mean something else.
var homonyms = []string{"apply.User", "decide.Policy", "decide.User"}

// everydayWords are kinds whose names, as identifiers, mean something else all over.
var everydayWords = []string{"Alias", "Database", "Grant", "Key", "Schema"}

func TestGenericPackagesNameNoProviderOrKind(t *testing.T) {
	for _, dir := range genericPackages {
		entries, err := os.ReadDir(filepath.Join("..", dir))
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			name := dir + "/" + entry.Name()
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				continue
			}
			for _, finding := range specifics(t, filepath.Join("..", name), nil) {
				t.Error(finding)
			}
		}
	}
}

func TestSpecificsAreFound(t *testing.T) {
	const source = `package p
import _ "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/iam/v1beta1"
import _ "github.com/trimtab-cloud/trimtab/internal/providers/gcp"
import _ "github.com/trimtab-cloud/trimtab/apis/common"
const a, b, AccessKey = "DBCluster", "aws", "help that mentions AWS and a Role"
var c = other.Role + other.T{Policy: 1}`
	if got := specifics(t, "p.go", source); len(got) != 5 {
		t.Errorf("got %q, want two imports, two strings and one identifier", got)
	}
}

// specifics lists where a file names a provider or a kind. A selector or a struct
// literal's key is judged where it is declared, so that a library's Policy field passes.
func specifics(t *testing.T, path string, source any) (findings []string) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	report := func(n ast.Node, what string) {
		findings = append(findings, fmt.Sprintf("%s: %s: let the provider or the kind declare it", files.Position(n.Pos()), what))
	}
	declaredElsewhere := map[ast.Node]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			if imported, _ := strconv.Unquote(n.Path.Value); isSpecificPackage(imported) {
				report(n, "imports "+imported)
			}
			return false
		case *ast.SelectorExpr:
			declaredElsewhere[n.Sel] = true
		case *ast.KeyValueExpr:
			declaredElsewhere[n.Key] = true
		case *ast.Ident:
			if !declaredElsewhere[n] && isSpecificName(n.Name) && !slices.Contains(everydayWords, n.Name) && !slices.Contains(homonyms, file.Name.Name+"."+n.Name) {
				report(n, "has the identifier "+n.Name)
			}
		case *ast.BasicLit:
			if text, _ := strconv.Unquote(n.Value); isSpecificName(text) {
				report(n, "has the string "+n.Value)
			}
		}
		return true
	})
	return findings
}

func isSpecificPackage(path string) bool {
	path, ours := strings.CutPrefix(path, "github.com/trimtab-cloud/trimtab/")
	api, isAPI := strings.CutPrefix(strings.Replace(path, "apis/namespaced/", "apis/", 1), "apis/")
	provider, _, _ := strings.Cut(api, "/")
	return ours && (strings.HasPrefix(path, "internal/providers/") || isAPI && isSpecificName(provider))
}

func isSpecificName(name string) bool {
	for _, k := range catalog.All() {
		if info := k.Info(); name == info.Cluster.Kind || strings.EqualFold(name, string(info.Cloud)) {
			return true
		}
	}
	return false
}
