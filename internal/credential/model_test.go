package credential

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

var mostPasses = flag.Int("passes", 2, "how many passes the model's two runners make between them, before the run that recovers")

// model explores every order of two runners' calls, with a crash or a refusal at
// each. A pass may start from any of asks, which covers edits, reverts and old files.
type model struct {
	keeping keeping
	asks    []ask
	passes  int

	marks     pool[kind.Mark]
	records   pool[Record]
	attempts  pool[Attempt]
	recovered map[durable]bool
}

func newModel(k keeping, s scenario) *model {
	return &model{
		keeping: k, asks: s.asks, passes: *mostPasses + s.morePasses,
		marks: pool[kind.Mark]{}, records: pool[Record]{}, attempts: pool[Attempt]{}, recovered: map[durable]bool{},
	}
}

func (m *model) empty() world {
	none := m.internRecord(Record{})
	return world{durable: durable{mark: m.internMark(kind.Mark{}), records: [2]*Record{none, none}, spares: none}}
}

// run makes passes that nothing disturbs, until one changes nothing.
func (m *model) run(d durable, runner int, a ask, firstID int) (after durable, settles bool) {
	w := world{durable: d}
	for id := firstID; id < firstID+6; id++ {
		before := w.durable
		for w.passes[runner] = (pass{next: readCloud, id: id, ask: a}); w.passes[runner].next != idle; {
			w = m.step(w, runner, Accepted)
		}
		if w.durable == before {
			return before, true
		}
	}
	return w.durable, false
}

// moves calls visit with each world that can follow w.
func (m *model) moves(w world, visit func(next world, runner int, what string)) {
	for runner, p := range w.passes {
		if p.next == idle {
			m.beginnings(w, runner, visit)
			continue
		}
		visit(m.step(w, runner, Accepted), runner, string(p.next))
		if p.attempt != nil {
			visit(m.step(w, runner, Refused), runner, "is refused") // Anywhere else a refusal ends the pass, as a crash does.
		}
		crashed := w
		crashed.passes[runner] = pass{}
		visit(crashed, runner, "crashes")
		if p.next == send && w.late == (lateCall{}) {
			crashed.late = lateCall{p.sendID(), w.uid, p.held}
			visit(crashed, runner, "crashes with the password on its way")
		}
	}
	if w.late != (lateCall{}) {
		next := w
		next.late = lateCall{}
		visit(next, -1, "the late call is lost")
		if w.uid == w.late.uid {
			next.password = w.late.password
			visit(next, -1, "the late call arrives")
		}
	}
	// A send times out only after its calls have, which the engine's deadline sees to.
	open := func(s kind.Send) bool {
		return s.ID == w.late.send || slices.ContainsFunc(w.passes[:], func(p pass) bool { return p.attempt != nil && p.sendID() == s.ID })
	}
	if next := w; w.begun < m.passes || w.passes != [2]pass{} {
		next.mark = m.timedOut(*w.mark, open)
		visit(next, -1, "time passes")
	}
}

func (m *model) beginnings(w world, runner int, visit func(world, int, string)) {
	if w.begun == m.passes {
		return
	}
	if m.keeping == inStates && runner == 1 && !w.copied {
		w.copied, w.records[1], w.states[1] = true, w.records[0], w.states[0]
		visit(w, runner, "copies the other's state")
		return
	}
	w.begun++
	for _, a := range m.asks {
		w.passes[runner] = pass{next: readCloud, id: w.begun, ask: a}
		visit(m.step(w, runner, Accepted), runner, fmt.Sprintf("begins with revision %q, password %q, rotate %t, delete %t", a.revision, string(a.supplied), a.rotate, a.deletes))
	}
}

func (m *model) timedOut(mark kind.Mark, open func(kind.Send) bool) *kind.Mark {
	if len(mark.Sends) == 0 {
		return m.internMark(mark)
	}
	mark.Sends = slices.Clone(mark.Sends)
	for i, s := range mark.Sends {
		if !open(s) {
			mark.Sends[i].Began = time.Time{}
		}
	}
	return m.internMark(mark)
}

