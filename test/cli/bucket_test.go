package cli_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/buckets"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/state/bucket"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

// team shares a cloud, and a state in the bucket acme. Another sandbox has the bucket, so that its requests count apart.
type team struct {
	t              testing.TB
	cloud, storage *sandbox.Cloud
	bucket         buckets.Store
	url, identity  string
	env            []string
}

func serve(t testing.TB, o sandbox.Options) (*sandbox.Cloud, string) {
	o.Transition = new(time.Duration(0))
	cloud, err := sandbox.New(o)
	must(t, err)
	t.Cleanup(func() { must(t, cloud.Close()) })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	return cloud, url
}

func newIdentity(t testing.TB) *age.X25519Identity {
	identity, err := age.GenerateX25519Identity()
	must(t, err)
	return identity
}

func newTeam(t testing.TB, scheme string) *team {
	tm := &team{t: t, url: scheme + "://acme/prod", identity: newIdentity(t).String()}
	var cloudURL, storageURL string
	tm.cloud, cloudURL = serve(t, sandbox.Options{})
	tm.storage, storageURL = serve(t, sandbox.Options{})
	if tm.bucket = tm.storage.S3.Store; scheme == "gs" {
		tm.bucket = tm.storage.Storage.Store
	}
	must(t, tm.bucket.Make("acme", "us-east-1"))
	tm.env = append(binary.AWSEnv(cloudURL), "AWS_ENDPOINT_URL_S3="+storageURL, "STORAGE_EMULATOR_HOST="+storageURL,
		"TRIMTAB_STATE="+tm.url, "TRIMTAB_STATE_IDENTITY="+tm.identity)
	return tm
}

// machine has an empty disk, but for db.yaml if there are manifests.
func (tm *team) machine(author string, manifests ...string) *binary.User {
	u := binary.NewUser(tm.t, tm.env...)
	u = u.With("TRIMTAB_AUTHOR="+author, "HOME="+u.Dir, "TMPDIR="+u.Dir)
	if len(manifests) > 0 {
		u.Write("db.yaml", strings.Join(manifests, ""))
	}
	return u
}

func (tm *team) files() map[string][]byte {
	files, err := tm.bucket.Objects("acme")
	must(tm.t, err)
	return files
}

func (tm *team) secrets() stores.Contents {
	return stores.InBucket(tm.t, tm.files(), "prod", seal.Settings{Identities: tm.identity})
}

func (tm *team) history() (versions []bucket.Version) {
	must(tm.t, json.Unmarshal([]byte(tm.machine("reader").OK("state", "log", "-o", "json").Stdout), &versions))
	return versions
}

// onDisk returns the files below a directory, by their path in it.
func onDisk(t testing.TB, dir string) map[string][]byte {
	files := map[string][]byte{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

func expectHidden(t testing.TB, files map[string][]byte, secrets ...string) {
	t.Helper()
	for name, data := range files {
		for _, secret := range secrets {
			if strings.Contains(name, secret) || bytes.Contains(data, []byte(secret)) || bytes.Contains(data, []byte(base64.RawStdEncoding.EncodeToString([]byte(secret)))) {
				t.Errorf("%s shows %q", name, secret)
			}
		}
	}
}

func TestSecondMachineSeesWhatTheBucketHides(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"s3", "gs"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, scheme)
			tm.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Before: func(c sim.Call) {
				if !tm.secrets().Holds(c.Params.Get("MasterUserPassword")) {
					t.Error("the password was sent before it was in the bucket")
				}
			}})
			first := tm.machine("laptop", cluster("orders"))
			first.OK("apply", "-f", "db.yaml")
			password := tm.cloud.RDS.Password("orders")
			expectHidden(t, tm.files(), password, "orders", "laptop")
			expectHidden(t, onDisk(t, first.Dir), password, tm.identity)

			// Readers, and an apply with nothing to do, need no right to write.
			allow := tm.storage.Inject(sim.Fault{Failure: sim.Deny, Match: func(c sim.Call) bool { return c.Write }})
			second := tm.machine("ci", cluster("orders"))
			second.OK("get").Prints("orders")
			second.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
			second.OK("apply", "-f", "db.yaml")
			if got := details(t, second, "dbcluster", "orders")["password"]; got != password {
				t.Errorf("got the password %q, want %q", got, password)
			}
			tm.cloud.ResetCalls()
			second.Run("delete", "dbcluster", "orders", "--yes").Exits(1).Prints("write " + tm.url + "/head")
			if allow(); tm.cloud.Writes() > 0 {
				t.Error("a command without the lease wrote to the cloud")
			}
			second.OK("delete", "dbcluster", "orders", "--yes")
			first.Run("describe", "dbcluster", "orders").Exits(1)
		})
	}
}

func TestEightAppliesAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "s3")
	tm.cloud.Inject(sim.Fault{Code: "InvalidParameterValue", Match: func(c sim.Call) bool { return c.Operation == "CreateDBCluster" && c.Mentions("own-5") }})
	var jobs []*binary.Process
	for i := range 8 {
		u := tm.machine(fmt.Sprint(i), cluster("shared", fmt.Sprint("backupRetentionPeriod: ", i+1)), cluster(fmt.Sprint("own-", i)))
		jobs = append(jobs, u.With("TRIMTAB_STATE_LEASE=45s").Start("apply", "-f", "db.yaml"))
	}
	for i, job := range jobs {
		if job.Wait().Exits(map[bool]int{true: 1}[i == 5]); i == 5 {
			continue
		}
		if name := fmt.Sprint("own-", i); tm.secrets()["shop/"+name]["password"] != tm.cloud.RDS.Password(name) || tm.cloud.RDS.Password(name) == "" {
			t.Errorf("the state lacks the password of %s", name)
		}
	}
	versions := tm.history()
	if len(versions) != 8 || tm.secrets()["shop/shared"]["password"] != tm.cloud.RDS.Password("shared") {
		t.Fatalf("got %d versions, or the wrong shared password", len(versions))
	}
	for i, v := range versions {
		if (v.Outcome == bucket.Succeeded) == (v.Author == "5") || (i > 0 && v.Ended.After(versions[i-1].Began)) {
			t.Errorf("version %d overlaps the next, or has the wrong outcome: %+v", v.Number, v)
		}
	}
	for _, db := range tm.cloud.RDS.Clusters() {
		if *db.DBClusterIdentifier == "shared" && fmt.Sprint(*db.BackupRetentionPeriod-1) != versions[0].Author {
			t.Errorf("the retention is %d, and the last apply was number %s", *db.BackupRetentionPeriod, versions[0].Author)
		}
	}
}

func TestSilentHolderBlocksNobodyAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, "gs")
			// Its create is in flight when it falls silent, and lands only after the next command has ended.
			arrived, land := make(chan struct{}), make(chan struct{})
			release := sync.OnceFunc(func() { close(land) })
			defer release()
			tm.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Times: 1, Before: func(sim.Call) { close(arrived); <-land }})
			holder := tm.machine("laptop", cluster("orders")).Start("apply", "-f", "db.yaml", "--state-lease", "8s")
			<-arrived
			next := tm.machine("ci", cluster("billing"))
			refused, _ := timedOut(next.Run, func(r binary.Result) bool { return strings.Contains(r.Stderr, "in use") }, "apply", "-f", "db.yaml")
			refused.Prints("in use by laptop, who has been running `trimtab apply` since", "--timeout")
			next.OK("plan", "-f", "db.yaml").Omits("Waiting")
			holder.Signal(signal)
			next.OK("apply", "-f", "db.yaml").Prints("Waiting for " + tm.url)

			before := tm.files()
			release()
			binary.Eventually(t, "the create has landed", func() bool { return tm.cloud.RDS.Password("orders") != "" })
			tm.cloud.ResetCalls()
			if signal == syscall.SIGSTOP {
				holder.Stop(syscall.SIGCONT).Exits(1).Prints("has lost its lease")
			}
			if !maps.EqualFunc(before, tm.files(), bytes.Equal) || tm.cloud.Writes() > 0 {
				t.Error("it wrote after it had lost the lease")
			}
			password := tm.cloud.RDS.Password("orders")
			tm.machine("laptop", cluster("orders")).OK("apply", "-f", "db.yaml")
			if got := tm.secrets()["shop/orders"]["password"]; got != password || tm.cloud.RDS.Password("orders") != password {
				t.Errorf("got the password %q, want %q", got, password)
			}
		})
	}
}

func TestHistoryAndSavedPlansOfABucket(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "s3")
	tm.machine("laptop", cluster("orders", "backupRetentionPeriod: 7")).OK("apply", "-f", "db.yaml").Prints("Making a new state")
	password := tm.cloud.RDS.Password("orders")

	edited := cluster("orders", "backupRetentionPeriod: 9")
	planner, applier := tm.machine("review", edited), tm.machine("merge\x1b[2J", edited)
	planner.OK("plan", "-f", "db.yaml", "--out", "plan")
	saved := onDisk(t, planner.Dir)["plan"]
	expectHidden(t, map[string][]byte{"the saved plan": saved}, "orders")
	middle := len(saved) / 2
	applier.Run("apply", "--plan", applier.Write("plan", string(saved[:middle])+string(saved[middle+1:]))).Exits(1).Prints("is not as Trimtab wrote it")
	applier.Run("apply", "--plan", applier.Write("plan", string(saved)), "--state", tm.url+"-eu").Exits(1).Prints("was made for the state in " + tm.url)
	planner.Run("plan", "-f", "db.yaml", "--state", tm.url+"-eu").Prints("there is no state in")
	tm.storage.ResetCalls()
	applier.OK("apply", "--plan", applier.Write("plan", string(saved)))
	if n := tm.storage.Stats().Total; n > 15 {
		t.Errorf("a change of one field made %d requests", n)
	}
	applier.Run("apply", "--plan", "plan").Exits(1).Prints("stale")

	u := tm.machine("reader")
	u.OK("state", "log").Prints("Version 2", "update DBCluster/orders: backupRetentionPeriod", "laptop  apply, succeeded", "create DBCluster/orders").Omits("\x1b", "Version 3")
	u.OK("state", "show", "1").Prints("backupRetentionPeriod: 7").Omits("kind: Secret")
	u.Run("state", "show", "3").Exits(1).Prints("its latest is 2")
	backup := u.Write("backup.yaml", u.OK("state", "show", "1", "--backup").Omits("orders").Stdout)
	u.With("TRIMTAB_STATE_IDENTITY=", "TRIMTAB_STATE=restored").Run("plan", "-f", backup).Exits(1).Prints("backup.yaml", "is encrypted with age keys")
	u.OK("apply", "-f", backup, "--state", "restored")
	if got := details(t, u, "dbcluster", "orders", "--state", "restored")["password"]; got != password {
		t.Errorf("the restored state has the password %q", got)
	}
	expectHidden(t, onDisk(t, u.Dir), password)
	u.OK("export", "--unencrypted").Prints(base64.StdEncoding.EncodeToString([]byte(password)))
}

