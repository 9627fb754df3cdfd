package cli_test

import (
	"strings"
	"testing"
)

func TestTwinsAreRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	const (
		document     = `document: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}'`
		secondConfig = "---\napiVersion: aws.crossplane.io/v1beta1\nkind: ProviderConfig\nmetadata: {name: second}\nspec: {credentials: {source: InjectedIdentity}}\n"
	)
	files := iamObject("User", "app", "") + strings.Replace(iamObject("User", "app", ""), "iam.aws.", "iam.aws.m.", 1) +
		iamObject("Policy", "read", "name: read, "+document) + secondConfig +
		withSpecLine(iamObject("Policy", "read-too", "name: READ, path: /team/, "+document), "providerConfigRef: {name: second}") +
		cluster("a") + strings.Replace(cluster("b"), "name: b}", "name: a}", 1)
	inModes(t, []mode{withState, stateless}, func(_ *testing.T, s *site) {
		s.Run("apply", "-f", s.Write("db.yaml", files)).Exits(1).Prints(
			`"app" would also be managed by User/app`, `"app" would also be managed by User/default/app`,
			"would also be managed by Policy/read-too", "Secret/shop/a would also be written by DBCluster/b")
		s.expectNoWrites()
	})
}

func TestTwinOfWhatExistsIsRefusedAndTheFirstGoesOn(t *testing.T) {
	t.Parallel()
	const rights = "userNameRef: {name: app}, policyArn: 'arn:aws:iam::aws:policy/ReadOnlyAccess'"
	keeping := func(name, snapshot string) string {
		return strings.Replace(cluster(name), "skipFinalSnapshot: true", "finalDBSnapshotIdentifier: "+snapshot, 1)
	}
	first := iamObject("User", "app", "") + iamObject("UserPolicyAttachment", "rights", rights) + keeping("orders", "last")
	twins := iamObject("UserPolicyAttachment", "again", rights) + keeping("billing", "LAST")
	inModes(t, []mode{withState, stateless}, func(_ *testing.T, s *site) {
		s.given(first)
		s.Run("plan", "-f", s.Write("both.yaml", twins+first)).Exits(1).
			Prints("! UserPolicyAttachment/again", "! DBCluster/billing", `the final snapshot "last" would also be taken by DBCluster/orders`).Omits("! DBCluster/orders")
		if s.mode == withState {
			s.Run("apply", "-f", s.Write("twins.yaml", twins)).Exits(1).Prints("already managed", "would also be taken")
		}
		s.expectNoWrites()
	})
}

func TestClusterWithTheLongestNameLeavesASnapshotThatRDSCanName(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	// The name is cut just after its hyphen.
	name := strings.Repeat("a", 48) + "-" + strings.Repeat("b", 14)
	s.given(strings.Replace(cluster(name), "skipFinalSnapshot: true", "", 1))
	s.OK("delete", "-f", "db.yaml", "--yes")
	if got := s.cloud.Log("DeleteDBCluster")[0].Params.Get("FinalDBSnapshotIdentifier"); len(got) > 63 || strings.Contains(got, "--") || !strings.Contains(got, "-final-") {
		t.Errorf("the final snapshot is named %q", got)
	}
}
