//go:build unix

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var withVault = flag.Bool("vault", false, "also run the seeds that need the program vault")

// setup is where a team keeps its secrets, and whether it keeps a state.
type setup struct {
	store     storeType
	stateless bool
	// scheme is s3 or gs for a state in a bucket.
	scheme string
}

// setups go round by seed. The first four need no Vault, and the next four do.
var setups = []setup{
	{store: noStore}, {store: secretsManager, stateless: true}, {store: secretsManager}, {store: noStore, stateless: true},
	{store: vaultV2, stateless: true}, {store: vaultV1, stateless: true}, {store: vaultV2}, {store: vaultV1},
	{store: noStore}, {store: secretsManager, stateless: true},
}

// episodes is how many things happen between a team's first apply and its last.
const episodes = 4

func TestCommandsLoseNothingUnderFaults(t *testing.T) { playSeeds(t, 12, setups) }

func playSeeds(t *testing.T, usual int, setups []setup) {
	if testing.Short() {
		t.Skip("starts and kills processes")
	}
	t.Parallel()
	var vault *vaultServer
	if *withVault {
		vault = startVault(t)
	}
	// Most of a seed's time goes in waiting, for a killed run's lease or between retries.
	eachSeed(t, 4, usual, func(t *testing.T, seed int) {
		s := setups[(seed+len(setups)-1)%len(setups)]
		if s.store.isVault() && vault == nil {
			t.Skip("needs -vault")
		}
		newTeam(t, seed, s, vault).play()
	})
}

// team is one seed's users, with their files, states, cloud and store.
type team struct {
	*testing.T
	setup
	dice       *rand.Rand
	user       *binary.User
	cloud      *sandbox.Cloud
	transition time.Duration
	vault      *vaultServer
	front      *front
	// identity opens the states in the bucket.
	identity string

	files files
	// older are the files as they were before each edit.
	older []files
	// states are the durable state directories, the main one first. A stateless team has none.
	states []*stateDir
	// behind are the copies that no command has used yet.
	behind []*stateDir
	backup *backup
	// settled says that the last command was a lone apply of the files that succeeded.
	settled bool
	// settledIn is that apply's state. Another may still hold the request of a rotate that failed.
	settledIn *stateDir

	ledger ledger
	jobs   []*job

	mu    sync.Mutex
	story []string
}

const backupFile = "backup.yaml"

// backup is the output of export, and the files that its state had been given.
type backup struct {
	path   string
	files  files
	unsure bool
}

func newTeam(t *testing.T, seed int, s setup, vault *vaultServer) *team {
	tm := &team{T: t, setup: s, dice: rand.New(rand.NewPCG(uint64(seed), 2)), vault: vault, ledger: newLedger()}
	tm.transition = pick(tm.dice, 0, 150*time.Millisecond)
	var err error
	tm.cloud, err = sandbox.New(sandbox.Options{Transition: &tm.transition, Awkward: true})
	tm.must(err)
	tm.front = newFront(tm)
	tm.user = binary.NewUser(t, append(binary.AWSEnv(tm.front.cloudURL), "TRIMTAB_INSTALLATION=team", "TRIMTAB_LOG_LEVEL=debug")...)
	if s.scheme != "" {
		tm.makeBucket()
	}
	tm.files = tm.firstFiles(fmt.Sprint("seed-", seed))
	if !s.stateless {
		tm.states = []*stateDir{{name: "main"}}
	}
	tm.note("%s, stateless: %t, connection Secrets: %t, transition %s", s.store, s.stateless, tm.files.secrets, tm.transition)
	t.Cleanup(tm.tell)
	return tm
}

func (tm *team) must(err error) {
	tm.Helper()
	if err != nil {
		tm.Fatal(err)
	}
}

