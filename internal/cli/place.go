package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	osuser "os/user"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/bucket"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

var errSandboxInBucket = errors.New("--sandbox keeps its cloud in the state directory, so it cannot go with a bucket: " +
	"run `trimtab sandbox --bucket NAME`, and set the variables that it prints")

// stateFlags say where the state is and how it is opened.
type stateFlags struct {
	stateAt string
	keyFlags
	author string
	lease  time.Duration
}

func (f *stateFlags) addStateFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.stateAt, "state", ".trimtab", "`place` of the state: a directory, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX")
	f.add(flags, "state", "the state")
	flags.DurationVar(&f.lease, "state-lease", bucket.DefaultLease, "how long others wait for this command if it falls silent in a bucket")
	flags.StringVar(&f.author, "author", "", "`name` for a bucket's lease and history (default: user and host)")
}

func (f *stateFlags) inBucket() bool { return blob.IsAddress(f.stateAt) }

// state returns the place that --state names.
func (a *app) state(ctx context.Context) (_ state.Place, err error) {
	if !a.inBucket() {
		return a.directory(), nil
	}
	if a.bucket == nil {
		if a.bucket, err = a.openBucket(ctx, a.stateAt); err != nil {
			return nil, err
		}
		a.bucket.Hopeful, a.bucket.Failed = true, a.abort
		a.bucket.Making = func() { a.say("Making a new state in %s.", a.bucket) }
	}
	a.bucket.Installation = a.installation // A saved plan can name it late.
	return a.bucket, nil
}

// findState returns nil if there is a state, or a cluster in its place.
func (a *app) findState(ctx context.Context) error {
	if a.inCluster() {
		return nil
	}
	place, err := a.state(ctx)
	if err == nil {
		_, err = place.Read(ctx)
	}
	return err
}

// directory is the state directory. For a bucket it is one in the user's cache, with only the log and the kubeconfig.
func (a *app) directory() state.Directory {
	if address, err := blob.ParseAddress(a.stateAt); err == nil {
		return cacheOf(address)
	}
	mode := state.Real
	if a.sandbox {
		mode = state.Sandbox
	}
	return state.Directory{Path: a.stateAt, Mode: mode, Installation: a.installation, Keys: a.keys, Encrypted: func() {
		a.say("A key was given, so %s is now encrypted, and needs that key. `trimtab state rekey --unencrypted` undoes this.", a.stateAt)
	}}
}

func cacheOf(address blob.Address) state.Directory {
	// Two stores can each have a bucket of this name.
	id := sha256.Sum256(fmt.Append(nil, address, " ", cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")), " ", os.Getenv("STORAGE_EMULATOR_HOST")))
	name := fmt.Sprintf("%s-%x", address.Bucket, id[:6])
	cache, err := os.UserCacheDir()
	if err != nil {
		return state.Directory{Path: ".trimtab-" + name}
	}
	return state.Directory{Path: filepath.Join(cache, "trimtab", name)}
}

func (a *app) openBucket(ctx context.Context, url string) (*bucket.Bucket, error) {
	address, err := blob.ParseAddress(url)
	if err != nil {
		return nil, fmt.Errorf("%q is no place for a state: %w", url, err)
	}
	if a.keys == nil {
		return nil, fmt.Errorf("%s needs a key, because a state in a bucket is always encrypted: give %s", address, seal.Ways)
	}
	files, err := blob.Open(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", address, err)
	}
	return bucket.New(bucket.Options{
		Address: address, Files: files, Keys: a.keys, Kubeconfig: cacheOf(address).Kubeconfig(),
		Author: fmt.Sprintf("%.200s", oneLine(cmp.Or(a.author, defaultAuthor()))), Command: a.command, Lease: a.lease,
	}), nil
}

// defaultAuthor prefers whoever started a CI job to the runner's own user.
func defaultAuthor() string {
	account := "unknown"
	if current, err := osuser.Current(); err == nil {
		account = current.Username
	}
	host, _ := os.Hostname() // It only helps to tell people apart.
	return cmp.Or(os.Getenv("GITHUB_ACTOR"), os.Getenv("GITLAB_USER_LOGIN"), account) + "@" + host
}

// sayWaiting speaks once for each holder of the lock.
func (a *app) sayWaiting(place state.Place, holder error) {
	switch _, isBucket := place.(*bucket.Bucket); {
	case a.holder == holder.Error():
	case isBucket:
		a.say("Waiting for %s: it is in use by %s...", place, oneLine(holder.Error()))
	default:
		a.say("Waiting for %s to finish with %s...", holder, place)
	}
	a.holder = holder.Error()
}
