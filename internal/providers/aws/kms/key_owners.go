package kms

import (
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ownerStands is how long a key that bore another object's mark is passed over. Only
// a take-over that names the key changes that, and its object has no need to search.
const ownerStands = time.Minute

// owners remembers whose marks a session's searches have seen. Without
// it, each of a hundred new keys would read the tags of all the others.
type owners struct {
	mu   sync.Mutex
	seen map[string]sighting
}

type sighting struct {
	owner kind.Owner
	at    time.Time
}

// newOwners has the form of a client's constructor, so that a session keeps one.
func newOwners(sdk.Config, ...func(*kms.Options)) *owners {
	return &owners{seen: map[string]sighting{}}
}

func (o *owners) note(key string, mark kind.Mark, now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.seen[key] = (sighting{mark.Owner, now}); !mark.Marked() {
		delete(o.seen, key)
	}
}

func (o *owners) forget(key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.seen, key)
}

func (o *owners) isAnothers(key string, seeker kind.Owner, now time.Time) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	last, known := o.seen[key]
	return known && last.owner != seeker && now.Sub(last.at).Abs() < ownerStands
}
