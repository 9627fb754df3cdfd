package engine

import (
	"fmt"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Findings is what one look at an object found and decided.
type Findings struct {
	decide.Decision
	// Unread says that the cloud could not be asked, so that Cause is all that is known.
	// Unresolved adds that a reference was what stood in the way.
	Unread, Unresolved bool
	// ID is the external name, if it is known, and UID names this incarnation of the resource.
	ID, UID  string
	Location kind.Location
	Exists   bool
	Phase    kind.Phase
	// NotOurs says why an existing resource is not this object's.
	NotOurs error
	// Ready says that the resource is the object's, and serves.
	Ready bool
	// Vanished says that the resource was seen before, and has to be created anew.
	Vanished bool
	// Adopts says that an existing resource becomes this object's.
	Adopts bool
	// Party is the object as an owner. Unowned holds, in a preview, its ties that found none.
	Party   decide.Party
	Unowned []Unowned

	// Changes are the differences; for a create, the values that are sent.
	Changes []schema.Change
	// Dropped are the fields that the spec no longer gives, with the values that stay.
	Dropped []schema.Change
	// Unknown holds the paths of the values that exist only after apply.
	Unknown []string
	// LookedUp fingerprints the values that look-ups have supplied.
	LookedUp string
	// Steps are the calls of an update, in order.
	Steps []string
	// Conducted says that the steps are worth showing even if there is only one.
	Conducted bool
	// Orders are those that the steps carry out. Remarks are notes on the steps.
	Orders  []kind.Order
	Remarks []string
	// Task is the call that the pass makes in place of the changes, if any.
	Task string
	// Followers are the resources that get a password which this one is sent.
	Followers []kind.Relative
	// TakesAlong is as in kind.Definition.
	TakesAlong []string
	// Outages are the interruptions that the changes or the deletion cause.
	Outages []kind.Outage
	// Deferred says that deferrable changes wait for the maintenance window.
	Deferred bool

	// RewritesMark says that the resource's Mark is to be replaced by NewMark.
	RewritesMark  bool
	Mark, NewMark kind.Mark
	// MemberOf is the id of the group that the resource serves in, if any.
	MemberOf string
	// Members are, in the preview of a group's deletion, the ids of those that have to go first.
	Members []string
	// WithServer says that the resource is left as it is, since its server is being deleted too.
	WithServer bool
	// Needed is, in the preview of a deletion, what cannot do without the resource.
	Needed Needed

	// FinalSnapshot is the snapshot that a deletion takes. DestroysData says
	// that it takes none, though the resource holds data.
	FinalSnapshot string
	DestroysData  bool
	// RetainsBackups says that it leaves the backups that the cloud has made.
	RetainsBackups bool

	// GeneratedPassword says that the password is of Trimtab's making.
	GeneratedPassword bool
	// KeepsSecret says that a password or key is to be written to its record.
	// MovesRecord adds that the record is not yet in its home.
	KeepsSecret, MovesRecord bool
	// Rotates names the password that a command's rotation has yet to replace.
	Rotates string
	// Leftovers says that a store still holds the entry or record of the absent resource.
	Leftovers bool
	// Elsewhere says where the absent resource's mark is, and what to do about it.
	Elsewhere string
	// SecretLost says, if no copy of the secret is at hand and none is about to be set, what to do about it.
	SecretLost string
	// Unpublished holds, in a preview, the targets that lack the present connection details.
	Unpublished []publish.Target
	Notices     []string
}

func (p *pass[P, O]) findings() Findings {
	f := Findings{
		Decision: p.decision, Unread: !p.read, Unresolved: p.unresolved, WithServer: p.withServer, ID: p.id, Location: p.cloud.location, Exists: p.remote != nil, NotOurs: p.notOurs, Adopts: p.adopts,
		Changes: p.comparison.Changes, Dropped: p.comparison.Dropped, Unknown: p.unknown, Steps: p.steps, Outages: p.outages, Members: p.members,
		LookedUp: p.lookedUp, GeneratedPassword: p.secrets.generated(), Leftovers: p.predecessor.leftovers, Notices: p.allNotices(),
		Vanished:     p.seen && p.decision.Action == decide.Create,
		Ready:        p.ours() && p.remote.Phase.Serves() && !p.remote.Unconfirmed,
		RewritesMark: p.rewritesMark(),
		Deferred:     p.def.Deferred != nil && p.def.Deferred(p.want),
		KeepsSecret:  (p.secrets.due() || p.secrets.Send != nil || p.remote == nil && p.issues) && !p.policy.OnlyObserves(),
	}
	if p.remote != nil {
		f.UID, f.Phase, f.Mark, f.NewMark = p.remote.UID, p.remote.Phase, p.remote.Mark, p.mark
	}
	if known, applies := p.secretKnown(); applies && p.secrets.examined && known.Reason == common.ReasonLost && p.secrets.Send == nil && !p.policy.OnlyObserves() {
		f.SecretLost = known.Message
	}
	if w := p.secrets.wish; p.ours() && p.secrets.Send != nil && w.Replace == credential.Token(p.remote.Mark) {
		f.Rotates = w.Replace
	}
	f.MovesRecord = f.KeepsSecret && p.secrets.kept != nil && p.secrets.kept.Misplaced
	if p.predecessor.elsewhere {
		f.Elsewhere = p.predecessor.evidence + ": " + p.predecessor.cure
	}
	if p.def.MemberOf != nil {
		if f.MemberOf = p.def.MemberOf(p.want); f.MemberOf == "" && p.remote != nil {
			f.MemberOf = p.def.MemberOf(p.remote.Have)
		}
	}
	f.Conducted, f.Orders, f.Remarks = p.conducted || len(p.planned) > 0, p.planned, p.remarks
	if p.task != nil {
		f.Task = p.task.Summary
	}
	if p.secrets.Send != nil {
		f.Followers = p.secrets.kin.Followers
	}
	if p.def.TakesAlong != nil && p.deleting && p.policy.Delete && p.ours() {
		f.TakesAlong = p.def.TakesAlong(*p.remote)
	}
	if p.decision.Action == decide.Create {
		f.Changes = p.schema.Values(p.want, func(f schema.Field) bool { return f.Class.Compared() || f.Class == schema.CreateOnly })
	}
	f.FinalSnapshot, f.DestroysData = p.finalSnapshot(), p.destroysData()
	f.Needed, f.RetainsBackups = p.needed, p.deletesData() && p.def.RetainsBackups != nil && p.def.RetainsBackups(p.want)
	return f
}

func (p *pass[P, O]) deletesData() bool {
	return p.deleting && p.policy.Delete && p.ours() && p.def.FinalSnapshot != nil && !p.remote.Empty
}

func (p *pass[P, O]) finalSnapshot() string {
	if !p.deletesData() {
		return ""
	}
	return p.def.FinalSnapshot(p.want, *p.remote)
}

func (p *pass[P, O]) destroysData() bool { return p.deletesData() && p.finalSnapshot() == "" }

// Summary says in a line what the pass does.
func (f Findings) Summary() string {
	switch {
	case f.Vanished:
		return "the resource has gone from the cloud: requested the creation of a new one"
	case f.Action == decide.Create:
		return "requested the creation of the resource"
	case f.Action == decide.Delete && f.FinalSnapshot != "":
		return fmt.Sprintf("requested the deletion of the resource, with the final snapshot %q", f.FinalSnapshot)
	case f.Action == decide.Delete:
		return "requested the deletion of the resource"
	case f.Task != "":
		return "requested the next step: " + f.Task
	case f.RewritesMark && len(f.Dropped) > 0:
		return "wrote the ownership mark: no longer managed, and left as they are: " + decide.Paths(f.Dropped)
	case f.RewritesMark:
		return "wrote the ownership mark"
	default:
		return "requested " + decide.Summary(f.Changes) + f.consequences()
	}
}

func (f Findings) consequences() string {
	outage := len(f.Outages) > 0
	deferred := f.Deferred && slices.ContainsFunc(f.Changes, func(c schema.Change) bool { return c.Field.Deferrable })
	switch {
	case outage && deferred:
		return " (causes an outage; deferrable changes wait for the maintenance window)"
	case outage:
		return " (causes an outage)"
	case deferred:
		return " (deferrable changes wait for the maintenance window)"
	default:
		return ""
	}
}
