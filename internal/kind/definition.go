package kind

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// Definition is what the engine knows of a kind without calling the cloud.
// Every function is optional and pure. The rest is declared on the fields of
// P, with the tags that package schema describes.
type Definition[P, O any] struct {
	// Name derives the id from the spec, for a resource that is the relation
	// between others. Without it, the id defaults to the object's name. A Client
	// that is a Finder gets its ids from the cloud instead.
	Name func(want P) string

	// Qualify is for a resource whose name is unique only within its parent. It returns the id that
	// names both, or "" while the parent is not known. The external name stays as it was given.
	Qualify func(name string, want P) string

	// SameAs names, in its cluster-scoped group, another kind that stands for the same
	// resources. An object of each, for one resource, is then two objects for one resource.
	SameAs schema.GroupKind

	// IsMember is set for a kind whose resources stand alone or serve in another, which
	// then holds the data and the password. For such a spec, AsMember takes the place of
	// this Definition, and the fields' member tags that of their field tags.
	IsMember func(want P) bool
	AsMember *Definition[P, O]

	// Validate refuses, before any cloud call, what the CRD's rules cannot: an
	// illegal id above all. id is empty while the cloud has yet to choose it.
	Validate func(id string, want P) error

	// CheckNewID refuses an id that an existing resource can have, and that a create of want cannot give.
	CheckNewID func(id string, want P) error

	// Alias is for a kind that the cloud names. It returns the name that Find goes by, in one
	// spelling, or nothing if this resource may share it with another.
	Alias func(id string, want P) string

	// Lookup is set for a kind whose Client is a Seeker. It returns the spec's look-up, or nil.
	Lookup func(want P) *common.Lookup
	// FindsSeveral says that a look-up may match several resources, all of which a list of references then takes.
	FindsSeveral bool

	// Warnings are shown when the object is applied, and kept in its status.
	Warnings func(want P) []string

	// Imply returns want with the fields that its other fields imply.
	Imply func(want P) P

	// Respell returns have with each value that means the same as want's
	// replaced by want's, such as a version that want gives as a prefix.
	Respell func(want, have P) P

	// Defaults returns want with the safe values that a new resource gets where
	// the spec is silent. They are sent with the create and never enforced.
	Defaults func(want P) P
	// CheckCreate refuses a spec that can describe an existing resource but
	// cannot make one.
	CheckCreate func(want P) error

	// CheckUpdate refuses a delta that the cloud would reject or that is unsafe.
	CheckUpdate func(want P, have Remote[P, O], delta Delta[P]) error

	// CheckDelete names what forbids a deletion, such as protection.
	CheckDelete func(want P, have Remote[P, O]) error

	// DeleteOutages lists what a deletion cuts off, for a resource that the cloud deletes even while it is in use.
	DeleteOutages func(want P, have Remote[P, O]) []Outage

	// TakesAlong returns the ids of the members of its group that a deletion deletes too.
	TakesAlong func(have Remote[P, O]) []string
	// CheckOrder is set for a kind whose Client is an Operator. It refuses an order that no such resource can carry out.
	CheckOrder func(Order) error
	// Gateways is for a resource that every region answers for. It returns the regions to ask while the
	// spec's does not answer, and the one to ask first, if the orders show that there is trouble.
	Gateways func(last O, orders []Order) (first string, all []string)
	// Facts are what `describe` says of a resource, in order. Those with no value are left out.
	Facts func(status O) []Fact
	// LeftByOthers says that other kinds make such resources, with a copy of their own mark.
	LeftByOthers bool
	// Steps lists, in order, the calls that Client.Update makes for a delta.
	// password says that a password goes with them. Without Steps, an update is
	// one step with no outage of its own.
	Steps func(want P, have Remote[P, O], delta Delta[P], password bool) []Step
	// Withdrawn returns the paths at which want asks for the running value in
	// place of a queued one. Such a change interrupts nothing.
	Withdrawn func(want P, have Remote[P, O]) []string
	// MemberOf returns the id of the resource that this one serves in or follows. For a
	// Client that is a Member, that is its Group.
	MemberOf func(want P) string
	// Ties lists the other resources that a write reaches into, so that their owners
	// can be asked. have is nil for a create. An update has only the ties that it
	// makes or widens: what exists goes on working, and can be narrowed or deleted.
	Ties func(want P, have *Remote[P, O], delta Delta[P]) []Tie
	// Awaits lists the resources that the spec names with no reference, and that the cloud would
	// not wait for. The create waits while an object here has yet to make one.
	Awaits func(want P) []Tie
	// TakesTies is set for a kind that the Ties of any kind can lead to.
	TakesTies bool
	// Protects reports whether the spec asks the cloud to refuse a deletion.
	Protects func(want P) bool
	// Grants is set for a resource that gives rights to an identity, and ActsAs
	// for one that can publish a config which signs in as that identity. Both
	// return a name that tells the identity from all others of its account.
	Grants, ActsAs func(id string, want P) string
	// Provides is set for a resource that others need although their specs do not name it, and
	// ReliesOn for those others. Objects whose two names are equal are planned and deleted in order.
	Provides, ReliesOn func(want P, at Location) string
	// Database says which database the connection details lead to.
	Database func(want P, status O) Database
	// Deferred reports whether changes to deferrable fields wait for the
	// maintenance window.
	Deferred func(want P) bool

	// Password says where the resource's password comes from.
	Password func(want P) PasswordSource

	// FinalSnapshot is set for a kind that holds data. It names the snapshot that
	// Delete will take, or is empty if the data is destroyed.
	FinalSnapshot func(want P, have Remote[P, O]) string
	// MayBeEmpty says that Get tells whether a resource holds any data.
	MayBeEmpty bool
	// RetainsBackups reports whether Delete leaves the backups that the cloud has made by itself.
	RetainsBackups func(want P) bool
	// SnapshotKind names the records of its snapshots' passwords, where another kind's snapshots can have the same names.
	SnapshotKind string
	// KeptAs names the records of its own passwords, for a kind that is the SnapshotKind of others.
	KeptAs string
	// Seed is set for a kind that holds data. It says what a new resource would start with.
	Seed func(want P) Seed
	// HowToRestore tells the user how to get a vanished resource's data back, if the spec has no restoreFrom.
	HowToRestore string
	// CheckMark refuses a mark for which the resource has no room.
	CheckMark func(want P, have Remote[P, O], m Mark) error

	// UngroupedMark says that marks name the kind without its API group, as
	// those of format 1 do. A new kind leaves it false, so that its marks cannot
	// be taken for those of a kind with the same name in another group.
	UngroupedMark bool
	// CostlyList says that List makes calls for each row, so that it never
	// stands in for direct reads. Its Client may be a Glancer.
	CostlyList bool
	// ListSpansRegions is for a kind with a region whose Client, given none, reads those
	// of every region. An import and a prune then treat it as global.
	ListSpansRegions bool

	// MarkOnAdoption says that an adopted resource gets its mark at once, and not with
	// its first change, because other objects leave it alone only for that mark.
	MarkOnAdoption bool

	// FixedMark says that the mark is written on create and can never change.
	FixedMark bool

	// Permissions says what the credentials have to allow, for `trimtab permissions` and the reference pages.
	Permissions Permissions[P]
}

