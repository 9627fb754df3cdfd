// Package ram simulates AWS Resource Access Manager: shares, their asynchronous
// associations, invitations between accounts, and permissions.
package ram

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	maxPage  = 500
	maxToken = 64
)

// Service is the simulated RAM of all accounts and regions.
type Service struct {
	world      *sim.World
	shares     *sim.Table[share]  // by the owner's scope and the ARN
	tokens     *sim.Table[replay] // by the caller's scope and the client token
	members    *sim.Table[member] // by account, in the empty scope
	failures   *sim.Table[string] // the message for an entity whose associations fail
	operations map[string]operation
}

// New declares the service's tables in w.
func New(w *sim.World) *Service {
	s := &Service{
		world:      w,
		shares:     sim.NewTable[share](w, "ram/shares").Lagging(),
		tokens:     sim.NewTable[replay](w, "ram/tokens"),
		members:    sim.NewTable[member](w, "ram/members"),
		failures:   sim.NewTable[string](w, "ram/failures"),
		operations: map[string]operation{},
	}
	for _, op := range []operation{
		write(s, "CreateResourceShare", s.createShare),
		write(s, "UpdateResourceShare", s.updateShare),
		write(s, "DeleteResourceShare", s.deleteShare),
		write(s, "TagResource", s.tag),
		write(s, "UntagResource", s.untag),
		write(s, "AssociateResourceShare", s.associate),
		write(s, "DisassociateResourceShare", s.disassociate),
		write(s, "AssociateResourceSharePermission", s.attachPermission),
		write(s, "DisassociateResourceSharePermission", s.detachPermission),
		write(s, "AcceptResourceShareInvitation", s.answer(accepted)),
		write(s, "RejectResourceShareInvitation", s.answer(rejected)),
		read("GetResourceShares", s.getShares),
		read("GetResourceShareAssociations", s.getAssociations),
		read("GetResourceShareInvitations", s.getInvitations),
		read("ListResources", s.listResources),
		read("ListSourceAssociations", s.listSources),
		read("ListPrincipals", s.listPrincipals),
		read("ListPermissions", listPermissions),
		read("ListResourceSharePermissions", s.listSharePermissions),
		read("ListPermissionAssociations", s.listPermissionAssociations),
	} {
		s.operations["/"+strings.ToLower(op.name)] = op
	}
	return s
}

// envelope holds the members that several requests share.
type envelope struct {
	ClientToken       string
	ResourceShareArn  string
	ResourceShareArns []string
}

// Parse implements sim.Service.
func (s *Service) Parse(r *http.Request, body []byte) sim.Exchange {
	op, known := s.operations[r.URL.Path]
	query := r.URL.Query()
	if r.Method == http.MethodDelete {
		body, _ = json.Marshal(envelope{ClientToken: query.Get("clientToken"), ResourceShareArn: query.Get("resourceShareArn")})
	} else if len(body) == 0 {
		body = []byte("{}")
	}
	var e envelope
	_ = json.Unmarshal(body, &e) // Run reports a malformed body.
	return sim.Exchange{
		Call: sim.Call{
			Service: "ram", Operation: op.name, Write: op.write, Params: query, Body: string(body),
			List: !op.write && e.ResourceShareArn == "" && len(e.ResourceShareArns) == 0,
		},
		Refuse: refuse,
		Run: func(req *sim.Request) sim.Response {
			if !known {
				return fail("UnknownOperationException", "The sandbox does not simulate %s.", r.URL.Path).response()
			}
			out, err := op.run(req, e)
			if err == nil {
				return sim.JSON(http.StatusOK, out)
			}
			if f, ok := errors.AsType[*fault](err); ok {
				return f.response()
			}
			return fail("SerializationException", "%v", err).response()
		},
	}
}

type operation struct {
	name  string
	write bool
	run   func(*sim.Request, envelope) (json.RawMessage, error)
}

