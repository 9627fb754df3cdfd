// Package kms simulates AWS Key Management Service: keys, their policies, grants and
// aliases, and encryption with symmetric keys.
package kms

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Policies is what KMS knows of IAM. Its methods run inside World.Do.
type Policies interface {
	// ResourcePolicy checks a policy, and returns it as AWS rewrites it.
	ResourcePolicy(c sim.Caller, text string) (string, error)
	// Admits reports whether a resource's policy passes a check, for the caller or for its account.
	Admits(c sim.Caller, text string, check sim.Check) bool
}

// Service is the simulated KMS.
type Service struct {
	// Assumed returns the ARN of the key that another service has made up for an
	// alias which KMS does not hold, or "". It runs inside World.Do.
	Assumed func(c sim.Caller, alias string) string

	world    *sim.World
	policies Policies
	keys     *sim.Table[key]
	// aliases are keyed by their whole names.
	aliases *sim.Table[alias]
}

// New adds KMS to a world.
func New(w *sim.World, policies Policies) *Service {
	return &Service{
		Assumed: func(sim.Caller, string) string { return "" }, world: w, policies: policies,
		keys: sim.NewTable[key](w, "kms/keys").Lagging(), aliases: sim.NewTable[alias](w, "kms/aliases").Lagging(),
	}
}

// input has the fields of every operation; they share their names.
type input struct {
	KeyID, TargetKeyID, AliasName                    string
	Description, Policy                              *string
	KeySpec, CustomerMasterKeySpec, KeyUsage         string
	Origin, CustomKeyStoreID, XksKeyID, PolicyName   string
	MultiRegion, BypassPolicyLockoutSafetyCheck      bool
	Tags                                             []tag
	TagKeys, Operations                              []string
	PendingWindowInDays, RotationPeriodInDays, Limit *int
	Marker, GranteePrincipal, GrantID                string
	Plaintext, CiphertextBlob                        []byte
	EncryptionContext                                map[string]string
}

// output has the fields of every answer.
type output struct {
	KeyMetadata          *metadata     `json:",omitempty"`
	KeyID                string        `json:"KeyId,omitempty"`
	KeyState             string        `json:",omitempty"`
	DeletionDate         float64       `json:",omitempty"`
	PendingWindowInDays  int           `json:",omitempty"`
	Policy               string        `json:",omitempty"`
	PolicyName           string        `json:",omitempty"`
	KeyRotationEnabled   *bool         `json:",omitempty"`
	RotationPeriodInDays int           `json:",omitempty"`
	GrantID              string        `json:"GrantId,omitempty"`
	Keys                 []listedKey   `json:",omitzero"`
	Aliases              []listedAlias `json:",omitzero"`
	Tags                 []tag         `json:",omitzero"`
	Grants               []grant       `json:",omitzero"`
	NextMarker           string        `json:",omitempty"`
	Truncated            bool          `json:",omitempty"`
	Plaintext            []byte        `json:",omitempty"`
	CiphertextBlob       []byte        `json:",omitempty"`
	EncryptionAlgorithm  string        `json:",omitempty"`
}

func epoch(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}

// Parse implements sim.Service.
func (s *Service) Parse(r *http.Request, body []byte) sim.Exchange {
	operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "TrentService.")
	reads := slices.ContainsFunc([]string{"Get", "Describe", "List", "Encrypt", "Decrypt"}, func(verb string) bool { return strings.HasPrefix(operation, verb) })
	return sim.Exchange{
		Call: sim.Call{Service: "kms", Operation: operation, Write: !reads, List: operation == "ListKeys" || operation == "ListAliases", Body: string(body)},
		Run: func(req *sim.Request) sim.Response {
			var in input
			if err := json.Unmarshal(body, &in); err != nil {
				return fail(sim.AsError(err, "SerializationException"))
			}
			out, err := s.run(req, &in)
			if err != nil {
				return fail(sim.AsError(err, "InvalidMarkerException"))
			}
			return sim.AWSJSON(http.StatusOK, out)
		},
		Refuse: refuse,
	}
}

func (s *Service) run(r *sim.Request, in *input) (output, error) {
	switch r.Operation {
	case "CreateKey":
		return s.createKey(r, in)
	case "ListKeys":
		return s.listKeys(r, in)
	case "CreateAlias", "UpdateAlias":
		return output{}, s.putAlias(r, in)
	case "DeleteAlias":
		return output{}, s.deleteAlias(r, in)
	case "ListAliases":
		return s.listAliases(r, in)
	case "Decrypt":
		return s.decrypt(r, in)
	case "DescribeKey":
		if assumed := s.assumedKey(r.Caller, in.KeyID); assumed != nil {
			return output{KeyMetadata: assumed.describe()}, nil
		}
	}
	op, known := keyOperations[r.Operation]
	if !known {
		return output{}, refused("UnknownOperationException", "The sandbox does not simulate kms:%s.", r.Operation)
	}
	stored, err := s.open(r, in.KeyID, op)
	if err != nil {
		return output{}, err
	}
	c := call{s, r, in, new(*stored), &output{}}
	if err = op.run(c); err == nil && r.Write {
		s.keys.Put(c.key.Owner.Scope(), c.key.ID, c.key)
	}
	return *c.out, err
}

// page cuts a page from items that are sorted by name, and notes in out where the next one starts.
func page[T any](r *sim.Request, in *input, out *output, items []T, name func(T) string, usual, most int) (_ []T, err error) {
	size := *cmp.Or(in.Limit, &usual)
	if size < 1 || size > 1000 {
		return nil, invalid("Limit must be from 1 to 1000.")
	}
	items, out.NextMarker, err = sim.Page(r, items, name, in.Marker, min(size, most))
	out.Truncated = out.NextMarker != ""
	return append([]T{}, items...), err
}

func refused(code, format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, code, format, args...)
}

func invalid(format string, args ...any) error {
	return refused("ValidationException", format, args...)
}

func refuse(r sim.Refusal) sim.Response {
	e := &sim.Error{Status: http.StatusBadRequest, Code: r.Code, Message: r.Message}
	switch r.Failure {
	case sim.Throttle:
		e.Code, e.Message = "ThrottlingException", "You have exceeded the rate at which you may call KMS. Reduce the frequency of your calls."
	case sim.ServerError:
		e.Status, e.Code = http.StatusInternalServerError, "KMSInternalException"
	case sim.Deny:
		e.Code = "AccessDeniedException"
	case sim.BadCredentials:
		e.Code = "UnrecognizedClientException"
	case sim.ExpiredCredentials:
		e.Code = "ExpiredTokenException"
	default:
		e.Status = r.Status
	}
	return fail(e)
}

func fail(e *sim.Error) sim.Response {
	return sim.AWSJSON(e.Status, map[string]string{"__type": e.Code, "message": e.Message})
}
