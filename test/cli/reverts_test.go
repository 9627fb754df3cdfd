package cli_test

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestRevertingAMistypedExternalNameCuresIt(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders"))
		s.Run("apply", "-f", s.Write("typo.yaml", annotated(cluster("orders"), "crossplane.io/external-name", "odrers"))).Exits(1).Prints("odrers")
		s.OK("apply", "-f", "db.yaml")
		checkClusters(t, s.cloud, "orders")
	})
}

func TestExternalNameThatLedToNothingGoesWithItsLine(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	allow := s.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Code: "InvalidParameterCombination"})
	s.Run("apply", "-f", s.Write("typo.yaml", annotated(cluster("orders"), "crossplane.io/external-name", "odrers"))).Exits(1)
	allow()
	s.given(cluster("orders"))
	checkClusters(t, s.cloud, "orders")
}

func TestRemovingAConfigReferenceReturnsToTheDefault(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	const other = `---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: other}
spec: {credentials: {source: InjectedIdentity}}
`
	s.given(withSpecLine(cluster("orders"), "providerConfigRef: {name: other}") + other)
	s.given(cluster("orders"))
	s.OK("get", "dbcluster", "orders", "-o", "yaml").Prints("name: default").Omits("name: other")
	s.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
}

func TestWithdrawingAQueuedChangeIsNoOutage(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	before := cluster("orders", `engineVersion: "15.4"`) + ordersMember("orders-a")
	s.given(before)
	// RDS queues only one of the two at a time.
	for from, to := range map[string]string{"15.4": "15.5", "db.r6g.large": "db.r6g.xlarge"} {
		s.given(inWindow(strings.Replace(before, from, to, 1)))
		s.given(inWindow(before), "--no-outage")
	}
	s.cloud.RDS.RunMaintenance()
	expectValue(t, "the version", s.liveCluster("orders").EngineVersion, "15.4")
	expectValue(t, "the class", s.liveMember("orders-a").DBInstanceClass, "db.r6g.large")
}
