package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// The checks in this file use the printed plan, the call log and the sandbox's
// state. They import nothing of the product, which must not be its own oracle.

// shownStep is one object of a plan, as docs/plan.md describes it.
type shownStep struct {
	Action, Kind, Name string
	Changes            []shownChange
	Outages            []string
	Writes             []shownWrite
	DestroysData       bool
}

type shownChange struct {
	Path                               string
	New                                json.RawMessage
	Local, Unmanaged, Outage, Deferred bool
}

type shownWrite struct{ Type string }

func (s shownStep) String() string {
	words := []string{s.Action}
	for _, c := range s.Changes {
		if s.Action != "create" {
			words = append(words, c.Path)
		}
	}
	return fmt.Sprintf("%s; writes %v; outages %q", strings.Join(words, " "), s.Writes, s.Outages)
}

// parseJSONPlan returns the steps by object. A plan of invalid files prints nothing, and has none.
func parseJSONPlan(text string) (map[string]shownStep, error) {
	var plan struct{ Objects []shownStep }
	err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &plan)
	steps := map[string]shownStep{}
	for _, s := range plan.Objects {
		steps[s.Kind+"/"+s.Name] = s
	}
	return steps, err
}

var deletionHeading = regexp.MustCompile(`(?m)^([-!]) (\w+/\S+)(.*)((?:\n    .*)*)`)

// parseTextPlan reads the steps that delete prints before it acts.
func parseTextPlan(text string) map[string]shownStep {
	steps := map[string]shownStep{}
	for _, match := range deletionHeading.FindAllStringSubmatch(text, -1) {
		sign, key, remarks, body := match[1], match[2], match[3], match[4]
		// The text form does not name a password's record, which goes with its object.
		s := shownStep{Action: "delete", DestroysData: strings.Contains(remarks, "DESTROYS DATA"), Writes: []shownWrite{{"record"}}}
		if sign == "!" {
			s = shownStep{Action: "blocked"}
		} else if strings.Contains(remarks, "release") {
			s.Action = "release"
		}
		for line := range strings.SplitSeq(body, "\n    ") {
			if why, ok := strings.CutPrefix(line, "outage: "); ok {
				s.Outages = append(s.Outages, why)
			} else if strings.HasPrefix(line, "removes ") && strings.Contains(line, " in StoreConfig/") {
				s.Writes = append(s.Writes, shownWrite{"store"})
			}
		}
		steps[key] = s
	}
	return steps
}

func (s shownStep) writes(kind string) bool { return slices.Contains(s.Writes, shownWrite{kind}) }

// change finds the change that the step sends for a path. A create lists a whole list as one change.
func (s shownStep) change(path string) (shownChange, bool) {
	for _, c := range s.Changes {
		whole := s.Action == "create" && strings.HasPrefix(path, c.Path+"[")
		if !c.Local && !c.Unmanaged && (whole || strings.EqualFold(c.Path, path) || strings.HasPrefix(c.Path, path+".")) {
			return c, true
		}
	}
	return shownChange{}, false
}

// commandTrace is what one command showed and did.
type commandTrace struct {
	command historyCommand
	plan    map[string]shownStep
	writes  []sim.Call
	// after is the cloud once the changes that were under way at the exit have ended.
	before, atExit, after cloudSnapshot
}

func secretName(call sim.Call) string {
	var in struct{ Name, SecretID string }
	_ = json.Unmarshal([]byte(call.Body), &in) // Another body has no name, which no plan lists.
	return cmp.Or(in.Name, in.SecretID)
}

// writtenObject returns the object whose resource, entry or record a call writes, or "" if there is none.
func writtenObject(call sim.Call) string {
	param := call.Params.Get
	switch {
	case call.Service == "secretsmanager" && strings.Contains(secretName(call), "orders"):
		return ordersKey
	case param("PolicyArn") != "":
		return "UserPolicyAttachment/" + path.Base(param("PolicyArn"))
	case param("UserName") != "":
		return "User/" + param("UserName")
	case param("DBInstanceIdentifier") != "":
		return "DBInstance/" + param("DBInstanceIdentifier")
	case param("DBClusterIdentifier") != "":
		return "DBCluster/" + param("DBClusterIdentifier")
	case param("DBClusterParameterGroupName") != "":
		return "DBClusterParameterGroup/" + param("DBClusterParameterGroupName")
	}
	if arn := strings.Split(param("ResourceName"), ":"); len(arn) == 7 {
		return map[string]string{"cluster": "DBCluster/", "db": "DBInstance/", "cluster-pg": "DBClusterParameterGroup/"}[arn[5]] + arn[6]
	}
	return ""
}

