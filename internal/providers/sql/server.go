package sql

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// dialTimeout keeps the message about a wrong network path quick.
	dialTimeout = 5 * time.Second
	// failureMemory spares the other objects of a server that wait. It is also how long a failover may interrupt a command.
	failureMemory = 10 * time.Second
	// writerPatience covers the making of a cluster's first member.
	writerPatience = 30 * time.Minute

	// PoolSize is the most connections that a server gets from one process.
	PoolSize = 4
	// IdleTime outlasts a poll.
	IdleTime = 3 * time.Minute
)

// Server is a database server, and how to sign in to it.
type Server struct {
	// Address is host:port, as the config has it.
	Address, Host  string
	User, Database string
	Password       kind.Secret
	// TLS is nil for a connection in the clear. With Optional, one in the clear is the last resort.
	TLS      *tls.Config
	Optional bool

	options  kind.ConnectOptions
	trust    trust
	noWriter atomic.Bool

	mu sync.Mutex
	// reached is the address at which the sandbox runs the server.
	reached  string
	failure  error
	failedAt time.Time
}

// Location implements kind.Session.
func (s *Server) Location() kind.Location { return kind.Location{Account: s.Address} }

// Key implements kind.Session.
func (s *Server) Key() string { return s.Address + " " + s.User + " " + s.Database }

// DefaultRegion implements kind.Session.
func (*Server) DefaultRegion() string { return "" }

// Regions implements kind.Session.
func (*Server) Regions(context.Context) ([]string, error) { return nil, nil }

// MayWrite has to be asked before each write.
func (s *Server) MayWrite(ctx context.Context) error {
	if s.options.ReadOnly {
		return errReadOnly
	}
	return kind.Pass(ctx, s.options.Gate)
}

// Details are those of a user of the server, less the password.
func (s *Server) Details(user string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	address := s.Address
	if s.reached != "" {
		address = s.reached
	}
	host, port, _ := net.SplitHostPort(address) // It was joined from those.
	return map[string]string{xpv2.CredentialsSecretEndpointKey: host, xpv2.CredentialsSecretPortKey: port, xpv2.CredentialsSecretUserKey: user}
}

// Dial is the only way to the server, for any driver. Its errors are classified.
func (s *Server) Dial(ctx context.Context, _, _ string) (conn net.Conn, err error) {
	s.mu.Lock()
	failure, recent := s.failure, time.Since(s.failedAt) < failureMemory/2
	s.mu.Unlock()
	if recent {
		return nil, failure
	}
	address, reached := s.Address, ""
	if sandbox := s.options.SandboxURL; sandbox != "" {
		if address, err = inSandbox(ctx, sandbox, s.Host); err != nil {
			return nil, err
		}
		reached = address
	}
	conn, err = (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reached = reached; err == nil || ctx.Err() != nil {
		return conn, err
	}
	s.failedAt, s.failure = time.Now(), s.unreachable(err)
	return nil, s.failure
}

func (s *Server) unreachable(cause error) error {
	why := "it does not answer"
	if op, is := cause.(*net.OpError); is && !op.Timeout() { //nolint:errorlint // A Dialer returns it unwrapped.
		why = op.Err.Error()
	}
	if s.noWriter.Load() {
		return awaitWriter(why)
	}
	return kind.Blocked.For(failureMemory).Errorf("%s cannot be reached from here: %s. Check the network path: "+
		"a private server needs Trimtab in its network or a tunnel, and a rule that lets it in", s.Address, why)
}

func awaitWriter(why string) error {
	return kind.NotYet.For(writerPatience).Errorf("%w: %s", kind.ErrNoWriter, why)
}
