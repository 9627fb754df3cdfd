package gcp

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestCallsAreNamedWithoutTheirResources(t *testing.T) {
	for request, want := range map[string]string{
		"GET /compute/v1/projects/p/global/networks":                                   "compute networks.list",
		"GET /compute/v1/projects/p/aggregated/subnetworks":                            "compute subnetworks.list",
		"GET /compute/v1/projects/p/regions/us-east1/operations/o":                     "compute operations.get",
		"POST /compute/v1/projects/p/regions/us-east1/subnetworks/s/expandIpCidrRange": "compute subnetworks.expandIpCidrRange",
		"PATCH /v1/projects/p/instances/users":                                         "sqladmin instances.patch",
		"PUT /v1/projects/p/instances/db/users":                                        "sqladmin users.update",
		"GET /v1/flags":                                                                "sqladmin flags.list",
		"GET /v1/projects/instances":                                                   "cloudresourcemanager projects.get",
		"GET /v1/operations/o":                                                         "servicenetworking operations.get",
	} {
		method, path, _ := strings.Cut(request, " ")
		if service, operation := nameCall(httptest.NewRequestWithContext(t.Context(), method, path, nil)); service+" "+operation != want {
			t.Errorf("%s is named %s %s, want %s", request, service, operation, want)
		}
	}
}

func TestEveryRegionOfASessionFollowsGooglesClock(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	s, err := NewSession(t.Context(), Settings{Project: "shop", Endpoint: server.URL, WithoutAuthentication: true})
	if err != nil {
		t.Fatal(err)
	}
	regional := s.In("us-east1")
	if err := s.Check(t.Context()); err != nil || regional.ClockLead().Round(time.Minute) != time.Hour {
		t.Errorf("got a lead of %s, and %v", regional.ClockLead(), err)
	}
}
