package credential

import "cmp"

// Existed returns the incarnation that the record shows to have existed, unless it was deleted through Trimtab.
func (r Record) Existed() string {
	if r.LetGo() {
		return ""
	}
	return r.UID
}

// LetGo reports whether the resource was deleted, or given up, through Trimtab.
func (r Record) LetGo() bool { return r.Life == Deleting || r.Life == Gone }

// First decides about a resource that is about to be created. lost names the
// incarnation that it replaces, if any. A wish for no password gets none.
func First(w Wish, r Record, lost string) Plan {
	plan := Plan{Record: r}
	if r.Life == Exists || r.LetGo() || r.UID != lost {
		// Nothing is dropped: the read that found the resource absent may be out of date.
		fate := Vanished
		if r.Life == Deleting {
			fate = Deleted
		}
		plan.Record, plan.Save = r.ended(fate), !r.Empty()
	}
	plan.Record.Life, plan.Record.UID, plan.Record.Snapshot = Creating, lost, ""
	if w.Supplied == "" && !w.Generate {
		return plan
	}
	first, stored := plan.Record.first(func(p Password) bool {
		return plan.Record.mayFollow(p, forCreate) && w.suits(p, Password{}) && (w.Revision == "" || p.Revision == w.Revision)
	})
	if !stored {
		first = w.fresh(forCreate, w.Revision)
		plan.Record, plan.Save = plan.Record.with(first), true
		plan.Record.Held = first.ID
	}
	plan.State, plan.Send = Stored, &first
	return plan
}

// BeforeDelete returns the record to store before the cloud is asked to delete. held is what the mark names.
func (r Record) BeforeDelete(held, snapshot string) Record {
	r.Life, r.Held, r.Snapshot = Deleting, held, snapshot
	return r
}

// FileUnder adds to a snapshot's record the passwords that the snapshot may start
// with. Until it is taken, the name may be that of another resource's snapshot.
func (r Record) FileUnder(snapshot Record, taken bool) Record {
	open := r.without(func(p Password) bool { return p.ID != r.Held && (p.Replaces != r.Held || p.Former != "") })
	if open.Empty() {
		return snapshot
	}
	if snapshot.Empty() || taken {
		snapshot.Resource, snapshot.Held = r.Resource, r.Held
	}
	for _, p := range open.Passwords {
		if other, clash := snapshot.Find(p.ID); clash && other.Value != p.Value {
			other.ID += "-" + r.UID // Guesses share the id of a mark that names no password.
			snapshot = snapshot.with(other)
		}
		snapshot = snapshot.with(p)
	}
	return snapshot
}

// Farewell is how an object leaves its resource.
type Farewell struct {
	// Stays says that the resource is left as it is. Otherwise it was found absent.
	Stays bool
	// Deleted says that this object deleted it.
	Deleted bool
	// UID is the incarnation that the object saw, if it saw any.
	UID string
	// Supplied says that the spec takes its password from the user alone.
	Supplied bool
	// Shared says that other states read the record too.
	Shared bool
}

// NeedsProof reports whether the resource has to be found absent once more, now
// that the record has been read: it tells of one that may have been made since.
func (r Record) NeedsProof(f Farewell) bool {
	return !f.Stays && f.Shared && !r.Empty() && r.UID != f.UID
}

// After returns what is left of the record once its object has gone. An empty record is to be erased.
func (r Record) After(f Farewell) Record {
	ours := f.UID == "" || r.UID == "" || r.UID == f.UID
	switch {
	case r.Empty():
		return r
	case !f.Stays && f.Shared && (r.Life == Creating || !ours):
		return r // Another run may be making the resource anew.
	case f.Supplied && r.Given():
		return Record{}
	case f.Stays:
		if uid := cmp.Or(r.UID, f.UID); uid != "" && !r.LetGo() {
			r.Life, r.UID = Exists, uid
		}
		return r
	case r.Life != Deleting && !f.Deleted && cmp.Or(f.UID, r.UID) != "":
		r = r.ended(Vanished)
	}
	r = r.without(func(p Password) bool {
		// A first password that no mark has named may be on its way to the cloud, in another run's create.
		awaitsCreate := f.Shared && p.ID != r.Held && r.mayFollow(p, forCreate)
		return p.Former != Vanished && !awaitsCreate
	})
	r.Life, r.Snapshot = Gone, ""
	return r
}