// sentFields returns what a call that modifies or tags carries, by path. Only a plain field has its value.
func sentFields(call sim.Call) map[string]string {
	fields := map[string]string{}
	for name := range call.Params {
		value := call.Params.Get(name)
		switch list, _, inList := strings.Cut(name, "."); {
		case slices.Contains([]string{"Action", "Version", "ResourceName", "UserName", "DBClusterIdentifier", "DBInstanceIdentifier"}, name):
		case name == "DBClusterParameterGroupName" && call.Operation != "ModifyDBCluster":
		case list == "TagKeys", list == "Tags" && strings.HasSuffix(name, ".Key"):
			fields["tags["+value+"]"] = ""
		case list == "Parameters" && strings.HasSuffix(name, ".ParameterName"):
			fields["parameters["+value+"]"] = ""
		case list == "Tags", list == "Parameters":
		case inList, name == "MasterUserPassword":
			fields[list] = ""
		default:
			fields[name] = value
		}
	}
	return fields
}

func describeWrite(call sim.Call) string {
	switch {
	case call.Service == "secretsmanager":
		return call.Operation + " " + secretName(call)
	case strings.HasPrefix(call.Operation, "Create"):
		return call.Operation + " " + writtenObject(call)
	}
	return call.Operation + " " + writtenObject(call) + " " + strings.TrimPrefix(fmt.Sprint(sentFields(call)), "map")
}

// unlistedWrites names each write, made or only tried, that the plan did not list.
func (c commandTrace) unlistedWrites() (faults []string) {
	for _, call := range c.writes {
		if lack := c.planLacks(call); lack != "" {
			faults = append(faults, fmt.Sprintf("%s: the plan lacks %s", describeWrite(call), lack))
		}
	}
	return faults
}

// planLacks returns what the plan would have had to show for a call, or "" if it did.
func (c commandTrace) planLacks(call sim.Call) string {
	key := writtenObject(call)
	step := c.plan[key]
	unless := func(shown bool, what string) string {
		if shown {
			return ""
		}
		return what
	}
	is := func(verb string) bool { return strings.HasPrefix(call.Operation, verb) }
	switch {
	case step.Action == "" || step.Action == "blocked":
		return "a step for it"
	case call.Service == "secretsmanager" && secretName(call) != ordersEntry:
		return unless(step.writes("record"), "the write of the record")
	case call.Service == "secretsmanager":
		return unless(step.writes("store") && is("Delete") == (step.Action == "delete"), "that write of the entry")
	case is("Create"), is("Attach"):
		return unless(step.Action == "create", "the creation")
	case is("Delete"), is("Detach"):
		destroys := call.Operation == "DeleteDBCluster" && call.Params.Get("SkipFinalSnapshot") == "true"
		return cmp.Or(unless(step.Action == "delete", "the deletion"), unless(step.DestroysData || !destroys, "the loss of the data"))
	case is("Failover"):
		return unless(c.announcesFailover(key), "this call")
	case !is("Modify") && !is("Reset") && !strings.Contains(strings.ToLower(call.Operation), "tag"):
		return "this call"
	}
	var lacks []string
	for path, value := range sentFields(call) {
		if !c.lists(key, path, value) {
			lacks = append(lacks, path)
		}
	}
	slices.Sort(lacks)
	return strings.Join(lacks, ", ")
}

// lists reports whether the plan lets an object's resource be sent a field.
func (c commandTrace) lists(key, path, value string) bool {
	step := c.plan[key]
	switch {
	case strings.HasPrefix(path, "tags[trimtab.io/"):
		return step.writes("mark") || step.Action == "create"
	case step.Action != "update" && step.Action != "create":
		return false
	case path == "ApplyImmediately":
		return value == c.command.objects[key][immediateField]
	}
	change, listed := step.change(path)
	return listed && (value == "" || value == strings.Trim(string(change.New), `"`))
}

