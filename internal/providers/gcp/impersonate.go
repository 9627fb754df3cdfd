package gcp

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// accountName is a service account's e-mail address or number, which becomes a part of a URL.
var accountName = regexp.MustCompile(`^(?:[\w.+-]+@[\w.-]+|\d+)$`)

// impersonate returns the identity of s.Impersonate, reached with the tokens of id.
func (id identity) impersonate(ctx context.Context, s Settings, root string) (identity, error) {
	for _, account := range append([]string{s.Impersonate}, s.Delegates...) {
		if !accountName.MatchString(account) {
			return identity{}, kind.Blocked.Errorf("impersonateServiceAccount: %q is not a service account's e-mail address", account)
		}
	}
	source := &impersonation{account: s.Impersonate, next: id.authorize(http.DefaultTransport)}
	// Given a client, the library does not look for the process's own credentials.
	options := []option.ClientOption{option.WithHTTPClient(httpClient(source))}
	if root != "" {
		options = append(options, option.WithEndpoint(root))
	}
	var err error
	source.tokens, err = impersonate.CredentialsTokenSource(ctx,
		impersonate.CredentialsConfig{TargetPrincipal: s.Impersonate, Delegates: s.Delegates, Scopes: []string{scope}}, options...)
	return identity{tokens: source, project: id.project}, err
}

// impersonation is the library's token source with errors that can be classified.
// The library reduces a failure to text, so this is its transport too, and keeps the original.
type impersonation struct {
	account string
	tokens  oauth2.TokenSource
	next    http.RoundTripper

	mu      sync.Mutex
	failure error
}

func (i *impersonation) Token() (*oauth2.Token, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.failure = nil
	token, err := i.tokens.Token()
	if err == nil {
		return token, nil
	}
	if i.failure != nil {
		err = i.failure
	}
	// Not wrapped, so that a 404 from here is never taken for the resource's.
	err = Classify(err)
	return nil, kind.VerdictOf(err).Errorf("impersonate %s: %s", i.account, err.Error())
}

// RoundTrip runs only within Token, which holds the lock.
func (i *impersonation) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := i.next.RoundTrip(r)
	if err != nil {
		i.failure = &url.Error{Op: r.Method, URL: r.URL.String(), Err: err}
		return nil, err
	}
	if i.failure = googleapi.CheckResponse(resp); i.failure != nil {
		_ = resp.Body.Close() // CheckResponse has read it.
		return nil, i.failure
	}
	return resp, nil
}
