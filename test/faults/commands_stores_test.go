//go:build unix

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	vault "github.com/hashicorp/vault/api"

	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

type storeType string

const (
	noStore        storeType = "no store"
	secretsManager storeType = "Secrets Manager"
	vaultV1        storeType = "Vault KV v1"
	vaultV2        storeType = "Vault KV v2"
)

func (s storeType) isVault() bool { return s == vaultV1 || s == vaultV2 }

// engine returns a Vault store's mount and version.
func (s storeType) engine() (mount, version string) {
	if s == vaultV1 {
		return "older", "v1"
	}
	return "secret", "v2"
}

// vaultServer is a dev server that all teams share, each in a scope of its own.
type vaultServer struct {
	root *vault.Client
	// token has only the rights that the docs ask for.
	token string
}

func startVault(t *testing.T) *vaultServer {
	root := stores.StartVault(t)
	if err := root.Sys().Mount("older", &vault.MountInput{Type: "kv"}); err != nil {
		t.Fatal(err)
	}
	if err := root.Sys().PutPolicy("teams", `
path "secret/data/*"     { capabilities = ["create", "read", "update"] }
path "secret/metadata/*" { capabilities = ["create", "read", "update", "delete"] }
path "older/*"           { capabilities = ["create", "read", "update", "delete"] }`); err != nil {
		t.Fatal(err)
	}
	issued, err := root.Auth().Token().Create(&vault.TokenCreateRequest{Policies: []string{"teams"}})
	if err != nil {
		t.Fatal(err)
	}
	return &vaultServer{root, issued.Auth.ClientToken}
}

func (tm *team) storeSpec() string {
	if tm.store == secretsManager {
		return "type: SecretsManager, secretsManager: {region: us-east-1}"
	}
	mount, version := tm.store.engine()
	return fmt.Sprintf("type: Vault, vault: {server: %q, mountPath: %s, version: %s, auth: {method: Token, token: {source: Environment, env: {name: VAULT_TOKEN}}}}",
		tm.front.vaultURL, mount, version)
}

// entries returns what the team's store holds in a scope.
func (tm *team) entries(scope string) stores.Contents {
	switch tm.store {
	case noStore:
		return nil
	case secretsManager:
		return stores.InSecretsManager(tm, tm.cloud).Under(scope + "/")
	default:
		mount, version := tm.store.engine()
		return stores.InVault(tm, tm.vault.root, mount, version, scope)
	}
}

// stateDir is a state directory, or a prefix of the bucket.
type stateDir struct {
	name string
	// files are the last good ones that were applied there.
	files files
	// unsure says that it may hold other files, since no lone command has succeeded with those. mistaken adds that they may be wrong.
	unsure, mistaken bool
	// secrets is nil until it is read, which takes a command.
	secrets stores.Contents
}

func (s *stateDir) exists(tm *team) bool {
	if tm.scheme != "" {
		return tm.objects()[s.name+"/head"] != nil
	}
	_, err := os.Stat(filepath.Join(tm.user.Dir, s.name, "state.json"))
	return err == nil
}

func (tm *team) secretsOf(s *stateDir) stores.Contents {
	switch {
	case s.secrets != nil || !s.exists(tm):
	case tm.scheme != "":
		s.secrets = tm.secretsInBucket(s)
	default:
		s.secrets = stores.InState(tm, tm.user, s.name)
	}
	return s.secrets
}
