// Package polls counts the cloud calls of whole estates. It makes the controller's passes
// itself, on a clock of its own, so that no count depends on the machine's speed.
package polls

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type estate struct {
	*testing.T
	cloud   *sandbox.Cloud
	url     string
	clock   *clocktesting.FakeClock
	state   *preview.State
	env     *engine.Env
	objects []*object
}

// object is also its own engine.Store. The estate stores it after each pass.
type object struct {
	common.Managed
	kind   engine.Kind
	memory engine.Memory
}

func (*object) Save(context.Context, bool) error           { return nil }
func (*object) SaveTargets(context.Context) error          { return nil }
func (*object) HoldConfigs(context.Context) error          { return nil }
func (*object) FreeConfigs(context.Context) error          { return nil }
func (*object) Uninstalling(context.Context) (bool, error) { return false, nil }

func (e *estate) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

// settled makes the resources of some manifests, and polls until the lists are in use.
func settled(t *testing.T, manifests string) *estate {
	t.Helper()
	e := &estate{T: t, clock: clocktesting.NewFakeClock(time.Now()), state: preview.New(preview.Options{})}
	var err error
	e.cloud, err = sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	e.must(err)
	server := httptest.NewServer(e.cloud)
	t.Cleanup(server.Close)
	e.url = server.URL
	clouds, publisher := catalog.Connect(e.state, binding.CloudOptions{SandboxURL: e.url}, "")
	e.env = &engine.Env{Reader: e.state, Clouds: clouds, Publisher: publisher, Installation: "polls", Clock: ticking{e.clock}}

	loaded, _, err := manifest.Input{Stdin: strings.NewReader(manifests)}.Load([]string{"-"})
	e.must(err)
	for _, o := range loaded {
		k, mg := o.Managed()
		if mg == nil {
			e.must(e.state.Create(t.Context(), o.Defaulted()))
			continue
		}
		mg.SetGeneration(1)
		e.must(e.state.Create(t.Context(), mg))
		e.objects = append(e.objects, &object{Managed: mg, kind: k})
	}
	for polls := 0; e.unsettled() != nil; polls++ {
		if o := e.unsettled(); polls > 30 {
			t.Fatalf("%s does not settle: %+v", o.GetName(), o.GetStatus().Conditions)
		}
		e.poll()
	}
	e.poll()
	e.poll()
	return e
}

// ticking moves on with each reading, as a real clock does.
type ticking struct{ *clocktesting.FakeClock }

func (c ticking) Now() time.Time {
	c.Step(time.Nanosecond)
	return c.FakeClock.Now()
}

func (e *estate) unsettled() *object {
	for _, o := range e.objects {
		if o.GetStatus().Trimtab.Outlook != common.OutlookSettled {
			return o
		}
	}
	return nil
}

// poll makes one pass over each object, a minute after the last, and returns the calls.
func (e *estate) poll() sim.Stats {
	e.Helper()
	e.clock.Step(time.Minute)
	e.cloud.ResetCalls()
	for _, o := range e.objects {
		_, err := o.kind.Reconcile(e.Context(), e.env, o.Managed, &o.memory, o)
		e.must(err)
		e.must(e.state.Update(e.Context(), o.Managed))
	}
	return e.cloud.Stats()
}

// meddler is someone else with rights in the account.
func (e *estate) meddler() aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &e.url, Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")}
}

// id returns the external name of an object.
func (e *estate) id(kindName, name string) *string {
	for _, o := range e.objects {
		if o.kind.Info().Cluster.Kind == kindName && o.GetName() == name {
			return new(o.GetAnnotations()["crossplane.io/external-name"])
		}
	}
	e.Fatalf("there is no %s/%s", kindName, name)
	return nil
}
