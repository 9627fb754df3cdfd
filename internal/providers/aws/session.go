// Package aws connects to AWS: credentials, endpoints, the call budget, error
// classes and tags. The kinds are in its subpackages.
package aws

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Session is working credentials, in one region.
type Session struct {
	// Config makes SDK clients. Client caches them.
	Config sdk.Config
	// Account is the account that the credentials lead to.
	Account string
	// Partition is the second part of its ARNs, such as aws or aws-cn.
	Partition string
	// Region is where calls go: the default region if none was asked for.
	Region string

	cloudClock

	// in signs in to another region with the same settings.
	in func(ctx context.Context, region string) (*Session, error)

	key     string
	global  bool
	clients sync.Map

	// began and expires are wall-clock times, since the monotonic clock stands
	// still while a laptop sleeps. expires is zero for a long-lived key.
	began, expires time.Time
	// rejected says that AWS no longer knows the credentials, as after a role was made anew.
	rejected atomic.Bool
}

// due reports whether it is time to sign in again.
func (s *Session) due(now time.Time) bool {
	lifetime := keyLifetime
	switch whole := s.expires.Sub(s.began); {
	case s.rejected.Load():
		lifetime = rejectedLifetime
	case !s.expires.IsZero():
		lifetime = max(whole-renewEarly, whole/2, maxFailureMemory)
	}
	return now.Sub(s.began) >= lifetime
}

// works reports whether the credentials are still good, as far as is known.
func (s *Session) works(now time.Time) bool {
	return !s.rejected.Load() && (s.expires.IsZero() || now.Before(s.expires))
}

// Location returns the account, and the region unless none was asked for.
func (s *Session) Location() kind.Location {
	if s.global {
		return kind.Location{Account: s.Account}
	}
	return kind.Location{Account: s.Account, Region: s.Region}
}

// In returns a session of the same identity in a region. An empty one means its own.
func (s *Session) In(ctx context.Context, region string) (*Session, error) {
	if region == "" || region == s.Region {
		return s, nil
	}
	other, err := s.in(ctx, region)
	if err == nil && other.Account != s.Account {
		return nil, kind.Passing.Errorf("the credentials lead to account %s in %s, and to %s in %s", s.Account, s.Region, other.Account, region)
	}
	return other, err
}

// DefaultRegion implements kind.Session.
func (s *Session) DefaultRegion() string { return s.Region }

// Key is equal for sessions that see the same resources: it covers the config,
// the credentials, the endpoint and the region. It is not for display.
func (s *Session) Key() string { return s.key }

// Client returns the session's SDK client of one service, as in
// Client(s, rds.NewFromConfig).
func Client[C, O any](s *Session, newFromConfig func(sdk.Config, ...func(*O)) C) C {
	service := reflect.TypeFor[C]()
	c, ok := s.clients.Load(service)
	if !ok {
		c, _ = s.clients.LoadOrStore(service, newFromConfig(s.Config))
	}
	return c.(C)
}
