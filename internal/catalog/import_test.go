package catalog_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

// oddDatabase serves a cluster in a subnet group, with answers that edits has rewritten.
func oddDatabase(t *testing.T, edits *strings.Replacer) importer.Options {
	t.Helper()
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		cloud.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		_, _ = edits.WriteString(w, answer.Body.String())
	}))
	t.Cleanup(server.Close)
	api := rds.New(rds.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("any", "any", "")})
	if _, err := api.CreateDBSubnetGroup(t.Context(), &rds.CreateDBSubnetGroupInput{
		DBSubnetGroupName: new("private"), DBSubnetGroupDescription: new("Two zones"), SubnetIds: []string{"subnet-a", "subnet-b"},
	}); err != nil {
		t.Fatal(err)
	}
	if _, err := api.CreateDBCluster(t.Context(), &rds.CreateDBClusterInput{
		DBClusterIdentifier: new("orders"), Engine: new("aurora-postgresql"), DBSubnetGroupName: new("private"),
		MasterUsername: new("app"), MasterUserPassword: new("made-elsewhere"), DatabaseName: new("shop"),
	}); err != nil {
		t.Fatal(err)
	}
	kinds, err := importer.KindsNamed(catalog.All(), []string{"dbcluster", "dbsubnetgroup"})
	if err != nil {
		t.Fatal(err)
	}
	return importer.Options{Kinds: kinds, Region: "us-east-1", Options: preview.Options{Clouds: binding.CloudOptions{Ambient: true, SandboxURL: server.URL}}}
}

// importValid returns the manifests as JSON, which must pass validation, and the warnings.
func importValid(t *testing.T, o importer.Options) (text, warnings string) {
	t.Helper()
	found, err := importer.Import(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	printed, err := json.Marshal(found.Objects)
	if err != nil {
		t.Fatal(err)
	}
	if _, dangling, err := (manifest.Input{Stdin: bytes.NewReader(printed)}).Validate([]string{"-"}); err != nil || len(dangling) > 0 {
		t.Fatalf("validation gave %v and %v for:\n%s", err, dangling, printed)
	}
	return string(printed), strings.Join(found.Warnings, "\n")
}

func TestImportLeavesAValueThatTheSchemaRefusesUnmanaged(t *testing.T) {
	text, warnings := importValid(t, oddDatabase(t, strings.NewReplacer(">shop<", ">web-shop<")))
	if strings.Contains(text, "databaseName") || !strings.Contains(text, `"masterUsername":"app"`) || !strings.Contains(text, "dbSubnetGroupNameRef") {
		t.Errorf("want the cluster with all but databaseName, got:\n%s", text)
	}
	if !strings.Contains(warnings, `DBCluster "orders" is imported without databaseName`) {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestImportLeavesOutAResourceWithNoValidManifest(t *testing.T) {
	o := oddDatabase(t, strings.NewReplacer("Two zones", ""))
	text, warnings := importValid(t, o)
	if strings.Contains(text, `"kind":"DBSubnetGroup"`) || !strings.Contains(text, `"dbSubnetGroupName":"private"`) {
		t.Errorf("want only the cluster, with its subnet group by name, got:\n%s", text)
	}
	if !strings.Contains(warnings, `DBSubnetGroup "private" is left out: spec.forProvider.description`) {
		t.Errorf("got the warnings %q", warnings)
	}
	o.IDs = []string{"private"}
	if _, err := importer.Import(t.Context(), o); err == nil || !strings.Contains(err.Error(), "cannot be imported: spec.forProvider.description") {
		t.Errorf("by id, got the error %v", err)
	}
}