// fault says what is wrong with a world, if anything is.
func (m *model) fault(d durable) string {
	if !d.holds() {
		return "the cloud's password is in no durable place"
	}
	if d.uid == "" || m.recovered[d] {
		return ""
	}
	m.recovered[d] = true
	d.mark = m.timedOut(*d.mark, func(kind.Send) bool { return false })
	for _, a := range m.asks {
		if a.deletes || a.rotate {
			continue
		}
		published := 0
		for runner := range d.states {
			after, settles := m.run(d, runner, a, 100)
			switch secret := after.states[runner].secret; {
			case !settles:
				return fmt.Sprintf("one more run does not settle: %s", after)
			case secret == after.password && (m.keeping == inStates || after.entry == secret) && (a.supplied == "" || a.supplied == secret):
				published++
			case m.keeping != inStates || (secret != "" && !claimsNothing(after, runner)):
				return fmt.Sprintf("one more run of runner %d publishes a wrong password: %s", runner, after)
			}
		}
		if published == 0 {
			return "one more run publishes the password in neither state"
		}
	}
	return ""
}

// claimsNothing reports whether a state calls the password that it publishes a guess.
func claimsNothing(d durable, runner int) bool {
	held, _ := d.records[runner].Find(d.mark.PasswordID)
	return held.Guessed
}

// check visits every reachable world, and returns the shortest way to a fault.
func (m *model) check(start world) (worlds int, story string) {
	type arrival struct {
		from, runner int
		what         string
	}
	queue, arrivals, seen := []world{start}, []arrival{{}}, map[world]bool{start: true}
	for i := 0; i < len(queue); i++ {
		if fault := m.fault(queue[i].durable); fault != "" {
			lines := []string{queue[i].String(), fault}
			for ; i > 0; i = arrivals[i].from {
				lines = append(lines, fmt.Sprintf("%2d %s", arrivals[i].runner, arrivals[i].what))
			}
			slices.Reverse(lines)
			return len(seen), strings.Join(lines, "\n")
		}
		m.moves(queue[i], func(next world, runner int, what string) {
			if !seen[next] {
				seen[next], queue, arrivals = true, append(queue, next), append(arrivals, arrival{i, runner, what})
			}
		})
	}
	return len(seen), ""
}

type scenario struct {
	name  string
	start func(*model) world
	asks  []ask
	// morePasses is for a story whose passes are short.
	morePasses int
}

func settled(m *model) world {
	d, _ := m.run(m.empty().durable, 0, ask{revision: "1"}, 50)
	return world{durable: d}
}

// killedInFormat1 is a rotation that commit 97ddd57 sent, and did not live to mark.
func killedInFormat1(m *model) world {
	w := m.empty()
	w.uid, w.made, w.password, w.mark = "db1", 1, "new", m.internMark(kind.Mark{PasswordID: "old", Revision: "1"})
	w.records[0] = m.internRecord(Decode(kind.Details{
		"id": "next", "password": "new", "revision": "2", "previous.id": "old", "previous.password": "first", "previous.revision": "1",
	}))
	w.states[0].secret = "first"
	return w
}

func scenarios() []scenario {
	return []scenario{
		{"create", (*model).empty, []ask{{revision: "1"}, {revision: "2"}, {supplied: "mine"}}, 0},
		{"rotate", settled, []ask{{revision: "1"}, {revision: "2"}, {revision: "1", rotate: true}}, 0},
		{"supply", settled, []ask{{revision: "1"}, {supplied: "mine"}, {supplied: "yours"}}, 0},
		{"delete and create", settled, []ask{{revision: "1"}, {deletes: true}}, 2},
		{"format 1", killedInFormat1, []ask{{revision: "1"}, {revision: "2"}}, 0},
	}
}

func TestNoOrderOfCallsLosesThePassword(t *testing.T) {
	for name, k := range map[string]keeping{"store": inStore, "store with no conditional write": inBlindStore, "two states": inStates} {
		for _, s := range scenarios() {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				m := newModel(k, s)
				worlds, story := m.check(s.start(m))
				if t.Logf("%d worlds", worlds); story != "" {
					t.Error("\n" + story)
				}
			})
		}
	}
}

func TestTheCheckFailsWithoutTheConditionalWrite(t *testing.T) {
	for _, s := range scenarios()[:2] {
		m := newModel(carelessly, s)
		if _, story := m.check(s.start(m)); !strings.Contains(story, "in no durable place") {
			t.Errorf("%s: found no loss:\n%s", s.name, story)
		}
	}
}
