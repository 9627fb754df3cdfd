//go:build unix

package faults

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

// ledger is what the checks remember from one command to the next.
type ledger struct {
	// supplied are the passwords that the files have held, and so the team knows.
	supplied map[string]bool
	// first is each database's first password, and later has those that came after it, as seen at the end of a command.
	first map[string]string
	later map[string]bool
	// retired is the password that orders had when the files got each revision.
	retired map[int]string
	// honoured are the revisions that the tags of orders have named. Any other is a new request, however old its files are.
	honoured map[string]bool
	// clusters are the resource ids of the databases that have existed, by name.
	clusters map[string]string
	// key is the first access key that was published, and so may be in use.
	key string
	// recordsMayBeInStates is set once files with no store have been applied.
	recordsMayBeInStates bool
	tearingDown          bool
}

func newLedger() ledger {
	return ledger{
		supplied: map[string]bool{}, first: map[string]string{}, later: map[string]bool{}, retired: map[int]string{}, honoured: map[string]bool{}, clusters: map[string]string{},
	}
}

// durable reports whether any place that outlives a job satisfies a test. It reads no more states than it must.
func (tm *team) durable(test func(stores.Contents) bool) bool {
	return test(tm.entries(tm.files.scope)) ||
		(tm.ledger.recordsMayBeInStates && slices.ContainsFunc(tm.states, func(s *stateDir) bool { return test(tm.secretsOf(s)) }))
}

func (tm *team) isKept(secret string) bool {
	return tm.ledger.supplied[secret] || tm.durable(func(c stores.Contents) bool { return c.Holds(secret) })
}

// keySecrets returns the secret of each access key by its id: of the live keys, or of all that were ever issued.
func (tm *team) keySecrets(liveOnly bool) map[string]string {
	keys := map[string]string{}
	tm.must(tm.cloud.Do(func() {
		for _, key := range tm.cloud.Keys().All("") {
			if !key.Disabled || !liveOnly {
				keys[key.AccessKeyID] = key.SecretAccessKey
			}
		}
	}))
	return keys
}

// publishedKey returns the access key in a store's entry or a state's connection Secret.
func publishedKey(in stores.Contents) (id, secret string) {
	for _, name := range []string{deployKey, "shop/" + deployKey} {
		if entry := in[name]; entry["password"] != "" {
			return entry["username"], entry["password"]
		}
	}
	return "", ""
}

// keyIsPublished reports whether the user has one key, which is published in a durable place.
func (tm *team) keyIsPublished() bool {
	live := tm.keySecrets(true)
	return len(live) == 1 && tm.durable(func(c stores.Contents) bool {
		id, secret := publishedKey(c)
		return id != "" && live[id] == secret
	})
}

// awaitPasswords gives RDS the time to replace a password that it has stopped managing.
func (tm *team) awaitPasswords() {
	for range 10 {
		if db, exists := tm.cloud.RDS.Cluster(orders); !exists || db.MasterUserSecret != nil || tm.isKept(tm.cloud.RDS.Password(orders)) {
			return
		}
		time.Sleep(tm.transition)
	}
}

// expectNothingLost checks what must hold however a command has ended.
func (tm *team) expectNothingLost() {
	l, live := &tm.ledger, map[string]string{}
	for _, db := range tm.cloud.RDS.Clusters() {
		name := *db.DBClusterIdentifier
		if (name != orders && name != billing) || !strings.Contains(*db.DBClusterArn, ":us-east-1:") {
			tm.Fatalf("an empty database was made beside the real one: %s", *db.DBClusterArn)
		}
		live[name] = *db.DbClusterResourceId
		if password := tm.cloud.RDS.Password(name); password != "" {
			if _, seen := l.clusters[name]; seen && password != l.first[name] {
				l.later[password] = true
			} else if !seen {
				l.first[name] = password
			}
		}
		for _, tag := range db.TagList {
			if revision, _, _ := strings.Cut(*tag.Value, " "); name == orders && *tag.Key == "trimtab.io/password-revision" {
				l.honoured[revision] = true
			}
		}
		if password := tm.cloud.RDS.Password(name); db.MasterUserSecret == nil && *db.Status != "deleting" && !tm.isKept(password) {
			tm.Fatalf("the password of %s, %s, is in no durable place: the store holds %v", name, password, tm.entries(tm.files.scope))
		}
	}
	if password := tm.cloud.RDS.SnapshotPassword(finalSnapshot); password != "" && !tm.isKept(password) {
		tm.Fatalf("the final snapshot's password, %s, is in no durable place", password)
	}
	if l.tearingDown {
		return
	}
	for name, id := range l.clusters {
		if live[name] != id {
			tm.Fatalf("the database %s was deleted or replaced", name)
		}
	}
	l.clusters = live

	if l.key == "" {
		tm.durable(func(c stores.Contents) bool { l.key, _ = publishedKey(c); return l.key != "" })
	}
	if secret, exists := tm.keySecrets(true)[l.key]; l.key != "" && (!exists || !tm.isKept(secret)) {
		tm.Fatalf("the key %s was published, and now it is deleted (%t) or its secret is in no durable place", l.key, !exists)
	}
}

