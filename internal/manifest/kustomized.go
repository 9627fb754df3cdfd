package manifest

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kustomize"
)

// Kustomized starts a path that names the directory of a kustomization, which is built and not listed.
const Kustomized = "-k "

// origin is where a kustomization got an object from.
type origin struct {
	*kustomize.Object
	build *kustomize.Result
	// claims count only if the overlay turns out to have no config of its own.
	claims findings
}

// Build builds a kustomization, and checks nothing of what it makes. The error is a Problems.
func (in Input) Build(dir string) (*kustomize.Result, error) {
	result, err := kustomize.Build(dir, kustomize.Options{Decrypt: in.Decrypt, MaxBytes: MaxBytes, Explain: func(text string, err error) (int, string) {
		p := (&piece{file: &file{}, text: text}).syntaxProblem(err, 0)
		return p.Line, p.Message
	}})
	if e, ok := errors.AsType[*kustomize.Error](err); ok {
		return nil, Problems{{File: e.File, Line: e.Line, Message: e.Message}}
	}
	return result, err
}

func (l *loader) readKustomization(dir string, s *source) {
	result, err := l.Build(dir)
	if problems, ok := errors.AsType[Problems](err); ok {
		l.fail(problems[0])
	} else if len(result.Objects) == 0 {
		l.fail(Problem{File: dir, Message: "the kustomization makes no objects"})
	} else {
		for i, o := range result.Objects {
			l.pieces = append(l.pieces, &piece{
				file: &file{name: o.File, source: s, origin: origin{Object: &result.Objects[i], build: result}}, form: built, documents: []*yaml.Node{o.Node},
			})
		}
	}
	s.markUsed()
}

// findStrays refuses what would lead from one overlay into another: a reference that still
// has the old name of a renamed object, and a selector that nothing narrows.
func (l *loader) findStrays() {
	l.findShared()
	made, known, index := map[*kustomize.Result][]graph.Key{}, map[graph.Key]bool{}, labelIndex{}
	for _, d := range l.drafts {
		if build := d.origin.build; build != nil {
			for _, key := range append([]graph.Key{d.key}, d.publishes...) {
				made[build], known[key] = append(made[build], key), true
			}
		}
	}
	for _, d := range l.drafts {
		for _, use := range d.allUses {
			switch {
			case use.Via == graph.Selector && d.selectsInEveryOverlay(use) && index.anyMatches(l.drafts, use):
				l.fail(d.problem(use.Field, "would also select the %s of every other overlay: give each overlay `labels:` of its own, with includeSelectors: true", use.Target.Kind))
			case use.Via == graph.Named && !known[use.Target]:
				if renamed, found := d.renamedAmong(made[d.origin.build], use.Target); found {
					l.fail(d.problem(use.Field, "leads to %s, which this kustomization has renamed to %s: %s", use.Target, renamed.Name, l.adviseStray(d, use, renamed)))
				}
			}
		}
	}
}

func (d *draft) selectsInEveryOverlay(use graph.Use) bool {
	for name, value := range use.MatchLabels {
		if !d.origin.Wrote(name, value) {
			return false
		}
	}
	return d.origin.Inherited && d.origin.Renamed && (d.key.Namespace == "" || !d.origin.Moved)
}

func (d *draft) renamedAmong(keys []graph.Key, old graph.Key) (graph.Key, bool) {
	for _, key := range keys {
		name := key.Name
		if key.IsSecret() {
			name = kustomize.WithoutHash(name)
		}
		if key != d.key && key.GroupKind == old.GroupKind && key.Namespace == old.Namespace && d.origin.build.Renames(old.Name, name) {
			return key, true
		}
	}
	return graph.Key{}, false
}

func (l *loader) adviseStray(d *draft, use graph.Use, renamed graph.Key) string {
	written := d.root
	for name := range strings.SplitSeq(use.Field, ".") {
		written = written.member(name)
	}
	if isConfig := strings.HasSuffix(renamed.Kind, binding.KindProviderConfig) || renamed.Kind == binding.KindStoreConfig; isConfig && written.content == nil && use.Field != "" {
		return "kustomize renames only what is written, so name " + use.Target.Name + " in this field"
	}
	for _, other := range l.drafts {
		if other.key == renamed {
			return "kustomize follows a name only within one namespace, so set `namespace:` in the kustomization, or write the new name"
		}
	}
	return "kustomize follows only what is in the build, so add a " + use.Target.Kind + " named " + use.Target.Name +
		` to the base, with no spec and the annotation config.kubernetes.io/local-config: "true"`
}
