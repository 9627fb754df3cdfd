package cli_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// withRoomFor runs trimtab where no file can grow past a size, as on a full disk.
func withRoomFor(t *testing.T, u *binary.User, size int64, args ...string) binary.Result {
	t.Helper()
	const block = 512
	script := "ulimit -f " + strconv.FormatInt(size/block, 10) + `; exec "$0" "$@"`
	return u.StartProgram("sh", append([]string{"-c", script, binary.Path(t)}, args...)...).Wait()
}

// filesIn describes each file and folder below dir by its size and time.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files[path] = fmt.Sprint(info.Size(), info.ModTime())
		}
		return err
	}))
	return files
}

func editFile(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

// changeOneByte alters the last copy of a password.
func changeOneByte(password string) func([]byte) []byte {
	return func(data []byte) []byte {
		data[bytes.LastIndex(data, []byte(password))] ^= 1
		return data
	}
}

// expectDamage checks that a reader and a writer each give one line, with the way to recover.
func expectDamage(t *testing.T, u *binary.User, texts ...string) {
	t.Helper()
	for _, args := range [][]string{{"apply", "-f", u.Write("secret.yaml", secret)}, {"connection", "dbcluster", "orders"}} {
		result := u.Run(args...).Exits(1).Prints("is damaged", "restore a backup", "--salvage").Prints(texts...)
		if strings.Count(result.Stderr, "\n") != 1 || result.Stdout != "" {
			t.Errorf("%v printed more than a line:\n%s%s", args, result.Stdout, result.Stderr)
		}
	}
}

func TestAKilledFirstStartIsCarriedOnByTheNextCommand(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	u.Write("secret.yaml", secret)
	for file, size := range map[string]int64{"trimtab.lock": 0, "objects.journal": 100} {
		dir := "killed-at-" + file
		first := u.Start("up", "--state", dir)
		binary.Eventually(t, "the first start has written "+file, func() bool {
			info, err := os.Stat(filepath.Join(u.Dir, dir, file))
			return err == nil && info.Size() >= size
		})
		first.Stop(os.Kill)
		u.OK("apply", "-f", "secret.yaml", "--state", dir).Prints("Secret/shop/token created")
	}
}

func TestAKilledPlanLeavesNoCopyOfTheState(t *testing.T) {
	t.Parallel()
	s, temporary := newSite(t, withState), t.TempDir()
	s.Env = append(s.Env, "TMPDIR="+temporary)
	s.given(cluster("orders"))
	s.cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Delay: time.Hour})
	inState, inTemporary := filesIn(t, s.Dir), filesIn(t, temporary)
	// An apply plans first.
	for command, signal := range map[string]os.Signal{"plan": syscall.SIGHUP, "apply": os.Kill} {
		s.cloud.ResetCalls()
		p := s.Start(command, "-f", "db.yaml")
		binary.Eventually(t, command+" has read the state", func() bool { return s.cloud.Calls("GetCallerIdentity") > 0 })
		p.Stop(signal)
		if !maps.Equal(inState, filesIn(t, s.Dir)) || !maps.Equal(inTemporary, filesIn(t, temporary)) {
			t.Errorf("%s left %v and %v", command, filesIn(t, s.Dir), filesIn(t, temporary))
		}
	}
}

func TestADamagedStateIsNamedAndCanBeSalvaged(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"), "--installation", "prod")
	password := details(t, s.User, "dbcluster", "orders")["password"]
	editFile(t, filepath.Join(s.Dir, ".trimtab", "objects.journal"), changeOneByte(password))
	expectDamage(t, s.User, "objects.journal fails its checksum", "--installation prod")

	s.Write("left.yaml", s.OK("export", "--salvage").Prints(base64.StdEncoding.EncodeToString([]byte(password))).Stdout)
	s.Env = append(s.Env, "TRIMTAB_STATE=new")
	s.OK("apply", "-f", "left.yaml", "--installation", "prod")
	s.OK("apply", "-f", "db.yaml")
	s.expectNoWrites()
	if got := details(t, s.User, "dbcluster", "orders")["password"]; got != password {
		t.Errorf("the password is %q, want %q", got, password)
	}
}