// expectPublished checks what a lone apply or rotate claims by exit code 0.
func (tm *team) expectPublished(j *job) {
	f, works := j.files, map[string]string{}
	for name, source := range map[string]string{orders: f.source, billing: supplied} {
		if source == byRDS || (j.verb() == "rotate" && name != j.args[2]) {
			continue
		}
		works[name] = tm.cloud.RDS.Password(name)
		if works[name] == "" || (source == supplied && works[name] != f.supplied) {
			tm.Fatalf("%s exits with 0, and the password of %s is %q", j.name, name, works[name])
		}
	}
	if f.keyUser != "" && j.verb() == "apply" {
		keys := slices.Collect(maps.Values(tm.keySecrets(true)))
		if len(keys) != 1 {
			tm.Fatalf("%s exits with 0, and the user has %d keys", j.name, len(keys))
		}
		works[deployKey] = keys[0]
	}
	entries := tm.entries(f.scope)
	for name, secret := range works {
		if got := entries[f.entryPrefix+name]["password"]; f.entries && got != secret {
			tm.Fatalf("%s exits with 0, and the entry of %s has %q in place of %q", j.name, name, got, secret)
		}
		if !f.secrets {
			continue
		}
		// With no store, a state cannot publish a secret that Trimtab made and that it never held.
		inState := tm.secretsOf(j.state)
		known := inState.Holds(secret)
		if name == orders && f.source != supplied {
			known = tm.recordsMarkedPassword(inState)
		}
		mustPublish := f.entries || known || j.verb() == "rotate"
		if got := inState["shop/"+name]["password"]; mustPublish && got != secret {
			tm.Fatalf("%s exits with 0, and the Secret of %s has %q in place of %q", j.name, name, got, secret)
		}
	}
}

// recordsMarkedPassword goes by the id in the mark of orders. A state that holds the same value under another id cannot know that it works.
func (tm *team) recordsMarkedPassword(inState stores.Contents) bool {
	db, _ := tm.cloud.RDS.Cluster(orders)
	i := slices.IndexFunc(db.TagList, func(tag types.Tag) bool { return *tag.Key == "trimtab.io/password-id" })
	for _, entry := range inState.Under("crossplane-system/trimtab.dbcluster." + orders + "-") {
		details := kind.Details{}
		for key, value := range entry {
			details[key] = kind.Secret(value)
		}
		if i >= 0 {
			_, found := credential.Decode(details).Find(*db.TagList[i].Value)
			return found
		}
	}
	return false
}

// expectRotationOnlyIfAsked checks the generated password after a lone command that succeeded, given the one before it.
func (tm *team) expectRotationOnlyIfAsked(j *job, before string) {
	l, now := &tm.ledger, tm.cloud.RDS.Password(orders)
	switch revision := j.files.revision; {
	case j.files.source != generated:
	case j.verb() == "rotate":
		if j.args[2] == orders && now == before {
			tm.Fatalf("%s exits with 0, and has not changed the password", j.name)
		}
	case revision == tm.files.revision && now == l.retired[revision] && !l.supplied[now]:
		tm.Fatalf("%s exits with 0, and the password is the one from before revision %d", j.name, revision)
	case tm.settled && (tm.stateless || tm.settledIn == j.state) && now != before && (revision == tm.files.revision || l.honoured[strconv.Itoa(revision)]):
		tm.Fatalf("%s has changed the password, though its revision had been acted on", j.name)
	}
}

