package google

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// methodPermissions holds the methods whose permission is not their API's name and their own.
var methodPermissions = map[string]string{
	"globalAddresses.insert":              "compute.globalAddresses.create",
	"networks.insert":                     "compute.networks.create",
	"networks.patch":                      "compute.networks.update",
	"globalOperations.wait":               "compute.globalOperations.get",
	"subnetworks.insert":                  "compute.subnetworks.create",
	"subnetworks.patch":                   "compute.subnetworks.update",
	"subnetworks.aggregatedList":          "compute.subnetworks.list",
	"instances.insert":                    "cloudsql.instances.create",
	"instances.patch":                     "cloudsql.instances.update",
	"backups.listBackups":                 "cloudsql.backupRuns.list",
	"connections.list":                    "servicenetworking.services.get",
	"connections.create":                  "servicenetworking.services.addPeering",
	"connections.patch":                   "servicenetworking.services.addPeering",
	"connections.deleteConnection":        "servicenetworking.services.deleteConnection",
	"projects.get":                        "resourcemanager.projects.get",
	"serviceAccounts.generateAccessToken": "iam.serviceAccounts.getAccessToken",
}

// Confine lets a service account do only what some permissions allow, in every
// project, where permissions are enforced. Any other caller may do everything.
func (s *Service) Confine(email string, permissions ...string) error {
	return s.world.Do(func() { s.confined.Put(everywhere, email, new(append([]string{}, permissions...))) })
}

// Checks is the sim.Guard function of Google's APIs.
func (s *Service) Checks(c sim.Call) (checks []sim.Check) {
	permission, renamed := methodPermissions[c.Operation]
	if !renamed {
		permission = strings.Replace(c.Service, "sqladmin", "cloudsql", 1) + "." + c.Operation
	}
	var in struct {
		AddressType, Network, Subnetwork string
		Labels                           map[string]string
		Delegates                        []string
	}
	_ = json.Unmarshal([]byte(c.Body), &in) // The method reports a malformed body.
	_, resource, _ := strings.Cut(c.Path, "/v1/")
	var also []string
	switch c.Operation {
	case "globalAddresses.insert":
		for permission, needed := range map[string]bool{
			"compute.networks.use": in.Network != "", "compute.subnetworks.use": in.Subnetwork != "", "compute.globalAddresses.setLabels": len(in.Labels) > 0,
		} {
			if needed {
				also = append(also, permission)
			}
		}
	case "subnetworks.insert":
		also = []string{"compute.networks.updatePolicy"}
	case "flags.list":
		return nil // Anyone may.
	case "operations.get":
		if c.Service == "sqladmin" {
			permission = "cloudsql.instances.get"
		}
	case "globalAddresses.delete":
		project, _, _ := strings.Cut(strings.TrimPrefix(resource, "projects/"), "/")
		a := s.addresses.Get(ProjectNumber(project), path.Base(resource))
		if a == nil {
			return nil // Its absence is the answer.
		}
		in.AddressType = a.AddressType
	}
	if in.AddressType == "INTERNAL" {
		permission += "Internal"
	} else if len(in.Delegates) > 0 {
		permission = "iam.serviceAccounts.implicitDelegation"
	}
	for _, p := range append([]string{permission}, slices.Sorted(slices.Values(also))...) {
		checks = append(checks, sim.Check{Action: p, Resource: resource, Refusal: &sim.Refusal{
			Code: "forbidden", Status: http.StatusForbidden, Message: fmt.Sprintf("Required '%s' permission for '%s'", p, resource),
		}})
	}
	return checks
}

// Refused is the other sim.Guard function.
func (s *Service) Refused(c sim.Call) *sim.Check {
	t := s.tokens.Get(everywhere, c.AccessKey)
	if t == nil || s.authenticate(c.AccessKey) != nil {
		return nil
	}
	held := s.confined.Get(everywhere, t.Principal)
	for _, check := range c.Checks {
		if held != nil && !slices.Contains(*held, check.Action) {
			return &check
		}
	}
	return nil
}
