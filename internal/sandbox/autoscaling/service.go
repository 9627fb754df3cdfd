// Package autoscaling simulates Application Auto Scaling, for the replicas of Aurora clusters.
package autoscaling

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// SigningName is the service's name in signatures and in actions.
const SigningName = "application-autoscaling"

// Clusters is what the service knows of RDS.
type Clusters interface {
	HasAuroraCluster(owner sim.Caller, id string) bool
	ScaleTo(owner sim.Caller, id string, readers int)
}

// Service is the simulated Application Auto Scaling. It measures no load: it keeps
// to the minimum, and a control stands for the rest.
type Service struct {
	world    *sim.World
	clusters Clusters
	targets  *sim.Table[target]
}

// New adds Application Auto Scaling to a world.
func New(w *sim.World, clusters Clusters) *Service {
	return &Service{world: w, clusters: clusters, targets: sim.NewTable[target](w, "autoscaling/targets").Lagging()}
}

// input has the fields of every operation; they share their names.
type input struct {
	policy
	ResourceIDs              []string
	MinCapacity, MaxCapacity *int
	SuspendedState           *suspension
	ResourceARN              string
	Tags                     map[string]string
	TagKeys                  []string
	NextToken                string
}

// output has the fields of every answer.
type output struct {
	ScalableTargetARN string            `json:",omitempty"`
	PolicyARN         string            `json:",omitempty"`
	ScalableTargets   []shownTarget     `json:",omitzero"`
	ScalingPolicies   []policy          `json:",omitzero"`
	Tags              map[string]string `json:",omitzero"`
	NextToken         string            `json:",omitempty"`
}

// Parse implements sim.Service.
func (s *Service) Parse(r *http.Request, body []byte) sim.Exchange {
	operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AnyScaleFrontendService.")
	reads := strings.HasPrefix(operation, "Describe") || strings.HasPrefix(operation, "List")
	var in input
	malformed := json.Unmarshal(body, &in)
	return sim.Exchange{
		Call: sim.Call{
			Service: SigningName, Operation: operation, Write: !reads, Body: string(body),
			List: operation == "DescribeScalableTargets" && len(in.ResourceIDs) == 0,
		},
		Run: func(req *sim.Request) sim.Response {
			if malformed != nil {
				return sim.AWSJSONError(sim.AsError(malformed, "SerializationException"))
			}
			out, err := s.run(req, in)
			if err != nil {
				return sim.AWSJSONError(sim.AsError(err, "InvalidNextTokenException"))
			}
			return sim.AWSJSON(http.StatusOK, out)
		},
		Refuse: refuse,
	}
}

func (s *Service) run(r *sim.Request, in input) (output, error) {
	run, known := map[string]func(*sim.Request, input) (output, error){
		"RegisterScalableTarget": s.register, "DeregisterScalableTarget": s.deregister, "DescribeScalableTargets": s.describeTargets,
		"PutScalingPolicy": s.putPolicy, "DeleteScalingPolicy": s.deletePolicy, "DescribeScalingPolicies": s.describePolicies,
		"ListTagsForResource": s.tag, "TagResource": s.tag, "UntagResource": s.tag,
	}[r.Operation]
	switch {
	case !known:
		return output{}, refused("UnknownOperationException", "The sandbox does not simulate %s:%s.", SigningName, r.Operation)
	case in.ResourceARN == "" && in.ServiceNamespace != namespace:
		return output{}, invalid("The sandbox scales only the service namespace %s.", namespace)
	case r.Write && in.ResourceARN == "" && in.ScalableDimension != dimension:
		return output{}, invalid("Unsupported service namespace, resource type or scalable dimension")
	}
	return run(r, in)
}

// Checks is the service's sim.Guard function. Only the calls that read lists have no resource.
func (s *Service) Checks(c sim.Call) []sim.Check {
	var in input
	_ = json.Unmarshal([]byte(c.Body), &in) // Run reports a malformed body.
	action, stored := SigningName+":"+c.Operation, s.targets.Get(c.Scope(), in.ResourceID)
	switch {
	case strings.HasPrefix(c.Operation, "Describe"):
		return sim.Checks(action, "*")
	case in.ResourceARN != "":
		return sim.Checks(action, in.ResourceARN)
	case stored != nil:
		return sim.Checks(action, stored.ScalableTargetARN)
	}
	name := c.RegionalARN(SigningName, "scalable-target/*")
	checks := sim.Checks(action, name)
	if len(in.Tags) > 0 {
		checks = append(checks, sim.Checks(SigningName+":TagResource", name)...)
	}
	if c.Operation != "RegisterScalableTarget" {
		return checks
	}
	return append(checks, sim.Check{
		Action: "iam:CreateServiceLinkedRole", Resource: linkedRole(c.Caller), Context: map[string]string{"iam:awsservicename": principal},
	})
}

func refused(code, format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, code, format, args...)
}

func invalid(format string, args ...any) error {
	return refused("ValidationException", format, args...)
}

func refuse(r sim.Refusal) sim.Response {
	return sim.AWSJSONError(r.InJSONProtocol("InternalServiceException"))
}
