package bucket

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/buckets"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// site is a bucket in the sandbox, which the real SDKs reach over HTTP.
type site struct {
	*testing.T
	cloud    *sandbox.Cloud
	store    buckets.Store
	address  blob.Address
	identity string
	// tamper, if set, edits each request.
	tamper  func(*http.Request)
	written atomic.Int64
}

func newSite(t *testing.T, scheme string, o sandbox.Options) *site {
	cloud, err := sandbox.New(o)
	must(t, err)
	s := &site{T: t, cloud: cloud, store: cloud.S3.Store, address: blob.Address{Scheme: scheme, Bucket: "acme", Prefix: "prod"}, identity: newIdentity(t)}
	if scheme == "gs" {
		s.store = cloud.Storage.Store
	}
	// S3 has to redirect the first request.
	must(t, s.store.Make("acme", "eu-west-1"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.tamper != nil {
			s.tamper(r)
		}
		r.Body = counted{r.Body, &s.written}
		cloud.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing",
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "STORAGE_EMULATOR_HOST": server.URL,
	} {
		t.Setenv(name, value)
	}
	return s
}

type counted struct {
	io.ReadCloser
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.total.Add(int64(n))
	return n, err
}

func inBoth(t *testing.T, test func(*site)) {
	for _, scheme := range []string{"s3", "gs"} {
		t.Run(scheme, func(t *testing.T) { test(newSite(t, scheme, sandbox.Options{})) })
	}
}

func newIdentity(t *testing.T) string {
	identity, err := age.GenerateX25519Identity()
	must(t, err)
	return identity.String()
}

func keysOf(t *testing.T, identity string) *seal.Keys {
	keys, err := seal.NewKeys(seal.Settings{Identities: identity})
	must(t, err)
	return keys
}

// bucket is the state as a new command sees it.
func (s *site) bucket() *Bucket {
	files, err := blob.Open(s.Context(), s.address)
	must(s, err)
	return New(Options{Address: s.address, Files: files, Keys: keysOf(s.T, s.identity), Installation: "prod", Author: "ci", Command: "apply"})
}

// command is a writer.
type command struct {
	*site
	*Bucket
	lock    state.Lock
	writer  state.Writer
	objects *state.Store
}

func (s *site) start(b *Bucket) *command {
	s.Helper()
	lock, err := state.AwaitLock(s.Context(), b, func(error) error { return nil })
	must(s, err)
	w, _, contents, err := lock.Open(s.Context())
	must(s, err)
	return &command{s, b, lock, w, state.NewStore(contents, w)}
}

// set stores a value or, with none, deletes the key.
func (c *command) set(key, value string) *command {
	c.Helper()
	old, _ := c.objects.Get(key)
	_, err := c.objects.Write(state.Write{Key: key, Value: []byte(value), IfRevision: old.Revision})
	must(c.T, err)
	return c
}

func (c *command) confirm() *command {
	c.Helper()
	must(c.T, c.Confirm(c.Context()))
	return c
}

func (c *command) end() {
	c.Helper()
	must(c.T, errors.Join(c.writer.Close(), c.lock.Release()))
}

// freeze keeps the command from the bucket, until thaw or for ever.
func (c *command) freeze() (thaw func()) {
	turn := &c.Bucket.lock.writer.turn
	turn.Lock()
	return turn.Unlock
}

// brief gives a command a lease that a test can wait out.
func brief(b *Bucket) *Bucket {
	b.Lease = 200 * time.Millisecond
	return b
}

func (s *site) expect(b *Bucket, want map[string]string) {
	s.Helper()
	_, contents, err := b.Load(s.Context())
	must(s, err)
	got := map[string]string{}
	for key, o := range contents.Objects {
		got[key] = string(o.Value)
	}
	if !cmp.Equal(got, want) {
		s.Fatalf("the state differs (-got +want):\n%.2000s", cmp.Diff(got, want))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
