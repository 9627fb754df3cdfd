package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// A stretch is text that is repeated, with its number in place of each §.
type stretch struct {
	text  string
	times int
}

func once(text string) stretch { return stretch{text, 1} }

// writeStretches never holds the file in memory, since a child's peak starts at its parent's.
func writeStretches(b *testing.B, path string, stretches ...stretch) {
	file, err := os.Create(path)
	must(b, err)
	w := bufio.NewWriter(file)
	for _, s := range stretches {
		numbered := strings.Contains(s.text, "§")
		for i := range s.times {
			text := s.text
			if numbered {
				text = strings.ReplaceAll(text, "§", fmt.Sprint(i))
			}
			_, _ = w.WriteString(text) // Flush reports it.
		}
	}
	must(b, errors.Join(w.Flush(), file.Close()))
}

// fullCluster has 59 lines and 1.3 KB, so that 50,000 of them reach the limits on objects, lines and bytes together.
func fullCluster() string {
	text := "apiVersion: rds.aws.crossplane.io/v1alpha1\nkind: DBCluster\nmetadata:\n  name: db-§\nspec:\n  forProvider:\n    region: us-east-1\n" +
		"    engine: aurora-postgresql\n    masterUsername: app\n    autogeneratePassword: true\n    tags:\n"
	for i := range 24 {
		text += fmt.Sprintf("    - key: k%d\n      value: payments\n", i)
	}
	return text
}

func fullClusterJSON() string {
	var tags []string
	for i := range 25 {
		tags = append(tags, fmt.Sprintf(`{"key": "k%d", "value": "payments-europe"}`, i))
	}
	return `{"apiVersion": "rds.aws.crossplane.io/v1alpha1", "kind": "DBCluster", "metadata": {"name": "db-§"}, "spec": {"forProvider": ` +
		`{"region": "us-east-1", "engine": "aurora-postgresql", "masterUsername": "app", "autogeneratePassword": true, "tags": [` + strings.Join(tags, ", ") + "]}}}"
}

