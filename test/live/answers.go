package live

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

var (
	// errorField holds the code of an error, in one of the protocols.
	errorField = regexp.MustCompile(`(^|\.)(Error\.Code|__type|error\.errors\.reason|error\.status)$`)
	// statusField holds one of a few words. Other values differ from run to run, and some are secret.
	statusField = regexp.MustCompile(`(?i)(status|state)$`)
)

// answers holds what a cloud has answered to each operation. Two runs never poll at the same
// moments, so they are compared by all that each operation gave, and not call by call.
type answers struct {
	mu         sync.Mutex
	operations map[string]*outcomes
}

type outcomes struct {
	errors map[string]bool
	// fields holds the path of each field, with its values if they are switches or statuses.
	fields map[string]map[string]bool
}

func newAnswers() *answers { return &answers{operations: map[string]*outcomes{}} }

func (a *answers) add(call sim.Call, answer sim.Response) {
	a.mu.Lock()
	defer a.mu.Unlock()
	name := call.Service + " " + cmp.Or(call.Operation, "(unknown)")
	if a.operations[name] == nil {
		a.operations[name] = &outcomes{map[string]bool{}, map[string]map[string]bool{}}
	}
	o := a.operations[name]
	if answer.Status >= http.StatusBadRequest {
		codes := []string{}
		eachField(answer.Body, func(path, value string) {
			if errorField.MatchString(path) {
				codes = append(codes, value)
			}
		})
		header, _, _ := strings.Cut(answer.Header.Get("X-Amzn-Errortype"), ":")
		o.errors[fmt.Sprint(answer.Status, " ", cmp.Or(header, strings.Join(slices.Sorted(slices.Values(codes)), " ")))] = true
		return
	}
	if call.List {
		return // Its rows are whatever else the account holds.
	}
	eachField(answer.Body, func(path, value string) {
		if o.fields[path] == nil {
			o.fields[path] = map[string]bool{}
		}
		if value == "true" || value == "false" || statusField.MatchString(path) {
			o.fields[path][value] = true
		}
	})
}

// differences lists, by operation, what a gave and the sandbox never did, and the fields that only the sandbox gave.
func (a *answers) differences(sandbox *answers) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(a.operations)) {
		report := func(what string, items []string) {
			if len(items) > 0 {
				lines = append(lines, fmt.Sprintf("%s: %s: %s", name, what, strings.Join(items, ", ")))
			}
		}
		here, there := a.operations[name], sandbox.operations[name]
		if there == nil {
			lines, there = append(lines, name+": not called in the sandbox"), &outcomes{}
		}
		report("errors that the sandbox did not give", onlyIn(here.errors, there.errors))
		if len(here.fields) == 0 || len(there.fields) == 0 {
			continue
		}
		report("fields that the sandbox did not give", onlyIn(here.fields, there.fields))
		report("fields that only the sandbox gave", onlyIn(there.fields, here.fields))
		for _, path := range slices.Sorted(maps.Keys(here.fields)) {
			if values := there.fields[path]; values != nil {
				report("values of "+path+" that the sandbox did not give", onlyIn(here.fields[path], values))
			}
		}
	}
	return lines
}

func onlyIn[V any](these, others map[string]V) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(these)), func(key string) bool {
		_, shared := others[key]
		return shared
	})
}

// eachField visits the values of an XML or JSON answer. A path has no indexes, and not the envelope's two elements.
func eachField(body []byte, visit func(path, value string)) {
	var tree any
	if json.Unmarshal(body, &tree) == nil {
		eachMember("", tree, visit)
		return
	}
	var path []string
	for decoder := xml.NewDecoder(bytes.NewReader(body)); ; {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
		case xml.EndElement:
			path = path[:len(path)-1]
		case xml.CharData:
			if value := strings.TrimSpace(string(token)); value != "" && len(path) > 2 {
				inner := path[1:]
				if strings.HasSuffix(inner[0], "Result") {
					inner = inner[1:]
				}
				visit(strings.Join(inner, "."), value)
			}
		}
	}
}

// keyedByID are the members whose own members are named at random.
var keyedByID = []string{"VersionIdsToStages"}

func eachMember(path string, value any, visit func(path, value string)) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			eachMember(path, item, visit)
		}
	case map[string]any:
		for name, member := range value {
			if slices.Contains(keyedByID, path) {
				name = "ID"
			}
			eachMember(strings.TrimPrefix(path+"."+name, "."), member, visit)
		}
	default:
		visit(path, fmt.Sprint(value))
	}
}
