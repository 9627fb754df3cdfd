package sim

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Signature is the Authorization header of an AWS request.
type Signature struct {
	AccessKey, Region, Service string

	headers []string
	digest  string
}

// ParseSignature reads a request's Signature Version 4 header.
func ParseSignature(r *http.Request) (Signature, bool) {
	rest, ok := strings.CutPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=")
	credential, rest, _ := strings.Cut(rest, ",")
	_, rest, _ = strings.Cut(rest, "SignedHeaders=")
	headers, rest, _ := strings.Cut(rest, ",")
	_, digest, _ := strings.Cut(rest, "Signature=")
	parts := strings.Split(credential, "/")
	n := len(parts)
	if !ok || n < 5 {
		return Signature{}, false
	}
	return Signature{strings.Join(parts[:n-4], "/"), parts[n-3], parts[n-2], strings.Split(headers, ";"), digest}, true
}

// madeWith signs the same request again, and reports whether that gives the same digest.
func (s Signature) madeWith(key *Credentials, r *http.Request, body []byte) bool {
	again := &http.Request{Method: r.Method, URL: new(*r.URL), Host: r.Host, Header: http.Header{}}
	for name, values := range r.Header {
		if name != "Content-Length" && slices.Contains(s.headers, strings.ToLower(name)) {
			again.Header[name] = slices.Clone(values)
		}
	}
	if slices.Contains(s.headers, "content-length") {
		again.ContentLength = r.ContentLength
	}
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if err != nil {
		return false
	}
	sum := sha256.Sum256(body)
	secret := aws.Credentials{AccessKeyID: key.AccessKeyID, SecretAccessKey: key.SecretAccessKey, SessionToken: key.SessionToken}
	err = v4.NewSigner().SignHTTP(r.Context(), secret, again, hex.EncodeToString(sum[:]), s.Service, s.Region, at)
	expected, _ := ParseSignature(again)
	return err == nil && expected.digest == s.digest
}

// identify fills in a call's caller, and says why the call is refused, if it is.
func (w *World) identify(r *http.Request, body []byte, c *Call) (refusal *Refusal) {
	sig, signed := ParseSignature(r)
	if !signed {
		c.AccessKey = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if w.enforcing.Load() {
			_ = w.Do(func() { refusal = w.authorize(c) }) // The call's own Do reports a state that cannot be used.
		}
		return refusal
	}
	c.Caller = Caller{Account: DefaultAccount, Region: sig.Region, AccessKey: sig.AccessKey}
	err := w.Do(func() {
		key := w.credentials.Get("", sig.AccessKey)
		if key != nil {
			c.Account, c.ARN = key.Account, key.ARN
			refusal = w.use(key, sig.madeWith(key, r, body))
		}
		if c.ARN == "" {
			c.ARN = c.GlobalARN("iam", "root")
		}
		if refusal == nil {
			refusal = w.authorize(c)
		}
	})
	if err != nil {
		return &Refusal{Failure: ServerError, Message: err.Error()}
	}
	return refusal
}

func (w *World) use(key *Credentials, signed bool) *Refusal {
	switch {
	case key.Disabled, !w.Reached(key.NotBefore):
		return &Refusal{Failure: BadCredentials, Message: "The security token included in the request is invalid."}
	case !signed:
		return &Refusal{Code: "SignatureDoesNotMatch", Status: http.StatusForbidden, Message: "The signature does not match. Check the secret access key."}
	case !key.Expires.IsZero() && w.Reached(key.Expires):
		return &Refusal{Failure: ExpiredCredentials, Message: "The security token included in the request is expired."}
	}
	if w.Reached(key.LastUsed.Add(time.Hour)) {
		key.LastUsed = w.Now()
		w.credentials.Put("", key.AccessKeyID, key)
	}
	return nil
}
