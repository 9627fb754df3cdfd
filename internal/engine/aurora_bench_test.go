package engine_test

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktest "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// estate runs several objects on the awkward sandbox. Both share a clock that
// jumps to each object's next pass, so the real delays cost no time.
type estate struct {
	*testing.T
	cloud   *sandbox.Cloud
	clock   *clocktest.FakePassiveClock
	env     *engine.Env
	objects []*tenant
	// kill ends the pass that is under way, and all that the process had in memory.
	kill *atomic.Pointer[context.CancelFunc]
}

// tenant is one object of an estate.
type tenant struct {
	common.Managed
	kind   engine.Kind
	memory engine.Memory
	due    time.Time
}

func (*estate) Save(context.Context, bool) error           { return nil }
func (*estate) SaveTargets(context.Context) error          { return nil }
func (*estate) HoldConfigs(context.Context) error          { return nil }
func (*estate) FreeConfigs(context.Context) error          { return nil }
func (*estate) Uninstalling(context.Context) (bool, error) { return false, nil }

func (e *estate) Claimants(_ context.Context, k engine.Info, claim string) (claimants []common.Managed, _ error) {
	for _, o := range e.objects {
		if o.kind.Info().Resource == k.Resource && slices.Contains(engine.Claims(o.kind, o.Managed), claim) {
			claimants = append(claimants, o.Managed)
		}
	}
	return claimants, nil
}

func (*estate) Publishers(context.Context, string) ([]common.Managed, error) { return nil, nil }
func (*estate) Joining(engine.Info, kind.Location, string) bool              { return false }
func (*estate) Dependants(context.Context, common.Managed) ([]string, error) { return nil, nil }

func (e *estate) Leaving(_ context.Context, k engine.Info) (leaving []common.Managed, _ error) {
	for _, o := range e.objects {
		if o.kind.Info().Cluster == k.Cluster && o.GetDeletionTimestamp() != nil {
			leaving = append(leaving, o.Managed)
		}
	}
	return leaving, nil
}

func (*estate) Acts(common.Managed) bool { return true }

func (e *estate) Fellows(_ context.Context, k engine.Info, claim string) (fellows []common.Managed, _ error) {
	for _, o := range e.objects {
		if o.kind.Info().Cluster == k.Cluster && slices.Contains(o.kind.GroupClaims(o.Managed), claim) {
			fellows = append(fellows, o.Managed)
		}
	}
	return fellows, nil
}

// undeletable holds the Secrets. No test here looks at what a deletion leaves of them.
type undeletable struct{ *preview.State }

func (undeletable) Delete(context.Context, client.Object, ...client.DeleteOption) error { return nil }

func newEstate(t *testing.T) *estate {
	t.Parallel()
	e := &estate{T: t, kill: new(atomic.Pointer[context.CancelFunc]), clock: clocktest.NewFakePassiveClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
	var err error
	// Pending values then linger for twice as long as the engine's Lag.
	e.cloud, err = sandbox.New(sandbox.Options{Awkward: true, Transition: new(20 * time.Second), Propagation: 2 * time.Minute, Clock: e.clock.Now})
	e.must(err)
	t.Cleanup(func() { e.must(e.cloud.Close()) })
	url, err := e.cloud.Listen(t.Context(), "127.0.0.1:0")
	e.must(err)
	secrets := undeletable{preview.New(preview.Options{})}
	clouds, publisher := catalog.Connect(secrets, binding.CloudOptions{SandboxURL: url}, "system")
	e.env = &engine.Env{Reader: secrets, Clouds: clouds, Publisher: publisher, Neighbours: e, Installation: "test", Namespace: "system", NoBatch: true, Clock: e.clock}
	return e
}

func (e *estate) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

// add declares an object, whose fields are those of a YAML flow mapping.
func (e *estate) add(kindName, name, fields string) *tenant {
	e.Helper()
	group := map[string]string{"DBSubnetGroup": "database", "RDSInstance": "database", "Role": "iam", "RolePolicy": "iam", "Key": "kms", "Alias": "kms"}[kindName]
	if group == "" {
		group = "rds"
	}
	k, _ := catalog.For(schema.GroupKind{Group: group + ".aws.crossplane.io", Kind: kindName})
	o := &tenant{Managed: k.New(false), kind: k}
	o.SetName(name)
	o.SetUID(types.UID(kindName + name))
	e.must(yaml.Unmarshal([]byte(`spec: {deletionPolicy: Delete, managementPolicies: ["*"], forProvider: {region: us-east-1}}`), o.Managed))
	e.objects = append(e.objects, o)
	e.edit(o, fields)
	return o
}

func (e *estate) edit(o *tenant, fields string) {
	e.Helper()
	e.must(yaml.Unmarshal([]byte("spec: {forProvider: {"+fields+"}}"), o.Managed))
	o.SetGeneration(o.GetGeneration() + 1)
	o.GetStatus().Trimtab.Outlook, o.due = common.OutlookProgressing, e.clock.Now()
}

// ask gives an object the annotation of a request.
func (e *estate) ask(o *tenant, verb kind.Verb, text string) {
	e.annotate(o, verb.Annotation(), text)
}

func (e *estate) annotate(o *tenant, key, value string) {
	meta.AddAnnotations(o, map[string]string{key: value})
	e.edit(o, "")
}

// killAt kills the process at a write, counted from 0, before or after that has its effect. It reports whether it has.
func (e *estate) killAt(write int, before bool) (killed func() bool) {
	var struck atomic.Bool
	kill := func(sim.Call) {
		struck.Store(true)
		(*e.kill.Load())()
		panic(http.ErrAbortHandler)
	}
	fault := sim.Fault{Match: func(c sim.Call) bool { return c.Write }, Skip: write, Times: 1, After: kill}
	if before {
		fault.Before, fault.After = kill, nil
	}
	e.cloud.Inject(fault)
	return struck.Load
}

// preview returns what a plan would find of an object.
func (e *estate) preview(o *tenant) engine.Findings {
	env := &engine.Env{
		Reader: e.env.Reader, Clouds: e.env.Clouds, Publisher: e.env.Publisher, Neighbours: e, Installation: e.env.Installation,
		Namespace: e.env.Namespace, NoBatch: true, Clock: e.clock, Preview: true,
	}
	return o.kind.Examine(e.Context(), env, engine.Copy(o.Managed))
}

func (e *estate) notices(o *tenant, texts ...string) {
	e.Helper()
	all := strings.Join(o.GetStatus().Trimtab.Notices, "\n")
	if slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		e.Fatalf("%s has the notices %q, want %q", o.GetName(), all, texts)
	}
}