// expectNothingLeft checks the end of a teardown that ran in a state.
func (tm *team) expectNothingLeft(in *stateDir) {
	iam, err := tm.cloud.IAM.Inventory()
	tm.must(err)
	if clusters := len(tm.cloud.RDS.Clusters()); clusters+len(iam.Users)+len(iam.Keys) > 0 {
		tm.Errorf("%d clusters are left, and %+v", clusters, iam)
	}
	left := stores.Contents{}
	maps.Copy(left, tm.entries(tm.files.scope))
	if in != nil {
		for name, secret := range tm.secretsOf(in) {
			left[strings.TrimPrefix(name, "crossplane-system/")] = secret
		}
	}
	const record = "trimtab.snapshot." + finalSnapshot + "-"
	expected := func(name string) bool {
		// A store with no conditional write keeps a password's own entry if a refusal or a race kept it out of the record.
		spare := tm.store == vaultV1 && strings.HasPrefix(name, "trimtab.dbcluster.") && strings.Count(name, ".") == 3
		return spare || tm.keepsOnlyFirstPasswords(name, left) || strings.HasPrefix(name, record)
	}
	if strays := slices.DeleteFunc(left.Names(), expected); len(strays) > 0 {
		tm.Errorf("the teardown has left %v", strays)
	}
	password := tm.cloud.RDS.SnapshotPassword(finalSnapshot)
	if password == "" || (!tm.ledger.supplied[password] && !left.Under(record).Holds(password)) {
		tm.Errorf("the final snapshot is missing, or its password %q is not in its record: %v", password, left)
	}
}

// keepsOnlyFirstPasswords tells the record that stays in a store for a first password: for all
// that the record knows, a create that was killed or overtaken may yet arrive with it.
func (tm *team) keepsOnlyFirstPasswords(name string, left stores.Contents) bool {
	isPassword := func(key string) bool { return strings.HasPrefix(key, "password") }
	return tm.store != noStore && strings.HasPrefix(name, "trimtab.dbcluster.") &&
		slices.ContainsFunc(slices.Collect(maps.Keys(left[name])), isPassword) &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(tm.ledger.later)), left.Under(name).Holds)
}

// expectNoLeak looks for every password and key in all that was printed, logged, or sent as a name or a tag.
func (tm *team) expectNoLeak() {
	secrets := slices.AppendSeq(slices.Collect(maps.Keys(tm.ledger.supplied)), maps.Values(tm.keySecrets(false)))
	texts := map[string]string{}
	var sent strings.Builder
	for _, r := range tm.front.requests {
		sent.WriteString(r.public + "\n")
		if r.password != "" {
			secrets = append(secrets, r.password)
		}
	}
	texts["a name or a tag"] = sent.String()
	for _, j := range tm.jobs {
		if tm.store.isVault() {
			secrets = append(secrets, j.credential)
		}
		texts["the standard error of "+j.name] = j.result.Stderr
		if j.verb() != "export" || tm.scheme != "" {
			texts["the standard output of "+j.name] = j.result.Stdout
		}
	}
	logs, err := filepath.Glob(filepath.Join(tm.user.Dir, "*", "trimtab.log*"))
	tm.must(err)
	if tm.scheme != "" {
		// All that a runner has left on its disk, and all that the bucket shows.
		logs, err = filepath.Glob(filepath.Join(tm.user.Dir, "runner-of-*", "*", "*", "*", "*"))
		tm.must(err)
		secrets = append(secrets, tm.identity)
		for name, data := range tm.objects() {
			texts["the bucket's "+name] = string(data)
		}
	}
	if len(logs) == 0 {
		tm.Error("there is no log to search")
	}
	for _, name := range logs {
		text, err := os.ReadFile(name)
		tm.must(err)
		texts[name] = string(text)
	}
	for where, text := range texts {
		for _, secret := range secrets {
			if strings.Contains(text, secret) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
				tm.Errorf("%s is in %s", secret, where)
			}
		}
	}
}