// unannouncedOutages names each interruption of a database that the plan did not show as one.
func (c commandTrace) unannouncedOutages() (faults []string) {
	for _, key := range slices.Sorted(maps.Keys(c.before.resources)) {
		was, step := c.before.resources[key], c.plan[key]
		now, remains := c.after.resources[key]
		if !remains {
			continue
		}
		for _, path := range []string{"port", "engineVersion", "dbInstanceClass"} {
			value := now.running[path]
			change, _ := step.change(path)
			released := slices.ContainsFunc(step.Outages, func(why string) bool { return strings.Contains(why, value) })
			if announced := released || change.Outage && !change.Deferred; value != was.running[path] && !announced {
				faults = append(faults, fmt.Sprintf("unannounced outage: %s of %s went from %s to %s", path, key, was.running[path], value))
			}
		}
		if fault := c.lossOfWriter(key); fault != "" {
			faults = append(faults, fault)
		}
	}
	return faults
}

// announcesFailover reports whether the plan of one of a cluster's members says that it fails over.
func (c commandTrace) announcesFailover(key string) bool {
	return slices.ContainsFunc(c.before.resources[key].members, func(member string) bool {
		return slices.ContainsFunc(c.plan[member].Outages, func(why string) bool { return strings.Contains(why, "fails over") })
	})
}

// lossOfWriter checks a cluster that has failed over or has lost its last member.
func (c commandTrace) lossOfWriter(key string) string {
	was, now := c.before.resources[key], c.after.resources[key]
	if len(was.members) == 0 || len(now.members) > 0 && now.members[0] == was.members[0] {
		return ""
	}
	announced := c.plan[key].Action == "delete" || (len(now.members) > 0 && c.announcesFailover(key)) || slices.ContainsFunc(was.members, func(member string) bool {
		return c.plan[member].Action == "delete" && len(c.plan[member].Outages) > 0
	})
	switch {
	case len(now.members) == 0 && now.holds("deletionProtection"):
		return key + " is protected, and lost its last member"
	case announced:
		return ""
	case len(now.members) == 0:
		return "unannounced outage: " + key + " lost its last member"
	}
	return fmt.Sprintf("unannounced outage: %s failed over from %s to %s", key, was.members[0], now.members[0])
}

// objectField is one path of one object.
type objectField struct{ key, path string }

// falseSuccess names what is not as the command was told, for one that exited with 0.
// The removable fields must go from the cloud if they have left the files.
func (c commandTrace) falseSuccess(removable map[objectField]bool) (faults []string) {
	but := func(format string, args ...any) { faults = append(faults, "exit 0, but "+fmt.Sprintf(format, args...)) }
	deletes := c.command.verb == "delete"
	mustGo := func(key string) bool {
		_, given := c.command.objects[key]
		return deletes && given || c.command.prune && !given
	}
	for key := range c.atExit.resources {
		if mustGo(key) {
			but("%s still exists", key)
		}
	}
	if _, existed := c.before.resources[ordersKey]; existed && mustGo(ordersKey) && c.atExit.entry != nil {
		but("the store's entry still exists")
	}
	for key, step := range c.plan {
		if step.Action == "blocked" {
			but("the plan blocked %s", key)
		}
	}
	if deletes {
		return faults
	}
	for key, fields := range c.command.objects {
		live, exists := c.atExit.resources[key]
		if !exists {
			but("%s does not exist", key)
			continue
		}
		for path, want := range fields {
			have := cmp.Or(live.pending[path], live.running[path])
			if inCloud := path != immediateField && !strings.HasPrefix(path, "("); inCloud && !meetsWish(path, have, want) {
				but("%s of %s is %q, not %q", path, key, have, want)
			}
		}
		for _, path := range []string{teamTag, publicField} {
			if removable[objectField{key, path}] && fields[path] == "" && live.holds(path) {
				but("%s of %s has left the files and is still %q", path, key, live.running[path])
			}
		}
		if key == ordersKey && c.atExit.entry["port"] != live.running["port"] {
			but("the store's entry has the port %q, not %q", c.atExit.entry["port"], live.running["port"])
		}
	}
	return faults
}

// meetsWish compares a value with the files'. A version there is a floor within its major version.
func meetsWish(path, have, want string) bool {
	if path != "engineVersion" {
		return have == want
	}
	split := func(version string) (string, int) {
		major, rest, _ := strings.Cut(version, ".")
		minor, _ := strconv.Atoi(rest) // A history's versions all have two numbers.
		return major, minor
	}
	haveMajor, haveMinor := split(have)
	wantMajor, wantMinor := split(want)
	return haveMajor == wantMajor && haveMinor >= wantMinor
}
