package publish

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// tokenBench is a client, and a server that grants one token of an hour at a time, to last five at most.
// The interop tests run the real server.
type tokenBench struct {
	*testing.T
	vault *vault

	mu                   sync.Mutex
	now, issued, expires time.Time
	forbidden            bool
	calls                map[string]int
}

func newTokenBench(t *testing.T, auth config.VaultAuth, readOnly bool) *tokenBench {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	b := &tokenBench{T: t, now: start, issued: start, expires: start.Add(time.Hour), calls: map[string]int{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	var err error
	if b.vault, err = newVault(config.VaultStore{Server: server.URL, Auth: auth}, "shop", "token", "", binding.CloudOptions{ReadOnly: readOnly}); err != nil {
		t.Fatal(err)
	}
	b.vault.now = func() time.Time { return b.now }
	return b
}

func (b *tokenBench) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	call := path.Base(r.URL.Path)
	if b.calls[call]++; call == "login" {
		b.issued = b.now
	} else if !b.now.Before(b.expires) || (b.forbidden && call == "entry") {
		http.Error(w, `{"errors":["permission denied"]}`, http.StatusForbidden)
		return
	}
	lease := min(time.Hour, b.issued.Add(5*time.Hour).Sub(b.now))
	if call == "login" || call == "renew-self" {
		b.expires = b.now.Add(lease)
	}
	_, _ = fmt.Fprintf(w, `{"data":{"renewable":true},"auth":{"client_token":"t","renewable":true,"lease_duration":%d}}`, lease/time.Second)
}

// poll reads at an interval, and returns how many of the reads were denied.
func (b *tokenBench) poll(every, total time.Duration) (denied int) {
	for range total / every {
		if _, err := vaultRead[struct{}](b.Context(), b.vault, "secret/entry"); kind.ClassOf(err) == kind.Denied {
			denied++
		} else if err != nil {
			b.Fatal(err)
		}
		b.mu.Lock()
		b.now = b.now.Add(every)
		b.mu.Unlock()
	}
	return denied
}

func kubernetesAuth() config.VaultAuth {
	return config.VaultAuth{Kubernetes: &config.VaultKubernetesAuth{Role: "trimtab"}}
}

func TestMissingRightInVaultLeadsToEverFewerSignIns(t *testing.T) {
	b := newTokenBench(t, kubernetesAuth(), false)
	b.forbidden = true
	if denied := b.poll(10*time.Second, time.Hour); denied != 360 || b.calls["login"] > 12 {
		t.Errorf("%d denials led to %d sign-ins", denied, b.calls["login"])
	}
	b.forbidden = false
	if b.poll(time.Second, time.Second) > 0 {
		t.Error("a right that is granted does not work at once")
	}
}

func TestRevokedVaultTokenIsReplacedAtOnce(t *testing.T) {
	b := newTokenBench(t, kubernetesAuth(), false)
	b.poll(time.Minute, time.Minute)
	b.expires = b.now
	if denied := b.poll(time.Second, 5*time.Second); denied != 1 || b.calls["login"] != 2 {
		t.Errorf("got %d denials and %d sign-ins", denied, b.calls["login"])
	}
}

func TestVaultTokenIsRenewedUntilItsLifetimeEnds(t *testing.T) {
	b := newTokenBench(t, kubernetesAuth(), false)
	if denied := b.poll(5*time.Minute, 8*time.Hour); denied > 0 || b.calls["login"] != 2 {
		t.Errorf("got %d denials after the calls %v", denied, b.calls)
	}
}

func TestGivenVaultTokenIsRenewedExceptByAPlan(t *testing.T) {
	for _, readOnly := range []bool{false, true} {
		b := newTokenBench(t, config.VaultAuth{}, readOnly)
		if denied := b.poll(5*time.Minute, 3*time.Hour); (denied > 0) != readOnly || b.calls["renew-self"] > 6 {
			t.Errorf("read-only %t: got %d denials after the calls %v", readOnly, denied, b.calls)
		}
	}
}