// Seed is the data that a resource starts with.
type Seed int

// The seeds.
const (
	// Empty: none.
	Empty Seed = iota
	// Backup: that of a snapshot or some other point in the past.
	Backup
	// Replica: what another resource holds now.
	Replica
	// Moment: what another resource holds now, which it then keeps unchanged.
	Moment
)

// Fact is one line about a resource.
type Fact struct{ Label, Value string }

// Database is what a URL or a SQL provider's config needs besides the connection details.
type Database struct {
	// Protocol is postgresql or mysql. It is empty while that is not known.
	Protocol string
	// Name is the database to open, if there is one.
	Name string
	// Host is a server's endpoint, and CloudSecret the secret in which the cloud keeps its password, as the cloud last reported them.
	Host, CloudSecret string
	// NoWriter says that it had no instance to write with.
	NoWriter bool
}

// PasswordSource says where a password comes from. With neither Secret nor
// Generate, Trimtab manages none.
type PasswordSource struct {
	// Path is what plans and status call the password when it changes.
	Path string
	// Field is the path of the field that names the Secret, for messages.
	Field string
	// Secret holds the user's password.
	Secret *common.SecretKeySelector
	// Generate makes a password where Secret is unset or holds none.
	Generate bool
	// Inherits says that the resource may have a password from another one. Its Client is then an Heir.
	Inherits bool
	// AfterCreate says that the create call takes no password, as in a restore,
	// so that an update has to set it.
	AfterCreate bool
	// Needed reports that the cloud manages the password now and the spec ends
	// that, so that the update has to carry one. It is given the paths that differ.
	Needed func(paths []string) bool
	// Stale reports whether a generated password is due to be replaced.
	Stale func(since, now time.Time) bool
	// Check refuses a password that the cloud would reject, without quoting it.
	Check func(Secret) error
}

// Managed reports whether Trimtab sets the password.
func (s PasswordSource) Managed() bool { return s.Secret != nil || s.Generate }

// Location is where a resource lives: an account and region, or a project.
type Location struct {
	// Account is the AWS account id or the Google project.
	Account string
	// Region is empty for a global resource.
	Region string
}

func (l Location) String() string {
	if l.Region == "" {
		return l.Account
	}
	return l.Account + "/" + l.Region
}
