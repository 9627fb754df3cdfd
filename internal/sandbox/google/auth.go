package google

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	// TokenPath is where a service account's signed assertion buys an access token.
	TokenPath = "/token"
	// TokenLifetime is how long an access token works.
	TokenLifetime = time.Hour
)

type token struct {
	Principal string
	Expires   time.Time
}

type serviceAccount struct{ PublicKey []byte }

// authenticate refuses only a token of ours that has expired, so that any client works without setup.
func (s *Service) authenticate(bearer string) *problem {
	if t := s.tokens.Get(everywhere, bearer); t != nil && s.world.Reached(t.Expires) {
		return &problem{http.StatusUnauthorized, "authError", "Request had invalid authentication credentials."}
	}
	return nil
}

func (s *Service) issue(principal string) (string, time.Time) {
	bearer, expires := "ya29."+sim.RandomID(26), s.world.Now().Add(TokenLifetime)
	s.tokens.Put(everywhere, bearer, &token{principal, expires})
	return bearer, expires
}

// exchangeAssertion checks the signature if the sandbox made the account's key.
func (s *Service) exchangeAssertion(c call) sim.Response {
	refuse := func(why string) sim.Response {
		return (&problem{http.StatusBadRequest, "invalid_grant", why}).answer("oauth2")
	}
	form, _ := url.ParseQuery(c.Body) // What is malformed is missing below.
	parts := strings.Split(form.Get("assertion"), ".")
	if form.Get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" || len(parts) != 3 {
		return refuse("The sandbox takes only a service account's JWT.")
	}
	var claims struct{ Iss string }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Iss == "" {
		return refuse("Invalid JWT.")
	}
	if account := s.accounts.Get(everywhere, claims.Iss); account != nil && !account.signed(parts[0]+"."+parts[1], parts[2]) {
		return refuse("Invalid JWT Signature.")
	}
	bearer, _ := s.issue(claims.Iss)
	return sim.JSON(http.StatusOK, struct {
		Token   string `json:"access_token"`
		Type    string `json:"token_type"`
		Seconds int    `json:"expires_in"`
	}{bearer, "Bearer", int(TokenLifetime.Seconds())})
}

func (a *serviceAccount) signed(text, signature string) bool {
	key, keyErr := x509.ParsePKCS1PublicKey(a.PublicKey)
	raw, err := base64.RawURLEncoding.DecodeString(signature)
	sum := sha256.Sum256([]byte(text))
	return keyErr == nil && err == nil && rsa.VerifyPKCS1v15(key, crypto.SHA256, sum[:], raw) == nil
}

func (s *Service) generateAccessToken(c call) sim.Response {
	email, ok := strings.CutSuffix(c.name, ":generateAccessToken")
	if !ok {
		return unknownMethod(c)
	}
	var in struct{ Scope []string }
	if p := c.decode(&in); p != nil {
		return p.rpc()
	}
	if len(in.Scope) == 0 {
		return invalid("scope", "", "At least one is required.").rpc()
	}
	bearer, expires := s.issue(email)
	return sim.JSON(http.StatusOK, map[string]string{"accessToken": bearer, "expireTime": expires.Format(time.RFC3339)})
}

// NewKey returns the key file of a service account, which signs in at the
// sandbox with this URL. The account's earlier key stops working.
func (s *Service) NewKey(sandboxURL, project, email string) ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	if err := s.world.Do(func() {
		s.accounts.Put(everywhere, email, &serviceAccount{x509.MarshalPKCS1PublicKey(&key.PublicKey)})
	}); err != nil {
		return nil, err
	}
	return json.MarshalIndent(map[string]string{
		"type":         "service_account",
		"project_id":   project,
		"client_email": email,
		"private_key":  string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		"token_uri":    sandboxURL + TokenPath,
	}, "", "  ")
}

// Principal is the service account that a call's token was issued to, if the sandbox issued it.
func (s *Service) Principal(c sim.Call) (email string, err error) {
	err = s.world.Do(func() {
		if t := s.tokens.Get(everywhere, c.AccessKey); t != nil {
			email = t.Principal
		}
	})
	return email, err
}
