package translate

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// outdatedMapping is for provider-aws's and provider-gcp's earlier groups, versions and fields.
// Their parameters kept their names, so validation finds the few that did not.
func outdatedMapping(gvk schema.GroupVersionKind, spec *yaml.Node) (*mapping, schema.GroupVersionKind) {
	group, kind := gvk.Group, gvk.Kind
	switch group {
	case "identity.aws.crossplane.io":
		group, kind = "iam.aws.crossplane.io", strings.TrimPrefix(kind, "IAM")
	case "network.aws.crossplane.io":
		group = "ec2.aws.crossplane.io"
	}
	ours := served(group, kind)
	managed := strings.HasSuffix(group, ".aws.crossplane.io") || strings.HasSuffix(group, ".gcp.crossplane.io")
	if !managed || ours.Empty() || ours == gvk && member(spec, "providerRef") == nil && member(spec, "reclaimPolicy") == nil {
		return nil, schema.GroupVersionKind{}
	}
	return &mapping{id: outdatedID(kind), spec: outdatedSpec}, ours
}

func outdatedID(kind string) func(*object) string {
	switch kind {
	case "VPC", "Subnet", "InternetGateway", "RouteTable", "SecurityGroup", "SecurityGroupRule", "Key", "AccessKey", "ResourceShare":
		return chosen("")
	case "Policy":
		return policyARN
	case "RolePolicyAttachment", "UserPolicyAttachment", "Connection", "ResourceShareAccepter", "DBClusterAutoscaler":
		// Their parameters name them. The annotation held the object's name, unless it has our form.
		return func(o *object) string {
			if strings.Contains(o.annotated, ":") {
				return o.annotated
			}
			return ""
		}
	}
	// The first versions had the name among the parameters.
	nameField := map[string]string{"Role": "roleName", "DBSubnetGroup": "groupName"}[kind]
	return func(o *object) string { return cmp.Or(text(take(o.spec, nameField)), byName(o)) }
}

func outdatedSpec(f fields) {
	common := []string{"deletionPolicy", "managementPolicies", "providerConfigRef", "writeConnectionSecretToRef", "publishConnectionDetailsTo", "publishProviderConfigTo"}
	provider, reclaim := take(f.from, "providerRef"), take(f.from, "reclaimPolicy")
	for _, name := range []string{"claimRef", "classRef"} {
		f.refuse(name, "claims and classes are gone: remove it")
	}
	// The first versions had no forProvider.
	inline := !f.has("forProvider")
	for _, name := range keys(f.from) {
		if inline && !slices.Contains(common, name) {
			f.rename(name, "forProvider."+name)
		}
	}
	f.keep("forProvider")
	f.keep(common...)
	if name := member(provider, "name"); name != nil && member(f.to, "providerConfigRef") == nil {
		put(f.to, "providerConfigRef.name", name)
		f.note(provider, "spec.providerRef", "became providerConfigRef: declare a ProviderConfig named %s, and give the Provider's region in forProvider.region", name.Value)
	}
	switch policy := text(reclaim); {
	case policy == "Delete":
		f.fallBack("deletionPolicy", newText(policy))
	case policy == "Retain" || policy == "" && provider != nil: // Retain was the default.
		f.fallBack("deletionPolicy", newText("Orphan"))
	case policy != "":
		f.fail(reclaim, "spec.reclaimPolicy", "expected Retain or Delete")
	}
}
