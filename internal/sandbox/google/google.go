// Package google simulates Cloud SQL's instances, the parts of Compute Engine and
// Service Networking that their private addresses need, and the sign-in that precedes them.
//
// Every project exists, and every caller may do everything in it unless Confine says otherwise.
package google

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	linkRoot    = "https://www.googleapis.com/compute/v1/"
	largestPage = 500
)

var (
	legalName   = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	networkLink = regexp.MustCompile(`^(?:(?:https://[^/]+/compute/v1/)?projects/([^/]+)/)?global/networks/([^/]+)$`)
)

// Service is Google Cloud.
type Service struct {
	world  *sim.World
	routes *http.ServeMux

	// These are scoped by project number.
	addresses   *sim.Table[Address]
	networks    *sim.Table[Network]
	subnetworks *sim.Table[Subnetwork] // by REGION/NAME
	instances   *sim.Table[Instance]
	backups     *sim.Table[Backup]
	connections *sim.Table[Connection]
	severed     *sim.Table[Connection] // those whose peering was removed by other means
	agents      *sim.Table[struct{}]   // the projects that have a service agent
	requests    *sim.Table[string]     // request id to operation name
	tiers       *sim.Table[string]     // the default network tier, under the empty id

	// These have one scope, everywhere.
	operations *sim.Table[operation]
	running    *sim.Table[struct{}]
	failures   *sim.Table[plannedFailure]
	tokens     *sim.Table[token]
	accounts   *sim.Table[serviceAccount]
	linger     *sim.Table[time.Duration] // in place of Linger, under the empty id
	confined   *sim.Table[[]string]      // a service account's permissions
}

const everywhere = ""

