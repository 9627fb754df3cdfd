package publish

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// namePattern is one part of a path. It cannot be empty or start with a dot.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// ErrWithheld says that a store has an entry and does not give its value.
var ErrWithheld = errors.New("may be the only copy of a secret")

// An entry is what a store holds under one name.
type entry struct {
	// details is nil if the entry has no readable value.
	details kind.Details
	// scheduled says that the entry awaits deletion, and cannot be read until it is restored.
	scheduled bool
	// withheld says why a value that the entry once had cannot be read, and how to get it back.
	withheld error
	owner    kind.Owner
	labels   map[string]string
	// annotations and secretType are for Kubernetes only.
	annotations map[string]string
	secretType  string
}

// tags joins the labels and the owner, for a store with one kind of metadata.
func (e entry) tags() map[string]string {
	tags := kind.Mark{Owner: e.owner}.Tags()
	maps.Copy(tags, e.labels)
	return tags
}

func entryFromTags(tags map[string]string) entry {
	return entry{owner: kind.MarkFromTags(tags).Owner, labels: tags}
}

// A backend is one scope of a secret store.
type backend interface {
	// open reads a name. It fails unless the store proves that the entry is there or not.
	open(ctx context.Context, name string) (slot, error)
}

// A slot is one name of a store, as it was when it was read.
type slot interface {
	// entry returns the entry, and whether there is one.
	entry() (entry, bool)
	// holds reports whether put would have nothing to write. It refuses what the store cannot hold.
	holds(want entry) (bool, error)
	// put sets the details and adds the metadata. It writes only what differs.
	put(ctx context.Context, want entry) error
	// conditional reports whether put fails if the details have changed since they
	// were read, and removesConditionally whether remove does.
	conditional() bool
	removesConditionally() bool
	// remove erases the entry with all its versions.
	remove(ctx context.Context) error
}

// A readOnlySlot reads, and drops every write.
type readOnlySlot struct{ slot }

func (readOnlySlot) put(context.Context, entry) error { return nil }
func (readOnlySlot) remove(context.Context) error     { return nil }

// update writes an entry unless the slot holds it already, and reports whether it did.
func update(ctx context.Context, at slot, want entry) (bool, error) {
	if same, err := at.holds(want); same || err != nil {
		return false, err
	}
	err := at.put(ctx, want)
	return err == nil, err
}

// Stores reaches the stores that StoreConfigs describe.
type Stores struct {
	client client.Client
	clouds *binding.Clouds

	connections sync.Map // ConfigKey to connection
	// values holds what was last read of each secret in a cloud's store.
	values *cache.Expiring
	seed   maphash.Seed
	// locks keep two objects from claiming one name at once, where a store cannot.
	locks [256]sync.Mutex
}

// A connection is a backend, and the settings that it is good for.
type connection struct {
	settings kind.Secret
	backend  backend
}

// NewStores returns Stores that read credentials, and write local entries, with c.
func NewStores(c client.Client, clouds *binding.Clouds) *Stores {
	return &Stores{client: c, clouds: clouds, values: cache.NewExpiring(), seed: maphash.MakeSeed()}
}

// Check reads a name of the store's scope, to see whether the store can be used.
func (s *Stores) Check(ctx context.Context, key binding.ConfigKey) error {
	return s.with(ctx, key, checkedName, func(slot) error { return nil })
}

func (s *Stores) config(ctx context.Context, key binding.ConfigKey) (config.Store, error) {
	object, err := s.clouds.Config(ctx, key)
	if errors.Is(err, binding.ErrNoConfig) {
		s.connections.Delete(key)
		return nil, unusable{fmt.Errorf("%w: apply it, or name another in publishConnectionDetailsTo.configRef", err)}
	} else if err != nil {
		return nil, err
	}
	return object.(config.Store), nil
}

