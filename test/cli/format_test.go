package cli_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

// format1 is a user who holds what testdata/format1 stores: the directory "state" and "backup.yaml".
type format1 struct {
	*binary.User
	t *testing.T
}

func format1Path(below ...string) string {
	return binary.Root(append([]string{"test", "cli", "testdata", "format1"}, below...)...)
}

// unpackFormat1 returns a user whose commands act on the given state directory.
func unpackFormat1(t *testing.T, state string) format1 {
	t.Helper()
	f := format1{User: binary.NewUser(t, "TRIMTAB_SANDBOX=true", "TRIMTAB_STATE="+state), t: t}
	unpack(t, f.User, format1Path("stored.tar.gz"))
	return f
}

// unpack puts an archive's files on a user's disk.
func unpack(t *testing.T, u *binary.User, path string) {
	t.Helper()
	packed, err := os.ReadFile(path)
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		if header.Typeflag == tar.TypeDir {
			must(t, os.MkdirAll(filepath.Join(u.Dir, header.Name), 0o700))
			continue
		}
		content, err := io.ReadAll(archive)
		must(t, err)
		u.Write(header.Name, string(content))
	}
}

func (f format1) read(path ...string) []byte {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(f.Dir, filepath.Join(path...)))
	must(f.t, err)
	return content
}

func (f format1) journal(state string) []byte { return f.read(state, "sandbox", "cloud.jsonl") }

// startFresh makes the user's state directory, with no objects and the stored simulated cloud.
func (f format1) startFresh(state string, flags ...string) {
	f.t.Helper()
	f.Start(append([]string{"sandbox", "--listen", "127.0.0.1:0"}, flags...)...).Await("is running").Stop(os.Interrupt)
	f.Write(filepath.Join(state, "sandbox", "cloud.jsonl"), string(f.journal("state")))
}

// applyWithNoCloudWrite fails the test if the apply adds anything to the sandbox's
// journal but sign-ins, uses of a key and records that move to their store. The journal also records a write that changes nothing.
func (f format1) applyWithNoCloudWrite(state string, args ...string) {
	f.t.Helper()
	before := f.journal(state)
	f.OK(append([]string{"apply"}, args...)...)
	added, appended := bytes.CutPrefix(f.journal(state), before)
	if !appended {
		f.t.Fatal("the sandbox rewrote its journal, so the writes cannot be counted")
	}
	for line := range bytes.Lines(added) {
		var records []struct {
			Table, ID string
			Row       *struct {
				Disabled bool
				Expires  time.Time
			}
		}
		must(f.t, json.Unmarshal(line, &records))
		for _, r := range records {
			signIn := r.Table == "google/tokens" || r.Table == "credentials" && r.Row != nil && !r.Row.Expires.IsZero()
			keyUse := r.Table == "credentials" && r.Row != nil && !r.Row.Disabled && bytes.Contains(before, []byte(r.ID))
			record := r.Table == "secretsmanager/secrets" && strings.Contains(r.ID, "/trimtab.")
			if !signIn && !keyUse && !record {
				f.t.Errorf("apply wrote to the cloud: %s %s", r.Table, r.ID)
			}
		}
	}
}

func (f format1) secretsIn(manifests []byte) map[string]map[string][]byte {
	f.t.Helper()
	secrets := map[string]map[string][]byte{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests)); ; {
		var object corev1.Secret
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return secrets
		}
		must(f.t, err)
		if object.Kind == "Secret" {
			secrets[object.Namespace+"/"+object.Name] = object.Data
		}
	}
}

// expectSameSecrets compares the state's Secrets with the backup's, and each object's connection details with the stored ones.
func (f format1) expectSameSecrets(state string) {
	f.t.Helper()
	stored, held := f.secretsIn(f.read("backup.yaml")), f.secretsIn([]byte(f.OK("export").Stdout))
	if len(stored) == 0 {
		f.t.Fatal("the backup holds no Secret")
	}
	for name, data := range stored {
		if strings.Contains(name, "/trimtab.") { // A record may have moved, to the controller's namespace or to its store.
			password := string(data["password"])
			if !stores.InState(f.t, f.User, state).Under("crossplane-system/").Holds(password) && !bytes.Contains(f.journal(state), []byte(`\"`+password+`\"`)) {
				f.t.Errorf("the password of the record %s is in no record now", name)
			}
		} else if !reflect.DeepEqual(data, held[name]) {
			f.t.Errorf("Secret %s holds %q, want %q", name, held[name], data)
		}
	}
	text, err := os.ReadFile(format1Path("connections.json"))
	must(f.t, err)
	var connections map[string]map[string]string
	must(f.t, json.Unmarshal(text, &connections))
	for args, want := range connections {
		if got := details(f.t, f.User, strings.Fields(args)...); !maps.Equal(got, want) {
			f.t.Errorf("connection %s: got %v, want %v", args, got, want)
		}
	}
}

func (f format1) expectEmptyPlan() {
	f.t.Helper()
	f.OK("plan", "--detailed-exitcode", "--set", "stored", "--prune", "-f", format1Path("manifests"))
}

func TestFormat1StateOpensWhole(t *testing.T) {
	t.Parallel()
	f := unpackFormat1(t, "state")
	f.expectEmptyPlan()
	f.applyWithNoCloudWrite("state", "--set", "stored", "--prune", "-f", format1Path("manifests"))
	f.expectSameSecrets("state")
}

func TestFormat1BackupRestoresWithNoCloudWrite(t *testing.T) {
	t.Parallel()
	f := unpackFormat1(t, "restored")
	f.startFresh("restored")
	f.applyWithNoCloudWrite("restored", "-f", "backup.yaml")
	f.expectSameSecrets("restored")
	f.expectEmptyPlan()
}

func TestFormat1MarksAloneGiveAnEmptyPlan(t *testing.T) {
	t.Parallel()
	f := unpackFormat1(t, "fresh")
	f.startFresh("fresh", "--installation", "format1")
	result := f.OK("plan", "-o", "json", "--installation", "format1", "--set", "stored",
		"-f", format1Path("manifests", "cluster.yaml"), "-f", format1Path("manifests", "namespaced.yaml"))
	var plan struct {
		Objects []struct {
			Action, Kind, Namespace, Name string
			Cloud                         bool
			Changes                       []json.RawMessage
		}
	}
	must(t, json.Unmarshal([]byte(result.Stdout), &plan))
	resources := 0
	for _, o := range plan.Objects {
		if !o.Cloud {
			continue
		}
		if resources++; o.Name == "supplied" && len(o.Changes) == 1 && bytes.Contains(o.Changes[0], []byte(`"sensitive"`)) {
			continue // With no state and no store, nothing shows that the cloud has this password.
		}
		if o.Action != "none" && o.Action != "adopt" || len(o.Changes) > 0 {
			t.Errorf("%s %s/%s: the plan is to %s, with the changes %s", o.Kind, o.Namespace, o.Name, o.Action, o.Changes)
		}
	}
	if want := 35; resources != want {
		t.Errorf("the plan has %d cloud resources, want %d", resources, want)
	}
}
