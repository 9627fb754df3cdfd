//go:build interop

package interop

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

// checkSignatures makes moto verify signatures and policies, and returns the environment of an administrator.
func checkSignatures(t *testing.T, server *moto.Server) []string {
	t.Helper()
	api, name := iam.NewFromConfig(server.Config), new("admin")
	_, err := api.CreateUser(t.Context(), &iam.CreateUserInput{UserName: name})
	succeeds(t, err)
	_, err = api.PutUserPolicy(t.Context(), &iam.PutUserPolicyInput{
		UserName: name, PolicyName: name, PolicyDocument: new(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`),
	})
	succeeds(t, err)
	key, err := api.CreateAccessKey(t.Context(), &iam.CreateAccessKeyInput{UserName: name})
	succeeds(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, *server.Config.BaseEndpoint+"/moto-api/reset-auth", strings.NewReader("0"))
	succeeds(t, err)
	request.Header.Set("Content-Type", "text/plain")
	response, err := http.DefaultClient.Do(request)
	succeeds(t, err)
	succeeds(t, response.Body.Close())
	return append(binary.AWSEnv(server.URL), "AWS_ACCESS_KEY_ID="+*key.AccessKey.AccessKeyId, "AWS_SECRET_ACCESS_KEY="+*key.AccessKey.SecretAccessKey)
}

// teamAccountForMoto returns the example with one change: moto knows no resource
// of an RDS call, so only a statement about every resource can allow one.
func teamAccountForMoto(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	succeeds(t, os.CopyFS(dir, os.DirFS(binary.Root("examples/team-account"))))
	identity := filepath.Join(dir, "identity.yaml")
	text, err := os.ReadFile(identity)
	succeeds(t, err)
	succeeds(t, os.WriteFile(identity, regexp.MustCompile(`arn:aws:rds:[^"]*`).ReplaceAll(text, []byte("*")), 0o600))
	return dir
}

func TestTeamAccountOnMotoWithSignaturesChecked(t *testing.T) {
	t.Parallel()
	server := moto.Start(t)
	admin, example := checkSignatures(t, server), teamAccountForMoto(t)
	binary.NewUser(t, append(admin, "AWS_SECRET_ACCESS_KEY=wrong")...).Run("plan", "-f", example).Exits(1).Prints("SignatureDoesNotMatch")

	u := binary.NewUser(t, append(admin, "TRIMTAB_LOG_LEVEL=debug")...)
	applied := u.OK("apply", "-f", example)
	key := u.OK("connection", "accesskey", "payments-deployer", "-o", "json").Stdout
	creates := slices.DeleteFunc(server.TakeWrites(), func(c moto.Call) bool { return c.Operation != "CreateDBCluster" })
	if len(creates) == 0 || creates[0].AccessKey == "" || !strings.Contains(key, creates[0].AccessKey) {
		t.Fatalf("the cluster was not made with the new key: %v", creates)
	}

	deleted := u.OK("delete", "--yes", "-f", example)
	var order []string
	for _, call := range server.TakeWrites() {
		order = append(order, call.Operation)
	}
	at := func(operation string) int { return slices.Index(order, operation) }
	if at("DeleteDBCluster") != 0 || at("DeleteAccessKey") < 0 || at("DetachUserPolicy") < 0 ||
		at("DeleteUser") < max(at("DeleteAccessKey"), at("DetachUserPolicy")) || at("DeletePolicy") < at("DetachUserPolicy") {
		t.Errorf("deleted in the order %v", order)
	}
	var details struct{ Password string }
	succeeds(t, json.Unmarshal([]byte(key), &details))
	checkNoLeak(t, u, applied.Stdout+applied.Stderr+deleted.Stdout+deleted.Stderr, []string{details.Password, creates[0].Form.Get("MasterUserPassword")})
}
