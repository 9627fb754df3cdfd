package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/publish"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const trustEveryone = `assumeRolePolicyDocument: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":"*"}}]}'`

func iamDoc(kind, name, spec string) string { return document("iam.aws", "v1beta1", kind, name, spec) }

func secretTarget(scope, name string) string {
	if scope != "" {
		return "writeConnectionSecretToRef: {name: " + name + "}"
	}
	return "writeConnectionSecretToRef: {namespace: default, name: " + name + "}"
}

// bootstrap returns the config named default, and a policy that allows shares and databases.
func bootstrap(scope, spec string) string {
	kind := binding.KindProviderConfig
	if scope != "" {
		kind = binding.KindClusterProviderConfig
	}
	return document("aws", "v1beta1", kind, "default", "credentials: "+fromSecret("default", "root")+spec) + iamDoc("Policy", scope+"rights",
		`forProvider: {name: rights, document: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["ram:*","rds:*","iam:CreateServiceLinkedRole"],"Resource":"*"}]}'}`)
}

func TestPublishedConfigWorksInOneApplyAndGoesInReverse(t *testing.T) {
	identities := map[string]func(scope string) (manifests, config, source string){
		"AccessKey": func(scope string) (string, string, string) {
			return iamDoc("User", scope+"app", "forProvider: {}") +
				iamDoc("UserPolicyAttachment", scope+"app", "forProvider: {userNameRef: {name: app}, policyArnRef: {name: rights}}") +
				iamDoc("AccessKey", scope+"team", "forProvider: {userNameRef: {name: app}}, publishProviderConfigTo: {}, "+secretTarget(scope, "key")), "", "DeleteAccessKey"
		},
		"Role": func(scope string) (string, string, string) {
			return iamDoc("Role", scope+"team", "forProvider: {"+trustEveryone+"}, publishProviderConfigTo: {}") +
				iamDoc("RolePolicyAttachment", scope+"app", "forProvider: {roleName: team, policyArnRef: {name: rights}}"), ", " + assuming(otherAccount), "DeleteRole"
		},
	}
	for kind, identity := range identities {
		for _, scope := range []string{"", "default/"} {
			t.Run(kind+" in "+scope, func(t *testing.T) {
				e := newEnv(t, withSandbox(sandbox.Options{Transition: new(time.Duration(0)), Propagation: 300 * time.Millisecond}),
					withKinds("User", "Role", "Policy", "AccessKey", "UserPolicyAttachment", "RolePolicyAttachment", "ResourceShare", "DBCluster"))
				e.Cloud.IAM.EnforcePolicies(true)
				manifests, role, deleteCall := identity(scope)
				users := e.Apply(databaseDoc(scope+"db", usingConfig(scope, "team")) + shareDoc(scope+"shared", "team"))
				config, source := "ProviderConfig/"+scope+"team", kind+"/"+scope+"team"
				refs := e.Apply(secretDoc("default", "root", e.keysFor(teamAccount)) + bootstrap(scope, role+e.withoutSandboxMode()) + manifests)
				e.Settled(slices.Concat(refs, users)...)
				want := map[string]string{"AccessKey": teamAccount + ":user/app", "Role": otherAccount + ":assumed-role/team/"}[kind]
				for _, operation := range []string{"CreateDBCluster", "CreateResourceShare"} {
					if calls := e.Cloud.Log(operation); !strings.Contains(calls[len(calls)-1].ARN, want) {
						t.Fatalf("%s was signed by %s, want %s", operation, calls[len(calls)-1].ARN, want)
					}
				}
				if !metav1.IsControlledBy(e.Object(config), e.Object(source)) {
					t.Errorf("%s does not control its config", source)
				}
				if kind == "AccessKey" {
					if owners := e.Object("Secret/default/key").GetOwnerReferences(); len(owners) != 2 || owners[1].UID != e.Object(config).GetUID() {
						t.Errorf("the Secret's owners are %v", owners)
					}
				}
				e.statusHolds(config, "users: 2")
				e.Quiet(3, source)

				writes := len(e.CloudWrites())
				e.Delete(config)
				for _, ref := range refs {
					must(t, e.client.Delete(e.ctx, e.blank(ref), client.PropagationPolicy(metav1.DeletePropagationForeground)))
				}
				for _, ref := range refs {
					if ref == source || strings.Contains(ref, "Attachment") {
						e.Says(ref, common.OutlookWaiting, "still used by "+strings.Join(users, ", "))
					}
				}
				e.Polls(10, users...)
				e.Settled(users...)
				e.Delete(users...)
				e.Gone(slices.Concat(refs, users, []string{config, "Secret/default/key"})...)
				order := e.CloudWrites()[writes:]
				if !slices.Equal(slices.Sorted(slices.Values(order[:2])), []string{"DeleteDBCluster", "DeleteResourceShare"}) || !slices.Contains(order, deleteCall) {
					t.Errorf("deleted in the order %v", order)
				}
				if left, _ := e.Cloud.IAM.Inventory(); len(slices.Concat(left.Users, left.Roles, left.Policies, left.Keys)) > 0 {
					t.Errorf("left in the cloud: %+v", left)
				}
			})
		}
	}
}