func (tm *team) note(format string, args ...any) {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	tm.story = append(tm.story, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

// tell logs the story. Only a failure needs each write, which is indented, and the last outputs.
func (tm *team) tell() {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	var cpu time.Duration
	for _, j := range tm.jobs {
		cpu += j.result.CPU
	}
	story := slices.DeleteFunc(tm.story, func(line string) bool { return !tm.Failed() && strings.Contains(line, "\t") })
	tm.Logf("%d commands took %s of CPU\n%s", len(tm.jobs), cpu.Round(100*time.Millisecond), strings.Join(story, "\n"))
	if tm.Failed() {
		for _, j := range tm.jobs[max(0, len(tm.jobs)-3):] {
			tm.Logf("%s printed:\n%s%s", j.name, j.result.Stdout, j.result.Stderr)
		}
	}
}

func (tm *team) play() {
	tm.troubled(creation, tm.applying)
	for range episodes {
		tm.keepCopies()
		pick(tm.dice, tm.edit, tm.edit, tm.edit, tm.rotate, tm.fallBehind, tm.fallBehind, tm.blunder, tm.blunder)()
	}
	tm.tearDown(tm.recover())
	tm.expectNoLeak()
}

// here is where the team usually runs its commands. Nil stands for a new, empty directory.
func (tm *team) here() *stateDir {
	if tm.stateless {
		return nil
	}
	return tm.states[0]
}

// elsewhere is where a rival runs: the team's bucket, a copy, or a colleague's own state.
func (tm *team) elsewhere() *stateDir {
	switch {
	case tm.stateless:
		return nil
	case tm.scheme != "" && tm.dice.IntN(4) > 0:
		return tm.here()
	case len(tm.behind) > 0:
		return tm.takeCopy()
	case len(tm.states) > 1:
		return tm.states[len(tm.states)-1]
	}
	return tm.addState("colleague")
}

func (tm *team) addState(prefix string) *stateDir {
	s := &stateDir{name: fmt.Sprint(prefix, len(tm.jobs))}
	tm.states = append(tm.states, s)
	return s
}

func (tm *team) takeCopy() *stateDir {
	s := tm.behind[0]
	tm.behind, tm.states = tm.behind[1:], append(tm.states, s)
	return s
}

// keepCopies copies or exports the main state, however its last command ended.
func (tm *team) keepCopies() {
	way := tm.dice.IntN(3)
	switch {
	case tm.stateless || !tm.here().exists(tm):
	case way == 0 && tm.backup == nil && !tm.here().mistaken:
		export := tm.run(tm.newJob(tm.here(), tm.files, "export"))
		tm.backup = &backup{tm.user.Write(backupFile, export.Exits(0).Stdout), tm.here().files, tm.here().unsure}
	case len(tm.behind) == 0:
		s := &stateDir{name: fmt.Sprint("copy", len(tm.jobs)), files: tm.here().files}
		if tm.scheme != "" {
			tm.copyInBucket(tm.here(), s)
		} else {
			tm.must(os.CopyFS(filepath.Join(tm.user.Dir, s.name), os.DirFS(filepath.Join(tm.user.Dir, tm.here().name))))
		}
		tm.behind = append(tm.behind, s)
		tm.note("main is copied to %s", s.name)
	}
}

func (tm *team) applying(in *stateDir) *job { return tm.newJob(in, tm.files, "apply") }

// troubled runs a command that is killed, refused or raced, or by luck none of these.
func (tm *team) troubled(during phase, command func(*stateDir) *job) {
	j := command(tm.here())
	if tm.dice.IntN(5) > 1 {
		j.ambush = tm.drawAmbush(during, killBefore, killAfter, killAfter, loseAnswer, deny)
		tm.run(j)
		return
	}
	rival := command(tm.elsewhere())
	j.ambush = tm.drawAmbush(during, stallBefore, stallAfter)
	rival.ambush = tm.drawAmbush(during, spared, stallBefore, stallAfter, killAfter)
	tm.run(j, rival)
}

// edit changes a password in the files, or where it is published, and applies that.
func (tm *team) edit() {
	tm.older = append(tm.older, tm.files)
	edits := []func(){tm.newRevision, tm.newRevision, tm.newSuppliedPassword, func() { tm.newRevision(); tm.newSuppliedPassword() }}
	if tm.store != noStore {
		edits = append(edits, func() { tm.newRevision(); tm.files.secrets = !tm.files.secrets })
	}
	pick(tm.dice, edits...)()
	tm.settled = false
	tm.note("edit: revision %d, supplied password %s, connection Secrets: %t", tm.files.revision, tm.files.supplied, tm.files.secrets)
	tm.troubled(change, tm.applying)
}

func (tm *team) newRevision() {
	tm.files.revision++
	tm.ledger.retired[tm.files.revision] = tm.cloud.RDS.Password(orders)
}

func (tm *team) newSuppliedPassword() { tm.files.supplied = tm.drawPassword() }

func (tm *team) drawPassword() string {
	password := fmt.Sprintf("supplied-%016x", tm.dice.Uint64())
	tm.ledger.supplied[password] = true
	return password
}

// rotate runs that command. It refuses while other changes are outstanding, so an apply comes first.
func (tm *team) rotate() {
	if !tm.settled {
		tm.run(tm.applying(tm.here()))
	}
	name := pick(tm.dice, orders, orders, billing)
	tm.troubled(change, func(in *stateDir) *job { return tm.newJob(in, tm.files, "rotate", "dbcluster", name) })
}

// fallBehind applies what is out of date: an old commit, an old copy of the state, or an old export.
func (tm *team) fallBehind() {
	if len(tm.older) == 0 {
		tm.edit()
	}
	var j *job
	switch {
	case tm.backup != nil:
		in := tm.here()
		if tm.dice.IntN(2) == 0 {
			in = tm.addState("restored")
		}
		j = tm.newJob(in, tm.backup.files, "apply", "-f", tm.backup.path)
		j.unsure, tm.backup = tm.backup.unsure, nil
	case len(tm.behind) > 0:
		in := tm.takeCopy()
		j = tm.newJob(in, pick(tm.dice, in.files, tm.files), "apply")
	default:
		j = tm.newJob(tm.here(), pick(tm.dice, tm.older...), "apply")
	}
	j.ambush = tm.drawAmbush(change, spared, spared, killAfter)
	tm.run(j)
}

// blunder applies files with a mistake. The commands that follow have the right files again.
func (tm *team) blunder() {
	m := pick(tm.dice, tm.mistakes()...)
	// Before everything exists, a wrong name or place is no mistake that Trimtab could tell.
	if !tm.settled {
		tm.mustApply(tm.here())
	}
	wrong := tm.files
	m.make(&wrong)
	wrong.mistaken = true
	tm.note("mistake: %s", m.name)
	j := tm.newJob(tm.here(), wrong, "apply")
	j.ambush = tm.drawAmbush(change, spared, killBefore, killAfter)
	tm.run(j)
}

func (tm *team) mustApply(in *stateDir) {
	if r := tm.run(tm.applying(in)); r.Code != 0 {
		tm.Fatalf("an apply of good files, with no fault, exits with %d", r.Code)
	}
}

// recover expects one clean apply to publish everything, and returns the state to go on with.
// With no store, only the state that has a secret can publish it.
func (tm *team) recover() *stateDir {
	if tm.store != noStore || tm.stateless {
		tm.mustApply(tm.here())
		return tm.here()
	}
	for _, in := range tm.states {
		// Only the state that began a create can tell that the key's secret was lost with it.
		if !tm.keyIsPublished() {
			tm.mustApply(in)
		}
	}
	if !tm.keyIsPublished() {
		tm.Fatal("no state publishes the one access key")
	}
	holds := func(in *stateDir) bool { return tm.recordsMarkedPassword(tm.secretsOf(in)) }
	in := tm.states[max(0, slices.IndexFunc(tm.states, holds))]
	if last := tm.jobs[len(tm.jobs)-1]; !tm.settled || last.state != in {
		tm.mustApply(in)
	}
	return in
}

func (tm *team) tearDown(in *stateDir) {
	remove := func(in *stateDir) *job { return tm.newJob(in, tm.files, "delete", "--yes") }
	// Both are searched for leaks.
	if in != nil {
		tm.run(tm.newJob(in, tm.files, "get", "managed,events", "-A", "-o", "yaml")).Exits(0)
	}
	next := tm.files
	next.revision, next.supplied = next.revision+1, tm.drawPassword()
	tm.run(tm.newJob(in, next, "plan", "-o", pick(tm.dice, "text", "json", "markdown"))).Exits(0)

	tm.ledger.tearingDown = true
	first := remove(in)
	first.ambush = tm.drawAmbush(deletion, killBefore, killAfter, killAfter, loseAnswer, stallBefore, stallAfter)
	jobs := []*job{first}
	if first.ambush.fate.stalls() && (tm.stateless || tm.scheme != "") {
		jobs = append(jobs, remove(in))
	}
	if r := tm.run(jobs...); r.Code != 0 || len(jobs) > 1 {
		tm.run(remove(in)).Exits(0)
	}
	tm.expectNothingLeft(in)
}
