package cli_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var (
	historySeeds  = flag.Int("seeds", 2, "how many random histories to play")
	historyFirst  = flag.Int("first", 1, "the seed of the first history")
	historyLength = flag.Int("commands", 12, "how many commands a history has")
)

// The state directories of a history. They have one installation.
const (
	mainState  = "main"
	staleState = "stale"
)

// TestHistoriesDoWhatTheirPlansShow plays random histories of edits, drift and
// commands, and compares what the sandbox saw of each command with its plan.
//
//	go test ./test/cli -run Histories -seeds=50 -timeout=1h    # the long run
//	go test ./test/cli -run Histories -first=17 -seeds=1 -v    # one seed, with its story
//
// A seed fixes the edits, the commands and the number of the write at which a
// fault strikes. It does not fix the order of a command's concurrent writes, so
// a failure may take several runs to repeat.
func TestHistoriesDoWhatTheirPlansShow(t *testing.T) {
	if testing.Short() {
		t.Skip("starts and kills processes")
	}
	t.Parallel()
	for seed := *historyFirst; seed < *historyFirst+*historySeeds; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			newHistory(t, seed).play()
		})
	}
}

// history is one seed's user, files and cloud.
type history struct {
	t     *testing.T
	dice  *rand.Rand
	user  *binary.User
	cloud *watchedCloud
	story []string

	files estate
	// earlier holds the files as they were before each edit.
	earlier []estate
	// revisions counts the password revisions so far.
	revisions int
	// offered holds each "object revision" that an apply was given.
	offered map[string]bool
	// removable holds, by state, the applied fields whose removal from the files has to reach the cloud.
	removable map[string]map[objectField]bool
	// passwords holds, by state and then by object, the password that the state last gave RDS.
	passwords map[string]map[string]string
}

// historyCommand is one run of apply or delete.
type historyCommand struct {
	verb, state string
	// objects are the ones that it is given.
	objects estate
	prune   bool
	// byName gives the only object as KIND NAME, not as a file.
	byName bool
	// slow makes the cloud's changes take a moment.
	slow bool
	// timeout ends a wait for what will never come. On a slow machine it is one more interruption.
	timeout time.Duration
	// mishap strikes after the command has made spared writes.
	mishap mishap
	spared int
}

// mishap is how a command is cut short.
type mishap string

const (
	killedBefore  mishap = "killed before"
	killedAfter   mishap = "killed after"
	refusedOnce   mishap = "refused at"
	refusedAlways mishap = "refused from"
)

func newHistory(t *testing.T, seed int) *history {
	h := &history{
		t: t, dice: rand.New(rand.NewPCG(uint64(seed), 0)), cloud: newWatchedCloud(t),
		offered: map[string]bool{}, removable: map[string]map[objectField]bool{mainState: {}, staleState: {}},
		passwords: map[string]map[string]string{mainState: {}, staleState: {}},
	}
	h.user = binary.NewUser(t, binary.AWSEnv(h.cloud.url)...)
	h.files = firstEstate(h.dice)
	return h
}

func (h *history) tell(format string, args ...any) {
	h.story = append(h.story, fmt.Sprintf(format, args...))
}

func (h *history) oneIn(n int) bool { return h.dice.IntN(n) == 0 }