func TestStateMovesAndChangesItsKey(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "gs")
	u := tm.machine("laptop", cluster("orders"))
	plain := u.With("TRIMTAB_STATE=.trimtab", "TRIMTAB_STATE_IDENTITY=")
	plain.OK("apply", "-f", "db.yaml")
	password := tm.cloud.RDS.Password("orders")
	tm.cloud.ResetCalls()

	plain.Run("state", "move", tm.url).Exits(1).Prints("needs a key")
	u.OK("state", "move", tm.url, "--state", ".trimtab").Prints(".trimtab is now encrypted")
	u.Run("state", "rekey", "--new-identity", newIdentity(t).String(), "--state", ".trimtab").Exits(1).Prints("has moved")
	expectHidden(t, onDisk(t, u.Dir), password)
	u.Run("apply", "-f", "db.yaml", "--state", ".trimtab").Exits(1).Prints("has moved: use --state " + tm.url)
	u.Run("state", "move", tm.url+"/").Exits(1).Prints("already in")
	u.OK("apply", "-f", u.Write("secret.yaml", secret), "--state", "other")
	u.Run("state", "move", "other").Exits(1).Prints("already holds a state")

	stranger := newIdentity(t).Recipient().String()
	u.Run("state", "rekey", "--new-recipient", stranger).Exits(1).Prints("could not open the state again", "--new-identity")
	u.With("TRIMTAB_NEW_PASSPHRASE=correct horse").OK("state", "rekey")
	u.Run("get").Exits(1).Prints("is encrypted with a passphrase (set TRIMTAB_STATE_PASSPHRASE)")
	u = u.With("TRIMTAB_STATE_IDENTITY=", "TRIMTAB_STATE_PASSPHRASE=correct horse\n")
	u.With("TRIMTAB_STATE_PASSPHRASE=correct hose").Run("apply", "-f", "db.yaml").Exits(1).Prints("another passphrase").Omits("hose")

	u.OK("state", "move", "home")
	u.Run("plan", "-f", "db.yaml").Exits(1).Prints("has moved")
	u.OK("state", "rekey", "--unencrypted", "--state", "home")
	u = u.With("TRIMTAB_STATE_PASSPHRASE=")
	u.OK("apply", "-f", "db.yaml", "--state", "home")
	if got := details(t, u, "dbcluster", "orders", "--state", "home")["password"]; got != password || tm.cloud.Writes() > 0 {
		t.Errorf("got the password %q, after %d cloud writes", got, tm.cloud.Writes())
	}
}

func TestBucketTakesUpAnInstallationThatHadNoState(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "s3")
	managed := strings.Replace(cluster("orders"), "autogeneratePassword", "manageMasterUserPassword", 1)
	tm.machine("job", managed).OK("apply", "-f", "db.yaml", "--installation", "prod", "--state", "scratch")
	tm.cloud.ResetCalls()
	tm.machine("job", managed).OK("apply", "-f", "db.yaml", "--installation", "prod")
	if tm.machine("laptop", managed).OK("plan", "-f", "db.yaml", "--detailed-exitcode"); tm.cloud.Writes() > 0 {
		t.Error("it wrote to the cloud")
	}
	tm.machine("job", cluster("billing")).OK("apply", "-f", "db.yaml", "--installation", "prod").Omits("is lost with")
}

func TestUpOnABucketServesItsMachineAndKeepsOthersWaiting(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "s3")
	u := tm.machine("server", cluster("orders"))
	up := u.Start("up").Await("is up")
	u.OK("apply", "-f", "db.yaml")
	if !tm.secrets().Holds(tm.cloud.RDS.Password("orders")) {
		t.Error("the password is not in the bucket")
	}
	u.Run("up").Exits(1).Prints("already running")
	other := tm.machine("ci", secret).Start("apply", "-f", "db.yaml").Await("server, who has been running `trimtab up`")
	up.Stop(os.Interrupt).Exits(0)
	other.Wait().Exits(0)
	if slices.ContainsFunc(slices.Collect(maps.Keys(onDisk(t, u.Dir))), func(path string) bool { return strings.HasSuffix(path, "kubeconfig") }) {
		t.Error("its token is still on the disk")
	}
}
