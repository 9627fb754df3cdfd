package polls

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	m.Run()
}

// wholeRound is the number of polls in which everything is read once.
const wholeRound = 10

const trustingAll = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}]}`

func production(t *testing.T, stacks int) string {
	t.Helper()
	manifests, err := rig.ProductionStacks("../../examples/production", stacks)
	if err != nil {
		t.Fatal(err)
	}
	return manifests
}

func (e *estate) expectQuiet(most int) {
	e.Helper()
	total, worst := 0, sim.Stats{}
	for range wholeRound {
		calls := e.poll()
		if total += calls.Total; calls.Total > worst.Total {
			worst = calls
		}
		if calls.Writes > 0 || calls.Total > most || e.unsettled() != nil {
			e.Fatalf("a quiet poll of %d objects may make %d calls, and made %+v", len(e.objects), most, calls)
		}
	}
	e.Logf("%d objects: %.1f calls a poll, and at most %+v", len(e.objects), float64(total)/wholeRound, worst)
}

// expectRepair fails unless some polls call each of the operations.
func (e *estate) expectRepair(polls int, operations ...string) {
	e.Helper()
	called := map[string]int{}
	for range polls {
		for operation, n := range e.poll().Operations {
			called[operation] += n
		}
	}
	for _, operation := range operations {
		if called[operation] != 1 {
			e.Errorf("%d polls called %s %d times, want once", polls, operation, called[operation])
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestSixtyTeamStacksTakeAtMostThirtyCalls(t *testing.T) {
	t.Parallel()
	e := settled(t, rig.TeamStacks(60))
	e.expectQuiet(30)

	ctx, as := t.Context(), e.meddler()
	e.must(errorOf(iam.NewFromConfig(as).UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: new("team0007"), PolicyDocument: new(trustingAll)})))
	e.must(errorOf(iam.NewFromConfig(as).DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: new("team0008"), PolicyArn: new("arn:aws:iam::aws:policy/ReadOnlyAccess")})))
	e.must(errorOf(secretsmanager.NewFromConfig(as).PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: new("teams/team0009"), SecretString: new(`{"password": "wrong"}`)})))
	e.must(errorOf(secretsmanager.NewFromConfig(as).DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: new("teams/team0010"), RecoveryWindowInDays: new(int64(7))})))
	e.must(errorOf(rds.NewFromConfig(as).ModifyDBSubnetGroup(ctx, &rds.ModifyDBSubnetGroupInput{DBSubnetGroupName: new("team0011"), SubnetIds: []string{"subnet-0a", "subnet-0c"}})))
	e.expectRepair(1, "UpdateAssumeRolePolicy", "AttachRolePolicy", "PutSecretValue", "RestoreSecret", "ModifyDBSubnetGroup")
}

func TestAHundredProductionStacksTakeOneCallForTenResources(t *testing.T) {
	t.Parallel()
	e := settled(t, production(t, 100))
	e.expectQuiet(len(e.objects) / 10)

	ctx, as := t.Context(), e.meddler()
	e.must(errorOf(ec2.NewFromConfig(as).AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId:       e.id("SecurityGroup", "orders0007-db"),
		IpPermissions: []ec2types.IpPermission{{IpProtocol: new("-1"), IpRanges: []ec2types.IpRange{{CidrIp: new("0.0.0.0/0")}}}},
	})))
	e.must(errorOf(kms.NewFromConfig(as).DeleteAlias(ctx, &kms.DeleteAliasInput{AliasName: new("alias/orders0009")})))
	e.expectRepair(1, "RevokeSecurityGroupIngress", "CreateAlias")

	e.must(errorOf(kms.NewFromConfig(as).DisableKeyRotation(ctx, &kms.DisableKeyRotationInput{KeyId: e.id("Key", "orders0010")})))
	e.must(errorOf(rds.NewFromConfig(as).ModifyDBClusterParameterGroup(ctx, &rds.ModifyDBClusterParameterGroupInput{
		DBClusterParameterGroupName: new("orders0011-16"),
		Parameters:                  []rdstypes.Parameter{{ParameterName: new("rds.force_ssl"), ParameterValue: new("0"), ApplyMethod: rdstypes.ApplyMethodImmediate}},
	})))
	e.expectRepair(wholeRound, "EnableKeyRotation", "ModifyDBClusterParameterGroup")
}

func TestADeclaredKeyPolicyIsReadInEveryPoll(t *testing.T) {
	t.Parallel()
	const policy = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "%s"}}]}`
	own := fmt.Sprintf(policy, "arn:aws:iam::"+sim.DefaultAccount+":root")
	e := settled(t, strings.ReplaceAll(production(t, 5), "enableKeyRotation: true", "policy: '"+own+"'"))
	if calls := e.poll(); calls.Operations["GetKeyPolicy"] != 5 {
		t.Errorf("a poll of 5 keys made %v", calls.Operations)
	}
	e.must(errorOf(kms.NewFromConfig(e.meddler()).PutKeyPolicy(t.Context(), &kms.PutKeyPolicyInput{KeyId: e.id("Key", "orders0003"), Policy: new(fmt.Sprintf(policy, "*"))})))
	e.expectRepair(1, "PutKeyPolicy")
}

func TestDeniedListsFallBackToDirectReads(t *testing.T) {
	t.Parallel()
	e := settled(t, rig.TeamStacks(5)+production(t, 5))
	lists := []string{"GetAccountAuthorizationDetails", "GetResources", "ListSecrets", "ListAliases"}
	for _, operation := range lists {
		e.cloud.Inject(sim.Fault{Operation: operation, Failure: sim.Deny})
	}
	e.poll()
	e.must(errorOf(iam.NewFromConfig(e.meddler()).UpdateAssumeRolePolicy(t.Context(), &iam.UpdateAssumeRolePolicyInput{RoleName: new("team0003"), PolicyDocument: new(trustingAll)})))
	e.expectRepair(1, "UpdateAssumeRolePolicy")
	calls := e.poll()
	for _, operation := range lists {
		if calls.Operations[operation] > 0 {
			t.Errorf("%s is tried again at once", operation)
		}
	}
	if o := e.unsettled(); o != nil || calls.Operations["DescribeSecret"] < 10 {
		t.Errorf("%v is unsettled, after %v", o, calls.Operations)
	}
}