// BenchmarkInputLimits reports the CPU time and the peak memory of the built command at and past each limit.
func BenchmarkInputLimits(b *testing.B) {
	const (
		namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: n-§\n"
		group     = "apiVersion: database.aws.crossplane.io/v1beta1\nkind: DBSubnetGroup\nmetadata: {name: g-§}\n" +
			"spec: {forProvider: {region: us-east-1, description: a, subnetIdRefs: "
		saved = `{"savedPlanFormat": 1, "target": "a state directory with --sandbox", "installation": "a", "paths": ["one.yaml"], "objects": [`
	)
	document, item := "---\n"+fullCluster(), "- "+strings.ReplaceAll(strings.TrimSpace(fullCluster()), "\n", "\n  ")+"\n"
	nested := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	refs := once("---\n" + strings.Replace(group, "§", "first", 1) + "&r [" + strings.Repeat("{name: a}, ", 4999) + "{name: a}]}}\n")
	validate, plan, applySaved := []string{"validate", "-f", "input"}, []string{"plan", "--sandbox", "-f", "input"}, []string{"apply", "--sandbox", "--plan", "input"}
	for _, c := range []struct {
		name      string
		command   []string
		prints    string
		stretches []stretch
	}{
		{"at/documents", validate, "50000 objects valid", []stretch{{document, 50_000}}},
		{"at/list", validate, "50000 objects valid", []stretch{once("apiVersion: v1\nitems:\n"), {item, 50_000}, once("kind: List\n")}},
		{"at/json", validate, "50000 objects valid", []stretch{once("["), {fullClusterJSON() + ",", 49_999}, once(strings.Replace(fullClusterJSON(), "§", "last", 1) + "]")}},
		{"at/empty-documents", validate, "1 object valid", []stretch{{"---\n", 2_999_990}, once(namespace)}},
		{"at/comments", validate, "1 object valid", []stretch{{"# twenty-one letters\n", 2_999_990}, once(namespace)}},
		{"at/large-secrets", validate, "60 objects valid", []stretch{{"---\napiVersion: v1\nkind: Secret\nmetadata: {name: s-§}\nstringData:\n  a: " + strings.Repeat("x", 1<<20) + "\n", 60}}},
		{"at/aliases", validate, "530 objects valid", []stretch{refs, {"---\n" + group + "*r}}\n", 529}}},
		{"at/nested-status", validate, "5 objects valid", []stretch{{"---\n" + namespace + "status: [" + strings.Repeat(nested+",", 195) + "]\n", 5}}},
		{"at/last-object-wrong", plan, "unknown field", []stretch{{document, 50_000}, once("    prot: 1\n")}},
		{"at/all-wrong", validate, "more than", []stretch{{strings.ReplaceAll(document, "key:", "kye:"), 50_000}}},
		{"at/wrong-entries", validate, "more than", []stretch{{"---\n" + group + "[" + strings.Repeat("{},", 5000) + "]}}\n", 500}}},
		{"past/bytes", validate, "64 MiB", []stretch{{strings.Repeat("x", 1<<20), 200}}},
		{"past/lines", validate, "lines and list entries", []stretch{{"---\n", 3_000_001}}},
		{"past/objects", validate, "50000 objects", []stretch{{strings.Replace(document, "    tags:\n    - key: k0\n      value: payments\n", "    tags:\n", 1), 50_001}}},
		{"past/nested-lists", validate, "brackets", []stretch{once("["), {nested + ",", 5200}, once("]")}},
		{"past/flow-list", validate, "marks and commas", []stretch{once("a: ["), {"a,", 2_999_000}, once("]")}},
		{"past/flow-mapping", validate, "1536 KiB", []stretch{once(namespace + "  labels: {"), {"a§,", 999_000}, once("}")}},
		{"past/depth", validate, "max depth", []stretch{{"[", 900_000}}},
		{"past/one-scalar", validate, "1536 KiB", []stretch{once(namespace + "  labels:\n    a: "), {strings.Repeat("x", 1<<20), 63}}},
		{"past/last-object", plan, "1536 KiB", []stretch{{document, 49_000}, once("    databaseName: " + strings.Repeat("x", 1600<<10))}},
		{"past/aliases", plan, "keys and values", []stretch{refs, {"---\n" + group + "*r}}\n", 40_000}}},
		{"saved/at-objects", applySaved, "is stale", []stretch{once(saved), {`{"name": "n§", "reason": "` + strings.Repeat("x", 1280) + `"},`, 199_999}, once("{}]}")}},
		{"saved/at-one-object", applySaved, "is stale", []stretch{once(saved + `{"changes": [`), {"{},", 2_790_000}, once("{}]}]}")}},
		{"saved/past-bytes", applySaved, "exceeds", []stretch{once(saved), {`{"reason": "` + strings.Repeat("x", 1<<20) + `"},`, 260}, once("{}]}")}},
		{"saved/past-objects", applySaved, "exceeds", []stretch{once(saved), {"{},", 20_000_000}, once("{}]}")}},
		{"saved/past-one-object", applySaved, "exceeds", []stretch{once(saved + `{"changes": [`), {"{},", 20_000_000}, once("{}]}]}")}},
	} {
		b.Run(c.name, func(b *testing.B) {
			u := binary.NewUser(b)
			u.Write("one.yaml", cluster("orders"))
			writeStretches(b, filepath.Join(u.Dir, "input"), c.stretches...)
			measureInput(b, u, c.prints, c.command)
		})
	}
	for name, c := range map[string]struct {
		files  int
		prints string
	}{"at/files": {50_000, "50000 objects valid"}, "past/files": {50_001, "limit of 50000 objects"}} {
		b.Run(name, func(b *testing.B) {
			u := binary.NewUser(b)
			must(b, os.Mkdir(filepath.Join(u.Dir, "input"), 0o700))
			for i := range c.files {
				u.Write(fmt.Sprintf("input/%d.yaml", i), strings.Replace(fullCluster(), "§", fmt.Sprint(i), 1))
			}
			measureInput(b, u, c.prints, validate)
		})
	}
}

func measureInput(b *testing.B, u *binary.User, prints string, command []string) {
	var result binary.Result
	for b.Loop() {
		result = u.Run(command...)
	}
	if output := result.Stdout + result.Stderr; !strings.Contains(output, prints) {
		b.Errorf("want %q, got:\n%.2000s", prints, output)
	}
	b.ReportMetric(result.CPU.Seconds(), "cpu-s")
	b.ReportMetric(float64(result.PeakBytes>>20), "peak-MiB")
}
