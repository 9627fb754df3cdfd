package e2e

import (
	"maps"
	"net/http"
	"slices"
	"testing"
)

func TestKeyThatVaultHalfStoredLeavesNoRecordBehind(t *testing.T) {
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusForbidden} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			e, vault := newEnv(t, withKinds("User", "AccessKey")), newFakeVault(t)
			vault.NextValueFails.Store(int32(status))
			key := iamObject("AccessKey", "key", "userNameRef: {name: app}") + "  publishConnectionDetailsTo: {name: key}\n"
			e.Settled(e.Apply(vault.Config("default", "token") + iamObject("User", "app", "") + key)...)

			entries := vault.Entries()
			if keys := iamInventory(e).Keys; e.Cloud.Calls("CreateAccessKey") != 2 || !slices.Equal(keys, []string{entries["shop/key"].Data["username"]}) {
				t.Errorf("IAM holds %v after %d creates, want the second key alone, and published", keys, e.Cloud.Calls("CreateAccessKey"))
			}
			if len(entries) != 2 {
				t.Errorf("Vault holds %v, want the entry and one record", slices.Sorted(maps.Keys(entries)))
			}
		})
	}
}
