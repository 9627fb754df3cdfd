package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

const plainKey = `---
apiVersion: kms.aws.crossplane.io/v1alpha1
kind: Key
metadata: {name: orders}
spec:
  forProvider: {region: us-east-1}
`

func TestAWaitForADependencyIsANormalEventAndARefusalAWarning(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	events := func() binary.Result {
		return s.OK("get", "events", "-o", `jsonpath={range .items[*]}{.type} {.reason} {.message}{"\n"}{end}`)
	}
	// The key is late by one try, so the cluster is sure to wait for it.
	s.cloud.Inject(sim.Fault{Operation: "CreateKey", Times: 1, Code: "AccessDeniedException"})
	s.given(plainKey + cluster("orders", "kmsKeyIDRef: {name: orders}"))
	events().Prints("Normal Waiting kmsKeyID: waiting for Key/orders to be Ready", "Warning CannotCreateExternalResource").Omits("CannotReconcile")
}

func TestARunThatForgetsItsInstallationMakesNoSecondResource(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(plainKey+cluster("orders"), "--state", "first", "--installation", "prod")

	// The cloud names a key, so nothing would clash with a second one.
	s.Run("plan", "-f", "db.yaml").Prints("0 to create", "held back", "--installation prod")
	s.Run("apply", "-f", "db.yaml").Exits(1).Prints("Key/orders: it is held back", "--installation prod")
	s.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("--installation prod")
	s.OK("apply", "-f", "db.yaml", "--installation", "prod")
	s.expectNoWrites()

	// Whoever names an installation has forgotten nothing, and nor has a state that owns a resource.
	s.Run("apply", "-f", "db.yaml", "--state", "second", "--installation", "dev").Exits(1).Omits("held back")
	s.expectCalls("CreateKey", 1)
	s.Run("apply", "-f", "db.yaml", "--state", "second").Exits(1).Omits("held back")
	s.Run("apply", "-f", "db.yaml", "--state", "second", "--installation", "prod").Exits(1).Prints(`belongs to installation "dev"`)
}

const guest = "444455556666"

func sharing(resource string) string {
	return fmt.Sprintf(`---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShare
metadata: {name: network}
spec:
  forProvider: {region: us-east-1, name: network, allowExternalPrincipals: true, principals: [%q], resourceARNs: [%q]}
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: guest}
spec:
  credentials: {source: InjectedIdentity}
  assumeRole: {roleARN: "arn:aws:iam::%[1]s:role/OrganizationAccountAccessRole"}
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShareAccepter
metadata: {name: network}
spec:
  forProvider: {region: us-east-1, resourceShareARNRef: {name: network}}
  providerConfigRef: {name: guest}
`, guest, "arn:aws:ec2:us-east-1:123456789012:"+resource)
}

func TestAnAccepterThatCannotLeaveSaysThatAccessStays(t *testing.T) {
	t.Parallel()
	const stays, gateway = "access stays until the owner, account 123456789012, ends it", "transit-gateway/tgw-0a1b2c3d"
	for name, c := range map[string]struct {
		mode           mode
		resource, note string
		together       bool
	}{
		"a subnet":            {mode: withState, resource: "subnet/subnet-0a1b2c3d", note: "a share of subnets"},
		"in one organization": {mode: underUp, resource: gateway, note: "through an organization", together: true},
		"free to leave":       {mode: withState, resource: gateway},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, c.mode)
			s.cloud.IAM.ImplyRoles()
			if c.together {
				must(t, s.cloud.RAM.JoinOrganization("o-home", sandbox.DefaultAccount, guest))
			}
			s.given(sharing(c.resource))
			deleted := s.OK("delete", "resourceshareaccepter", "network", "--yes")
			if c.note == "" {
				deleted.Omits("stays")
				return
			}
			if deleted.Prints(c.note); !strings.Contains(deleted.Stdout, stays) {
				t.Errorf("the result does not say that access stays:\n%s", deleted.Stdout)
			}
			s.OK("get", "events").Prints(stays)
		})
	}
}
