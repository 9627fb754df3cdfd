package stores

import (
	"errors"
	"fmt"
	"net"
	"path"
	"testing"

	vault "github.com/hashicorp/vault/api"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// VaultRootToken opens the server of StartVault.
const VaultRootToken = "planted-root-token"

// StartVault runs a dev server on loopback until the test ends. It has a version 2 engine at secret/.
func StartVault(t testing.TB) *vault.Client {
	t.Helper()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	binary.NewUser(t).StartProgram("vault", "server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+VaultRootToken,
		"-dev-listen-address="+free.Addr().String()).Await("Root Token:")
	c, err := vault.NewClient(&vault.Config{Address: "http://" + free.Addr().String()})
	must(t, err)
	c.SetToken(VaultRootToken)
	return c
}

// InVault returns the entries of one scope of a key-value engine, whose version is v1 or v2.
// Of version 2 it reads the latest values only. An entry that has only metadata is empty.
func InVault(t testing.TB, c *vault.Client, mount, version, scope string) Contents {
	t.Helper()
	index, get := path.Join(mount, "metadata", scope), c.KVv2(mount).Get
	if version == "v1" {
		index, get = path.Join(mount, scope), c.KVv1(mount).Get
	}
	listed, err := c.Logical().ListWithContext(t.Context(), index)
	must(t, err)
	found := Contents{}
	if listed == nil {
		return found
	}
	for _, key := range listed.Data["keys"].([]any) {
		name := fmt.Sprint(key)
		found[name] = map[string]string{}
		entry, err := get(t.Context(), path.Join(scope, name))
		if errors.Is(err, vault.ErrSecretNotFound) {
			continue
		}
		must(t, err)
		for key, value := range entry.Data {
			found[name][key] = fmt.Sprint(value)
		}
	}
	return found
}
