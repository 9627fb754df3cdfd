// Package query serves the AWS Query protocol, form parameters in and XML out,
// to handlers that take and return the SDK's own types.
package query

import (
	"bytes"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// API is one service's set of operations.
type API struct {
	// Service is the signing name, and Namespace that of the XML answers.
	Service, Namespace string
	// InvalidCode is the error code for a parameter that cannot be read.
	InvalidCode string
	// ItemName names the elements of a list. Nil calls them all "member".
	ItemName func(field string, item reflect.Type) string
	// IsList tells a read of many resources from a look-up by id.
	IsList func(operation string, params url.Values) bool
	// Admit, if set, sees each request first. It may replace Params, or refuse.
	Admit func(*sim.Request) error

	operations map[string]func(*sim.Request) (any, error)
}

// Handle adds the operation that its input type is named after.
func Handle[I, O any](a *API, run func(*sim.Request, *I) (*O, error)) {
	if a.operations == nil {
		a.operations = map[string]func(*sim.Request) (any, error){}
	}
	a.operations[strings.TrimSuffix(reflect.TypeFor[I]().Name(), "Input")] = func(r *sim.Request) (any, error) {
		in, err := Decode[I](r.Params)
		if err != nil {
			return nil, err
		}
		return run(r, in)
	}
}

// Parse implements sim.Service.
func (a *API) Parse(r *http.Request, body []byte) sim.Exchange {
	params, parseErr := url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	operation := params.Get("Action")
	reads := slices.ContainsFunc([]string{"Describe", "List", "Get", "Assume"}, func(verb string) bool {
		return strings.HasPrefix(operation, verb)
	})
	return sim.Exchange{
		Call: sim.Call{
			Service: a.Service, Operation: operation, Params: params,
			Write: !reads, List: a.IsList != nil && a.IsList(operation, params),
		},
		Run: func(req *sim.Request) sim.Response {
			if parseErr != nil {
				return a.fail(sim.AsError(parseErr, "MalformedQueryString"))
			}
			out, err := a.run(req)
			if err != nil {
				return a.fail(sim.AsError(err, a.InvalidCode))
			}
			return a.succeed(operation, out)
		},
		Refuse: a.refuse,
	}
}

func (a *API) run(r *sim.Request) (any, error) {
	run, ok := a.operations[r.Operation]
	if !ok {
		return nil, sim.Errorf(http.StatusBadRequest, "InvalidAction", "The sandbox does not simulate %s:%s.", a.Service, r.Operation)
	}
	if a.Admit != nil {
		if err := a.Admit(r); err != nil {
			return nil, err
		}
	}
	return run(r)
}

func (a *API) refuse(r sim.Refusal) sim.Response {
	e := &sim.Error{Status: r.Status, Code: r.Code, Message: r.Message}
	switch r.Failure {
	case sim.Throttle:
		e.Status, e.Code, e.Message = http.StatusBadRequest, "Throttling", "Rate exceeded"
	case sim.ServerError:
		e.Status, e.Code = http.StatusInternalServerError, "InternalFailure"
	case sim.Deny:
		e.Status, e.Code = http.StatusForbidden, "AccessDenied"
	case sim.BadCredentials:
		e.Status, e.Code = http.StatusForbidden, "InvalidClientTokenId"
	case sim.ExpiredCredentials:
		e.Status, e.Code = http.StatusForbidden, "ExpiredToken"
	}
	return a.fail(e)
}

func (a *API) succeed(operation string, out any) sim.Response {
	id := sim.UUID()
	e := encoder{itemName: a.ItemName}
	e.WriteString("<" + operation + `Response xmlns="` + a.Namespace + `">`)
	e.element(operation+"Result", reflect.ValueOf(out))
	e.WriteString("<ResponseMetadata><RequestId>" + id + "</RequestId></ResponseMetadata></" + operation + "Response>")
	return xmlResponse(http.StatusOK, id, &e.Buffer)
}

func (a *API) fail(err *sim.Error) sim.Response {
	id, blame := sim.UUID(), "Sender"
	if err.Status >= http.StatusInternalServerError {
		blame = "Receiver"
	}
	var e encoder
	e.WriteString(`<ErrorResponse xmlns="` + a.Namespace + `">`)
	e.element("Error", reflect.ValueOf(struct{ Type, Code, Message string }{blame, err.Code, err.Message}))
	e.WriteString("<RequestId>" + id + "</RequestId></ErrorResponse>")
	return xmlResponse(err.Status, id, &e.Buffer)
}

func xmlResponse(status int, requestID string, body *bytes.Buffer) sim.Response {
	return sim.Response{
		Status: status,
		Header: http.Header{"Content-Type": {"text/xml"}, "X-Amzn-Requestid": {requestID}},
		Body:   body.Bytes(),
	}
}