func TestPublishingOverwritesNothingOfOthers(t *testing.T) {
	e := newEnv(t, withKinds("Role"))
	role := func(name, spec string) string { return iamDoc("Role", name, "forProvider: {"+trustEveryone+"}, "+spec) }
	e.Settled(e.Apply(role("first", secretTarget("", "first")))...)
	e.Apply(awsConfigDoc("config", "credentials: {source: InjectedIdentity}") + secretDoc("default", "secret", "theirs") + storeDoc("default", "defaultScope: default"))
	others := []string{"Secret/default/first", "Secret/default/secret", "ProviderConfig/config"}
	contents := func() (all string) {
		for _, ref := range others {
			obj := e.Object(ref)
			all += toText(obj.Object["data"], obj.Object["spec"], obj.GetOwnerReferences(), obj.GetAnnotations())
		}
		return all
	}
	before := contents()
	refs := e.Apply(role("second", secretTarget("", "first")) + role("secret", secretTarget("", "secret")) +
		role("config", "publishProviderConfigTo: {}") + role("entry", "publishConnectionDetailsTo: {name: secret}"))
	e.Says(refs[0], common.OutlookStuck, "would also be written by Role/first")
	for _, ref := range refs[1:] {
		e.Says(ref, common.OutlookWaiting, "so it is left alone")
	}
	e.Delete(refs...)
	e.Gone(refs...)
	if after := contents(); after != before {
		t.Errorf("changed from\n%s\nto\n%s", before, after)
	}
}

func TestRestoredSecretAndConfigAreAdopted(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey"))
	e.Settled(e.Apply(iamDoc("User", "app", "forProvider: {}") +
		iamDoc("AccessKey", "team", "forProvider: {userNameRef: {name: app}}, publishProviderConfigTo: {}, "+secretTarget("", "key")))...)
	e.Stop()
	restored := []string{"Secret/default/key", "ProviderConfig/team"}
	for _, ref := range restored {
		e.Patch(ref, "metadata: {ownerReferences: null}")
	}
	e.Patch(restored[0], "stringData: {extra: kept}")
	before := toText(e.Secret("default", "key"))
	e.Refresh("AccessKey/team")
	for _, ref := range restored {
		if !metav1.IsControlledBy(e.Object(ref), e.Object("AccessKey/team")) {
			t.Errorf("%s was not adopted", ref)
		}
	}
	if toText(e.Secret("default", "key")) != before {
		t.Error("the Secret's data changed")
	}
}

func TestAConfigThatIsNoLongerPublishedGoesOnceItIsUnused(t *testing.T) {
	e := newEnv(t, withKinds("Role", "ResourceShare"))
	role := func(spec string) string { return iamDoc("Role", "team", "forProvider: {"+trustEveryone+"}, "+spec) }
	e.Settled(e.Apply(role("publishProviderConfigTo: {name: first}") + shareDoc("shared", "first"))...)
	e.statusHolds("ProviderConfig/first", "users: 1")

	e.Settled(e.Apply(role("publishProviderConfigTo: {name: second}"))...)
	e.statusHolds("Role/team", "is no longer published")
	e.Quiet(3, "Role/team")
	if e.Object("ProviderConfig/first").GetDeletionTimestamp() != nil {
		t.Fatal("deleted a config that is used")
	}
	e.Delete("ResourceShare/shared")
	e.Gone("ResourceShare/shared", "ProviderConfig/first")

	step := e.StepFor(e.Plan(e.parse(role("publishProviderConfigTo: {name: third}")), e.withState()), "Role/team", plan.Update)
	if !slices.Contains(step.Writes, plan.Write{Type: plan.WriteType(publish.TargetConfig), Name: "ProviderConfig/second", Removes: true}) {
		t.Errorf("the plan lists %v", step.Writes)
	}
	e.Object("ProviderConfig/second")
	e.Settled(e.Apply(role("deletionPolicy: Delete"))...)
	e.Gone("ProviderConfig/second")
}

func TestAKeyStaysWhileAConfigOfTheUsersOwnReadsItsSecret(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey", "ResourceShare"))
	e.Settled(e.Apply(iamDoc("User", "app", "forProvider: {}") +
		iamDoc("AccessKey", "team", "forProvider: {userNameRef: {name: app}}, "+secretTarget("", "key")))...)
	e.Apply(awsConfigDoc("own", "credentials: {source: Secret, secretRef: {namespace: default, name: key, key: credentials}}"))
	e.Settled(e.Apply(shareDoc("shared", "own"))...)
	e.Delete("AccessKey/team")
	e.Says("AccessKey/team", common.OutlookWaiting, "still used by ResourceShare/shared")
	e.Delete("ResourceShare/shared")
	e.Gone("ResourceShare/shared", "AccessKey/team")
}

