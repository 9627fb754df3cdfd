// Package ec2 simulates the network part of Amazon EC2: VPCs, subnets, internet
// gateways, route tables and security groups, and the network interfaces of other services.
package ec2

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const namespace = "http://ec2.amazonaws.com/doc/2016-11-15/"

// Service is the simulated EC2. In the awkward mode all its reads lag.
type Service struct {
	// Tenants, if set, returns the network interfaces that other services have in a scope. Given the
	// id of a subnet or a security group, it may leave out those that do not use it. It runs inside Do.
	Tenants func(scope, using string) []sim.NetworkInterface

	world      *sim.World
	vpcs       collection[vpc]
	subnets    collection[subnet]
	gateways   collection[gateway]
	tables     collection[routeTable]
	groups     collection[group]
	rules      collection[rule]
	interfaces *sim.Table[sim.NetworkInterface]
	// tablesByToken finds the route table that a client token has made.
	tablesByToken *sim.Index[routeTable]
	// tagged finds a collection by the prefix of its ids.
	tagged     map[string]taggable
	operations map[string]func(request) (answer, error)
	// reads counts the lists that were given in the awkward mode.
	reads int
}

// New adds EC2 to a world.
func New(w *sim.World) *Service {
	s := &Service{
		world: w, tagged: map[string]taggable{}, operations: map[string]func(request) (answer, error){},
		interfaces: sim.NewTable[sim.NetworkInterface](w, "ec2/interfaces"),
	}
	s.handleVPCs()
	s.handleSubnets()
	s.handleGateways()
	s.handleRouteTables()
	s.handleGroups()
	s.handleRules()
	s.operations["DescribeNetworkInterfaces"] = s.describeInterfaces
	s.operations["CreateTags"], s.operations["DeleteTags"] = s.changeTags, s.changeTags
	return s
}

// params are a request's parameters, or those of one member of a list.
type params url.Values

func (p params) get(name string) string { return url.Values(p).Get(name) }
func (p params) has(name string) bool   { return url.Values(p).Has(name) }
func (p params) flag(name string) bool  { return p.get(name) == "true" }

// list reads NAME.1, NAME.2 and so on.
func (p params) list(name string) (values []string) {
	for i := 1; p.has(name + "." + strconv.Itoa(i)); i++ {
		values = append(values, p.get(name+"."+strconv.Itoa(i)))
	}
	return values
}

// members reads NAME.1.FIELD, NAME.2.FIELD and so on.
func (p params) members(name string) (all []params) {
	for i := 1; ; i++ {
		member, prefix := params{}, name+"."+strconv.Itoa(i)+"."
		for key, values := range p {
			if field, in := strings.CutPrefix(key, prefix); in {
				member[field] = values
			}
		}
		if len(member) == 0 {
			return all
		}
		all = append(all, member)
	}
}

// request is a call that is being carried out.
type request struct {
	*sim.Request
	params
}

// answer holds the elements of a response, by name.
type answer map[string]any

// set is a list as EC2 writes it.
type set[T any] struct {
	Items []T `xml:"item"`
}

func done(err error) (answer, error) { return answer{"return": true}, err }

// Parse implements sim.Service.
func (s *Service) Parse(r *http.Request, body []byte) sim.Exchange {
	values, parseErr := url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	operation := values.Get("Action")
	reads := strings.HasPrefix(operation, "Describe")
	return sim.Exchange{
		Call: sim.Call{Service: "ec2", Operation: operation, Params: values, Write: !reads, List: reads && !byID(operation, params(values))},
		Run: func(req *sim.Request) sim.Response {
			run, served := s.operations[operation]
			switch {
			case parseErr != nil:
				return fail(sim.AsError(parseErr, "MalformedQueryString"))
			case !served:
				return fail(sim.AsError(refused("InvalidAction", "The sandbox does not simulate ec2:%s.", operation), ""))
			case params(values).flag("DryRun"):
				return fail(&sim.Error{Status: http.StatusPreconditionFailed, Code: "DryRunOperation", Message: "Request would have succeeded, but DryRun flag is set."})
			}
			out, err := run(request{req, params(values)})
			if err != nil {
				return fail(sim.AsError(err, "InvalidParameterValue"))
			}
			return succeed(operation, out)
		},
		Refuse: refuse,
	}
}

// byID tells a read of one resource from a list. A group's rules have no other read than by its id in a filter.
func byID(operation string, p params) bool {
	if operation == "DescribeSecurityGroupRules" && p.get("Filter.1.Name") == "group-id" {
		return true
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(p)), func(name string) bool { return strings.HasSuffix(strings.TrimSuffix(name, ".1"), "Id") })
}

func succeed(operation string, out answer) sim.Response {
	id, body := sim.UUID(), new(bytes.Buffer)
	body.WriteString("<" + operation + `Response xmlns="` + namespace + `"><requestId>` + id + "</requestId>")
	for _, name := range slices.Sorted(maps.Keys(out)) {
		if err := xml.NewEncoder(body).EncodeElement(out[name], xml.StartElement{Name: xml.Name{Local: name}}); err != nil {
			return refuse(sim.Refusal{Failure: sim.ServerError, Message: err.Error()})
		}
	}
	body.WriteString("</" + operation + "Response>")
	return xmlResponse(http.StatusOK, id, body.Bytes())
}

func fail(e *sim.Error) sim.Response {
	type response struct {
		XMLName   xml.Name `xml:"Response"`
		Code      string   `xml:"Errors>Error>Code"`
		Message   string   `xml:"Errors>Error>Message"`
		RequestID string
	}
	id := sim.UUID()
	body, _ := xml.Marshal(response{Code: e.Code, Message: e.Message, RequestID: id}) // Strings always marshal.
	return xmlResponse(e.Status, id, body)
}

func xmlResponse(status int, requestID string, body []byte) sim.Response {
	return sim.Response{Status: status, Header: http.Header{"Content-Type": {"text/xml"}, "X-Amzn-Requestid": {requestID}}, Body: body}
}

// refuse uses EC2's own codes, which differ from those of the other services.
func refuse(r sim.Refusal) sim.Response {
	e := &sim.Error{Status: r.Status, Code: r.Code, Message: r.Message}
	switch r.Failure {
	case sim.Throttle:
		e.Status, e.Code, e.Message = http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."
	case sim.ServerError:
		e.Status, e.Code = http.StatusInternalServerError, "InternalError"
	case sim.Deny:
		e.Status, e.Code = http.StatusForbidden, "UnauthorizedOperation"
	case sim.BadCredentials:
		e.Status, e.Code = http.StatusUnauthorized, "AuthFailure"
	case sim.ExpiredCredentials:
		e.Status, e.Code = http.StatusBadRequest, "RequestExpired"
	}
	return fail(e)
}

func refused(code, format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, code, format, args...)
}

func invalidValue(format string, args ...any) error {
	return refused("InvalidParameterValue", format, args...)
}

func held(what, id string) error {
	return refused("DependencyViolation", "The %s '%s' has dependencies and cannot be deleted.", what, id)
}

// need refuses a request that lacks a parameter.
func (p params) need(names ...string) (err error) {
	for _, name := range names {
		if p.get(name) == "" {
			err = cmp.Or(err, refused("MissingParameter", "The request must contain the parameter %s", name))
		}
	}
	return err
}

// anyOrder gives a list in the opposite order on every other read, in the awkward mode.
func anyOrder[T any](s *Service, list []T) []T {
	if s.reads%2 == 1 {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}