func (e *estate) delete(objects ...*tenant) {
	for _, o := range objects {
		o.SetDeletionTimestamp(new(metav1.NewTime(e.clock.Now())))
		e.edit(o, "")
	}
}

// step makes the pass that is due first.
func (e *estate) step() {
	e.Helper()
	o := slices.MinFunc(e.objects, func(a, b *tenant) int { return a.due.Compare(b.due) })
	if o.due.After(e.clock.Now()) {
		e.clock.SetTime(o.due)
	}
	ctx, kill := context.WithCancel(e.Context())
	defer kill()
	e.kill.Store(&kill)
	before := engine.Copy(o.Managed)
	outcome, err := o.kind.Reconcile(ctx, e.env, o.Managed, &o.memory, e)
	if ctx.Err() != nil {
		o.Managed = before
		for _, each := range e.objects {
			each.memory = engine.Memory{}
		}
		return
	}
	e.must(err)
	if o.due = e.clock.Now().Add(outcome.Next); outcome.Released {
		e.objects = slices.DeleteFunc(e.objects, func(other *tenant) bool { return other == o })
	}
}

func (o *tenant) outlook() common.Outlook { return o.GetStatus().Trimtab.Outlook }

func (o *tenant) says() string { return o.GetCondition(xpv2.TypeSynced).Message }

// rest makes passes until no object is progressing, as a command does.
func (e *estate) rest() {
	e.Helper()
	deadline := e.clock.Now().Add(20 * time.Minute)
	for {
		i := slices.IndexFunc(e.objects, func(o *tenant) bool { return o.outlook() == common.OutlookProgressing })
		if i < 0 {
			return
		}
		if e.clock.Now().After(deadline) {
			e.Fatalf("%s is still progressing: %s", e.objects[i].GetName(), e.objects[i].says())
		}
		e.step()
	}
}

// settle expects every object to end up settled, or gone if it was deleted. None may be stuck on the way.
func (e *estate) settle() {
	e.Helper()
	deadline := e.clock.Now().Add(20 * time.Minute)
	for slices.ContainsFunc(e.objects, func(o *tenant) bool { return o.outlook() != common.OutlookSettled }) {
		e.step()
		for _, o := range e.objects {
			if o.outlook() == common.OutlookStuck || (o.outlook() != common.OutlookSettled && e.clock.Now().After(deadline)) {
				e.Fatalf("%s is %s: %s", o.GetName(), o.outlook(), o.says())
			}
		}
	}
}

// later skips some time, and gives each object one pass.
func (e *estate) later(d time.Duration) {
	e.Helper()
	e.clock.SetTime(e.clock.Now().Add(d))
	for range len(e.objects) {
		e.step()
	}
}

func (e *estate) expect(o *tenant, outlook common.Outlook, texts ...string) {
	e.Helper()
	if o.outlook() != outlook || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(o.says(), text) }) {
		e.Fatalf("%s is %s: %s\nwant %s: %q", o.GetName(), o.outlook(), o.says(), outlook, texts)
	}
}

// wrote expects these writes, besides those of tags, since it was last called. A refused one has "refused " in front.
func (e *estate) wrote(want map[string]int) {
	e.Helper()
	if got := e.takeWrites(); !maps.Equal(got, want) {
		e.Fatalf("wrote %v, want %v", got, want)
	}
}

func (e *estate) takeWrites() map[string]int {
	writes := map[string]int{}
	for _, call := range e.cloud.Log() {
		switch {
		case !call.Write || strings.Contains(call.Operation, "Tags"):
		case call.Status == http.StatusOK:
			writes[call.Operation]++
		default:
			writes["refused "+call.Operation]++
		}
	}
	e.cloud.ResetCalls()
	return writes
}
