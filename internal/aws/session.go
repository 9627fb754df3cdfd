// Package aws connects to AWS: credentials, endpoints, the call budget, error
// classes and tags. The kinds are in its subpackages.
package aws

import (
	"reflect"
	"sync"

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

	key     string
	global  bool
	clients sync.Map
}

// Location returns the account, and the region unless none was asked for.
func (s *Session) Location() kind.Location {
	if s.global {
		return kind.Location{Account: s.Account}
	}
	return kind.Location{Account: s.Account, Region: s.Region}
}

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
