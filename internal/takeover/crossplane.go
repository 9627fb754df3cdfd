// Package takeover holds what Trimtab knows of the providers whose objects it
// takes over or works beside: provider-aws, provider-gcp, provider-sql and Crossplane v1.
package takeover

// EntryOwner returns the uid of the object for which Crossplane v1 wrote a
// store entry with these labels, or "".
func EntryOwner(labels map[string]string) string { return labels["secret.crossplane.io/owner-uid"] }

// RetiredField says what replaces a field that only older providers accept. It returns "" for any other.
func RetiredField(path string) string {
	switch path {
	case "spec.reclaimPolicy":
		return "no longer served: for Retain use deletionPolicy: Orphan (on a namespaced kind, managementPolicies without Delete)"
	case "spec.providerRef":
		return "no longer served: use providerConfigRef, which names a ProviderConfig"
	}
	return ""
}
