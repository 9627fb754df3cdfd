package aws

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// maxMessage bounds what a condition quotes of the cloud's answer.
const maxMessage = 600

// HasCode reports whether AWS answered with one of the error codes.
func HasCode(err error, codes ...string) bool { return slices.Contains(codes, code(err)) }

// Classify gives an SDK error the verdict and cure of its row in ErrorTables, and a
// short, stable text. The words that callers wrapped around it stay. A class that
// they gave it replaces the whole row.
func Classify(err error) error {
	if err == nil || errors.Is(err, kind.ErrNotFound) {
		return err
	}
	text := err.Error()
	if op, ok := errors.AsType[*smithy.OperationError](err); ok {
		text = strings.Replace(text, op.Error(), cause(op.Err), 1)
	}
	row := rowOf(err)
	return &kind.Error{Verdict: row.Verdict(), Err: reworded{row.Explain(text), err}}
}

type reworded struct {
	text string
	err  error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.err }

// code returns AWS's error code. An HTML error page has none.
func code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorCode() != "UnknownError" {
		return api.ErrorCode()
	}
	return ""
}

func status(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

func failedService(err error) string {
	if op, ok := errors.AsType[*smithy.OperationError](err); ok {
		return op.Service()
	}
	return ""
}

func rowOf(err error) kind.ErrorRow {
	if classed, ok := errors.AsType[*kind.Error](err); ok {
		return kind.ErrorRow{Class: classed.Class, Patience: classed.Patience}
	}
	if _, ok := errors.AsType[smithy.InvalidParamsError](err); ok {
		return kind.ErrorRow{Class: kind.Invalid}
	}
	service, operation := "", ""
	if op, ok := errors.AsType[*smithy.OperationError](err); ok {
		service, operation = op.Service(), op.Operation()
	}
	row := rowOfCall(service, operation, err)
	if _, published := errors.AsType[asPublished](err); published && row.Class == kind.Denied {
		row.Patience = Lag // The key, the role or its policies may have yet to spread.
	}
	return row
}

// rowOfCall looks up AWS's answer to a call. An error with no code is not AWS's answer.
func rowOfCall(service, operation string, err error) kind.ErrorRow {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok || code(err) == "" {
		return kind.ErrorRow{Class: kind.Passing}
	}
	answer := kind.Answer{Operation: operation, Status: status(err), Code: api.ErrorCode(), Message: api.ErrorMessage()}
	return kind.RowFor(answer, errorsOf(service), commonErrors())
}

// unreachable reports whether no connection came about, so that nothing was sent.
func unreachable(err error) bool {
	dial, ok := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || (ok && (dial.Op == "dial" || dial.Op == "proxyconnect"))
}

// cause says what went wrong, without request ids, attempts or local ports.
func cause(err error) string {
	if classed, ok := errors.AsType[*kind.Error](err); ok {
		return classed.Error()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok && code(err) != "" {
		// Of a wrong signature AWS quotes the whole request, session token included.
		message, _, _ := strings.Cut(api.ErrorMessage(), "The Canonical String")
		return strings.TrimSuffix(api.ErrorCode()+": "+oneLine(message), ": ")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return transportCause(request)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return "AWS did not answer in time"
	case status(err) != 0:
		return fmt.Sprintf("the endpoint answered HTTP %d with something other than an AWS response", status(err))
	}
	return oneLine(err.Error())
}

func transportCause(request *url.Error) string {
	host := "the endpoint"
	if u, err := url.Parse(request.URL); err == nil {
		host = u.Host
	}
	if dns, ok := errors.AsType[*net.DNSError](request); ok && !dns.IsTimeout {
		return "cannot reach " + host + ": its name does not resolve"
	}
	reason := request.Err
	if op, ok := errors.AsType[*net.OpError](request); ok {
		reason = op.Err
	}
	switch {
	case request.Timeout(), errors.Is(request, context.Canceled):
		return host + " did not answer in time"
	case unreachable(request):
		return fmt.Sprintf("cannot reach %s: %v", host, reason)
	}
	return "the connection to " + host + " broke before an answer came"
}

// oneLine makes a stranger's text fit for a condition and a terminal.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.*s", maxMessage, strings.TrimSuffix(strings.Join(words, " "), "."))
}
