package decide

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// database plays the engine's password steps against a cloud that is one password and one mark.
type database struct {
	facts    PasswordFacts
	password kind.Secret
	exists   bool
	sends    int
	fresh    int
}

// pass stops after the given number of its steps, as a crash would, and returns its plan.
func (d *database) pass(steps int) PasswordPlan {
	d.fresh++
	d.facts.Fresh = Password{ID: fmt.Sprint("id", d.fresh), Value: kind.Secret(fmt.Sprint("generated", d.fresh))}
	plan := FirstPassword(d.facts)
	if d.exists {
		plan = NextPassword(d.facts)
	}
	if plan.Store != nil && steps > 0 {
		d.facts.Stored = plan.Store
	}
	if plan.Send == nil || steps < 2 {
		return plan
	}
	d.password = plan.Send.Value
	d.sends++
	// A create carries its mark; an update is followed by one.
	if !d.exists || steps > 2 {
		d.facts.Mark.PasswordID, d.facts.Mark.Revision = plan.Send.ID, plan.Send.Revision
	}
	d.exists = true
	return plan
}

func TestAfterAnyCrashesAndEditsThePublishedPasswordIsTheRealOne(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := &database{facts: PasswordFacts{Generate: true}}
		for range 12 {
			switch random.IntN(4) {
			case 0:
				d.facts.User = []kind.Secret{"", "first", "second"}[random.IntN(3)]
			case 1:
				d.facts.Revision = []string{"", "1", "2"}[random.IntN(3)]
			default:
				d.pass(random.IntN(4))
			}
		}
		d.pass(3)
		sends := d.sends
		plan := d.pass(3)
		if plan.Held.Value != d.password || plan.Held.Unverified || d.sends != sends || (d.facts.User != "" && d.password != d.facts.User) {
			t.Fatalf("seed %d: published %s, the cloud has %s, the user wants %s", seed, string(plan.Held.Value), string(d.password), string(d.facts.User))
		}
	}
}

func TestAdoptionSendsNothingUntilTheUserActs(t *testing.T) {
	d := &database{exists: true, password: "real", facts: PasswordFacts{User: "guess"}}
	if plan := d.pass(3); d.sends != 0 || plan.Held.Value != "guess" || !plan.Held.Unverified {
		t.Fatalf("adoption: %d sends, %+v", d.sends, plan)
	}
	d.facts.User = "edited"
	d.pass(3)
	if plan := d.pass(3); d.sends != 1 || d.password != "edited" || plan.Held.Unverified {
		t.Fatalf("after an edit: %d sends, %+v", d.sends, plan)
	}
}

func TestAPasswordThatOthersReplacedIsNotPublished(t *testing.T) {
	d := &database{facts: PasswordFacts{Generate: true}}
	d.pass(3)
	d.facts.Mark.PasswordID = "from another state directory"
	if plan := d.pass(3); plan.Held.Value != "" || plan.Send != nil || plan.Store != nil {
		t.Fatalf("got %+v", plan)
	}
}

func TestTheOldPasswordStaysPublishedWhileTheNewIsPending(t *testing.T) {
	d := &database{facts: PasswordFacts{User: "old"}}
	d.pass(3)
	d.facts.User = "new"
	d.pass(3)
	d.facts.Pending = true
	if plan := d.pass(3); plan.Held.Value != "old" {
		t.Fatalf("published %s", string(plan.Held.Value))
	}
}