func drawOne[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func (h *history) play() {
	// go test shows this if the seed fails, and with -v.
	defer func() { h.t.Log("the story:\n" + strings.Join(h.story, "\n")) }()
	for _, key := range h.files.keys() {
		h.tell("start: %s %v", key, h.files[key])
	}
	h.run(historyCommand{verb: "apply", state: mainState, objects: h.files.declared()}).Exits(0)
	h.copyState()
	for range *historyLength - 1 {
		for range h.dice.IntN(4) {
			drawOne(h.dice, h.edit, h.edit, h.edit, h.edit, h.dropOrRestore, h.revert)()
		}
		for range drawOne(h.dice, 0, 0, 1, 2) {
			h.drift()
		}
		if h.oneIn(8) {
			h.copyState()
		}
		h.run(h.drawCommand())
	}
}

// copyState replaces the stale state with a copy of the main one.
func (h *history) copyState() {
	h.tell("copy the state %s to %s", mainState, staleState)
	from, to := filepath.Join(h.user.Dir, mainState), filepath.Join(h.user.Dir, staleState)
	must(h.t, os.RemoveAll(to))
	must(h.t, exec.CommandContext(h.t.Context(), "cp", "-Rp", from, to).Run())
	h.passwords[staleState], h.removable[staleState] = maps.Clone(h.passwords[mainState]), maps.Clone(h.removable[mainState])
}

func (h *history) drawCommand() historyCommand {
	c := historyCommand{verb: "apply", state: drawOne(h.dice, mainState, mainState, mainState, staleState), objects: h.files.declared()}
	c.slow, c.timeout = h.oneIn(10), 15*time.Second
	switch h.dice.IntN(10) {
	case 0, 1:
		c.verb, c.objects = "delete", h.files.only(h.drawDoomed()...)
		c.byName = len(c.objects) == 1 && h.oneIn(2)
	case 2, 3:
		c.objects = h.drawSubset(c.objects)
	case 4, 5, 6:
		c.prune = true
	}
	if c.verb == "apply" && h.oneIn(8) {
		h.mistype(c.objects)
	}
	if h.oneIn(3) {
		c.mishap, c.spared = drawOne(h.dice, killedBefore, killedAfter, refusedOnce, refusedAlways), drawOne(h.dice, 0, 0, 1, 1, 2, 3)
	}
	return c
}

// arguments writes the command's files, and returns the arguments that it shares with its plan.
func (h *history) arguments(c historyCommand) []string {
	args := []string{"--state", c.state, "--installation", "history"}
	if c.verb == "apply" {
		args = append(args, "--set", "shop")
	}
	if c.prune {
		args = append(args, "--prune")
	}
	if c.byName {
		return append(args, strings.ToLower(c.objects.keys()[0]))
	}
	if _, publishes := c.objects[ordersKey]; publishes || c.verb == "apply" {
		args = append(args, "-f", h.user.Write("store.yaml", historyStore))
	}
	for _, key := range c.objects.keys() {
		_, name, _ := strings.Cut(key, "/")
		args = append(args, "-f", h.user.Write(name+".yaml", c.objects.manifest(key)))
	}
	return args
}

// run plans a command, runs it, and ends the test if it did anything wrong.
func (h *history) run(c historyCommand) binary.Result {
	args := h.arguments(c)
	h.tell("$ trimtab %s %s", c.verb, strings.ReplaceAll(strings.Join(args, " "), " -f ", " "))
	seen := commandTrace{command: c, before: h.cloud.snapshot()}
	var planOutput string
	if c.verb == "apply" {
		plan, writes := h.execute(historyCommand{}, append([]string{"plan", "-o", "json"}, args...))
		if len(writes) > 0 {
			h.t.Fatalf("the plan called %s", writes[0].Operation)
		}
		var err error
		seen.plan, err = parseJSONPlan(plan.Stdout)
		must(h.t, err)
		planOutput = strings.Join(strings.Fields(plan.Stdout), " ") + "\n" + plan.Stderr
	}
	result, writes := h.execute(c, append([]string{c.verb, "--yes", "--timeout", c.timeout.String()}, args...))
	if c.verb == "delete" {
		seen.plan = parseTextPlan(result.Stderr)
	}
	seen.writes, seen.atExit = writes, h.cloud.snapshot()
	h.cloud.Advance(time.Minute)
	seen.after = h.cloud.snapshot()
	h.tellOutcome(seen, result)

	faults := slices.Concat(seen.unlistedWrites(), seen.unannouncedOutages())
	h.notePasswords(seen)
	if result.Code == 0 {
		faults = slices.Concat(faults, seen.falseSuccess(h.removable[c.state]), h.passwordFaults(seen))
	} else if result.Code != 1 && c.mishap != killedBefore && c.mishap != killedAfter {
		faults = append(faults, fmt.Sprint("the exit code is ", result.Code))
	}
	if len(faults) > 0 {
		h.t.Fatalf("the last command of the story is at fault:\n- %s\n\nits plan:\n%s\nits output:\n%s%s",
			strings.Join(faults, "\n- "), planOutput, result.Stdout, result.Stderr)
	}
	h.noteApplied(seen, result.Code == 0)
	return result
}

// execute runs trimtab with the mishap of c, and returns the writes that it asked for.
func (h *history) execute(c historyCommand, args []string) (binary.Result, []sim.Call) {
	h.user.Env = append(h.user.Env, "AWS_ACCESS_KEY_ID="+h.cloud.admitNewKey())
	started := make(chan *binary.Process, 1)
	kill := func(sim.Call) { (<-started).Stop(os.Kill) }
	fault := sim.Fault{Match: func(call sim.Call) bool { return call.Write }, Skip: c.spared, Times: 1}
	const refusal = "InvalidParameterCombination"
	switch c.mishap {
	case killedBefore:
		fault.Before, fault.Code = kill, refusal
	case killedAfter:
		fault.After = kill
	case refusedOnce:
		fault.Code = refusal
	case refusedAlways:
		fault.Code, fault.Times = refusal, 0
	}
	defer h.cloud.Inject(fault)()
	if c.slow {
		h.cloud.SetTransition(500 * time.Millisecond)
		defer h.cloud.SetTransition(0)
	}
	process := h.user.Start(args...)
	started <- process
	result := process.Wait()
	return result, h.cloud.revokeKey()
}

func (h *history) tellOutcome(seen commandTrace, result binary.Result) {
	c := seen.command
	if c.slow {
		h.tell("    the cloud is slow")
	}
	if c.mishap != "" && len(seen.writes) > c.spared {
		h.tell("    %s write %d", c.mishap, c.spared+1)
	}
	for _, key := range slices.Sorted(maps.Keys(seen.plan)) {
		if step := seen.plan[key]; step.Action != "none" {
			h.tell("    plan: %s %s", key, step)
		}
	}
	for _, call := range seen.writes {
		h.tell("    call: %s (%d)", describeWrite(call), call.Status)
	}
	_, cause, _ := strings.Cut(result.Stderr, "Error: ")
	h.tell("    exit %d after %.1fs %s", result.Code, result.Elapsed.Seconds(), strings.Join(strings.Fields(cause), " "))
}

// notePasswords follows which state knows which password. Keeping a password
// safe from another state is not tested here, so a state counts as having lost
// it once the other has written to its record.
func (h *history) notePasswords(seen commandTrace) {
	for _, call := range seen.writes {
		key := writtenObject(call)
		if password := call.Params.Get("MasterUserPassword"); password != "" && call.Status == 200 {
			h.passwords[seen.command.state][key] = password
		}
		for state, known := range h.passwords {
			if state != seen.command.state && call.Service == "secretsmanager" && secretName(call) != ordersEntry {
				delete(known, key)
			}
		}
	}
}

// passwordFaults checks the passwords of an apply that exited with 0.
func (h *history) passwordFaults(seen commandTrace) (faults []string) {
	c := seen.command
	for _, key := range []string{ordersKey, billingKey} {
		fields, given := c.objects[key]
		if !given || c.verb != "apply" {
			continue
		}
		password := seen.atExit.resources[key].password
		if revision := fields[revisionField]; revision != "" && !h.offered[key+" "+revision] && password == seen.before.resources[key].password {
			faults = append(faults, fmt.Sprintf("exit 0, but %s has its old password under the new revision %s", key, revision))
		}
		if h.passwords[c.state][key] != password {
			continue
		}
		if key == ordersKey && seen.atExit.entry["password"] != password {
			faults = append(faults, "exit 0, but the store's entry lacks the password of "+key)
		}
		if fields[secretField] != "" && details(h.t, h.user, strings.ToLower(key), "--state", c.state)["password"] != password {
			faults = append(faults, "exit 0, but the Secret lacks the password of "+key)
		}
	}
	return faults
}

// noteApplied remembers what a command was given, for the checks of later ones.
func (h *history) noteApplied(seen commandTrace, succeeded bool) {
	c := seen.command
	if c.verb == "apply" {
		for key, fields := range c.objects {
			h.offered[key+" "+fields[revisionField]] = true
			for _, path := range []string{teamTag, publicField} {
				if succeeded && fields[path] != "" {
					h.noteRemovable(seen, objectField{key, path})
				}
			}
		}
	}
	// A value that has left the cloud once is somebody else's if it comes back.
	for _, fields := range h.removable {
		maps.DeleteFunc(fields, func(f objectField, _ bool) bool { return !seen.after.resources[f.key].holds(f.path) })
	}
}

// noteRemovable records an applied field. Another state can know of it only from
// the mark, which need not be rewritten for a value that the cloud already had.
func (h *history) noteRemovable(seen commandTrace, f objectField) {
	for state, fields := range h.removable {
		if state == seen.command.state || !seen.before.resources[f.key].holds(f.path) {
			fields[f] = true
		}
	}
}
