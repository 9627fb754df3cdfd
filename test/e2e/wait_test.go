package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// These only bound a failing test. A wait gives up when there has been no progress for both
// the deadline and that many looks, which take longer on a machine that is slow to answer.
const deadline, fewestLooks = 40 * time.Second, 200

// Eventually waits for done. If that never comes it prints the objects that about names.
func (e *env) Eventually(what string, done func() bool, about ...string) {
	e.t.Helper()
	e.Start()
	start, looks, progress := time.Now(), 0, e.progress()
	for began := start; !done(); time.Sleep(min(10*time.Millisecond+time.Since(began)/10, 200*time.Millisecond)) {
		if now := e.progress(); now != progress {
			start, looks, progress = time.Now(), 0, now
		}
		if looks++; looks > fewestLooks && time.Since(start) > deadline {
			e.t.Fatalf("still waiting for %s\n%s", what, e.dump(about))
		}
	}
}

// progress grows with each object's first passes, and so stops when the controllers only go round in circles.
func (e *env) progress() (passes int) {
	const mostPasses = 20
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, n := range e.passes {
		passes += min(n, mostPasses)
	}
	return passes
}

func (e *env) dump(refs []string) string {
	var b strings.Builder
	for _, ref := range refs {
		if obj := e.Object(ref); obj != nil {
			obj.SetManagedFields(nil)
			text, _ := yaml.Marshal(obj.Object)
			fmt.Fprintf(&b, "%s\n", text)
		}
	}
	logs := strings.Split(e.Logs(), "\n")
	logs = slices.DeleteFunc(logs, func(line string) bool {
		return !strings.Contains(line, "reason=") && !strings.Contains(line, "level=ERROR")
	})
	return b.String() + strings.Join(logs[max(len(logs)-8, 0):], "\n")
}

// Settled waits until the objects are Ready and Synced as they are now.
func (e *env) Settled(refs ...string) {
	e.t.Helper()
	for _, ref := range refs {
		e.Eventually(ref+" to settle", func() bool {
			mg := e.Get(ref)
			return engine.Quiet(mg) && mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
		}, ref)
	}
}

// Refresh asks for a fresh look at the cloud, and waits until the objects have settled after it.
func (e *env) Refresh(refs ...string) {
	e.t.Helper()
	token := time.Now().Format(time.RFC3339Nano)
	for _, ref := range refs {
		e.Annotate(ref, meta.AnnotationKeyReconcileRequestedAt, token)
	}
	e.Settled(refs...)
}

// Says waits until an object has the outlook, with all of words in its conditions and notices.
func (e *env) Says(ref string, outlook common.Outlook, words ...string) {
	e.t.Helper()
	e.Eventually(fmt.Sprintf("%s to be %s and say %q", ref, outlook, words), func() bool {
		mg := e.Get(ref)
		status := mg.GetStatus()
		said := strings.Join(status.Trimtab.Notices, "\n")
		for _, c := range status.Conditions {
			said += "\n" + string(c.Reason) + ": " + c.Message
		}
		return status.ObservedGeneration == mg.GetGeneration() && status.Trimtab.Outlook == outlook &&
			!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said, word) })
	}, ref)
}

// Gone waits until the objects no longer exist.
func (e *env) Gone(refs ...string) {
	e.t.Helper()
	for _, ref := range refs {
		e.Eventually(ref+" to go", func() bool { return e.Object(ref) == nil }, ref)
	}
}

// Polls waits for n more passes over each object.
func (e *env) Polls(n int, refs ...string) {
	e.t.Helper()
	until := make([]int, len(refs))
	for i, ref := range refs {
		until[i] = e.Passes(ref) + n
	}
	for i, ref := range refs {
		e.Eventually(fmt.Sprintf("%d polls of %s", n, ref), func() bool { return e.Passes(ref) >= until[i] }, ref)
	}
}

// Quiet checks that n polls write nothing, to the cloud or the API server. It
// first lets the objects' status catch up with whatever the cloud is finishing.
func (e *env) Quiet(n int, refs ...string) {
	e.t.Helper()
	cloud := len(e.CloudWrites())
	var api int
	e.Eventually("the status to come to rest", func() bool {
		api = len(e.objectWrites())
		e.Polls(3, refs...)
		return len(e.objectWrites()) == api
	}, refs...)
	e.Polls(n, refs...)
	if writes := e.CloudWrites()[cloud:]; len(writes) > 0 {
		e.t.Fatalf("quiet polls wrote to the cloud: %v\n%s", writes, e.dump(refs))
	}
	if writes := e.objectWrites()[api:]; len(writes) > 0 {
		e.t.Fatalf("quiet polls wrote to the API server: %v\n%s", writes, e.dump(refs))
	}
}

// objectWrites leaves out what the configs' controllers write in their own time: counts of users, and finalizers.
func (e *env) objectWrites() []string {
	return slices.DeleteFunc(e.APIWrites(), func(w string) bool {
		return (strings.Contains(w, "configs/") && (strings.HasSuffix(w, "/status") || strings.HasPrefix(w, "PATCH"))) ||
			strings.HasSuffix(w, "/secrets/vault-token")
	})
}

// CloudWrites lists the operations that asked the cloud for a change, oldest first.
func (e *env) CloudWrites() []string {
	var writes []string
	for _, call := range slices.DeleteFunc(e.Cloud.Log(), func(c sim.Call) bool { return !c.Write }) {
		writes = append(writes, call.Operation)
	}
	return writes
}
