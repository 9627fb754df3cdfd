//go:build unix

package faults

import (
	"fmt"
	"hash/fnv"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/buckets"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

const (
	bucketName = "team-state"
	// toBucket is in the name of each write to the bucket.
	toBucket = "bucket:"
	// failWrite is a fate that only a write to the bucket has.
	failWrite fate = "server error from"
)

// bucketSetups go round by seed. The first four need no Vault. With no store, the bucket has the only copy of each secret.
var bucketSetups = []setup{
	{store: noStore, scheme: "s3"}, {store: noStore, scheme: "gs"}, {store: secretsManager, scheme: "s3"}, {store: noStore, scheme: "s3"},
	{store: vaultV2, scheme: "gs"}, {store: noStore, scheme: "gs"}, {store: vaultV1, scheme: "s3"}, {store: secretsManager, scheme: "gs"},
}

// Beside all that happens to a team with a directory, a fifth of the writes to the bucket fail or lose their
// answer, rivals share the state, a stalled job is frozen past its lease, and each job has a new disk.
func TestTeamOnABucketLosesNothingUnderFaults(t *testing.T) { playSeeds(t, 3, bucketSetups) }

func (tm *team) buckets() buckets.Store {
	if tm.scheme == "gs" {
		return tm.cloud.Storage.Store
	}
	return tm.cloud.S3.Store
}

func (tm *team) makeBucket() {
	identity, err := age.GenerateX25519Identity()
	tm.must(err)
	tm.must(tm.buckets().Make(bucketName, "us-east-1"))
	tm.identity = identity.String()
	tm.user = tm.user.With("TRIMTAB_STATE_IDENTITY="+tm.identity, "TRIMTAB_STATE_LEASE=3s")
}

func (tm *team) placeOf(s *stateDir) string {
	if tm.scheme == "" {
		return s.name
	}
	return tm.scheme + "://" + bucketName + "/" + s.name
}

// runnerOf is the environment of a machine that only this job uses.
func (tm *team) runnerOf(j *job) []string {
	// Google's client sends an emulator no token, but does send the user in its URL.
	return []string{"HOME=" + filepath.Join(tm.user.Dir, "runner-of-"+j.name), "STORAGE_EMULATOR_HOST=" + strings.Replace(tm.front.cloudURL, "://", "://"+j.credential+"@", 1)}
}

func (tm *team) objects() map[string][]byte {
	objects, err := tm.buckets().Objects(bucketName)
	tm.must(err)
	return objects
}

func (tm *team) copyInBucket(from, to *stateDir) {
	for name, data := range tm.objects() {
		if file, ok := strings.CutPrefix(name, from.name+"/"); ok {
			tm.must(tm.buckets().Set(bucketName, to.name+"/"+file, data))
		}
	}
}

func (tm *team) secretsInBucket(s *stateDir) stores.Contents {
	return stores.InBucket(tm, tm.objects(), s.name, seal.Settings{Identities: tm.identity})
}

func parseBucket(r *http.Request, credential string) request {
	c := request{credential: credential, public: r.URL.String()}
	if r.Method != http.MethodGet {
		c.write = toBucket + path.Base(r.URL.Path)
	}
	return c
}

// weather is the fate of a job's next write to the bucket, where no ambush strikes it.
func (j *job) weather(seed string) fate {
	dice := fnv.New32a()
	_, _ = fmt.Fprint(dice, j.bucketWrites.Add(1), seed, j.name) // A hash never fails.
	switch dice.Sum32() % 10 {
	case 0:
		return failWrite
	case 1:
		return loseAnswer
	}
	return spared
}

// freeze suspends the job, as a laptop's lid does, until the returned function is called.
func (j *job) freeze() (thaw func()) {
	j.process.Signal(syscall.SIGSTOP)
	return func() { j.process.Signal(syscall.SIGCONT) }
}
