package credential

import "github.com/trimtab-cloud/trimtab/internal/kind"

// Key is what a decision about an issued secret depends on.
type Key struct {
	Record Record
	// Published is what the object has published about this very key, if anything.
	Published kind.Details
	// Unconfirmed says that the cloud shows the key's create as begun by this object and never finished.
	Unconfirmed bool
}

// DecideKey says what to do about a key that exists. A key is confirmed in the
// cloud only once its secret is stored, and published only once it is confirmed.
// So one that is neither confirmed nor stored is in nobody's hands.
func DecideKey(k Key) Plan {
	plan := Plan{Record: k.Record, State: Verified}
	if k.Record.Empty() && k.Published[keyPassword] != "" {
		// What is published goes with the object, even if the key stays.
		plan.Record.Issued, plan.Save = k.Published, true
	}
	switch {
	case plan.Record.Empty() && k.Unconfirmed:
		plan.State = Undelivered
	case plan.Record.Empty():
		plan.State = Elsewhere
	case k.Unconfirmed:
		plan.State = Unconfirmed
	}
	return plan
}
