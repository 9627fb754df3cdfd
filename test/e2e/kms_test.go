package e2e

import (
	"fmt"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	sandboxkms "github.com/trimtab-cloud/trimtab/internal/sandbox/kms"
)

func kmsObject(kind, name, forProvider string) string {
	return fmt.Sprintf(`
---
apiVersion: kms.aws.crossplane.io/v1alpha1
kind: %s
metadata: {name: %s}
spec:
  forProvider: {region: us-east-1, %s}
`, kind, name, forProvider)
}

// admitting is a key policy that KMS rewrites.
func admitting(account string) string {
	return `policy: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"AWS": ["` + sandbox.DefaultAccount + `", "` + account + `"]}, ` +
		`"Action": ["kms:*"], "Resource": "*"}]}'`
}

func kmsInventory(e *env) sandboxkms.Inventory {
	inventory, err := e.Cloud.KMS.Inventory()
	must(e.t, err)
	return inventory
}

func kmsFixtures() []fixture {
	return []fixture{{
		// Another installation makes a key of its own, so there is no clash to refuse.
		Kind: "Key", CreateCall: "CreateKey", Fixed: "multiRegion: true", Ownerless: true,
		Count: func(e *env) int { return len(kmsInventory(e).Keys) },
		Purge: func(e *env) { must(e.t, e.Cloud.KMS.FinishDeletions()) },
		Manifest: kmsObject("Key", "orders", "description: first, enableKeyRotation: true, pendingWindowInDays: 7, "+
			"tags: [{tagKey: team, tagValue: shop}], "+admitting("210987654321")),
		Edits: []edit{
			{To: "description: second, enableKeyRotation: false, tags: [{tagKey: team, tagValue: data}], " + admitting("444455556666")},
			{To: "enabled: false"}, {To: "enabled: true"},
		},
	}, {
		Kind: "Alias", CreateCall: "CreateAlias", Count: func(e *env) int { return len(kmsInventory(e).Aliases) },
		Needs:    kmsObject("Key", "first", "") + kmsObject("Key", "second", ""),
		Manifest: kmsObject("Alias", "orders", "targetKeyIdRef: {name: first}"),
		Edits:    []edit{{To: "targetKeyIdRef: {name: second}"}},
	}}
}
