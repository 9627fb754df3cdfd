package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const scope = "https://www.googleapis.com/auth/cloud-platform"

// bearerToken is RFC 6750's syntax. Text that fails it must not reach a header.
var bearerToken = regexp.MustCompile(`^[A-Za-z0-9._~+/-]+=*$`)

// identity is what credentials come to.
type identity struct {
	// tokens is nil without authentication.
	tokens  oauth2.TokenSource
	project string
	// quotaProject is billed for the calls of a user, who has no project.
	quotaProject string
}

// credentialFile holds the members of credential JSON that we look at ourselves.
type credentialFile struct {
	Type         google.CredentialsType `json:"type"`
	TokenURI     string                 `json:"token_uri"`
	QuotaProject string                 `json:"quota_project_id"`
	// The library takes a file with either of these for an OAuth client's,
	// whatever its type, and uses the URLs inside.
	Web       json.RawMessage `json:"web"`
	Installed json.RawMessage `json:"installed"`
}

// identify reads the credentials. It fetches no token.
func identify(ctx context.Context, s Settings) (identity, error) {
	// Tokens are refreshed long after the call that made the session has ended.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, httpClient(http.DefaultTransport))
	text := strings.TrimSpace(string(s.Credentials))
	switch {
	case s.WithoutAuthentication:
		var file struct {
			Project string `json:"project_id"`
		}
		_ = json.Unmarshal([]byte(text), &file) // Only a default for the project is wanted.
		return identity{project: file.Project}, nil
	case s.ApplicationDefault && s.Restricted:
		return identity{}, kind.Invalid.Errorf("a namespaced ProviderConfig cannot use the controller's own identity: give it a Secret")
	case s.ApplicationDefault:
		creds, err := google.FindDefaultCredentials(ctx, scope)
		if err != nil {
			return identity{}, kind.Denied.Errorf("find Google's application default credentials: %w", err)
		}
		return identityOf(creds), nil
	case text == "":
		return identity{}, kind.Blocked.Errorf("the Google credentials are empty: give a service account key in JSON, or an access token")
	case bearerToken.MatchString(text):
		return identity{tokens: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: text})}, nil
	}
	return identifyJSON(ctx, []byte(text), s.Restricted)
}

func identifyJSON(ctx context.Context, data []byte, restricted bool) (identity, error) {
	var file credentialFile
	if json.Unmarshal(data, &file) != nil {
		// The parser's message would quote a part of the secret.
		return identity{}, kind.Blocked.Errorf("the Google credentials are neither valid JSON nor an access token")
	}
	if file.Web != nil || file.Installed != nil {
		return identity{}, kind.Blocked.Errorf("the Google credentials are an OAuth client's: give a service account key")
	}
	if restricted {
		if err := file.selfContained(); err != nil {
			return identity{}, kind.Invalid.Wrap(err)
		}
	}
	creds, err := google.CredentialsFromJSONWithType(ctx, data, file.Type, scope)
	if err != nil {
		return identity{}, kind.Blocked.Errorf("read the Google credentials: %w", err)
	}
	return identityOf(creds), nil
}

// selfContained refuses credentials that would have the controller read a
// file, run a command or call a URL of the author's choice.
func (f credentialFile) selfContained() error {
	if f.Type != google.ServiceAccount && f.Type != google.AuthorizedUser {
		return errors.New("a namespaced ProviderConfig takes only Google credentials of type service_account or authorized_user, " +
			"or an access token: other types can name a file, URL or command")
	}
	if !slices.Contains([]string{"", google.JWTTokenURL, "https://accounts.google.com/o/oauth2/token"}, f.TokenURI) {
		return fmt.Errorf("the credentials of a namespaced ProviderConfig cannot name a URL: token_uri must be %s", google.JWTTokenURL)
	}
	return nil
}

// reachesOut reports whether credentials are JSON that is not self-contained.
func reachesOut(credentials kind.Secret) bool {
	var file credentialFile
	return json.Unmarshal([]byte(strings.TrimSpace(string(credentials))), &file) == nil && file.selfContained() != nil
}

func identityOf(creds *google.Credentials) identity {
	var file credentialFile
	_ = json.Unmarshal(creds.JSON, &file) // The metadata server's credentials have no file.
	return identity{tokens: creds.TokenSource, project: creds.ProjectID, quotaProject: file.QuotaProject}
}
