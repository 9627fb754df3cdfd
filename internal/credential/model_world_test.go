package credential

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// keeping is where a model keeps its record.
type keeping int

const (
	// inStore: one record that all runners share, written on condition.
	inStore keeping = iota
	// inBlindStore: one record with no conditional write, and a spare entry for each password.
	inBlindStore
	// inStates: each runner has a state of its own, and the second is a copy of the first.
	inStates
	// carelessly is inBlindStore without the spares. The check has to fail on it.
	carelessly
)

// durable is what outlives a crash. Equal values share one pointer, so that it can be compared.
type durable struct {
	// uid is empty while the database does not exist. made counts its incarnations.
	uid      string
	made     int
	password kind.Secret
	mark     *kind.Mark

	// records[1] is used only inStates.
	records [2]*Record
	spares  *Record
	entry   kind.Secret
	states  [2]localState
}

// localState is what one runner's objects hold.
type localState struct {
	secret  kind.Secret
	uid     string
	deleted bool
}

// world is one state of the model.
type world struct {
	durable

	// passes holds the pass that each runner is in, if any.
	passes [2]pass
	// begun counts the passes so far, and names their ids and passwords.
	begun int
	// late is a call that its sender has given up on, and that the cloud may still act on.
	late lateCall
	// copied says that the second state has been taken from the first.
	copied bool
}

type lateCall struct {
	send, uid string
	password  kind.Secret
}

// pool gives equal values one address.
type pool[T any] map[string]*T

func (p pool[T]) of(key string, value T) *T {
	if p[key] == nil {
		p[key] = &value
	}
	return p[key]
}

func spell[V ~string](m map[string]V) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(m)) {
		text.WriteString(key + "=" + string(m[key]) + " ")
	}
	return text.String()
}

func (m *model) internMark(mark kind.Mark) *kind.Mark { return m.marks.of(spell(mark.Tags()), mark) }

// internRecord takes the record through its stored form.
func (m *model) internRecord(r Record) *Record {
	stored := r.Encode()
	key := spell(stored)
	if known := m.records[key]; known != nil {
		return known
	}
	return m.records.of(key, Decode(stored))
}

func (m *model) internAttempt(a Attempt) *Attempt {
	return m.attempts.of(fmt.Sprint(a.Step, spell(a.Have.Tags()), spell(a.Want.Tags()), a.own, a.revision, a.inherited), a)
}

// home is the index of a runner's record.
func (m *model) home(runner int) int {
	if m.keeping == inStates {
		return runner
	}
	return 0
}

// holds reports whether the database's password is in a durable place.
func (d durable) holds() bool {
	return d.uid == "" || slices.ContainsFunc([]*Record{d.records[0], d.records[1], d.spares}, func(r *Record) bool {
		return r.has(func(p Password) bool { return p.Value == d.password })
	})
}

func (d durable) String() string {
	return fmt.Sprintf("cloud %s has %s, marked %s; entry %s; Secrets %s and %s; records %s and %s", d.uid, string(d.password), spell(d.mark.Tags()),
		string(d.entry), string(d.states[0].secret), string(d.states[1].secret), spell(d.records[0].Encode()), spell(d.records[1].Encode()))
}
