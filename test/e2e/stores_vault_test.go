package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
)

// fakeVault is enough of a version 2 engine at secret/ to be switched off at a
// chosen moment. The interop tests run the real server.
type fakeVault struct {
	URL  string
	Down atomic.Bool
	// NextValueFails is the HTTP status with which the next write of a value fails. Its metadata is written all the same.
	NextValueFails atomic.Int32

	handler http.Handler

	mu      sync.Mutex
	entries map[string]fakeVaultEntry
}

type fakeVaultEntry struct {
	Data     map[string]string `json:"data"`
	Metadata struct {
		Version int               `json:"version"`
		Custom  map[string]string `json:"custom_metadata"`
	} `json:"metadata"`
}

func newFakeVault(t *testing.T) *fakeVault {
	v := &fakeVault{entries: map[string]fakeVaultEntry{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/secret/{part}/{path...}", func(w http.ResponseWriter, r *http.Request) {
		status, body := v.answer(r)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	})
	v.handler = mux
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	v.URL = server.URL
	return v
}

func (v *fakeVault) answer(r *http.Request) (int, map[string]any) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var in struct {
		Data    map[string]string
		Custom  map[string]string `json:"custom_metadata"`
		Options struct{ CAS int }
	}
	_ = json.NewDecoder(r.Body).Decode(&in)
	path, isData := r.PathValue("path"), r.PathValue("part") == "data"
	entry, exists := v.entries[path]
	switch {
	case v.Down.Load():
		return http.StatusServiceUnavailable, map[string]any{"errors": []string{"Vault is sealed"}}
	case r.Method == http.MethodGet && (!exists || (isData && entry.Data == nil)):
		return http.StatusNotFound, map[string]any{"errors": []string{}}
	case r.Method == http.MethodGet && isData:
		return http.StatusOK, map[string]any{"data": entry}
	case r.Method == http.MethodGet:
		return http.StatusOK, map[string]any{"data": entry.Metadata}
	case r.Method == http.MethodDelete:
		delete(v.entries, path)
		return http.StatusNoContent, nil
	case !isData:
		entry.Metadata.Custom = in.Custom
	case v.NextValueFails.Load() != 0:
		return int(v.NextValueFails.Swap(0)), map[string]any{"errors": []string{"not written"}}
	case in.Options.CAS != entry.Metadata.Version:
		return http.StatusBadRequest, map[string]any{"errors": []string{"check-and-set parameter did not match"}}
	default:
		entry.Data, entry.Metadata.Version = in.Data, entry.Metadata.Version+1
	}
	v.entries[path] = entry
	return http.StatusNoContent, nil
}

// Entries returns what the engine holds, by path.
func (v *fakeVault) Entries() map[string]fakeVaultEntry {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.entries)
}

// Config returns a StoreConfig for the scope shop, and the Secret with its token.
func (v *fakeVault) Config(name, token string) string {
	return secretDoc("default", "vault-token", token) + storeDoc(name,
		"type: Vault, defaultScope: shop, vault: {server: '"+v.URL+"', mountPath: secret/, auth: {method: Token, token: "+fromSecret("default", "vault-token")+"}}")
}
