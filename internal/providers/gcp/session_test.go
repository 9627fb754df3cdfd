package gcp_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const robot = "robot@shop.iam.gserviceaccount.com"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func serve(t *testing.T) (*sandbox.Cloud, string) {
	cloud := must(sandbox.New(sandbox.Options{}))
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return cloud, server.URL
}

func TestCredentials(t *testing.T) {
	cloud, url := serve(t)
	key := kind.Secret(must(cloud.Google.NewKey(url, "shop", robot)))
	file := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(file, []byte(key), 0o600); err != nil {
		t.Fatal(err)
	}
	// With this set, the search for default credentials ends before the metadata server.
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)

	for name, c := range map[string]struct {
		settings                   gcp.Settings
		project, principal, bearer string
	}{
		"key":                 {settings: gcp.Settings{Credentials: key}, project: "shop", principal: robot},
		"key with CRLF":       {settings: gcp.Settings{Credentials: kind.Secret(strings.ReplaceAll(string(key), "\n", "\r\n"))}, project: "shop", principal: robot},
		"config's project":    {settings: gcp.Settings{Credentials: key, Project: "other"}, project: "other", principal: robot},
		"application default": {settings: gcp.Settings{ApplicationDefault: true}, project: "shop", principal: robot},
		"impersonation":       {settings: gcp.Settings{Credentials: key, Impersonate: "admin@shop.example", ReadOnly: true}, project: "shop", principal: "admin@shop.example"},
		"tenant's token":      {settings: gcp.Settings{Credentials: "ya29.abc\n", Project: "shop", Restricted: true}, project: "shop", bearer: "ya29.abc"},
		"no authentication":   {settings: gcp.Settings{Credentials: key, WithoutAuthentication: true}, project: "shop"},
	} {
		t.Run(name, func(t *testing.T) {
			cloud.ResetCalls()
			c.settings.Endpoint = url + "/compute/v1/"
			s := must(gcp.NewSession(t.Context(), c.settings))
			if err := errors.Join(s.Check(t.Context()), s.Check(t.Context())); err != nil {
				t.Fatal(err)
			}
			call := cloud.Log("networks.list")[1]
			principal := must(cloud.Google.Principal(call))
			if !call.Mentions("/projects/"+c.project+"/") || principal != c.principal || (principal == "" && call.AccessKey != c.bearer) {
				t.Errorf("called %s as %q with token %q", call.Path, principal, call.AccessKey)
			}
			if cloud.Calls("token") > 1 || cloud.Calls("serviceAccounts.generateAccessToken") > 1 {
				t.Errorf("a token was fetched twice: %v", cloud.Stats().Operations)
			}
		})
	}

	must(cloud.Google.NewKey(url, "shop", robot))
	err := must(gcp.NewSession(t.Context(), gcp.Settings{Credentials: key, Endpoint: url})).Check(t.Context())
	if kind.ClassOf(err) != kind.Denied || !strings.Contains(err.Error(), "invalid_grant") || strings.Contains(err.Error(), "\n") {
		t.Errorf("a replaced key gave %v", err)
	}
}

func TestBadSettingsAreRefusedBeforeAnyCall(t *testing.T) {
	cloud, url := serve(t)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "absent.json"))
	tenant := func(json string) gcp.Settings {
		return gcp.Settings{Project: "shop", Restricted: true, Credentials: kind.Secret(strings.ReplaceAll(json, "URL", url))}
	}
	for _, c := range []struct {
		settings gcp.Settings
		want     string
	}{
		{gcp.Settings{ApplicationDefault: true, Restricted: true}, "own identity"},
		{tenant(``), "empty"},
		{tenant(`{"type":"external_account","token_url":"URL","credential_source":{"file":"hunter2"}}`), "file, URL or command"},
		{tenant(`{"type":"impersonated_service_account","service_account_impersonation_url":"URL"}`), "file, URL or command"},
		{tenant(`{"type":"service_account","TYPE":"external_account"}`), "file, URL or command"},
		{tenant(`{"type":"service_account","token_uri":"URL"}`), "token_uri"},
		{tenant(`{"type":"authorized_user","Token_URI":"URL"}`), "token_uri"},
		{tenant(`{"type":"service_account","web":{"token_uri":"URL","redirect_uris":["x"]}}`), "OAuth client"},
		{tenant(`{"private_key": hunter2}`), "neither valid JSON"},
		{tenant("hunter2\r\nX-Other: header"), "neither valid JSON"},
		{gcp.Settings{ApplicationDefault: true}, "application default credentials"},
		{gcp.Settings{Credentials: "hunter2"}, "projectID"},
		{gcp.Settings{Credentials: "hunter2", Project: "shop", Impersonate: "projects/-/serviceAccounts/" + robot}, "e-mail address"},
		{gcp.Settings{Credentials: "hunter2", Project: "123456"}, "not a project's id"},
		{gcp.Settings{Credentials: "hunter2", Project: "shop/global"}, "not a project's id"},
		{gcp.Settings{Credentials: "hunter2", Project: "shop", Endpoint: url + "/x?"}, "clientOptions.endpoint"},
	} {
		_, err := gcp.NewSession(t.Context(), c.settings)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("credentials %q: got %v, want %q", string(c.settings.Credentials), err, c.want)
		}
	}
	if n := cloud.Stats().Total; n != 0 {
		t.Errorf("got %d calls", n)
	}
}

