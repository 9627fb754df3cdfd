package gcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// callTimeout is ample, since a write only starts an operation.
	callTimeout = 30 * time.Second
	// maxErrorBody is far above any error of Google's.
	maxErrorBody = 64 << 10
)

// These find a call's collection, its resource's name and its method.
var (
	computeCall = regexp.MustCompile(`/compute/v1/projects/[^/]+/(?:global|aggregated|regions/[^/]+)/(\w+)(/[^/]+)?(?:/(\w+))?$`)
	sqlCall     = regexp.MustCompile(`/v1/(?:projects/[^/]+/(instances|operations|backups)|flags)(/[^/]+)?(?:/(\w+))?$`)
)

// httpClient follows no redirect, which would take the token elsewhere.
func httpClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		Timeout:       callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// authorize makes the calls as id.
func (id identity) authorize(next http.RoundTripper) http.RoundTripper {
	if id.tokens == nil {
		return next
	}
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		token, err := id.token(r.Context())
		if err != nil {
			return refuse(r, err)
		}
		r = r.Clone(r.Context())
		token.SetAuthHeader(r)
		if id.quotaProject != "" {
			r.Header.Set("X-Goog-User-Project", id.quotaProject)
		}
		return next.RoundTrip(r)
	})
}

// token stops waiting when ctx ends. A token source takes no context, so its
// fetch runs on until it is answered or reaches callTimeout.
func (id identity) token(ctx context.Context) (*oauth2.Token, error) {
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = id.tokens.Token()
		done <- err
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return nil, kind.Passing.Errorf("get a Google access token: %w", ctx.Err())
	}
}

// refuse ends a round trip without sending the request.
func refuse(r *http.Request, err error) (*http.Response, error) {
	if r.Body != nil {
		_ = r.Body.Close() // It is a buffer.
	}
	return nil, err
}

// meter paces and counts a project's calls.
type meter struct {
	next     http.RoundTripper
	budget   *budget.Budget
	readOnly bool
	gate     kind.Gate
	clock    *cloudClock
}

func (m *meter) RoundTrip(r *http.Request) (*http.Response, error) {
	service, operation := nameCall(r)
	if m.readOnly && r.Method != http.MethodGet {
		return refuse(r, kind.Invalid.Errorf("%s is a write, and this session is read-only", operation))
	}
	if err := m.budget.Wait(r.Context()); err != nil {
		return refuse(r, err)
	}
	if r.Method != http.MethodGet {
		if err := kind.Pass(r.Context(), m.gate); err != nil {
			return refuse(r, err)
		}
	}
	resp, err := m.next.RoundTrip(r)
	outcome := budget.Failed
	if err == nil {
		m.clock.read(resp)
		outcome = outcomeOf(resp)
	}
	m.budget.Record(service, operation, outcome)
	return resp, err
}

// outcomeOf has to read an error's body, since only the reason tells a rate limit from a denial.
func outcomeOf(resp *http.Response) budget.Outcome {
	if resp.StatusCode < http.StatusMultipleChoices {
		return budget.Succeeded
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // A broken body is an error without a reason.
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if e, ok := errors.AsType[*googleapi.Error](googleapi.CheckResponseWithBody(resp, body)); ok && rowOf(e).Class == kind.Throttled {
		return budget.Throttled
	}
	return budget.Failed
}

// nameCall names a request for the metrics, with no resource's name in it.
func nameCall(r *http.Request) (service, operation string) {
	path := r.URL.Path
	verb := map[string]string{
		http.MethodGet: "get", http.MethodPost: "insert", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete",
	}[r.Method]
	service, m := "compute", computeCall.FindStringSubmatch(path)
	if m == nil {
		service, m = "sqladmin", sqlCall.FindStringSubmatch(path)
	}
	if m != nil {
		switch collection, name, method := cmp.Or(m[1], "flags"), m[2], m[3]; {
		case method == "users":
			return service, method + "." + verb
		case method != "":
			return service, collection + "." + method
		case name == "" && r.Method == http.MethodGet:
			return service, collection + ".list"
		default:
			return service, collection + "." + verb
		}
	}
	switch {
	case strings.Contains(path, "/v1/projects/"):
		return "cloudresourcemanager", "projects.get"
	case strings.Contains(path, "/v1/operations/"):
		return "servicenetworking", "operations.get"
	case r.Method == http.MethodGet:
		verb = "list"
	case r.Method == http.MethodPost && strings.Contains(path, "/connections/"):
		verb = "delete"
	}
	return "servicenetworking", "connections." + verb
}
