package kustomize

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/yaml"
)

const buildElsewhere = "build it with kustomize and the file from `trimtab kustomize-config`, and pipe that into -f -"

// remote matches whatever the library would clone or download.
var remote = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://|github\.com[/:]|[a-z][a-z0-9-]*@.*[/:])`)

func isRemote(path string) bool { return remote.MatchString(path) }

var userInfo = regexp.MustCompile(`//[^/]*@`)

// withoutCredentials drops the parts of a URL that may hold a token.
func withoutCredentials(path string) string {
	if !isRemote(path) {
		return path
	}
	path, _, _ = strings.Cut(path, "?")
	return userInfo.ReplaceAllString(path, "//")
}

// place is a file that names others, with the directory that the names start from.
type place struct{ path, dir, text string }

// lineOf returns the first line that holds a text outside a comment, or 0.
func (p place) lineOf(text string) int {
	return slices.IndexFunc(strings.Split(p.text, "\n"), func(line string) bool {
		return strings.Contains(line, text) && !strings.HasPrefix(strings.TrimSpace(line), "#")
	}) + 1
}

// kustomization checks one, and returns it with our configuration added.
func (t *tree) kustomization(at place, documents []*yaml.Node) (string, error) {
	if len(documents) != 1 {
		return "", t.errorf(at.path, 0, "a kustomization is one document, and this file holds %d", len(documents))
	}
	var k types.Kustomization
	text, err := yaml.Marshal(documents[0])
	if err == nil {
		err = k.Unmarshal(text)
	}
	if err != nil {
		message := quoting.ReplaceAllString(strings.ReplaceAll(err.Error(), "errors:\n ", "errors:"), "")
		return "", t.errorf(at.path, 0, "%s", strings.Replace(message, "json: ", "", 1))
	}
	k.FixKustomization()
	if faults := k.EnforceFields(); len(faults) > 0 {
		return "", t.errorf(at.path, 0, "%s", strings.Join(faults, ", and "))
	}
	if len(k.HelmCharts) > 0 {
		return "", t.errorf(at.path, at.lineOf("helmChart"), "helmCharts: the chart %q needs helm, and -k runs no program: %s", k.HelmCharts[0].Name, buildElsewhere)
	}
	t.affixes.add(k.NamePrefix, k.NameSuffix)
	if err := t.list(at, layer{k.NamePrefix, k.NameSuffix, k.Namespace}, namedBy(&k)); err != nil {
		return "", err
	}
	for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		if err := t.checkPlugins(at, entry); err != nil {
			return "", err
		}
	}
	k.Configurations = append(k.Configurations, configName)
	text, err = json.Marshal(k)
	return string(text), err
}

// named are the paths in one field.
type named struct {
	field string
	role  role
	paths []string
}

func namedBy(k *types.Kustomization) []named {
	all := []named{
		{"resources", asResources, k.Resources}, {"components", asYAML, k.Components}, {"crds", asYAML, k.Crds},
		{"configurations", asYAML, k.Configurations}, {"openapi", asYAML, []string{k.OpenAPI["path"]}},
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users' files still have it.
		all = append(all, named{"patches", asYAML, []string{patch.Path}})
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Users' files still have it.
		all = append(all, named{"patchesStrategicMerge", asYAML, unlessInline(string(patch))})
	}
	for _, replacement := range k.Replacements {
		all = append(all, named{"replacements", asYAML, []string{replacement.Path}})
	}
	for _, generator := range k.SecretGenerator {
		all = append(all, generatedFrom("secretGenerator", generator.KvPairSources)...)
	}
	for _, generator := range k.ConfigMapGenerator {
		all = append(all, generatedFrom("configMapGenerator", generator.KvPairSources)...)
	}
	return all
}

func generatedFrom(field string, sources types.KvPairSources) []named {
	files := slices.Clone(sources.FileSources)
	for i, file := range files {
		if _, path, keyed := strings.Cut(file, "="); keyed {
			files[i] = path
		}
	}
	return []named{{field, asBytes, files}, {field, asVariables, append([]string{sources.EnvSource}, sources.EnvSources...)}}
}