// with reads one name of a store, and gives it to use.
func (s *Stores) with(ctx context.Context, key binding.ConfigKey, name string, use func(slot) error) error {
	cfg, err := s.config(ctx, key)
	if err != nil {
		return err
	}
	scope := strings.TrimSuffix(cfg.GetSpec().DefaultScope, "/")
	if err := checkPath(scope, name); err != nil {
		return unusable{fmt.Errorf("%s: %w", key, err)}
	}
	b, err := s.connect(ctx, key, cfg, scope)
	if kind.ClassOf(err) == kind.Invalid {
		return unusable{fmt.Errorf("%s: %w", key, err)}
	}
	if err == nil {
		lock := &s.locks[maphash.String(s.seed, scope+"/"+name)%uint64(len(s.locks))]
		lock.Lock()
		defer lock.Unlock()
		err = withSlot(ctx, b, name, func(at slot) error {
			if s.clouds.Options().ReadOnly {
				at = readOnlySlot{at}
			}
			return use(at)
		})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func withSlot(ctx context.Context, b backend, name string, use func(slot) error) error {
	if c, lists := b.(cloudStore); lists {
		// A glance only confirms. Whatever else comes of it is done again on a direct read.
		if at, err := c.glance(ctx, name); err != nil || (at != nil && use(at) == nil) {
			return err
		}
	}
	at, err := b.open(ctx, name)
	if err != nil {
		return err
	}
	return use(at)
}

// checkPath repeats the CRDs' rules, for objects that were stored without them.
func checkPath(scope, name string) error {
	for _, part := range append(strings.Split(scope, "/"), name) {
		if !namePattern.MatchString(part) || strings.Contains(part, "..") {
			return kind.Invalid.Errorf("%q could leave the store's scope: use letters, digits, '_', '-' and single dots", part)
		}
	}
	return nil
}

func (s *Stores) connect(ctx context.Context, key binding.ConfigKey, cfg config.Store, scope string) (backend, error) {
	switch spec := cfg.GetSpec(); {
	case spec.Vault != nil:
		return s.connectVault(ctx, key, spec.Vault, scope)
	case spec.Base() != nil:
		return s.connectCloud(ctx, key, cfg, scope)
	case spec.Type == config.StoreKubernetes || spec.Type == "":
		return s.connectKubernetes(ctx, key, spec.Kubernetes, scope)
	default:
		return nil, kind.Invalid.Errorf("type %s is not served as it is written: use Kubernetes, or Vault or SecretsManager with its block", spec.Type)
	}
}

// cached returns the store's backend, and makes a new one when the settings change.
func (s *Stores) cached(key binding.ConfigKey, settings string, dial func() (backend, error)) (backend, error) {
	if c, ok := s.connections.Load(key); ok && c.(connection).settings == kind.Secret(settings) {
		return c.(connection).backend, nil
	}
	b, err := dial()
	if err == nil {
		s.connections.Store(key, connection{kind.Secret(settings), b})
	}
	return b, err
}

// unusable is the error of a StoreConfig that is missing or refused. No answer
// of the store itself is one: that would prove nothing about what it holds.
type unusable struct{ error }

func (u unusable) Unwrap() error { return u.error }

// Unusable reports whether an error is that of a StoreConfig which is missing or refused.
func Unusable(err error) bool {
	_, is := errors.AsType[unusable](err)
	return is
}

// unlessUnusable lets a deletion or a move go on, since nothing can be read or
// removed through such a config.
func unlessUnusable(err error) error {
	if Unusable(err) {
		return nil
	}
	return err
}

func covers(have, want map[string]string) bool {
	for key, value := range want {
		if got, ok := have[key]; !ok || got != value {
			return false
		}
	}
	return true
}

// holds implements slot.holds for a store whose only metadata are tags.
func (e entry) holds(want entry) (bool, error) {
	if len(want.annotations) > 0 || want.secretType != "" {
		return false, kind.Invalid.Errorf("publishConnectionDetailsTo.metadata.annotations and .type apply to Kubernetes stores only: remove them")
	}
	return e.details != nil && maps.Equal(e.details, want.details) && covers(e.labels, want.tags()), nil
}
