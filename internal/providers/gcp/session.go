// Package gcp connects to Google Cloud: credentials, clients, pacing, error
// classes, and the spellings that its kinds share.
package gcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/servicenetworking/v1"
	"google.golang.org/api/sqladmin/v1"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const computePath = "compute/v1/"

// projectID allows for the domain that old projects have in front.
var projectID = regexp.MustCompile(`^(?:[a-z0-9][-a-z0-9.]*:)?[a-z][-a-z0-9]*$`)

// Settings say how to reach a project. WithoutAuthentication takes precedence
// over ApplicationDefault, and that over Credentials.
type Settings struct {
	// Identity tells the config that these settings came from apart from others.
	Identity string
	// Project is the project's id. By default it is that of the credentials.
	Project string

	// Credentials are a credential file's JSON, or an access token.
	Credentials kind.Secret
	// ApplicationDefault uses the process's own Google identity.
	ApplicationDefault bool
	// WithoutAuthentication sends no token.
	WithoutAuthentication bool
	// Impersonate is the service account to act as, through the chain of Delegates.
	Impersonate string
	Delegates   []string

	// Endpoint takes the calls to every API. It may end in /compute/v1/.
	Endpoint string
	// ReadOnly makes each write fail before it is sent.
	ReadOnly bool
	// Gate may be nil.
	Gate kind.Gate
	// Restricted is for a tenant's settings. They cannot use the process's
	// identity, and their credentials cannot name a file, URL or command.
	Restricted bool
	// Budgets paces and counts the calls. By default the session has a pool of its own.
	Budgets *budget.Pool
}

// Session reaches one project with one identity. It is safe for concurrent use.
type Session struct {
	*learnt

	Project string
	// Region is empty for a session that reaches the whole project.
	Region            string
	Compute           *compute.Service
	ServiceNetworking *servicenetworking.APIService
	SQL               *sqladmin.Service

	projects *cloudresourcemanager.Service
	key      string
}

// learnt is what a session remembers of Google's answers, in all its regions.
type learnt struct {
	cloudClock

	number atomic.Int64
	// accepted is when Google last accepted the credentials in a check.
	accepted atomic.Pointer[time.Time]
	// onlineFlags holds a []string for each database version.
	onlineFlags sync.Map
}

// NewSession checks the settings and makes the clients. It calls nothing,
// unless the search for application default credentials does.
func NewSession(ctx context.Context, settings Settings) (*Session, error) {
	root, err := endpointRoot(settings.Endpoint)
	if err != nil {
		return nil, err
	}
	id, err := identify(ctx, settings)
	if err == nil && settings.Impersonate != "" {
		id, err = id.impersonate(ctx, settings, root)
	}
	if err != nil {
		return nil, err
	}
	s := &Session{learnt: &learnt{}, Project: cmp.Or(settings.Project, id.project)}
	if s.Project == "" {
		return nil, kind.Blocked.Errorf("the Google credentials name no project: set projectID in a ProviderConfig")
	}
	if !projectID.MatchString(s.Project) {
		return nil, kind.Blocked.Errorf("projectID: %q is not a project's id, such as shop-prod-123: its name or number will not do", s.Project)
	}
	s.key = fmt.Sprintf("%s/%s/%x", settings.Identity, s.Project, sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %t %t",
		string(settings.Credentials), settings.Impersonate, settings.Delegates, root, settings.ApplicationDefault, settings.WithoutAuthentication)))

	calls := &meter{
		next:     id.authorize(http.DefaultTransport),
		budget:   cmp.Or(settings.Budgets, budget.NewPool()).For(providerName, s.Location()),
		readOnly: settings.ReadOnly,
		gate:     settings.Gate,
		clock:    &s.cloudClock,
	}
	return s, s.connect(ctx, httpClient(calls), root)
}

func (s *Session) connect(ctx context.Context, client *http.Client, root string) error {
	var errs [4]error
	s.Compute, errs[0] = compute.NewService(ctx, option.WithHTTPClient(client))
	s.ServiceNetworking, errs[1] = servicenetworking.NewService(ctx, option.WithHTTPClient(client))
	s.projects, errs[2] = cloudresourcemanager.NewService(ctx, option.WithHTTPClient(client))
	s.SQL, errs[3] = sqladmin.NewService(ctx, option.WithHTTPClient(client))
	if err := errors.Join(errs[:]...); err != nil {
		return fmt.Errorf("make the Google clients: %w", err)
	}
	if root != "" {
		s.Compute.BasePath, s.ServiceNetworking.BasePath, s.projects.BasePath, s.SQL.BasePath = root+computePath, root, root, root
	}
	return nil
}

// endpointRoot returns the URL, ending in a slash, that the APIs' paths follow.
func endpointRoot(endpoint string) (string, error) {
	if endpoint == "" {
		return "", nil
	}
	u, err := url.Parse(endpoint)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || strings.ContainsAny(endpoint, "?#") {
		return "", kind.Blocked.Errorf("clientOptions.endpoint: give an http or https URL with no user, query or fragment")
	}
	return strings.TrimSuffix(strings.TrimRight(endpoint, "/")+"/", computePath), nil
}

// In returns the session for the resources of one region. It shares the project's budget of calls.
func (s *Session) In(region string) *Session {
	regional := *s
	regional.Region = region
	return &regional
}

// Location is the session's project, and its region if it has one.
func (s *Session) Location() kind.Location {
	return kind.Location{Account: s.Project, Region: s.Region}
}

// DefaultRegion is empty: a spec has to name its region.
func (s *Session) DefaultRegion() string { return "" }

// Regions lists none, since one list covers the whole project for every Google kind.
func (s *Session) Regions(context.Context) ([]string, error) { return nil, nil }

// Key is the same for sessions that are sure to see the same resources.
func (s *Session) Key() string { return s.key + s.Region }

// Check makes one read to see whether Google accepts the credentials. They
// need not have the right to that read.
func (s *Session) Check(ctx context.Context) error {
	_, err := s.Compute.Networks.List(s.Project).MaxResults(1).Context(ctx).Do()
	if e, ok := errors.AsType[*googleapi.Error](err); ok && reason(e) == "forbidden" {
		return nil
	}
	return Classify(err)
}

// ProjectNumber looks the project's number up once.
func (s *Session) ProjectNumber(ctx context.Context) (string, error) {
	if s.number.Load() == 0 {
		project, err := s.projects.Projects.Get(s.Project).Context(ctx).Do()
		if err != nil {
			return "", fmt.Errorf("look up the number of project %s: %w", s.Project, err)
		}
		s.number.Store(project.ProjectNumber)
	}
	return strconv.FormatInt(s.number.Load(), 10), nil
}

// OnlineFlags looks up, once, the flags of a database version that Cloud SQL changes without a restart.
func (s *Session) OnlineFlags(ctx context.Context, version string) ([]string, error) {
	if names, known := s.onlineFlags.Load(version); known {
		return names.([]string), nil
	}
	out, err := s.SQL.Flags.List().DatabaseVersion(version).Context(ctx).Do()
	if err != nil {
		return nil, fmt.Errorf("list the flags of %s: %w", version, err)
	}
	var names []string
	for _, flag := range out.Items {
		if !flag.RequiresRestart {
			names = append(names, flag.Name)
		}
	}
	s.onlineFlags.Store(version, names)
	return names, nil
}
