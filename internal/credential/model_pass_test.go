package credential

import (
	"fmt"
	"maps"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// call is the next call of a pass. Each is one atomic step, as in the engine.
type call string

const (
	idle        call = ""
	readCloud   call = "read the cloud"
	readRecord  call = "read the record"
	proveGone   call = "find the database absent again"
	addSpares   call = "add spares"
	saveRecord  call = "save the record"
	dropSpares  call = "drop spares"
	create      call = "create"
	remove      call = "delete"
	readEntry   call = "write the Secret, and read the entry"
	confirmRead call = "read the cloud again"
	writeEntry  call = "write the entry"
	addTags     call = "add tags"
	removeTags  call = "remove tags"
	checkMark   call = "read the mark back"
	send        call = "send the password"
)

// ask is what a user's files say.
type ask struct {
	revision string
	supplied kind.Secret
	rotate   bool
	deletes  bool
}

// pass is what a runner holds in memory.
type pass struct {
	next call
	id   int
	ask  ask

	uid  string
	mark *kind.Mark
	// read is the record as it was read, and write what replaces it.
	read, write *Record
	held        kind.Secret
	publishes   bool
	entry       kind.Secret
	// password is the id, in write, of the password to send.
	password string
	attempt  *Attempt
}

var anyTime = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func running(s kind.Send) bool { return !s.Began.IsZero() }

func (p pass) sendID() string { return fmt.Sprint("s", p.id) }

// step makes one call of a runner. A call that is not accepted has no effect.
func (m *model) step(w world, runner int, answer Answer) world {
	p, state, home := &w.passes[runner], &w.states[runner], m.home(runner)
	if answer != Accepted {
		if p.next == addTags || p.next == removeTags || p.next == checkMark || p.next == send {
			m.proceed(p, p.attempt.After(answer))
		} else {
			*p = pass{}
		}
		return w
	}
	switch p.next {
	case readCloud:
		p.uid, p.mark, p.next = w.uid, w.mark, readRecord
	case readRecord:
		m.decide(&w, runner)
	case proveGone:
		if p.next = m.firstOfSave(); w.uid != "" {
			*p = pass{}
		}
	case addSpares:
		w.spares, p.next = m.internRecord(Record{Passwords: w.spares.Merge(*p.write).Passwords}), saveRecord
	case saveRecord:
		if m.conditional() && w.records[home] != p.read {
			*p = pass{}
		} else if w.records[home], p.next = p.write, dropSpares; m.keeping != inBlindStore {
			m.afterSave(p)
		}
	case dropSpares:
		w.spares = m.internRecord(w.spares.without(func(spare Password) bool {
			_, had := p.read.Find(spare.ID)
			_, stays := p.write.Find(spare.ID)
			return had && !stays
		}))
		m.afterSave(p)
	case create:
		if first, _ := p.write.Find(p.password); w.uid == "" {
			w.made++
			w.uid, w.password, w.mark = fmt.Sprint("db", w.made), first.Value, m.internMark(kind.Mark{PasswordID: first.ID, Revision: first.Revision})
		}
		*p = pass{}
	case remove:
		w.uid, w.password, w.mark, state.deleted, *p = "", "", m.internMark(kind.Mark{}), true, pass{}
	case readEntry, confirmRead, writeEntry:
		m.publish(&w, p, state)
	default:
		m.attemptStep(&w, p)
	}
	return w
}

func (m *model) conditional() bool { return m.keeping == inStore || m.keeping == inStates }

func (m *model) decide(w *world, runner int) {
	p, state := &w.passes[runner], &w.states[runner]
	p.read = w.records[m.home(runner)]
	r := *p.read
	for _, id := range p.mark.PasswordIDs() {
		if spare, has := w.spares.Find(id); has {
			r = r.Merge(Record{Held: id, Passwords: []Password{spare}})
		}
	}
	wish := Wish{
		Supplied: p.ask.supplied, Generate: p.ask.supplied == "" && !p.ask.deletes, Revision: p.ask.revision,
		Fresh: Password{ID: fmt.Sprint("p", p.id), Value: kind.Secret(fmt.Sprint("secret", p.id))},
	}
	if p.ask.rotate {
		wish.Replace = Token(*p.mark)
	}
	var plan Plan
	var needsProof bool
	switch shared := m.keeping != inStates; {
	case p.uid != "":
		plan = Decide(Facts{Wish: wish, Record: r, Shared: shared, UID: p.uid, Mark: *p.mark, Running: running, Published: []kind.Secret{w.entry, state.secret}})
		if state.uid = p.uid; p.ask.deletes {
			plan = Plan{Record: plan.Record.BeforeDelete(p.mark.PasswordID, ""), Save: true}
		}
	case p.ask.deletes:
		farewell := Farewell{Deleted: state.deleted, UID: state.uid, Shared: shared}
		plan, needsProof = Plan{Record: r.After(farewell), Save: true}, r.NeedsProof(farewell)
		if w.entry, *state = "", (localState{}); plan.Record.Empty() {
			plan.Record = Record{}
		}
	case r.Existed() != "":
		*p = pass{} // A vanished database is not replaced.
		return
	default:
		plan = First(wish, r, "")
	}
	p.write, p.held, p.publishes = m.internRecord(plan.Record), plan.Held.Value, plan.State.Publishes()
	if plan.Send != nil && !plan.Wait {
		p.password = plan.Send.ID
	}
	switch {
	case !plan.Save:
		m.afterSave(p)
	case needsProof:
		p.next = proveGone
	default:
		p.next = m.firstOfSave()
	}
}

func (m *model) firstOfSave() call {
	if m.keeping == inBlindStore {
		return addSpares
	}
	return saveRecord
}

func (m *model) afterSave(p *pass) {
	switch p.read = nil; {
	case p.ask.deletes && p.uid == "":
		*p = pass{}
	case p.ask.deletes:
		p.next = remove
	case p.uid == "":
		p.next = create
	case p.publishes:
		p.next = readEntry
	default:
		m.afterPublish(p)
	}
}

func (m *model) publish(w *world, p *pass, state *localState) {
	switch p.next {
	case readEntry:
		state.secret, p.entry = p.held, w.entry
		if m.keeping != inStates && p.entry != p.held {
			if p.next = writeEntry; p.entry != "" {
				p.next = confirmRead
			}
			return
		}
	case confirmRead:
		if w.uid == p.uid && w.mark.PasswordID == p.mark.PasswordID {
			p.next = writeEntry
			return
		}
	default:
		if !m.conditional() || w.entry == p.entry {
			w.entry = p.held
		}
	}
	m.afterPublish(p)
}

func (m *model) afterPublish(p *pass) {
	password, sends := p.write.Find(p.password)
	if p.password == "" || !sends {
		*p = pass{}
		return
	}
	p.entry, p.held, p.ask = "", password.Value, ask{}
	m.proceed(p, Begin(*p.mark, password, p.sendID(), anyTime, running))
}

func (m *model) proceed(p *pass, a Attempt) {
	*p = pass{id: p.id, held: p.held, attempt: m.internAttempt(a), next: addTags}
	switch a.Step {
	case Done:
		*p = pass{}
	case Check:
		p.next = checkMark
	case Send:
		p.next = send
	default:
	}
}

// attemptStep writes a mark as the clouds take it: the tags that differ are added, and then those that are left are removed.
func (m *model) attemptStep(w *world, p *pass) {
	a := *p.attempt
	if w.uid == "" {
		*p = pass{}
		return
	}
	tags, have, want := w.mark.Tags(), a.Have.Tags(), a.Want.Tags()
	switch p.next {
	case checkMark:
		m.proceed(p, a.Checked(*w.mark, running))
		return
	case send:
		w.password = p.held
	case addTags:
		for key, value := range want {
			if have[key] != value {
				tags[key] = value
			}
		}
		w.mark = m.internMark(kind.MarkFromTags(tags))
		for key := range have {
			if want[key] == "" {
				p.next = removeTags
				return
			}
		}
	default:
		maps.DeleteFunc(tags, func(key, _ string) bool { return have[key] != "" && want[key] == "" })
		w.mark = m.internMark(kind.MarkFromTags(tags))
	}
	m.proceed(p, a.After(Accepted))
}