// New declares the service's tables in w.
func New(w *sim.World) *Service {
	s := &Service{
		world:       w,
		routes:      http.NewServeMux(),
		addresses:   sim.NewTable[Address](w, "google/addresses"),
		networks:    sim.NewTable[Network](w, "google/networks"),
		subnetworks: sim.NewTable[Subnetwork](w, "google/subnetworks"),
		instances:   sim.NewTable[Instance](w, "google/instances"),
		backups:     sim.NewTable[Backup](w, "google/backups"),
		linger:      sim.NewTable[time.Duration](w, "google/linger"),
		connections: sim.NewTable[Connection](w, "google/connections"),
		requests:    sim.NewTable[string](w, "google/requests"),
		tiers:       sim.NewTable[string](w, "google/tiers"),
		operations:  sim.NewTable[operation](w, "google/operations"),
		running:     sim.NewTable[struct{}](w, "google/running"),
		failures:    sim.NewTable[plannedFailure](w, "google/failures"),
		severed:     sim.NewTable[Connection](w, "google/severed"),
		agents:      sim.NewTable[struct{}](w, "google/agents"),
		tokens:      sim.NewTable[token](w, "google/tokens"),
		accounts:    sim.NewTable[serviceAccount](w, "google/accounts"),
		confined:    sim.NewTable[[]string](w, "google/confined"),
	}
	const global = " /compute/v1/projects/{project}/global/"
	const regional = " /compute/v1/projects/{project}/regions/{region}/"
	const subnetwork = regional + "subnetworks/{name}"
	const sql = " /v1/projects/{project}/"
	const connections = " /v1/services/{service}/connections"
	for pattern, r := range map[string]route{
		"GET" + global + "addresses":                           {"compute", "globalAddresses.list", s.listAddresses},
		"GET" + global + "addresses/{name}":                    {"compute", "globalAddresses.get", s.getAddress},
		"POST" + global + "addresses":                          {"compute", "globalAddresses.insert", s.once(s.insertAddress)},
		"POST" + global + "addresses/{name}/setLabels":         {"compute", "globalAddresses.setLabels", s.setLabels},
		"DELETE" + global + "addresses/{name}":                 {"compute", "globalAddresses.delete", s.once(s.deleteAddress)},
		"GET" + global + "networks":                            {"compute", "networks.list", s.listNetworks},
		"GET" + global + "networks/{name}":                     {"compute", "networks.get", s.getNetwork},
		"POST" + global + "networks":                           {"compute", "networks.insert", s.once(s.insertNetwork)},
		"PATCH" + global + "networks/{name}":                   {"compute", "networks.patch", s.once(s.patchNetwork)},
		"POST" + global + "networks/{name}/switchToCustomMode": {"compute", "networks.switchToCustomMode", s.once(s.switchToCustomMode)},
		"POST" + global + "networks/{name}/removePeering":      {"compute", "networks.removePeering", s.once(s.removePeering)},
		"DELETE" + global + "networks/{name}":                  {"compute", "networks.delete", s.once(s.deleteNetwork)},
		"GET" + global + "operations/{name}":                   {"compute", "globalOperations.get", s.getOperation},
		"POST" + global + "operations/{name}/wait":             {"compute", "globalOperations.wait", s.getOperation},

		"GET /compute/v1/projects/{project}/aggregated/subnetworks": {"compute", "subnetworks.aggregatedList", s.listAllSubnetworks},
		"GET" + regional + "subnetworks":                            {"compute", "subnetworks.list", s.listSubnetworks},
		"POST" + regional + "subnetworks":                           {"compute", "subnetworks.insert", s.once(s.insertSubnetwork)},
		"GET" + subnetwork:                                          {"compute", "subnetworks.get", s.getSubnetwork},
		"PATCH" + subnetwork:                                        {"compute", "subnetworks.patch", s.changeSubnetwork(patchSubnetwork)},
		"POST" + subnetwork + "/expandIpCidrRange":                  {"compute", "subnetworks.expandIpCidrRange", s.changeSubnetwork(expandSubnetwork)},
		"POST" + subnetwork + "/setPrivateIpGoogleAccess":           {"compute", "subnetworks.setPrivateIpGoogleAccess", s.changeSubnetwork(setPrivateAccess)},
		"DELETE" + subnetwork:                                       {"compute", "subnetworks.delete", s.changeSubnetwork(leaveSubnetwork)},
		"GET" + regional + "operations/{name}":                      {"compute", "regionOperations.get", s.getOperation},

		"GET" + sql + "instances":              {"sqladmin", "instances.list", s.listInstances},
		"POST" + sql + "instances":             {"sqladmin", "instances.insert", s.insertInstance},
		"GET" + sql + "instances/{name}":       {"sqladmin", "instances.get", s.getInstance},
		"PATCH" + sql + "instances/{name}":     {"sqladmin", "instances.patch", s.patchInstance},
		"DELETE" + sql + "instances/{name}":    {"sqladmin", "instances.delete", s.deleteInstance},
		"PUT" + sql + "instances/{name}/users": {"sqladmin", "users.update", s.updateUser},
		"GET" + sql + "operations/{name}":      {"sqladmin", "operations.get", s.getSQLOperation},
		"GET" + sql + "backups":                {"sqladmin", "backups.listBackups", s.listBackups},
		"GET /v1/flags":                        {"sqladmin", "flags.list", listFlags},

		"GET" + connections:               {"servicenetworking", "connections.list", s.listConnections},
		"POST" + connections:              {"servicenetworking", "connections.create", s.createConnection},
		"PATCH" + connections + "/{name}": {"servicenetworking", "connections.patch", s.patchConnection},
		"POST" + connections + "/{name}":  {"servicenetworking", "connections.deleteConnection", s.deleteConnection},
		"GET /v1/operations/{name}":       {"servicenetworking", "operations.get", s.getPeeringOperation},

		"GET /v1/projects/{project}":                 {"cloudresourcemanager", "projects.get", getProject},
		"POST /v1/projects/-/serviceAccounts/{name}": {"iamcredentials", "serviceAccounts.generateAccessToken", s.generateAccessToken},
		"POST " + TokenPath:                          {"oauth2", "token", s.exchangeAssertion},
	} {
		s.routes.Handle(pattern, r)
	}
	return s
}

type handler func(call) sim.Response

// route is a method of an API. Serving it only reports the match.
type route struct {
	service, operation string
	run                handler
}

