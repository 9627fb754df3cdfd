//go:build interop && linux

package interop

import (
	"fmt"
	"os"
	"strings"

	authorization "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

// This file stands in for Crossplane: its roles, and the objects of its package manager.

// crossplaneRole takes a name and the end of the label that it aggregates. The user of that name has it.
const crossplaneRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.crossplane.io/aggregate-to-%[2]s: "true"}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]
`

// packageCRD takes a kind and its plural.
const packageCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.pkg.crossplane.io}
spec:
  group: pkg.crossplane.io
  scope: Cluster
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

const oldPackage = `
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: provider-aws, annotations: {crossplane.io/paused: "true"}}
spec: {package: xpkg.crossplane.io/crossplane-contrib/provider-aws:v0.57.0}
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata:
  name: provider-aws-1
  labels: {pkg.crossplane.io/package: provider-aws}
  annotations: {crossplane.io/paused: "true"}
  finalizers: [revision.pkg.crossplane.io]
---
apiVersion: pkg.crossplane.io/v1
kind: Lock
metadata: {name: lock}
packages:
  - {name: platform-1, dependencies: [{package: xpkg.crossplane.io/crossplane-contrib/provider-aws}]}
`

// oldRevisionsRole takes its owner.
const oldRevisionsRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: old-edit, labels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}, %s}
rules: [{apiGroups: [ram.aws.crossplane.io, ec2.aws.crossplane.io], resources: ["*"], verbs: ["*"]}]
`

// crossplane is the old package, paused as the guide's second step leaves it.
type crossplane struct {
	inCluster
	provider, revision, lock cluster.Object
}

// installCrossplane takes the owner of the old package's CRDs, which also owns its role.
func (e inCluster) installCrossplane(owner cluster.Object) crossplane {
	for _, kind := range []string{"Provider", "ProviderRevision", "Lock"} {
		e.apply(packageCRD, kind, strings.ToLower(kind)+"s")
	}
	e.apply(crossplaneRole, "crossplane", "crossplane")
	e.apply(crossplaneRole, "crossplane-view", "view")
	e.apply(oldRevisionsRole, controlledBy(owner))
	objects := e.apply(oldPackage)
	c := crossplane{e, objects[0], objects[1], objects[2]}
	c.awaitRight("crossplane", "create", "ec2.aws.crossplane.io", "securitygroups", true)
	return c
}

// removeOldPackage follows the guide's last step, first while a Configuration still depends on the package.
func (c crossplane) removeOldPackage(owner cluster.Object) {
	const lastStep = `needed=(.*&&\n)+.*paused-`
	c.runFromGuide(lastStep).Exits(1).Prints("provider-aws")
	if c.Refresh(c.t, c.provider).GetDeletionTimestamp() != nil {
		c.t.Fatal("the guide removes a package that Crossplane would install again")
	}
	c.Patch(c.t, c.lock, `{"packages":[{"name":"platform-2"}]}`)
	c.runFromGuide(lastStep).Exits(0)
	c.AwaitGone(c.t, c.provider)
	if c.Refresh(c.t, c.revision).GetDeletionTimestamp() == nil || len(c.revision.GetAnnotations()) > 0 {
		c.t.Fatalf("Crossplane would not let go of %v", c.revision)
	}
	c.Patch(c.t, c.revision, `{"metadata":{"finalizers":null}}`)
	c.Delete(c.t, owner)
	c.awaitRight("crossplane", "create", "ec2.aws.crossplane.io", "securitygroups", false)
}

// compose acts as Crossplane does for a Composition, with no rights but those of its aggregated role.
func (c crossplane) compose() {
	for _, crd := range crds.All() {
		if onRequest(crd) {
			continue
		}
		for _, verb := range []string{"list", "watch", "create", "patch", "delete"} {
			c.awaitRight("crossplane", verb, crd.Spec.Group, crd.Spec.Names.Plural, true)
		}
		c.awaitRight("crossplane-view", "list", crd.Spec.Group, crd.Spec.Names.Plural, true)
		c.awaitRight("crossplane-view", "patch", crd.Spec.Group, crd.Spec.Names.Plural, false)
	}
	const share = "{apiVersion: ram.aws.crossplane.io/v1alpha1, kind: ResourceShare, metadata: {name: composed}, spec: {forProvider: {region: us-east-1, name: composed}}}"
	u := binary.NewUser(c.t, "KUBECONFIG="+c.Kubeconfig)
	file, composed := u.Write("share.yaml", share), &unstructured.Unstructured{}
	c.must(yaml.Unmarshal([]byte(share), &composed.Object))
	u.StartProgram("kubectl", "--as=crossplane", "apply", "--server-side", "--validate=false", "-f", file).Wait().Exits(0)
	c.AwaitSettled(c.t, composed)
	u.StartProgram("kubectl", "--as=crossplane", "delete", "--wait=false", "-f", file).Wait().Exits(0)
	c.AwaitGone(c.t, composed)
}

// checkPackageRights applies what docs/cluster.md has users apply beside a package.
func (c crossplane) checkPackageRights() {
	text, err := os.ReadFile(binary.Root("deploy/package/runtime.yaml"))
	c.must(err)
	runtimeConfig, rights, _ := strings.Cut(string(text), "\n---\n")
	var config struct {
		Spec struct {
			ServiceAccountTemplate struct{ Metadata struct{ Name string } }
		}
	}
	c.must(yaml.Unmarshal([]byte(runtimeConfig), &config))
	c.Apply(c.t, rights)
	account := fmt.Sprintf("system:serviceaccount:%s:%s", cluster.Namespace, config.Spec.ServiceAccountTemplate.Metadata.Name)
	c.awaitRight(account, "create", "postgresql.sql.crossplane.io", "providerconfigs", true)
	c.awaitRight(account, "get", "ec2.aws.crossplane.io", "securitygroups", true)
}

func (c crossplane) awaitRight(user, verb, group, resource string, want bool) {
	c.t.Helper()
	cluster.Eventually(c.t, func() error {
		review := &authorization.SubjectAccessReview{Spec: authorization.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorization.ResourceAttributes{Verb: verb, Group: group, Resource: resource},
		}}
		c.must(c.Client.Create(c.t.Context(), review))
		return cluster.Unless(review.Status.Allowed == want, "%s may %s %s.%s: %t", user, verb, resource, group, !want)
	})
}
