// Package publish hands an object's connection details on: to a Secret, to a
// secret store and to a ProviderConfig. It also keeps passwords.
//
// It writes only on change, and never over something that is not the object's own.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Options configure a Publisher.
type Options struct {
	// Namespace holds the records that are in no outside store. It is made if it is missing.
	Namespace string
	// Database says which database an object is, if its kind declares one.
	Database func(schema.GroupKind, common.Managed) (kind.Database, bool)
}

// Publisher publishes for objects of every kind.
type Publisher struct {
	client  client.Client
	clouds  *binding.Clouds
	stores  *Stores
	options Options
}

// New returns a Publisher that writes with c.
func New(c client.Client, clouds *binding.Clouds, o Options) *Publisher {
	return &Publisher{client: c, clouds: clouds, stores: NewStores(c, clouds), options: o}
}

// A source is an object that publishes.
type source struct {
	common.Managed

	gvk   schema.GroupVersionKind
	owner kind.Owner
	// entryOwner is the owner as a store's entry names it.
	entryOwner kind.Owner
	// written collects what one call of the Publisher writes.
	written *journal
}

func (p *Publisher) source(mg common.Managed, owner kind.Owner) (source, error) {
	gvk, err := p.client.GroupVersionKindFor(mg)
	s := source{mg, gvk, owner, owner, new(journal)}
	// The sandbox does not simulate Vault or other clusters, so its entries there must not be taken for those of a real installation with the same name.
	if p.clouds.Options().SandboxURL != "" {
		s.entryOwner.Installation += "+sandbox"
	}
	return s, err
}

func (s source) family() binding.Family { return binding.FamilyOf(s.gvk.Group) }

// keyPassword is the one detail that differs between two runs that know more and less.
const keyPassword = xpv2.CredentialsSecretPasswordKey

// Guards are called before a write. An error from one stops it.
type Guards struct {
	// StillTrue comes between reading an entry and replacing its password, since other runs write it too.
	StillTrue func() error
	// SaveTargets stores the entries and configs that the object's status names, so that a crash cannot lose track of one.
	SaveTargets func() error
}

// Publish writes the Secret, the store's entry and the ProviderConfig that the
// spec asks for. d is the complete set of details.
//
// It returns what it wrote or removed, also after an error. With read-only clouds
// it leaves the stores alone and returns what it would write. The Secret and the
// config still go to the client, which in a plan is a copy in memory.
func (p *Publisher) Publish(ctx context.Context, mg common.Managed, owner kind.Owner, d kind.Details, guards Guards) (written []Target, err error) {
	s, err := p.source(mg, owner)
	if err != nil {
		return nil, err
	}
	// One target's failure does not keep the others from a new password.
	secret, err := p.writeSecret(ctx, s, d)
	entryErr := p.writeEntry(ctx, s, d, guards)
	if err == nil {
		err = p.publishConfig(ctx, s, d, secret, guards)
	}
	return *s.written, errors.Join(err, entryErr)
}

// Published returns what the object's own Secret or entry holds, or nil.
func (p *Publisher) Published(ctx context.Context, mg common.Managed, owner kind.Owner) (kind.Details, error) {
	s, err := p.source(mg, owner)
	if err != nil {
		return nil, err
	}
	if d, err := p.readSecret(ctx, s); err != nil || d != nil {
		return d, err
	}
	return p.readEntry(ctx, s, s.entry())
}

// Copies returns all that the object has published. Entries come first, since other states keep those up to date too.
func (p *Publisher) Copies(ctx context.Context, mg common.Managed, owner kind.Owner) ([]kind.Details, error) {
	s, err := p.source(mg, owner)
	if err != nil {
		return nil, err
	}
	entry, entryErr := p.readEntry(ctx, s, s.entry())
	copies, errs := []kind.Details{entry}, []error{entryErr}
	for _, former := range s.formerEntries() {
		d, err := p.readEntry(ctx, s, former)
		copies, errs = append(copies, d), append(errs, unlessUnusable(err))
	}
	secret, secretErr := p.readSecret(ctx, s)
	copies = slices.DeleteFunc(append(copies, secret), func(d kind.Details) bool { return len(d) == 0 })
	errs = append(errs, secretErr)
	if len(copies) > 0 {
		// An entry that cannot be read matters only if it may be the last copy.
		errs = slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, ErrWithheld) })
	}
	return copies, cmp.Or(errs...)
}

// Unpublish removes the store's entry, unless the resource is orphaned. The
// garbage collector removes the Secret and the ProviderConfig.
func (p *Publisher) Unpublish(ctx context.Context, mg common.Managed, owner kind.Owner, orphan bool) error {
	s, err := p.source(mg, owner)
	if err == nil {
		err = p.endHold(ctx, s)
	}
	if err != nil || orphan || !s.mayHaveEntry() {
		return err
	}
	for _, e := range append(s.formerEntries(), s.entry()) {
		err = errors.Join(err, p.removeEntry(ctx, s, e, nil))
	}
	if err != nil {
		return fmt.Errorf("only its entry is left to remove: %w", err)
	}
	return nil
}