type match struct {
	http.ResponseWriter
	route route
}

func (r route) ServeHTTP(w http.ResponseWriter, _ *http.Request) { w.(*match).route = r }

// call is a request, with the parts of its path.
type call struct {
	*sim.Request
	project, region, name, producer string
}

func (c call) scope() string { return ProjectNumber(c.project) }

// path is a resource's URL, in part.
func (c call) path(collection, name string) string {
	if c.region != "" {
		return "projects/" + c.project + "/regions/" + c.region + "/" + collection + "/" + strings.TrimPrefix(name, c.region+"/")
	}
	return "projects/" + c.project + "/global/" + collection + "/" + name
}

func (c call) decode(into any) *problem {
	if err := json.Unmarshal([]byte(c.Body), into); err != nil {
		return &problem{http.StatusBadRequest, "parseError", "Invalid JSON payload received: " + err.Error()}
	}
	return nil
}

// Parse implements sim.Service.
func (s *Service) Parse(r *http.Request, body []byte) sim.Exchange {
	m := match{route: route{"google", "unknown", unknownMethod}}
	if h, _ := s.routes.Handler(r); isRoute(h) {
		s.routes.ServeHTTP(&m, r) // This fills in the path's values.
	}
	service, operation := m.route.service, m.route.operation
	signIn := service == "oauth2" || service == "iamcredentials"
	return sim.Exchange{
		Call: sim.Call{
			Service:   service,
			Operation: operation,
			Write:     r.Method != http.MethodGet && !signIn && operation != "globalOperations.wait",
			// Listing a network's connections is the only way to look one up.
			List:   (service == "compute" && strings.HasSuffix(strings.ToLower(operation), "list")) || operation == "instances.list",
			Params: r.URL.Query(),
			Body:   string(body),
		},
		Run: func(req *sim.Request) sim.Response {
			if p := s.authenticate(req.AccessKey); p != nil {
				return p.answer(service)
			}
			s.settle()
			return m.route.run(call{req, r.PathValue("project"), r.PathValue("region"), r.PathValue("name"), r.PathValue("service")})
		},
		Refuse: func(refusal sim.Refusal) sim.Response { return refused(service, refusal).answer(service) },
	}
}

func isRoute(h http.Handler) bool {
	_, ok := h.(route)
	return ok
}

func unknownMethod(c call) sim.Response {
	return sim.Response{Status: http.StatusNotImplemented, Body: []byte("the sandbox does not simulate " + c.Path + "\n")}
}

// ProjectNumber is the number of the project with this id or number.
func ProjectNumber(project string) string {
	if _, err := strconv.ParseUint(project, 10, 64); err == nil {
		return project
	}
	return fmt.Sprintf("1%011d", hash(project)%1e11)
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // A hash never fails.
	return h.Sum64()
}

func getProject(c call) sim.Response {
	return sim.JSON(http.StatusOK, map[string]string{"projectId": c.project, "projectNumber": c.scope(), "lifecycleState": "ACTIVE"})
}

// page answers a list of Compute Engine's or Cloud SQL's.
func page[T any](c call, kind string, items []T, name func(T) string) sim.Response {
	if c.Params.Get("filter") != "" {
		return invalid("filter", c.Params.Get("filter"), "The sandbox does not simulate filters.").compute()
	}
	size := largestPage
	if text := c.Params.Get("maxResults"); text != "" && text != "0" {
		var err error
		if size, err = strconv.Atoi(text); err != nil || size < 0 || size > largestPage {
			return invalid("maxResults", text, "Must be between 0 and 500.").compute()
		}
	}
	items, next, err := sim.Page(c.Request, items, name, c.Params.Get("pageToken"), size)
	if err != nil {
		return invalid("pageToken", c.Params.Get("pageToken"), "Supply a token from an earlier page.").compute()
	}
	return sim.JSON(http.StatusOK, struct {
		Kind  string `json:"kind"`
		Items []T    `json:"items,omitempty"`
		Next  string `json:"nextPageToken,omitempty"`
	}{kind, items, next})
}