func read[I, O any](name string, handle func(*sim.Request, I) (O, error)) operation {
	return operation{name: name, run: func(r *sim.Request, _ envelope) (json.RawMessage, error) {
		var in I
		if err := json.Unmarshal([]byte(r.Body), &in); err != nil {
			return nil, err
		}
		out, err := handle(r, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}}
}

// replay is what a client token stands for.
type replay struct {
	Request string
	Answer  json.RawMessage
}

// write is an operation that honours client tokens.
func write[I, O any](s *Service, name string, handle func(*sim.Request, I) (O, error)) operation {
	run := read(name, handle).run
	return operation{name: name, write: true, run: func(r *sim.Request, e envelope) (json.RawMessage, error) {
		if e.ClientToken == "" {
			return run(r, e)
		}
		if len(e.ClientToken) > maxToken {
			return nil, fail("InvalidClientTokenException", "A client token has at most %d characters.", maxToken)
		}
		request := fmt.Sprintf("%x", sha256.Sum256([]byte(name+r.Body)))
		if seen := s.tokens.Get(r.Scope(), e.ClientToken); seen != nil {
			if seen.Request != request {
				return nil, fail("IdempotentParameterMismatchException", "The client token was used with other parameters.")
			}
			return s.replayed(r, name, seen.Answer)
		}
		answer, err := run(r, e)
		if err == nil {
			s.tokens.Put(r.Scope(), e.ClientToken, &replay{Request: request, Answer: answer})
		}
		return answer, err
	}}
}

// replayed repeats an answer. A create answers with its share as that is now,
// which may be deleted.
func (s *Service) replayed(r *sim.Request, name string, answer json.RawMessage) (json.RawMessage, error) {
	if name != "CreateResourceShare" {
		return answer, nil
	}
	var out shareOutput
	if err := json.Unmarshal(answer, &out); err != nil {
		return nil, err
	}
	out.ResourceShare.Status = deleted
	if sh := s.load(r.Scope(), out.ResourceShare.Arn); sh != nil {
		out.ResourceShare = sh.view(r.Account)
	}
	return json.Marshal(out)
}

type fault struct {
	code    string
	status  int
	message string
}

func fail(code, format string, args ...any) *fault {
	return &fault{code: code, status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func (f *fault) Error() string { return f.code + ": " + f.message }

func (f *fault) response() sim.Response {
	resp := sim.JSON(f.status, map[string]string{"message": f.message})
	resp.Header.Set("X-Amzn-ErrorType", f.code)
	return resp
}

func refuse(r sim.Refusal) sim.Response {
	f := fault{code: r.Code, status: r.Status, message: r.Message}
	switch r.Failure {
	case sim.Throttle:
		f.code, f.status = "ThrottlingException", http.StatusTooManyRequests
	case sim.ServerError:
		f.code, f.status = "ServerInternalException", http.StatusInternalServerError
	case sim.Deny:
		f.code, f.status = "AccessDeniedException", http.StatusForbidden
	case sim.BadCredentials:
		f.code, f.status = "UnrecognizedClientException", http.StatusForbidden
	case sim.ExpiredCredentials:
		f.code, f.status = "ExpiredTokenException", http.StatusForbidden
	}
	return f.response()
}

type paging struct {
	MaxResults *int
	NextToken  string
}

// page cuts a page from items, which are sorted by key.
func page[T any](r *sim.Request, p paging, items []T, key func(T) string) ([]T, string, error) {
	size := maxPage
	if p.MaxResults != nil {
		size = *p.MaxResults
	}
	if size < 1 || size > maxPage {
		return nil, "", fail("InvalidMaxResultsException", "maxResults must be from 1 to %d.", maxPage)
	}
	items, next, err := sim.Page(r, items, key, p.NextToken, size)
	if err != nil {
		return nil, "", fail("InvalidNextTokenException", "The next token is not valid.")
	}
	return append([]T{}, items...), next, nil
}

func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

type returnValue struct {
	ReturnValue bool `json:"returnValue"`
}
