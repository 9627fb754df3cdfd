package gcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// maxMessage bounds what a condition quotes of Google's answer.
const maxMessage = 600

// IsNotFound reports whether err is Compute Engine's own word that something
// does not exist. A bare 404, as from a proxy, is not.
func IsNotFound(err error) bool { return IsAbsent(err, "notFound", "NOT_FOUND") }

// IsAbsent reports whether err is a 404 with one of a service's own reasons.
func IsAbsent(err error, reasons ...string) bool {
	e, ok := errors.AsType[*googleapi.Error](err)
	return ok && e.Code == http.StatusNotFound && slices.Contains(reasons, reason(e))
}

// Classify gives an error from a Google client the verdict and cure of its row in
// ErrorTables, and a text that is short and the same each time.
func Classify(err error) error {
	if err == nil || errors.Is(err, kind.ErrNotFound) {
		return err
	}
	row, text := kind.ErrorRow{Class: kind.Passing}, err.Error()
	if e, ok := errors.AsType[*url.Error](err); ok {
		text = strings.Replace(text, e.Error(), describeTransport(e), 1)
	}
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var short string
		row.Class, short = classifyToken(e)
		text = strings.Replace(text, e.Error(), short, 1)
	} else if e, ok := errors.AsType[*googleapi.Error](err); ok {
		row = rowOf(e)
		text = strings.Replace(text, e.Error(), describe(e), 1)
	}
	if e, ok := errors.AsType[*kind.Error](err); ok {
		row = kind.ErrorRow{Class: e.Class, Patience: e.Patience}
	}
	return &kind.Error{Verdict: row.Verdict(), Err: &reworded{text: row.Explain(text), cause: err}}
}

// OperationError is the failure of an operation, which arrives with HTTP 200.
// status is the HTTP status that it stands for, if it names one.
func OperationError(status int, code, message string) error {
	row := kind.RowFor(kind.Answer{Status: status, Code: code, Message: message}, ErrorTables()...)
	return row.Verdict().Errorf("%s", row.Explain(cmp.Or(code, "failed")+": "+Quote(message)))
}

// Quote makes Google's text fit for a condition and a terminal: one bounded
// line, without the help token that differs on every attempt.
func Quote(message string) string {
	message, _, _ = strings.Cut(message, "Help Token:")
	words := strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.*s", maxMessage, strings.Join(words, " "))
}

type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.cause }

func rowOf(e *googleapi.Error) kind.ErrorRow {
	if code := reason(e); code != "" {
		return kind.RowFor(kind.Answer{Status: e.Code, Code: code, Message: e.Message}, ErrorTables()...)
	}
	return kind.ErrorRow{Class: classOfStranger(e.Code)}
}

// classOfStranger is for an answer that is not Google's, but that of something on the way.
func classOfStranger(status int) kind.Class {
	if status == http.StatusTooManyRequests {
		return kind.Throttled
	}
	return kind.Passing
}

// reason is Compute Engine's reason, or else the newer APIs' status.
func reason(e *googleapi.Error) string {
	if len(e.Errors) > 0 {
		return e.Errors[0].Reason
	}
	var body struct {
		Error struct{ Status string }
	}
	_ = json.Unmarshal([]byte(e.Body), &body) // An HTML page has no reason.
	return body.Error.Status
}

func describe(e *googleapi.Error) string {
	if code := reason(e); code != "" {
		return Quote(code + ": " + e.Message)
	}
	return fmt.Sprintf("HTTP %d with a body that is not Google's: check the endpoint and any proxy", e.Code)
}

// describeTransport leaves out the request id in the URL and the local port.
func describeTransport(e *url.Error) string {
	if _, ours := errors.AsType[*kind.Error](e.Err); ours {
		return e.Err.Error()
	}
	cause := e.Err
	if op, ok := errors.AsType[*net.OpError](cause); ok {
		cause = op.Err
	}
	if dns, ok := errors.AsType[*net.DNSError](cause); ok {
		return "look up " + dns.Name + ": the name does not resolve"
	}
	if u, err := url.Parse(e.URL); err == nil {
		return "call " + u.Host + ": " + cause.Error()
	}
	return cause.Error()
}

func classifyToken(e *oauth2.RetrieveError) (kind.Class, string) {
	var body struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(e.Body, &body) // An HTML page has neither.
	status := e.Response.StatusCode
	if body.Error == "" || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		return classOfStranger(status), fmt.Sprintf("the token endpoint answered HTTP %d", status)
	}
	return kind.Denied, "Google refused the credentials: " + Quote(body.Error+": "+body.Description)
}
