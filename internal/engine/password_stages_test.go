package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (p project) revise(o *tenant, revision string) {
	meta.AddAnnotations(o, map[string]string{common.AnnotationPasswordRevision: revision})
	o.GetStatus().Trimtab.Outlook, o.due = common.OutlookProgressing, p.clock.Now()
}

func (p project) secrets() *preview.State { return p.env.Reader.(undeletable).State }

// records reports whether a record whose name starts with prefix holds a password.
func (p project) records(prefix, password string) bool {
	p.Helper()
	var all corev1.SecretList
	p.must(p.secrets().List(p.Context(), &all))
	for _, secret := range all.Items {
		for _, value := range secret.Data {
			if strings.HasPrefix(secret.Name, prefix) && string(value) == password {
				return true
			}
		}
	}
	return false
}

func (p project) expectPassword() {
	p.Helper()
	if p.db().Password == "" || p.secret("db")["password"] != p.db().Password {
		p.Fatal("the published password is not the instance's")
	}
}

// settleSafely makes passes until o has settled. After each, the cloud's password has
// to be in a record, and the published one has to be one that the cloud has had.
func (p project) settleSafely(o *tenant, after func(pass int)) {
	p.Helper()
	had := map[string]bool{p.db().Password: true}
	for pass, deadline := 0, p.clock.Now().Add(time.Hour); o.outlook() != common.OutlookSettled; pass++ {
		p.step()
		had[p.db().Password] = true
		if !p.records("trimtab.cloudsqlinstance", p.db().Password) || !had[p.secret("db")["password"]] || p.clock.Now().After(deadline) {
			p.Fatalf("pass %d: the password is lost, was published too early, or never arrives: %s", pass, o.says())
		}
		after(pass)
	}
	p.expectPassword()
	if known := o.GetCondition(common.TypeSecretKnown); known.Reason != common.ReasonVerified {
		p.Fatalf("the password is %s", known.Reason)
	}
}

// otherState returns a run on the same cloud that has nothing stored.
func (p project) otherState() project {
	url, err := p.cloud.Listen(p.Context(), "127.0.0.1:0")
	p.must(err)
	other, secrets := *p.estate, undeletable{preview.New(preview.Options{})}
	clouds, publisher := catalog.Connect(secrets, binding.CloudOptions{SandboxURL: url}, "system")
	other.objects = nil
	other.env = &engine.Env{Reader: secrets, Clouds: clouds, Publisher: publisher, Installation: "test", Namespace: "system", NoBatch: true, Clock: p.clock}
	return project{&other}
}

func TestStagedRotationAnnouncesSendsAndConfirmsOnce(t *testing.T) {
	p := newProject(t)
	db := p.instance()
	first, labels := p.db().Password, len(p.db().Settings.Labels)
	p.revise(db, "2")
	if p.settleSafely(db, func(int) {}); p.db().Password == first || len(p.db().Settings.Labels) > labels+1 {
		t.Fatalf("the password is as it was, or the mark has grown from %d to %d labels", labels, len(p.db().Settings.Labels))
	}
	p.wrote(map[string]int{"instances.patch": 2, "users.update": 1})
}

func TestStagedPasswordFollowsTheUsersSecretEvenHalfWay(t *testing.T) {
	p := newProject(t)
	source := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "source"}, Data: map[string][]byte{"password": []byte("the-first")}}
	p.must(p.secrets().Create(t.Context(), source))
	db := p.instance("rootPasswordSecretRef: {namespace: shop, name: source, key: password}")
	supply := func(password string) {
		source.Data["password"] = []byte(password)
		p.must(p.secrets().Update(t.Context(), source))
		p.revise(db, "")
	}
	began := p.clock.Now()
	supply("the-second")
	p.settleSafely(db, func(int) {
		if p.cloud.Calls("users.update") == 1 && string(source.Data["password"]) == "the-second" {
			supply("the-third")
		}
	})
	if took := p.clock.Since(began); p.db().Password != "the-third" || took > 3*time.Minute {
		t.Fatalf("after %s the password is %s", took, p.db().Password)
	}
}

