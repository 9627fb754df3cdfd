package engine

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// Env is what passes share. It must not be copied once in use.
type Env struct {
	// Reader reads Secrets and the targets of references.
	Reader    client.Reader
	Clouds    *binding.Clouds
	Publisher *publish.Publisher
	// Neighbours may be nil, where other objects do not matter.
	Neighbours Neighbours

	// Installation marks the resources of objects that record none of their own.
	Installation string
	// Namespace is where the provider that Trimtab took over from ran.
	Namespace string
	Timing    Timing
	// NoBatch reads every resource directly. AlwaysBatch lists even for a single one.
	NoBatch, AlwaysBatch bool
	// Preview is for a plan: lists answer for any existing resource, back-off is
	// ignored, and values that do not exist yet get placeholders.
	Preview bool
	// Pending tells a preview that an object's resource is about to be created anew. It may be nil.
	Pending func(client.Object) bool
	// OnlyPlanned is for a controller that runs for one command. It makes no write that a permit does not list.
	OnlyPlanned bool
	// Clock defaults to the real one.
	Clock clock.PassiveClock

	lists observe.Lists
	// peers holds a *kind.Peers for each kind.Location of a preview.
	peers sync.Map
	// censuses holds a *census for each kind and session.
	censuses sync.Map

	mu        sync.Mutex
	firstSeen map[string]time.Time
}

func (e *Env) now() time.Time {
	if e.Clock == nil {
		return time.Now()
	}
	return e.Clock.Now()
}

func (e *Env) acts(mg common.Managed) bool { return e.Neighbours == nil || e.Neighbours.Acts(mg) }

// clockSkew is how far ahead of ours another replica's clock may be.
const clockSkew = time.Minute

// within reports whether less than d has passed since a recorded time. A time
// far in the future was recorded under a wrong clock, and holds nothing up.
func (e *Env) within(d time.Duration, since time.Time) bool {
	passed := e.now().Sub(since)
	return passed > -clockSkew && passed < d
}

func (e *Env) peersIn(at kind.Location) *kind.Peers {
	stored, _ := e.peers.LoadOrStore(at, &kind.Peers{})
	peers, _ := stored.(*kind.Peers)
	return peers
}

// Neighbours answers questions about other objects.
type Neighbours interface {
	// Claimants returns the objects of a kind, in both scopes, whose Claims hold claim.
	Claimants(ctx context.Context, k Info, claim string) ([]common.Managed, error)
	// Publishers is Claimants for a target, which objects of any kind may publish to.
	Publishers(ctx context.Context, claim string) ([]common.Managed, error)
	// Leaving returns the objects of a kind, in both scopes, that are being deleted.
	Leaving(ctx context.Context, k Info) ([]common.Managed, error)
	// Fellows returns the objects of a kind whose GroupClaims hold claim, less those that nothing acts on.
	Fellows(ctx context.Context, k Info, claim string) ([]common.Managed, error)
	// Acts reports whether the controller works on an object.
	Acts(mg common.Managed) bool
	// Joining reports whether a resource of a kind is about to be created as a member of a group.
	Joining(k Info, at kind.Location, group string) bool
	// Dependants names, as Kind/name, the objects that mg's resource has to outlive.
	Dependants(ctx context.Context, mg common.Managed) ([]string, error)
}

// Timing sets the pace. A zero field takes its default.
type Timing struct {
	// Poll is how often a settled resource is checked for drift. Default 1m.
	Poll time.Duration
	// Retry is the first delay after a failure, and the unit of all other short
	// delays. Default 1s.
	Retry time.Duration
	// Lag is how long the cloud may take to show a write that it accepted, and how
	// long another run's unfinished attempt is waited for. Default 30s.
	Lag time.Duration
}

// OrDefault returns t with its defaults filled in.
func (t Timing) OrDefault() Timing {
	if t.Poll == 0 {
		t.Poll = time.Minute
	}
	if t.Retry == 0 {
		t.Retry = time.Second
	}
	if t.Lag == 0 {
		t.Lag = 30 * time.Second
	}
	return t
}

// watch is how often a resource in transition is looked at.
func (t Timing) watch() time.Duration { return min(3*t.Retry, t.Poll) }

// scale shortens a service's delay where Retry is shortened, as against a sandbox.
func (t Timing) scale(d time.Duration) time.Duration {
	return time.Duration(d.Seconds() * float64(min(t.Retry, time.Second)))
}

// doubling returns first, doubled for each try after the first, up to most.
func doubling(first, most time.Duration, tries int) time.Duration {
	return min(first<<min(max(tries-1, 0), 16), most)
}

// Memory is what the controller keeps in memory about one object, between passes.
type Memory struct {
	// request is the generation and reconcile request that the counts are for.
	request string
	// failures counts passes in a row that ended in an error. blocked says that those waited for something else.
	failures int
	blocked  bool
	// brokenLists counts lists in a row that failed, other than by throttling.
	brokenLists int
	// touched is when the resource was last read directly or written.
	touched time.Time
	glimpse glimpse
	// watches counts passes in a row that found the resource in transition.
	watches int
	// due is when a write was first found to be due.
	due time.Time
	// gateway is the region that answers for the resource in place of its own.
	gateway string
	// created is when the cloud accepted a create.
	created time.Time
	// attempt is a change of the password that takes several passes, and stage is where the present pass found it.
	attempt staged
	stage   credential.Step
	// unstored counts the issued secrets that a store has refused while their resources could not be discarded.
	// refusal is the last of those errors, and refusedAt its time.
	unstored  int
	refusal   error
	refusedAt time.Time
}

// turnTo starts the counts afresh if the user has asked for something new.
func (m *Memory) turnTo(mg common.Managed) {
	if request := requestOf(mg); request != m.request {
		*m = Memory{request: request, attempt: m.attempt, gateway: m.gateway, touched: m.touched}
	}
}

// requestedAt returns when a reconcile request was first seen. One command
// sends one token to all its objects, so a list begun since then serves them all.
func (e *Env) requestedAt(token string) time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	at, seen := e.firstSeen[token]
	if !seen {
		// Forgetting a token costs one more list.
		if e.firstSeen == nil || len(e.firstSeen) > 100 {
			e.firstSeen = map[string]time.Time{}
		}
		at = e.now()
		e.firstSeen[token] = at
	}
	return at
}