func TestRefusedImpersonationKeepsItsClass(t *testing.T) {
	cloud, url := serve(t)
	key := kind.Secret(must(cloud.Google.NewKey(url, "shop", robot)))
	s := must(gcp.NewSession(t.Context(), gcp.Settings{Credentials: key, Impersonate: "admin@shop.example", Endpoint: url}))
	for failure, class := range map[sim.Failure]kind.Class{sim.Deny: kind.Denied, sim.Throttle: kind.Throttled, sim.HTML: kind.Passing} {
		remove := cloud.Inject(sim.Fault{Operation: "serviceAccounts.generateAccessToken", Failure: failure})
		err := s.Check(t.Context())
		remove()
		if err == nil || kind.ClassOf(err) != class || !strings.Contains(err.Error(), "impersonate admin@shop.example") || strings.ContainsAny(err.Error(), "\n<{") {
			t.Errorf("%s: got class %d, %v; want class %d", failure, kind.ClassOf(err), err, class)
		}
	}
	if err := s.Check(t.Context()); err != nil {
		t.Errorf("once the faults are gone: %v", err)
	}
}

func TestReadOnlySessionSendsNoWrite(t *testing.T) {
	cloud, url := serve(t)
	s := must(gcp.NewSession(t.Context(), gcp.Settings{Project: "shop", Endpoint: url, WithoutAuthentication: true, ReadOnly: true}))
	_, err := s.Compute.Networks.Insert(s.Project, &compute.Network{Name: "shop"}).Do()
	if kind.ClassOf(gcp.Classify(err)) != kind.Invalid || cloud.Stats().Total != 0 {
		t.Errorf("got %v and %d calls", err, cloud.Stats().Total)
	}
}

func TestGooglesTextIsOneStableLine(t *testing.T) {
	err := gcp.Classify(&googleapi.Error{
		Code: http.StatusForbidden, Message: "Permission denied\r\n\x1bto add peering.\nHelp Token: AbC123", Body: `{"error":{"status":"PERMISSION_DENIED"}}`,
	})
	if want := "PERMISSION_DENIED: Permission denied to add peering."; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestErrorsAreClassedByReason(t *testing.T) {
	cloud, url := serve(t)
	for _, c := range []struct {
		fault   sim.Fault
		class   kind.Class
		outcome budget.Outcome
	}{
		{sim.Fault{Failure: sim.Throttle}, kind.Throttled, budget.Throttled},
		{sim.Fault{Failure: sim.HTML, Status: http.StatusTooManyRequests}, kind.Throttled, budget.Throttled},
		{sim.Fault{Failure: sim.Deny}, kind.Denied, budget.Failed},
		{sim.Fault{Failure: sim.BadCredentials}, kind.Denied, budget.Failed},
		{sim.Fault{Failure: sim.ServerError}, kind.Passing, budget.Failed},
		{sim.Fault{Failure: sim.HTML}, kind.Passing, budget.Failed},
		{sim.Fault{Failure: sim.LoseResponse}, kind.Passing, budget.Failed},
		{sim.Fault{Code: "operationInProgress", Status: http.StatusConflict}, kind.NotYet, budget.Failed},
		{sim.Fault{Code: "resourceNotReady"}, kind.NotYet, budget.Failed},
		{sim.Fault{Code: "resourceInUseByAnotherResource"}, kind.Blocked, budget.Failed},
		{sim.Fault{Code: "invalid"}, kind.Invalid, budget.Failed},
	} {
		pool, registry := budget.NewPool(), prometheus.NewRegistry()
		registry.MustRegister(pool)
		s := must(gcp.NewSession(t.Context(), gcp.Settings{Project: "shop", Endpoint: url, WithoutAuthentication: true, Budgets: pool}))
		remove := cloud.Inject(c.fault)
		id := sim.UUID()
		_, err := s.Compute.Networks.Delete(s.Project, "shop").RequestId(id).Do()
		remove()

		got := gcp.Classify(fmt.Errorf("delete: %w", err))
		if kind.ClassOf(got) != c.class || gcp.IsNotFound(got) || strings.ContainsAny(got.Error(), "\n<") || strings.Contains(got.Error(), id) {
			t.Errorf("%s%s: got class %d, %q; want class %d", c.fault.Failure, c.fault.Code, kind.ClassOf(got), got, c.class)
		}
		var labels []string
		for _, label := range must(registry.Gather())[0].GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetValue())
		}
		if want := "gcp networks.delete " + string(c.outcome) + " compute"; strings.Join(labels, " ") != want {
			t.Errorf("%s%s: counted as %q, want %q", c.fault.Failure, c.fault.Code, labels, want)
		}
	}
}