func TestStagedRotationSurvivesARestartAfterAnyPass(t *testing.T) {
	for _, keepsStatus := range []bool{true, false} {
		for writes := 1; writes <= 3; writes++ {
			t.Run(fmt.Sprint(keepsStatus, writes), func(t *testing.T) {
				p := newProject(t)
				db := p.instance()
				first, restarted := p.db().Password, false
				p.revise(db, "2")
				p.settleSafely(db, func(int) {
					if p.cloud.Writes() == writes && !restarted {
						if db.memory, restarted = (engine.Memory{}), true; !keepsStatus {
							db.GetStatus().Trimtab.Write = nil
						}
					}
					if db.outlook() == common.OutlookStuck {
						t.Fatal(db.says())
					}
				})
				if p.db().Password == first || !restarted {
					t.Fatal("nothing was rotated, or nothing restarted")
				}
			})
		}
	}
}

func TestStagedRotationSurvivesAFaultInAnyCall(t *testing.T) {
	for _, call := range []sim.Fault{{Operation: "instances.patch"}, {Operation: "users.update"}, {Operation: "instances.patch", Skip: 1}} {
		for _, failure := range []sim.Failure{sim.LoseResponse, sim.ServerError, sim.Deny, "failed operation"} {
			t.Run(fmt.Sprint(call.Operation, call.Skip, failure), func(t *testing.T) {
				p := newProject(t)
				db := p.instance()
				first, fault := p.db().Password, call
				if fault.Times, fault.Failure = 1, failure; failure == "failed operation" {
					fault.Failure, fault.Before = "", func(sim.Call) {
						_ = p.cloud.Google.FailOperations(call.Operation, 1, google.Failure{Code: "INTERNAL_ERROR"}) // Only a state directory can fail.
					}
				}
				p.cloud.Inject(fault)
				p.revise(db, "2")
				if p.settleSafely(db, func(int) {}); p.db().Password == first {
					t.Fatal("nothing was rotated")
				}
			})
		}
	}
}

func TestStagedPasswordThatIsRefusedLeavesNoDoubt(t *testing.T) {
	p := newProject(t)
	db := p.instance()
	p.cloud.Inject(sim.Fault{Operation: "users.update", Code: "invalid", Message: "The password policy is not met."})
	p.revise(db, "2")
	p.rest()
	p.later(time.Minute)
	p.expect(db, common.OutlookStuck, "password policy")
	if p.expectPassword(); db.GetCondition(common.TypeSecretKnown).Reason != common.ReasonVerified {
		t.Fatalf("the old password is %s", db.GetCondition(common.TypeSecretKnown).Reason)
	}
}

// One run stalls after each of its writes in turn, for less or for longer than its announcement holds.
func TestStagedRotationsOfTwoStatesLeaveTheMarkTrue(t *testing.T) {
	for _, stall := range []time.Duration{time.Minute, 6 * time.Minute} {
		for writes := range 3 {
			t.Run(fmt.Sprint(stall, writes), func(t *testing.T) {
				p := newProject(t)
				db := p.instance()
				q := p.otherState()
				rival := q.add("CloudSQLInstance", "db", sqlPostgres)
				p.revise(db, "2")
				q.revise(rival, "3")
				for p.cloud.Writes() < writes {
					p.step()
				}
				for until := p.clock.Now().Add(stall); p.clock.Now().Before(until); {
					q.step()
				}
				for until := p.clock.Now().Add(8 * time.Minute); p.clock.Now().Before(until); {
					run := p
					if rival.due.Before(db.due) {
						run = q
					}
					run.step()
					if password := p.db().Password; !p.records("trimtab.", password) && !q.records("trimtab.", password) {
						t.Fatal("the password is in no record")
					}
				}
				sure := 0
				for run, o := range map[project]*tenant{p: db, q: rival} {
					if o.GetCondition(common.TypeSecretKnown).Reason == common.ReasonVerified {
						run.expectPassword()
						sure++
					}
				}
				if sure != 1 {
					t.Fatalf("%d runs are sure of the password: %s; %s", sure, db.says(), rival.says())
				}
			})
		}
	}
}
