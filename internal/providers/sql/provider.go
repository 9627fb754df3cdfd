// Package sql holds what the providers of PostgreSQL and MySQL share: the way from a
// config to a server, the notes that hold marks, and the rules of a rotation.
package sql

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

var errReadOnly = errors.New("refusing to write in a read-only run")

// Provider is the part of a kind.Provider that is the same for both.
type Provider struct {
	// Publishers are the kinds of database server, which can publish a config.
	Publishers []schema.GroupVersionKind
}

// PublishingKinds implements kind.PublishedTo.
func (p Provider) PublishingKinds() []schema.GroupVersionKind { return p.Publishers }

// ShortName implements kind.Provider.
func (Provider) ShortName(id string) string { return id }

// SignIn implements kind.Authority.
func (Provider) SignIn(config.Object) kind.SignIn { return kind.SignIn{Start: kind.OwnCredentials} }

// Documents implements kind.Authority. No cloud grants anything within a server.
func (Provider) Documents(string, []kind.Need) []kind.Document { return nil }

// Value returns what p points to, or the zero value.
func Value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
