package google

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// OperationLifetime is how long a finished operation and its request id are remembered.
const OperationLifetime = time.Hour

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// Failure is the way in which an operation ends badly.
type Failure struct {
	// Code is Compute Engine's, such as QUOTA_EXCEEDED. Status is its HTTP
	// status, or Service Networking's numeric code.
	Code    string
	Status  int
	Message string
}

type plannedFailure struct {
	Failure
	Times int
}

// operation is a write that takes effect at Due.
type operation struct {
	Name      string
	Method    string
	Scope     string
	RequestID string
	// Collection and ID name the resource that the operation holds while it runs.
	Collection, ID string
	Target         string
	Started, Due   time.Time
	Done           bool
	Failure        *Failure

	// What to write, depending on Method.
	Labels     map[string]string `json:",omitempty"`
	Network    *Network          `json:",omitempty"`
	Subnetwork *Subnetwork       `json:",omitempty"`
	Instance   *Instance         `json:",omitempty"`
	Backup     *Backup           `json:",omitempty"`
	Connection *Connection       `json:",omitempty"`
	Force      bool              `json:",omitempty"`
}

// start begins op, which the caller has given its resource and what to write.
func (s *Service) start(c call, op operation) *operation {
	op.Method, op.Scope, op.RequestID = c.Operation, c.scope(), c.Params.Get("requestId")
	op.Started, op.Due = s.world.Now(), s.world.Due()
	op.Name = fmt.Sprintf("operation-%d-%s", op.Started.UnixMicro(), strings.ToLower(sim.RandomID(13)))
	op.Target = linkRoot + c.path(op.Collection, op.ID)
	if planned := s.failures.Get(everywhere, op.Method); planned != nil {
		op.Failure = &planned.Failure
		if planned.Times--; planned.Times == 0 {
			planned = nil
		}
		s.failures.Put(everywhere, op.Method, planned)
	}
	s.enqueue(&op)
	if op.RequestID != "" {
		s.requests.Put(op.Scope, op.Method+" "+op.RequestID, &op.Name)
	}
	return &op
}

func (s *Service) enqueue(op *operation) {
	s.operations.Put(everywhere, op.Name, op)
	s.running.Put(everywhere, op.Name, &struct{}{})
}

// once ignores a repeated request id, and answers with the first operation, even a failed one.
func (s *Service) once(h handler) handler {
	return func(c call) sim.Response {
		id := c.Params.Get("requestId")
		if id != "" && (!uuid.MatchString(id) || strings.Trim(id, "0-") == "") {
			return invalid("requestId", id, "Must be a UUID other than zero.").compute()
		}
		if name := s.requests.Get(c.scope(), c.Operation+" "+id); name != nil {
			if op := s.operation(*name); op != nil {
				return s.computeOperation(op)
			}
		}
		return h(c)
	}
}

// operation returns nil for one that is unknown or has expired.
func (s *Service) operation(name string) *operation {
	op := s.operations.Get(everywhere, name)
	if op != nil && s.world.Reached(op.Due.Add(OperationLifetime)) {
		s.operations.Delete(everywhere, name)
		s.requests.Delete(op.Scope, op.Method+" "+op.RequestID)
		return nil
	}
	return op
}

// busy reports whether an operation is running on a resource.
func (s *Service) busy(scope, collection, id string) bool {
	return slices.ContainsFunc(s.running.IDs(everywhere), func(name string) bool {
		op := s.operations.Get(everywhere, name)
		return op.Scope == scope && op.Collection == collection && op.ID == id
	})
}

// settle ends the operations that are due, oldest first.
func (s *Service) settle() {
	for _, name := range s.running.IDs(everywhere) {
		op := s.operations.Get(everywhere, name)
		if !s.world.Reached(op.Due) {
			continue
		}
		switch {
		case op.Collection == "addresses":
			s.finishAddress(op)
		case op.Collection == "instances":
			s.finishInstance(op)
		case op.Failure != nil:
		case op.Subnetwork != nil:
			op.Failure = s.finishSubnetwork(op)
		case op.Connection != nil:
			op.Failure = s.finishConnection(op)
		default:
			op.Failure = s.finishNetwork(op)
		}
		op.Done = true
		s.operations.Put(everywhere, name, op)
		s.running.Delete(everywhere, name)
	}
}

func (s *Service) getOperation(c call) sim.Response {
	op := s.operation(c.name)
	if op == nil || op.Scope != c.scope() || op.Connection != nil || op.Target != linkRoot+c.path(op.Collection, op.ID) {
		return notFound(c.path("operations", c.name)).compute()
	}
	return s.computeOperation(op)
}

func (s *Service) computeOperation(op *operation) sim.Response {
	type item struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	_, verb, _ := strings.Cut(op.Method, ".")
	out := struct {
		Kind       string            `json:"kind"`
		Name       string            `json:"name"`
		Type       string            `json:"operationType"`
		Target     string            `json:"targetLink"`
		RequestID  string            `json:"clientOperationId,omitempty"`
		InsertTime time.Time         `json:"insertTime"`
		Status     string            `json:"status"`
		Error      map[string][]item `json:"error,omitempty"`
		HTTPStatus int               `json:"httpErrorStatusCode,omitempty"`
	}{Kind: "compute#operation", Name: op.Name, Type: verb, Target: op.Target, RequestID: op.RequestID, InsertTime: op.Started, Status: "PENDING"}
	if op.Done {
		out.Status = "DONE"
	} else if s.world.Reached(op.Started.Add(op.Due.Sub(op.Started) / 2)) {
		out.Status = "RUNNING"
	}
	if f := op.Failure; op.Done && f != nil {
		out.Error, out.HTTPStatus = map[string][]item{"errors": {{f.Code, f.Message}}}, f.Status
	}
	return sim.JSON(http.StatusOK, out)
}

func (s *Service) getPeeringOperation(c call) sim.Response {
	op := s.operation(c.name)
	if op == nil || op.Connection == nil {
		return notFound("operations/" + c.name).rpc()
	}
	return peeringOperation(op)
}

func peeringOperation(op *operation) sim.Response {
	type status struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	out := struct {
		Name  string  `json:"name"`
		Done  bool    `json:"done,omitempty"`
		Error *status `json:"error,omitempty"`
	}{Name: "operations/" + op.Name, Done: op.Done}
	if f := op.Failure; op.Done && f != nil {
		out.Error = &status{f.Status, f.Message}
	}
	return sim.JSON(http.StatusOK, out)
}
