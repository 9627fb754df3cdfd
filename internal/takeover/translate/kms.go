package translate

import "strings"

var kmsKey = shortKind{"kms.aws", "Key"}

func kmsKinds() map[shortKind]*mapping {
	alias := shortKind{"kms.aws", "Alias"}
	return map[shortKind]*mapping{
		kmsKey: {to: kmsKey, id: chosen(""), parameters: key},
		alias: {
			to: alias, id: func(o *object) string { return strings.TrimPrefix(byName(o), "alias/") }, needs: []string{"targetKeyId"},
			parameters: func(f fields) {
				f.keep("region")
				f.ref("targetKeyId", "targetKeyId")
			},
		},
	}
}

func key(f fields) {
	f.keep("region", "description", "bypassPolicyLockoutSafetyCheck", "enableKeyRotation", "keyUsage", "multiRegion", "policy")
	f.rename("customerMasterKeySpec", "keySpec")
	f.rename("customKeyStoreId", "customKeyStoreID")
	f.rename("xksKeyId", "xksKeyID")
	f.rename("deletionWindowInDays", "pendingWindowInDays")
	f.rename("isEnabled", "enabled")
	// Trimtab would enable a key whose spec is silent.
	if enabled := member(f.status, "isEnabled"); enabled != nil && !isTrue(enabled) {
		f.fallBack("enabled", enabled)
	}
	f.usual("rotationPeriodInDays", "365")
	f.tagsAs("tagKey", "tagValue")
}
