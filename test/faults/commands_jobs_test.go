//go:build unix

package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// job is one run of the command.
type job struct {
	name  string
	args  []string
	files files
	// unsure says that it restores a backup which may hold other files.
	unsure bool
	state  *stateDir
	// credential is its access key and its Vault token, by which the front knows its calls.
	credential string
	ambush     ambush
	rival      *job

	started chan struct{}
	process *binary.Process
	result  binary.Result

	calls, matches, bucketWrites atomic.Int32
	// stalls counts the times that it has stalled.
	stalls atomic.Int32
}

// newJob prepares a command on these files. With no state it gets a directory that is then thrown away.
func (tm *team) newJob(in *stateDir, f files, args ...string) *job {
	name := fmt.Sprint("job", len(tm.jobs)+1)
	j := &job{name: name, files: f, state: cmp.Or(in, &stateDir{name: name}), credential: "credential-of-" + name, started: make(chan struct{})}
	j.args = slices.Concat(args, []string{"--state", tm.placeOf(j.state)})
	if needsFiles := args[0] != "export" && args[0] != "get" && (args[0] != "rotate" || in != tm.here() || tm.stateless); needsFiles && !slices.Contains(args, "-f") {
		j.args = append(j.args, "-f", tm.user.Write(name+".yaml", tm.manifests(f)))
	}
	tm.jobs = append(tm.jobs, j)
	return j
}

func (j *job) verb() string { return j.args[0] }

func (j *job) hasEnded() bool {
	<-j.started
	select {
	case <-j.process.Ended():
		return true
	default:
		return false
	}
}

// run runs one job, or two at once, and then checks what must always hold. It returns how the first ended.
func (tm *team) run(jobs ...*job) binary.Result {
	if len(jobs) == 2 {
		jobs[0].rival, jobs[1].rival = jobs[1], jobs[0]
	}
	j, before := jobs[0], tm.cloud.RDS.Password(orders)
	for _, j := range jobs {
		tm.front.jobs.Store(j.credential, j)
		tm.note("%s: %s (revision %d)%s", j.name, strings.Join(j.args, " "), j.files.revision, j.ambush)
		j.process = tm.user.With("AWS_ACCESS_KEY_ID="+j.credential, "VAULT_TOKEN="+j.credential).With(tm.runnerOf(j)...).Start(j.args...)
		close(j.started)
	}
	for _, j := range jobs {
		j.result = j.process.Wait()
		tm.note("%s exits with %d", j.name, j.result.Code)
		if j.result.Code > 1 {
			tm.Fatalf("%s crashed", j.name)
		}
	}
	tm.front.drain()
	if j.verb() == "export" || j.verb() == "get" || j.verb() == "plan" {
		return j.result
	}

	succeededAlone := len(jobs) == 1 && j.result.Code == 0
	for _, j := range jobs {
		j.state.secrets = nil
		if j.verb() == "apply" {
			j.state.unsure = !succeededAlone || j.unsure
			j.state.mistaken = j.files.mistaken || (j.state.mistaken && !succeededAlone)
		}
		if !j.files.mistaken {
			j.state.files = j.files
		}
		tm.ledger.recordsMayBeInStates = tm.ledger.recordsMayBeInStates || !j.files.entries
	}
	if succeededAlone && j.verb() != "delete" && !j.unsure {
		tm.expectPublished(j)
		tm.expectRotationOnlyIfAsked(j, before)
	}
	tm.settled = succeededAlone && j.verb() == "apply" && j.files == tm.files && !slices.Contains(j.args, backupFile)
	tm.settledIn = j.state
	// A password that was sent takes effect even if its sender has died.
	time.Sleep(2 * tm.transition) // The awkward cloud takes one transition to begin.
	tm.awaitPasswords()
	tm.expectNothingLost()
	return j.result
}
