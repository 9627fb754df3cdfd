package decide

import "github.com/trimtab-cloud/trimtab/internal/kind"

// Values of a mark's PasswordID that name no password of ours.
const (
	// PasswordUnset marks a resource that we restored and have yet to give a password.
	PasswordUnset = "unset"
	// PasswordByCloud marks a resource whose password the cloud manages.
	PasswordByCloud = "cloud"
)

// Password is one password and what is known of it.
type Password struct {
	// ID is random. The resource's mark repeats it once the cloud has the
	// password, so the cloud itself records which stored password it holds.
	ID       string
	Value    kind.Secret
	Revision string
	// Unverified says that we never sent Value.
	Unverified bool
	// Given says that Value came from the user, who therefore has a copy.
	Given bool
}

// Passwords is what is stored for one resource, before any of it is used.
type Passwords struct {
	Current Password
	// Previous is what the cloud held when Current was stored.
	Previous *Password
}

// Given reports whether the user has a copy of each password that the cloud may hold.
func (s Passwords) Given() bool {
	return s.Current.Given && (s.Previous == nil || s.Previous.Given || s.Previous.Value == "")
}

// PasswordFacts is what a password decision depends on.
type PasswordFacts struct {
	Stored *Passwords
	// User is the password in the user's Secret, if any.
	User     kind.Secret
	Generate bool
	// Revision is the object's revision annotation.
	Revision string
	// Fresh is a new ID and a newly generated Value, for use if one is needed.
	Fresh Password

	Mark kind.Mark
	// Recovered is a copy of the cloud's password from outside Stored, if any.
	Recovered kind.Secret
	// Needed says that the next update has to carry a password.
	Needed bool
	// Pending says that the cloud has yet to apply the password that it was sent.
	Pending bool
}

// PasswordPlan is a password decision.
type PasswordPlan struct {
	// Store has to be saved before anything else is done.
	Store *Passwords
	// Send goes to the cloud.
	Send *Password
	// Held is what the cloud holds now. Its Value is empty if that is not known.
	Held Password
}

// FirstPassword picks the password for a resource that does not exist.
func FirstPassword(f PasswordFacts) PasswordPlan {
	// An earlier create may yet turn out to have worked, so what it sent stays known.
	var earlier *Password
	if f.Stored != nil {
		earlier = &f.Stored.Current
		if f.satisfiedBy(*earlier) && !earlier.Unverified {
			return PasswordPlan{Send: earlier}
		}
	}
	return f.replace(earlier, Password{})
}

// NextPassword decides about the password of a resource that exists.
func NextPassword(f PasswordFacts) PasswordPlan {
	s := f.Stored
	var plan PasswordPlan
	switch {
	case s != nil && s.Current.ID == f.Mark.PasswordID:
		plan.Held = s.Current
	case s != nil && s.Previous != nil && s.Previous.ID == f.Mark.PasswordID:
		// Current may have reached the cloud without the mark following, so
		// something has to be sent even if the user has gone back to Previous.
		if f.satisfiedBy(s.Current) {
			return PasswordPlan{Send: &s.Current, Held: *s.Previous}
		}
		return f.replace(s.Previous, *s.Previous)
	default:
		plan.Held = f.baseline()
		if plan.Held.Value != "" {
			plan.Store = &Passwords{Current: plan.Held}
		}
	}
	managed := f.User != "" || f.Generate
	if managed && (f.Needed || plan.Held.ID == PasswordUnset || !f.satisfiedBy(plan.Held)) {
		return f.replace(&plan.Held, plan.Held)
	}
	if f.Pending && plan.Store == nil && s != nil && s.Previous != nil {
		plan.Held = *s.Previous
	}
	return plan
}

// baseline is the best guess at a password that nothing stored accounts for.
// It is published and never sent.
func (f PasswordFacts) baseline() Password {
	p := Password{ID: f.Mark.PasswordID, Revision: f.Mark.Revision, Unverified: true}
	switch {
	case p.ID == PasswordUnset:
	case f.Stored == nil && f.Recovered != "":
		p.Value = f.Recovered
	case f.User != "":
		p.Value = f.User
	case f.Stored != nil && p.ID == "":
		// The mark was removed; nothing says that the password changed.
		p.Value = f.Stored.Current.Value
	}
	p.Given = f.User != "" && p.Value == f.User
	return p
}

func (f PasswordFacts) satisfiedBy(p Password) bool {
	return (f.User == "" || f.User == p.Value) && (f.Revision == "" || f.Revision == p.Revision)
}

func (f PasswordFacts) replace(previous *Password, held Password) PasswordPlan {
	next := f.Fresh
	next.Revision = f.Revision
	if f.User != "" {
		next.Value, next.Given = f.User, true
	}
	return PasswordPlan{Store: &Passwords{Current: next, Previous: previous}, Send: &next, Held: held}
}
