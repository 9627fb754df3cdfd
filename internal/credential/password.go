package credential

import (
	"cmp"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Wish is what the object asks of its password.
type Wish struct {
	// Supplied is the password in the user's Secret, if any.
	Supplied kind.Secret
	Generate bool
	// Revision is the object's revision annotation.
	Revision string
	// Replace is the Token of a password that a command wants replaced.
	Replace string
	// Fresh is a new ID and a newly generated Value, for use if one is needed.
	Fresh Password
}

// Facts is what a decision about an existing resource's password depends on.
type Facts struct {
	Wish
	Record Record
	// Shared says that other states read the record too.
	Shared bool

	// UID names the resource's incarnation.
	UID  string
	Mark kind.Mark
	// Running reports whether an announced send may still reach the cloud.
	Running func(kind.Send) bool
	// ByCloud says that the cloud manages the password, and Needed that the next
	// update ends that, and has to carry one.
	ByCloud, Needed bool
	// Pending says that the cloud has yet to apply the password that it was sent.
	Pending bool
	// Frozen says that the object may not change the resource.
	Frozen bool

	// Cached is the copy that another provider kept, and Published are those that
	// the object has published, the best first. Both matter only if NeedsCopies.
	Cached    kind.Secret
	Published []kind.Secret
}

// Plan is a decision about a password or key.
type Plan struct {
	State State
	// Held is the password to publish. Its Value is empty if there is none.
	Held Password
	// Record is the record as it should be. Save says that it has to be stored before anything else is done.
	Record Record
	Save   bool
	// Send goes to the cloud, unless Wait says that another send has to end first.
	Send *Password
	Wait bool
	// Behind says that the object's revision is one that the resource has left behind.
	Behind bool
}

// Token names the password that a mark says the cloud holds.
func Token(m kind.Mark) string { return cmp.Or(m.PasswordID, "none") }

// NeedsCopies reports whether the record lacks the password that the mark names.
func NeedsCopies(r Record, m kind.Mark) bool {
	_, known := r.named(m)
	return !known && m.PasswordID != MarkUnset
}

func (r Record) named(m kind.Mark) (Password, bool) {
	if m.PasswordID == "" && r.Held != "" {
		return Password{}, false // The mark was removed, and what was guessed before there was one is out of date.
	}
	return r.Find(m.PasswordID)
}

// Decide says what to publish, store and send for a resource that exists.
func Decide(f Facts) Plan {
	plan := Plan{Record: f.Record}
	if f.ByCloud && !f.Needed {
		plan.State = ByCloud
		return plan.seen(f)
	}
	held, known := f.Record.named(f.Mark)
	if !known {
		if held = f.guess(); held.Value != "" {
			plan.Record, plan.Save = plan.Record.with(held), true
		}
	}
	plan.Held, plan.State, plan.Behind = held, f.state(held), f.behind(known)
	plan = plan.seen(f)

	next, sends := f.next(plan)
	if !sends {
		return plan
	}
	plan.Send = &next
	plan.Wait = f.Pending || slices.ContainsFunc(f.Mark.Sends, func(s kind.Send) bool { return s.PasswordID != next.ID && f.Running(s) })
	if _, stored := plan.Record.Find(next.ID); !stored && !plan.Wait {
		plan.Record, plan.Save = plan.Record.pruned(held).with(next), true
	}
	return plan
}

// seen notes in the record that its resource exists. A record that only this
// state reads is not written for that alone, since the object says as much.
func (p Plan) seen(f Facts) Plan {
	r := p.Record
	if r.Life == Exists && r.UID != f.UID {
		r = r.ended(Vanished)
	}
	outdated := r.Life == Deleting || r.Life == Gone || (r.UID != f.UID && (r.UID != "" || f.Shared))
	if p.Held.Value != "" && r.Held != p.Held.ID {
		r.Held, outdated = p.Held.ID, true
	}
	r.Life, r.UID = Exists, f.UID
	p.Record, p.Save = r, p.Save || (outdated && !r.Empty())
	return p
}

// guess looks for a password that the record does not account for.
func (f Facts) guess() Password {
	p := Password{ID: f.Mark.PasswordID, Replaces: forCreate, Revision: f.Mark.Revision, Guessed: true}
	switch last, _ := f.Record.Find(f.Record.Held); {
	case p.ID == MarkUnset || f.ByCloud:
	case p.ID == "":
		// An adopted database must not have its password reset because an old Secret disagrees with the user's.
		p.Value = cmp.Or(append([]kind.Secret{f.Cached, f.Supplied, last.Value}, f.Published...)...)
	case f.Frozen && f.Supplied != "":
		p.Value = f.Supplied
	default:
		// A copy of a password that the record has under another id is known to be out of date.
		p.Value = cmp.Or(slices.DeleteFunc(slices.Clone(f.Published), func(copied kind.Secret) bool {
			return f.Record.has(func(old Password) bool { return old.Value == copied })
		})...)
	}
	p.Given = f.Supplied != "" && p.Value == f.Supplied
	return p
}

func (f Facts) state(held Password) State {
	switch {
	case f.ByCloud:
		return ByCloud
	case f.Pending:
		return Applying
	case held.ID == MarkUnset:
		return Unset
	case f.inDoubt():
		return InDoubt
	case held.Value != "" && held.Guessed:
		return Unverified
	case held.Value != "":
		return Verified
	case held.ID == "" || held.ID == MarkByCloud:
		return Lost
	case f.Record.Empty():
		return Elsewhere
	default:
		return Overtaken
	}
}

func (f Facts) inDoubt() bool {
	id := f.Mark.PasswordID
	return slices.ContainsFunc(f.Mark.Sends, func(s kind.Send) bool { return s.PasswordID != id }) ||
		f.Record.has(func(p Password) bool { return p.Unannounced && p.Former == "" && p.Replaces == id && p.ID != id })
}

// behind reports whether the object's revision was acted on, and the password
// changed again by someone else. Acting on it again would undo their work.
func (f Facts) behind(known bool) bool {
	if f.Revision == "" || f.Revision == f.Mark.Revision {
		return false
	}
	last, _ := f.Record.Find(f.Record.Held)
	// A mark of format 1 lists no past revisions, but a state that has fallen behind still knows its own.
	return f.Mark.LeftBehind(f.Revision) || (!known && f.Mark.PasswordID != "" && last.Former == "" && last.Revision == f.Revision)
}

// next picks the password to send. It takes up one that another run has stored, if that will do.
func (f Facts) next(plan Plan) (next Password, sends bool) {
	held := plan.Held
	revised := f.Revision != "" && f.Revision != f.Mark.Revision && !plan.Behind
	// Nothing in the cloud shows whether a supplied password is the one that a state we cannot see has sent.
	unproven := held.Guessed && held.ID != "" && !f.Frozen
	outdated := f.Needed || held.ID == MarkUnset || revised || f.Replace == Token(f.Mark) || (f.Supplied != "" && (f.Supplied != held.Value || unproven))
	if (f.Supplied == "" && !f.Generate) || (!outdated && (!f.inDoubt() || f.Frozen)) {
		return next, false
	}

	next = f.fresh(held.ID, f.Mark.Revision)
	if revised {
		next.Revision = f.Revision
	}
	if stored, has := plan.Record.first(func(p Password) bool {
		return plan.Record.mayFollow(p, held.ID) && f.suits(p, held) && (!revised || p.Revision == f.Revision)
	}); has {
		return stored, true
	}
	if outdated {
		return next, true
	}
	// The doubt is about a password that is unknown here or no longer wanted. Sending the last one again ends it.
	if again, has := plan.Record.first(func(p Password) bool { return plan.Record.mayFollow(p, held.ID) && p.Value == held.Value }); has {
		return again, true
	}
	next.Value, next.Given = held.Value, held.Given
	return next, held.Value != ""
}

func (w Wish) fresh(replaces, revision string) Password {
	p := Password{ID: w.Fresh.ID, Value: w.Fresh.Value, Replaces: replaces, Revision: revision}
	if w.Supplied != "" {
		p.Value, p.Given = w.Supplied, true
	}
	return p
}

// suits reports whether p comes from the source that the object names.
func (w Wish) suits(p, held Password) bool {
	if w.Supplied != "" {
		return p.Value == w.Supplied
	}
	return !p.Given && p.Value != held.Value
}

// mayFollow reports whether p was stored to replace the password of an id, and has not had its turn.
func (r Record) mayFollow(p Password, id string) bool {
	return p.Replaces == id && p.ID != id && p.Former == "" && !p.Guessed &&
		!r.has(func(later Password) bool { return later.Replaces == p.ID })
}
