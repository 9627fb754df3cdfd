package aws

import (
	"context"
	"maps"
	"net"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// dialTimeout turns a black hole into an error within seconds.
	dialTimeout = 3 * time.Second
	// callTimeout is far above what AWS takes for its largest page.
	callTimeout = 30 * time.Second
	// signInTimeout covers a chain of roles, with retries.
	signInTimeout = 10 * time.Second

	// A failure to sign in is remembered briefly at first, because new keys and
	// roles start to work within seconds.
	minFailureMemory = 500 * time.Millisecond
	maxFailureMemory = 8 * time.Second
	// keyLifetime is how long credentials without an expiry go unchecked.
	keyLifetime = 15 * time.Minute
	// renewEarly leaves a session that was just handed out time for its calls.
	renewEarly = 2 * time.Minute
	// rejectedLifetime bounds the sign-ins while STS accepts a key that another service has yet to hear of.
	rejectedLifetime = 2 * time.Second
	// unusedLifetime drops the sessions of edited or deleted configs.
	unusedLifetime = time.Hour
)

var regionPattern = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Options apply to all sessions of a Connector.
type Options struct {
	// SandboxURL receives every call. Nothing is then read from the environment.
	SandboxURL string
	// ReadOnly fails every write before it is sent.
	ReadOnly bool
	// Gate may be nil.
	Gate kind.Gate
	// Budgets paces and counts the calls. The default is a new pool.
	Budgets *budget.Pool
}

// Connector makes and caches sessions.
type Connector struct {
	options Options
	http    *awshttp.BuildableClient
	now     func() time.Time

	lastKeys atomic.Pointer[parsedKeys]

	mu     sync.Mutex
	logins map[loginKey]*login
}

type loginKey struct{ settings, region string }

// A login is the latest attempt to sign in with some settings.
type login struct {
	session  *Session
	err      error
	retryAt  time.Time     // no attempt is made before, after a failure
	memory   time.Duration // how long the last failure was remembered
	used     time.Time
	inFlight chan struct{} // closed when the attempt under way ends
}

// current reports whether the login's session or error can be handed out.
func (l *login) current(now time.Time) bool {
	// While a failure is tried again the others do not queue behind it.
	return now.Before(l.retryAt) || (l.inFlight != nil && l.memory > 0) || (l.session != nil && !l.session.due(now))
}

// NewConnector returns a Connector without sessions.
func NewConnector(o Options) *Connector {
	if o.Budgets == nil {
		o.Budgets = budget.NewPool()
	}
	return &Connector{
		options: o,
		now:     func() time.Time { return time.Now().Round(0) },
		logins:  map[loginKey]*login{},
		http: awshttp.NewBuildableClient().WithTimeout(callTimeout).
			WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout }).
			WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = t.MaxIdleConns }),
	}
}

// Session signs in, or returns the session or the failure of a recent attempt.
// An empty region means a global service, or the default region.
func (c *Connector) Session(ctx context.Context, s Settings, region string) (*Session, error) {
	if err := CheckRegion(region); err != nil {
		return nil, err
	}
	key := loginKey{s.fingerprint(), region}
	for {
		c.mu.Lock()
		l := c.login(key)
		l.used = c.now()
		seen, current := *l, l.current(l.used)
		if !current && l.inFlight == nil {
			l.inFlight = make(chan struct{})
		}
		c.mu.Unlock()

		if current {
			return seen.session, seen.err
		}
		if seen.inFlight == nil {
			return c.renew(ctx, l, s, key)
		}
		select {
		case <-seen.inFlight:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Connector) login(key loginKey) *login {
	if c.logins[key] == nil {
		maps.DeleteFunc(c.logins, func(_ loginKey, l *login) bool {
			return l.inFlight == nil && c.now().Sub(l.used) > unusedLifetime
		})
		c.logins[key] = &login{}
	}
	return c.logins[key]
}

func (c *Connector) renew(ctx context.Context, l *login, s Settings, key loginKey) (*Session, error) {
	attempt, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	session, err := c.signIn(attempt, s, key)

	c.mu.Lock()
	defer c.mu.Unlock()
	close(l.inFlight)
	l.inFlight = nil
	now := c.now()
	switch {
	case err == nil:
		*l = login{session: session, used: now}
		return session, nil
	case ctx.Err() != nil: // A caller that gave up says nothing about the credentials.
		return nil, err
	}
	l.memory = min(max(2*l.memory, minFailureMemory), maxFailureMemory)
	l.retryAt = now.Add(l.memory)
	// A bad moment of STS is no reason to give up credentials that work.
	if l.session == nil || !l.session.works(l.retryAt) || !kind.ClassOf(err).Transient() {
		l.session, l.err = nil, err
	}
	return l.session, l.err
}
