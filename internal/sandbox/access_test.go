package sandbox_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// confined is a user who starts with no permission.
type confined struct {
	*fixture
	key     sim.Credentials
	actions []string
}

func newConfined(t *testing.T) *confined {
	f := start(t, sandbox.Options{Awkward: true})
	return &confined{fixture: f, key: must(f.IAM.MintUser(sandbox.DefaultAccount, "app"))}
}

// needs makes a call again and again, and allows one more action each time. Each has to be the one that the call lacked.
func (u *confined) needs(call func() string, actionsAndCodes ...string) {
	u.Helper()
	for i := 0; i < len(actionsAndCodes); i += 2 {
		action := actionsAndCodes[i]
		equal(u.T, "without "+action, call(), actionsAndCodes[i+1])
		log := u.Cloud.Log()
		if refused := log[len(log)-1].Refused; refused == nil || refused.Action != action {
			u.Fatalf("the call was refused for %v, want %s", refused, action)
		}
		u.actions = append(u.actions, action)
		u.hold()
	}
	equal(u.T, "with all that it needs", call(), "")
}

func (u *confined) hold() {
	if err := u.IAM.Confine(u.key.ARN, `{"Statement":{"Effect":"Allow","Resource":"*","Action":`+string(must(json.Marshal(u.actions)))+`}}`); err != nil {
		u.Fatal(err)
	}
}

func TestRDSChecksTheActionsThatACallDependsOn(t *testing.T) {
	u := newConfined(t)
	db := rds.NewFromConfig(u.signedWith(u.key.AccessKeyID, u.key.SecretAccessKey, ""))
	u.needs(func() string {
		return code(db.CreateDBCluster(t.Context(), clusterInput("db", func(in *rds.CreateDBClusterInput) {
			in.Tags, in.StorageEncrypted, in.KmsKeyId = []types.Tag{{Key: new("team"), Value: new("shop")}}, new(true), new("alias/storage")
			in.MonitoringInterval, in.MonitoringRoleArn = new(int32(60)), new("arn:aws:iam::123456789012:role/monitor")
		})))
	}, "rds:CreateDBCluster", "AccessDenied", "rds:AddTagsToResource", "AccessDenied", "iam:CreateServiceLinkedRole", "InvalidParameterValue",
		"iam:PassRole", "AccessDenied", "kms:DescribeKey", "KMSKeyNotAccessibleFault", "kms:CreateGrant", "KMSKeyNotAccessibleFault")

	u.actions = []string{"rds:CreateDBCluster"}
	u.hold()
	equal(t, "once the account has RDS's role", code(db.CreateDBCluster(t.Context(), clusterInput("second"))), "")
	u.Advance(20 * step)
	u.needs(func() string {
		return code(db.DeleteDBCluster(t.Context(), &rds.DeleteDBClusterInput{DBClusterIdentifier: new("second"), FinalDBSnapshotIdentifier: new("last")}))
	}, "rds:DeleteDBCluster", "AccessDenied", "rds:CreateDBClusterSnapshot", "AccessDenied", "rds:AddTagsToResource", "AccessDenied")
	equal(t, "a key that the sandbox did not issue", code(u.db.DescribeDBClusters(t.Context(), nil)), "")
}

func TestASecretsKeyAndAnotherAccountsRoleNeedPermission(t *testing.T) {
	u := newConfined(t)
	signed := u.signedWith(u.key.AccessKeyID, u.key.SecretAccessKey, "")
	u.needs(func() string {
		return code(secretsmanager.NewFromConfig(signed).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("db"), SecretString: new("x"), KmsKeyId: new("1234")}))
	}, "secretsmanager:CreateSecret", "AccessDeniedException", "kms:GenerateDataKey", "AccessDeniedException", "kms:Decrypt", "AccessDeniedException")
	u.needs(func() string {
		return code(sts.NewFromConfig(signed).AssumeRole(t.Context(), &sts.AssumeRoleInput{
			RoleArn: new("arn:aws:iam::210987654321:role/OrganizationAccountAccessRole"), RoleSessionName: new("test"),
		}))
	}, "sts:AssumeRole", "AccessDenied")
}

func TestAConfinedServiceAccountMayDoOnlyWhatItsPermissionsAllow(t *testing.T) {
	f := start(t, sandbox.Options{Awkward: true})
	call := func(method, path, token, body string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		f.ServeHTTP(answer, request)
		return answer
	}
	var issued struct{ AccessToken string }
	answer := call(http.MethodPost, "/v1/projects/-/serviceAccounts/app@shop:generateAccessToken", "any", `{"scope":["all"]}`)
	if err := errors.Join(json.Unmarshal(answer.Body.Bytes(), &issued), f.Google.Confine("app@shop", "compute.networks.list", "compute.globalAddresses.create")); err != nil {
		t.Fatal(err)
	}
	const global = "/compute/v1/projects/shop/global/"
	equal(t, "an allowed call", call(http.MethodGet, global+"networks", issued.AccessToken, "").Code, http.StatusOK)
	equal(t, "another call", call(http.MethodGet, global+"addresses", issued.AccessToken, "").Code, http.StatusForbidden)
	equal(t, "another caller", call(http.MethodGet, global+"addresses", "any", "").Code, http.StatusOK)
	refusal := call(http.MethodPost, global+"addresses", issued.AccessToken, `{"name":"range","addressType":"INTERNAL"}`).Body.String()
	equal(t, "an internal address names its own permission", strings.Contains(refusal, "compute.globalAddresses.createInternal"), true)
}