// unlessInline returns an entry that is a path, and nothing for one that is the YAML itself.
func unlessInline(entry string) []string {
	if !isRemote(entry) && (strings.Contains(entry, "\n") || strings.Contains(entry, "{")) {
		return nil
	}
	return []string{entry}
}

// list notes what each named file is for, and refuses one that is remote or missing.
func (t *tree) list(at place, by layer, all []named) error {
	for _, n := range all {
		for _, path := range n.paths {
			switch found := at.find(path); {
			case path == "":
			case isRemote(path):
				return t.errorf(at.path, at.lineOf(path), "%s: %s is remote, and -k fetches nothing: keep a copy in the repository, as `kustomize localize` does",
					n.field, withoutCredentials(path))
			case found == "":
				return t.errorf(at.path, at.lineOf(path), "%s: %s does not exist", n.field, path)
			default:
				t.listed[found] = listing{n.role, by}
			}
		}
	}
	return nil
}

func (p place) find(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	return realPath(path)
}

// plugin holds the fields in which the built-in plugins name files, or change names.
type plugin struct {
	types.TypeMeta
	types.KvPairSources
	Path           string                   `json:"path"`
	Paths          []string                 `json:"paths"`
	TargetFilePath string                   `json:"targetFilePath"`
	Replacements   []types.ReplacementField `json:"replacements"`
	Prefix         string                   `json:"prefix"`
	Suffix         string                   `json:"suffix"`
}

// checkPlugins lets an entry of generators, transformers or validators hold only plugins that are built in.
func (t *tree) checkPlugins(at place, entry string) (err error) {
	in := place{at.path, at.dir, entry}
	if paths := unlessInline(entry); paths != nil {
		if err := t.list(at, layer{}, []named{{"plugin", asYAML, paths}}); err != nil {
			return err
		}
		// A kustomization could patch its plugins into anything.
		if info, err := os.Stat(at.find(entry)); err == nil && info.IsDir() {
			return t.errorf(at.path, at.lineOf(entry), "%s is a directory of plugins, which -k cannot check: list their files, or %s", entry, buildElsewhere)
		}
		in.path = at.find(entry)
		if in.text, err = t.read(in.path, asYAML); err != nil {
			return t.errorf(at.path, at.lineOf(entry), "%s cannot be read", entry)
		}
	}
	documents, err := t.documents(in.path, in.text)
	if in.path == at.path {
		in.text = at.text
	}
	for i := 0; i < len(documents) && err == nil; i++ {
		err = t.checkPlugin(in, documents[i])
	}
	return err
}

func (t *tree) checkPlugin(at place, document *yaml.Node) error {
	var p plugin
	if text, err := yaml.Marshal(document); err != nil || kyaml.Unmarshal(text, &p) != nil || p.Kind == "" {
		return t.errorf(at.path, 0, "a generator, transformer or validator is not a plugin's configuration: check its kind and the types of its fields")
	}
	if p.APIVersion != konfig.BuiltinPluginApiVersion || strings.HasPrefix(p.Kind, "Helm") || strings.HasSuffix(p.Kind, "List") {
		return t.errorf(at.path, at.lineOf(p.Kind), "the plugin %s (%s) is a program, and -k runs none: %s", p.Kind, cmp.Or(p.APIVersion, "no apiVersion"), buildElsewhere)
	}
	t.affixes.add(p.Prefix, p.Suffix)
	paths := []string{p.Path, p.TargetFilePath}
	for _, path := range p.Paths {
		paths = append(paths, unlessInline(path)...)
	}
	for _, replacement := range p.Replacements {
		paths = append(paths, replacement.Path)
	}
	return t.list(at, layer{}, append(generatedFrom(p.Kind, p.KvPairSources), named{p.Kind, asYAML, paths}))
}
