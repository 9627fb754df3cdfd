package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// maxBody has room for the largest file of a state in a bucket.
const maxBody = 256 << 20

// Service is one simulated API.
type Service interface {
	// Parse says what a request asks for. It must not use the tables.
	Parse(r *http.Request, body []byte) Exchange
}

// Exchange is a parsed request.
type Exchange struct {
	// Call describes it. Serve fills in Caller, Time, Path and Status.
	Call Call
	// Run carries it out, inside World.Do.
	Run func(*Request) Response
	// Refuse words a failure in the service's own shape.
	Refuse func(Refusal) Response
}

// Refusal is an error that arises outside a service: either a Failure from
// Throttle to ExpiredCredentials, or else a Code and a Status.
type Refusal struct {
	Failure Failure
	Code    string
	Status  int
	Message string
}

// Request is a call that is being carried out.
type Request struct {
	Call
	emptyFirstPage, truncate bool
}

// Response is an HTTP answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// JSON answers with v.
func JSON(status int, v any) Response {
	body, err := json.Marshal(v)
	if err != nil {
		return Response{Status: http.StatusInternalServerError, Body: []byte(err.Error())}
	}
	return Response{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

// AWSJSON answers in version 1.1 of AWS's JSON protocol.
func AWSJSON[T any](status int, body T) Response {
	resp := JSON(status, body)
	resp.Header = http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amzn-Requestid": {UUID()}}
	return resp
}

// AWSJSONError is an error in that protocol, for the services that spell its text "Message".
func AWSJSONError(e *Error) Response {
	return AWSJSON(e.Status, map[string]string{"__type": e.Code, "Message": e.Message})
}

// Serve answers one request to a service, with the faults that strike it.
func (w *World) Serve(rw http.ResponseWriter, r *http.Request, s Service) {
	body, err := io.ReadAll(http.MaxBytesReader(rw, r.Body, maxBody))
	if err != nil {
		http.Error(rw, err.Error(), http.StatusBadRequest)
		return
	}
	x := s.Parse(r, body)
	x.Call.Time, x.Call.Path = w.Now(), r.URL.Path
	refusal := w.identify(r, body, &x.Call)
	hits := w.faults.strike(x.Call)
	for _, f := range hits {
		if f.Before != nil {
			f.Before(x.Call)
		}
		if f.Delay > 0 {
			select {
			case <-time.After(f.Delay):
			case <-r.Context().Done():
				w.log.add(x.Call)
				return
			}
		}
	}
	var resp Response
	if refusal != nil {
		resp = x.Refuse(*refusal)
	} else {
		resp = w.answer(x, hits)
	}
	x.Call.Status = resp.Status
	w.log.add(x.Call)
	lost := false
	for _, f := range hits {
		if f.After != nil {
			f.After(x.Call)
		}
		lost = lost || f.Failure == LoseResponse
	}
	if lost {
		panic(http.ErrAbortHandler)
	}
	resp.write(rw)
}

func (w *World) answer(x Exchange, hits []*activeFault) Response {
	req := &Request{Call: x.Call}
	for _, f := range hits {
		if f.Code != "" {
			return x.Refuse(Refusal{Code: f.Code, Status: cmp.Or(f.Status, http.StatusBadRequest), Message: cmp.Or(f.Message, "Injected "+f.Code+".")})
		}
		switch f.Failure {
		case Throttle, ServerError, Deny, BadCredentials, ExpiredCredentials:
			return x.Refuse(Refusal{Failure: f.Failure, Message: fmt.Sprintf("Injected %s on %s.", f.Failure, x.Call.Operation)})
		case HTML:
			return Response{
				Status: cmp.Or(f.Status, http.StatusNotFound),
				Header: http.Header{"Content-Type": {"text/html"}},
				Body:   []byte("<!doctype html>\n<html><title>Error</title><h1>No such page</h1></html>\n"),
			}
		case EmptyFirstPage:
			req.emptyFirstPage = true
		case TruncateList:
			req.truncate = true
		}
	}
	var resp Response
	if err := w.Do(func() { resp = w.run(x, req) }); err != nil {
		return x.Refuse(Refusal{Failure: ServerError, Message: err.Error()})
	}
	return w.faults.stale(x.Call, hits, resp)
}

func (r Response) write(rw http.ResponseWriter) {
	for name, values := range r.Header {
		rw.Header()[name] = values
	}
	rw.Header().Set("Content-Length", strconv.Itoa(len(r.Body)))
	rw.WriteHeader(r.Status)
	_, _ = rw.Write(r.Body) // A caller that has left needs no answer.
}
