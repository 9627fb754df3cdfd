// Package tagging simulates the reads of AWS's Resource Groups Tagging API.
package tagging

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// SigningName is the service's name in signatures. In actions it is "tag".
const SigningName = "tagging"

// A Source returns, by ARN, the tags of a caller's resources of one type, and false for a type that it does not have.
type Source func(c sim.Caller, resourceType string) (map[string]map[string]string, bool)

// Service is the simulated Tagging API. Its sources are keyed by service.
type Service map[string]Source

type input struct {
	ResourceTypeFilters, ResourceARNList []string
	TagFilters                           []json.RawMessage
	ResourcesPerPage                     int
	PaginationToken                      string
}

type tag struct{ Key, Value string }

type mapping struct {
	ResourceARN string
	Tags        []tag
}

type output struct {
	ResourceTagMappingList []mapping
	// PaginationToken is empty on the last page, and is never left out.
	PaginationToken string
}

// Parse implements sim.Service.
func (s Service) Parse(r *http.Request, body []byte) sim.Exchange {
	operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "ResourceGroupsTaggingAPI_20170126.")
	return sim.Exchange{
		Call: sim.Call{Service: SigningName, Operation: operation, List: true, Body: string(body)},
		Run: func(req *sim.Request) sim.Response {
			var in input
			if err := json.Unmarshal(body, &in); err != nil {
				return sim.AWSJSONError(sim.AsError(err, "SerializationException"))
			}
			out, err := s.getResources(req, in)
			if err != nil {
				return sim.AWSJSONError(sim.AsError(err, "PaginationTokenExpiredException"))
			}
			return sim.AWSJSON(http.StatusOK, out)
		},
		Refuse: func(r sim.Refusal) sim.Response {
			if r.Failure == sim.Throttle {
				return sim.AWSJSONError(&sim.Error{Status: http.StatusBadRequest, Code: "ThrottledException", Message: "Rate exceeded"})
			}
			return sim.AWSJSONError(r.InJSONProtocol("InternalServiceException"))
		},
	}
}

func (s Service) getResources(r *sim.Request, in input) (out output, err error) {
	if r.Operation != "GetResources" || len(in.ResourceTypeFilters) == 0 || len(in.TagFilters)+len(in.ResourceARNList) > 0 {
		return out, invalid("The sandbox simulates only GetResources, by ResourceTypeFilters.")
	}
	if in.ResourcesPerPage < 0 || in.ResourcesPerPage > 100 {
		return out, invalid("ResourcesPerPage must be from 1 to 100.")
	}
	found := map[string]map[string]string{}
	for _, filter := range in.ResourceTypeFilters {
		service, resourceType, _ := strings.Cut(filter, ":")
		var tags map[string]map[string]string
		known := s[service] != nil
		if known {
			tags, known = s[service](r.Caller, resourceType)
		}
		if !known {
			return out, invalid("The sandbox does not list the tags of " + filter + ".")
		}
		maps.Copy(found, tags)
	}
	maps.DeleteFunc(found, func(_ string, tags map[string]string) bool { return len(tags) == 0 })
	arns, next, err := sim.Page(r, slices.Sorted(maps.Keys(found)), func(arn string) string { return arn }, in.PaginationToken, cmp.Or(in.ResourcesPerPage, 50))
	out = output{ResourceTagMappingList: make([]mapping, len(arns)), PaginationToken: next}
	for i, arn := range arns {
		out.ResourceTagMappingList[i].ResourceARN = arn
		for _, key := range slices.Sorted(maps.Keys(found[arn])) {
			out.ResourceTagMappingList[i].Tags = append(out.ResourceTagMappingList[i].Tags, tag{key, found[arn][key]})
		}
	}
	return out, err
}

// Checks is the service's sim.Guard function.
func Checks(c sim.Call) []sim.Check { return sim.Checks("tag:"+c.Operation, "*") }

func invalid(message string) error {
	return &sim.Error{Status: http.StatusBadRequest, Code: "InvalidParameterException", Message: message}
}