func TestCycleOfPublishedConfigsIsReported(t *testing.T) {
	e := newEnv(t, withKinds("Role"))
	role := func(name, config string) string {
		return iamDoc("Role", name, "forProvider: {"+trustEveryone+"}, publishProviderConfigTo: {}, "+usingConfig(name, config))
	}
	refs := e.Apply(role("a", "b") + role("b", "a"))
	e.Says("Role/a", common.OutlookWaiting, "cycle, ProviderConfig/b needs Role/b needs ProviderConfig/a needs Role/a needs ProviderConfig/b")
	e.Delete(refs...)
	e.Gone(refs...)
}

// sqlConfigCRD stands in for provider-sql's, of which only the name and scope matter here.
func sqlConfigCRD(group string, scope extv1.ResourceScope) string {
	return `
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: providerconfigs.` + group + `}
spec:
  group: ` + group + `
  scope: ` + string(scope) + `
  names: {kind: ProviderConfig, plural: providerconfigs}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`
}

func TestClusterPublishesAConfigForProviderSQL(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"), withPrivatePlane)
	if err := e.TryApply(databaseDoc("bare", "publishProviderConfigTo: {}")); err == nil || !strings.Contains(err.Error(), "needs writeConnectionSecretToRef") {
		t.Errorf("a config without a Secret: got %v", err)
	}
	for _, c := range []struct {
		scope, name, group, secretRef, policy string
		crdScope                              extv1.ResourceScope
	}{
		{"", "wide", "postgresql.sql.crossplane.io", `{"name":"wide","namespace":"default"}`, ", deletionPolicy: Orphan", extv1.ClusterScoped},
		{"default/", "local", "postgresql.sql.m.crossplane.io", `{"name":"local"}`, "", extv1.NamespaceScoped},
	} {
		cluster := e.Apply(databaseDoc(c.scope+c.name, "publishProviderConfigTo: {}, "+secretTarget(c.scope, c.name)))[0]
		e.Says(cluster, common.OutlookWaiting, c.group+", which is not installed")
		e.Apply(sqlConfigCRD(c.group, c.crdScope))
		e.Settled(cluster)

		config := &unstructured.Unstructured{Object: map[string]any{"apiVersion": c.group + "/v1alpha1", "kind": "ProviderConfig"}}
		must(t, e.client.Get(e.ctx, client.ObjectKey{Namespace: strings.TrimSuffix(c.scope, "/"), Name: c.name}, config))
		if got, want := toText(config.Object["spec"]), `{"credentials":{"connectionSecretRef":`+c.secretRef+`,"source":"PostgreSQLConnectionSecret"},"sslMode":"require"}`; !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		setUsers := func(n string) {
			must(t, e.client.Patch(e.ctx, config, client.RawPatch(client.Merge.Type(), []byte(`{"status":{"users":`+n+`}}`))))
		}
		e.Patch(cluster, "{spec: {publishProviderConfigTo: {sslMode: verify-full}"+c.policy+"}}")
		e.Settled(cluster)
		setUsers("2")
		if got := toText(config.Object["spec"]); !strings.Contains(got, `"sslMode":"verify-full"`) {
			t.Errorf("got %s", got)
		}

		// As in a foreground deletion, the config waits for its users and the Secret is deleted.
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: c.name}}
		setFinalizers := func(list string) {
			must(t, e.client.Patch(e.ctx, config, client.RawPatch(client.Merge.Type(), []byte(`{"metadata":{"finalizers":`+list+`}}`))))
		}
		setFinalizers(`["in-use.crossplane.io"]`)
		must(t, e.client.Delete(e.ctx, config))
		must(t, e.client.Delete(e.ctx, e.blank(cluster), client.PropagationPolicy(metav1.DeletePropagationForeground)))
		must(t, e.client.Delete(e.ctx, secret))
		e.Says(cluster, common.OutlookWaiting, "still used (users: 2)")
		if err := e.client.Get(e.ctx, client.ObjectKeyFromObject(secret), secret); err != nil || len(secret.Data["password"]) == 0 {
			t.Errorf("the config's users have lost their password: %v", err)
		}
		setUsers("0")
		setFinalizers("null")
		e.Gone(cluster)
		e.Eventually("the Secret to go", func() bool {
			return apierrors.IsNotFound(e.client.Get(e.ctx, client.ObjectKeyFromObject(secret), secret))
		})
	}
}
