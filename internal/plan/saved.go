package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

// SavedFormat changes when a saved plan of an earlier release can no longer be applied.
const SavedFormat = 1

// Saved is a plan in a file. It holds no secret, and nothing derived from one.
// Applying it plans the same files again, and goes on only if nothing differs.
type Saved struct {
	Format int `json:"savedPlanFormat"`
	Request
	// Objects holds a savedStep for each object.
	Objects []json.RawMessage `json:"objects"`
}

// Request is what a plan was made from.
type Request struct {
	// Target says what the plan was made against, in words.
	Target       string `json:"target"`
	Installation string `json:"installation"`
	// Paths are as they were given, so relative to the working directory.
	Paths   []string `json:"paths"`
	Set     string   `json:"set,omitempty"`
	Prune   bool     `json:"prune,omitempty"`
	ByMarks bool     `json:"byMarks,omitempty"`
	Regions []string `json:"pruneRegions,omitempty"`
}

type savedStep struct {
	Step
	// Declares holds what the manifest gives, by path. A secret's value is null.
	Declares map[string]json.RawMessage `json:"declares,omitempty"`
}

// Save returns the plan in the form of its file.
func (p *Plan) Save(from Request) Saved {
	saved := Saved{Format: SavedFormat, Request: from, Objects: []json.RawMessage{}}
	for _, s := range p.Where(func(Step) bool { return true }) {
		text, _ := json.Marshal(savedStep{s, declaredBy(s)}) // Its values came from JSON.
		saved.Objects = append(saved.Objects, text)
	}
	return saved
}

func declaredBy(s Step) map[string]json.RawMessage {
	if s.Work.Declared == nil {
		return nil
	}
	values := leaves(s.Work.Declared)
	k, _ := catalog.For(s.Key().GroupKind)
	for path := range values {
		// kubectl's annotation repeats the whole object.
		if s.Key().IsSecret() || fieldAt(k, path).Secret || strings.HasSuffix(path, corev1.LastAppliedConfigAnnotation) {
			values[path] = json.RawMessage("null")
		}
	}
	return values
}

// mostDifferences is how many lines Differences returns.
const mostDifferences = 100

// Differences says what has changed since the plan was saved, in a way that matters to it.
func (s Saved) Differences(fresh *Plan) (lines []string) {
	steps := fresh.Where(func(Step) bool { return true })
	unmatched := make(map[string]Step, len(steps))
	for _, step := range steps {
		unmatched[step.APIVersion+" "+step.Object()] = step
	}
	for i, text := range s.Objects {
		if len(lines) >= mostDifferences {
			break
		}
		var was savedStep
		if json.Unmarshal(text, &was) != nil {
			return []string{fmt.Sprintf("object %d of the saved plan cannot be read", i+1)}
		}
		key := was.APIVersion + " " + was.Object()
		if now, planned := unmatched[key]; planned {
			lines = append(lines, was.differences(savedStep{now, declaredBy(now)})...)
		} else {
			lines = append(lines, was.Object()+" is in the saved plan, and is no longer in the files or no longer to be pruned")
		}
		delete(unmatched, key)
	}
	for _, key := range slices.Sorted(maps.Keys(unmatched)) {
		lines = append(lines, fmt.Sprintf("%s is not in the saved plan, and would now be: %s", unmatched[key].Object(), unmatched[key].Action))
	}
	return lines[:min(len(lines), mostDifferences)]
}

func (s savedStep) differences(now savedStep) []string {
	both := maps.Clone(s.Declares)
	if both == nil {
		both = map[string]json.RawMessage{}
	}
	maps.Copy(both, now.Declares)
	edited := slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool { return compact(s.Declares[path]) == compact(now.Declares[path]) })
	was, is := s.gist(), now.gist()
	switch {
	case len(edited) > 0:
		return []string{fmt.Sprintf("%s has changed in the files: %s", s.Object(), strings.Join(edited, ", "))}
	case !slices.Equal(was, is):
		return slices.Concat([]string{s.Object() + " has changed in the state or the cloud. The saved plan has:"}, indented(was), []string{"A new plan has:"}, indented(is))
	case s.Location != now.Location || s.ExternalName != now.ExternalName || s.ResourceID != now.ResourceID:
		return []string{fmt.Sprintf("%s stands for another resource now: %s, not %s", s.Object(), now.resource(), s.resource())}
	}
	return nil
}

// gist is the step as it is shown, less what may change without consequence.
func (s savedStep) gist() []string {
	step := s.Step
	step.Notes, step.Changes = nil, slices.Clone(step.Changes)
	if step.Action != Blocked {
		step.Reason = ""
	}
	if step.Action == Wait {
		step.Action = None
	}
	for i, c := range step.Changes {
		c.Drift, c.Old, c.New = false, raw(compact(c.Old)), raw(compact(c.New))
		step.Changes[i] = c
	}
	return step.Lines()
}

func (s savedStep) resource() string {
	return strings.Join(strings.Fields(s.ExternalName+" "+s.ResourceID), " ") + " in " + s.Location
}

// compact gives a value one spelling, whatever layout and order of keys the file has.
func compact(value json.RawMessage) string {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	if decoder.UseNumber(); decoder.Decode(&decoded) != nil {
		return ""
	}
	text, _ := json.Marshal(decoded) // It came from JSON.
	return string(text)
}

func indented(lines []string) []string {
	for i := range lines {
		lines[i] = "    " + lines[i]
	}
	return lines
}