func TestAPartlyCopiedFormat1StateIsNamedAsDamaged(t *testing.T) {
	t.Parallel()
	const wal, db = "etcd/member/wal/0000000000000000-0000000000000000.wal", "etcd/member/snap/db"
	for name, test := range map[string]struct {
		file, fault string
		// keep is how many bytes stay. With none the file goes.
		keep int64
	}{
		"no etcd":            {file: "etcd", fault: "no objects"},
		"no name":            {file: "state.json", fault: "has no state.json"},
		"no log":             {file: "etcd/member/wal", fault: "member/wal is missing"},
		"no database":        {file: db, fault: "member/snap/db is missing"},
		"half a log":         {file: wal, keep: 2 << 20, fault: "cut short"},
		"part of a database": {file: db, keep: 1 << 20, fault: "member/snap/db"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := unpackFormat1(t, "state")
			if path := filepath.Join(f.Dir, "state", test.file); test.keep == 0 {
				must(t, os.RemoveAll(path))
			} else {
				must(t, os.Truncate(path, test.keep))
			}
			expectDamage(t, f.User, test.fault)
		})
	}
	t.Run("one changed byte", func(t *testing.T) {
		t.Parallel()
		f := unpackFormat1(t, "state")
		password := []byte(details(t, f.User, "dbcluster", "orders")["password"])
		// The database has outdated copies too, in pages that it no longer uses.
		editFile(t, filepath.Join(f.Dir, "state", db), func(data []byte) []byte {
			return bytes.ReplaceAll(data, password, append([]byte{password[0] ^ 1}, password[1:]...))
		})
		expectDamage(t, f.User, "differs from")
		f.OK("export", "--salvage").Prints(base64.StdEncoding.EncodeToString(password))
	})
}

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	expectFull := func(room int64, file string) {
		t.Helper()
		withRoomFor(t, s.User, room, "apply", "-f", file).Exits(1).Prints("out of disk space", "file too large").Omits("goroutine", "Interrupted")
	}
	// The first start fails at its first file, and then among the CRDs.
	expectFull(0, s.Write("secret.yaml", secret))
	expectFull(10<<10, "secret.yaml")
	s.OK("apply", "-f", "secret.yaml", "-f", s.Write("db.yaml", cluster("orders")))

	// Each run gets a little further, to well past the creates.
	s.Write("db.yaml", cluster("orders")+cluster("billing")+cluster("stock"))
	for range 3 {
		journal, err := os.Stat(filepath.Join(s.Dir, ".trimtab", "objects.journal"))
		must(t, err)
		expectFull(journal.Size()+12<<10, "db.yaml")
	}
	s.OK("apply", "-f", "db.yaml")
	s.expectCalls("CreateDBCluster", 3)
	checkClusters(t, s.cloud, "billing", "orders", "stock")
	for _, name := range []string{"billing", "orders", "stock"} {
		if got := details(t, s.User, "dbcluster", name)["password"]; got != s.cloud.RDS.Password(name) {
			t.Errorf("%s publishes %q, which is not its password", name, got)
		}
	}
	s.OK("export").Prints(base64.StdEncoding.EncodeToString([]byte("swordfish")))
}

func TestReadersNeitherWaitNorWrite(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t, "TRIMTAB_SANDBOX=true")
	u.OK("apply", "-f", u.Write("db.yaml", storedCluster("orders")))
	// This writer holds the lock for as long as it is suspended.
	writer := u.Start("up").Await("KUBECONFIG")
	u.OK("apply", "-f", u.Write("secret.yaml", secret))
	must(t, syscall.Kill(writer.PID(), syscall.SIGSTOP))
	var status syscall.WaitStatus
	_, err := syscall.Wait4(writer.PID(), &status, syscall.WUNTRACED, nil)
	must(t, err)

	// Modes do not bind root, so the readers also have no room for a byte, in the state or anywhere else.
	state := filepath.Join(u.Dir, ".trimtab")
	for _, dir := range []string{state, filepath.Join(state, "sandbox")} {
		must(t, os.Chmod(dir, 0o500))
		t.Cleanup(func() { must(t, os.Chmod(dir, 0o700)) })
	}
	before := filesIn(t, state)
	for command, want := range map[string]string{
		"get secret token -n shop":    "token",
		"describe dbcluster orders":   "Ready",
		"connection dbcluster orders": "password",
		"export":                      "name: token",
		"plan -f db.yaml":             "No changes",
		"import dbcluster orders":     "kind: DBCluster",
	} {
		withRoomFor(t, u, 0, strings.Fields(command)...).Exits(0).Prints(want).Omits("Waiting")
	}
	if after := filesIn(t, state); !maps.Equal(before, after) {
		t.Errorf("the directory went from %v to %v", before, after)
	}
}

func TestAForgottenInstallationIsSuggestedAndThenTaken(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders")+secret, "--state", "first", "--installation", "prod")

	s.Run("apply", "-f", "db.yaml").Exits(1).Prints("--installation prod")
	s.OK("plan", "-f", "db.yaml", "--installation", "prod").Omits("belongs to")
	s.OK("apply", "-f", "db.yaml", "--installation", "prod")
	s.expectNoWrites()

	// The name has stuck, and now that the state owns a cluster it cannot change.
	s.OK("export").Prints("installation prod")
	for _, command := range []string{"plan", "apply"} {
		s.Run(command, "-f", "db.yaml", "--installation", "other").Exits(1).Prints(`belongs to installation "prod"`)
	}
}

func TestFormat1IsConvertedByItsFirstWriterWhereverThatStops(t *testing.T) {
	t.Parallel()
	f := unpackFormat1(t, "state")
	oldInfo := string(f.read("state", "state.json"))
	withRoomFor(t, f.User, 100<<10, "apply", "-f", f.Write("secret.yaml", secret)).Exits(1).Prints("out of disk space")
	// A kill can leave a journal that the format does not name yet.
	f.Write("state/objects.journal", "unfinished")
	f.OK("apply", "-f", "secret.yaml")
	if !bytes.Contains(f.read("state", "state.json"), []byte(`"format": 2`)) || !bytes.Contains(f.read("state", "etcd"), []byte("objects.journal")) {
		t.Error("an older trimtab would still open the directory")
	}

	// The name may come back from a backup that is older than the conversion.
	f.Write("state/state.json", oldInfo)
	held := f.secretsIn([]byte(f.OK("export").Prints("name: token").Stdout))
	for name, data := range f.secretsIn(f.read("backup.yaml")) {
		if !maps.EqualFunc(data, held[name], bytes.Equal) {
			t.Errorf("Secret %s holds %q, want %q", name, held[name], data)
		}
	}
}
