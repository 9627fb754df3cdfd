//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// lifecycle makes `tofu test` apply, plan and destroy. As three commands, that
// costs half as much CPU again, since each command asks the provider for all its schemas.
const lifecycle = `
run "create" { command = apply }
run "again" { command = plan }
`

// terraform-provider-aws was written against AWS itself, and reads back all that it sends.
// So its empty plan shows that the sandbox answers as the services do.
func TestOpenTofuCreatesAndDestroysEachAWSType(t *testing.T) {
	t.Parallel()
	u, cloud, endpoint := onInstantCloud(t)
	config := tofuFile(t, "main.tf") + tofuFile(t, "instances.tf")
	resources := strings.Count(config, "\nresource ")
	u.Write("main.tf", config)
	u.Write("terraform.tfvars", prepareForTofu(t, cloud, endpoint))
	u.Write("main.tftest.hcl", lifecycle)

	ran := attachTofu(t, u)("test", "-verbose").Wait().Exits(0).Prints("2 passed, 0 failed", "No changes.")
	if made := strings.Count(ran.Stdout, "\nresource "); made != resources {
		t.Errorf("the state held %d resources, want %d:\n%s", made, resources, ran.Stdout)
	}
	ran.Omits("Error")
	if left := u.OK("import", "aws", "--all").Stdout; !slices.Equal(kindsIn(left), []string{"DBCluster", "DBInstance"}) {
		t.Errorf("want only the cluster and the instance that the test made, got:\n%s", left)
	}
	if left, err := cloud.EC2.Inventory(); err != nil || len(left) > 0 {
		t.Errorf("EC2 still holds %v: %v", left, err)
	}
	if secrets, err := cloud.Secrets.Values("us-east-1"); err != nil || len(secrets) > 0 {
		t.Errorf("%d secrets are left: %v", len(secrets), err)
	}
}

func onInstantCloud(t *testing.T) (u *binary.User, cloud *sandbox.Cloud, endpoint string) {
	t.Helper()
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cloud.Close() })
	if endpoint, err = cloud.Listen(t.Context(), "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	return binary.NewUser(t, append(binary.AWSEnv(endpoint), loopbackOnly(t)...)...), cloud, endpoint
}

func tofuFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(binary.Root("test/interop/testdata/tofu/" + name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var kindLine = regexp.MustCompile(`(?m)^kind: (\w+)$`)

func kindsIn(manifests string) (kinds []string) {
	for _, match := range kindLine.FindAllStringSubmatch(manifests, -1) {
		kinds = append(kinds, match[1])
	}
	slices.Sort(kinds)
	return kinds
}

// loopbackOnly returns the variables of a proxy that forwards nothing and fails
// the test. Go programs use it for every host but loopback.
func loopbackOnly(t *testing.T) []string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a program tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL}
}

// prepareForTofu makes a cluster, an instance, and another account's share with an open
// invitation. It returns the values of the configuration's variables.
func prepareForTofu(t *testing.T, cloud *sandbox.Cloud, endpoint string) string {
	t.Helper()
	as := func(account string) aws.Config {
		key, err := cloud.Mint(account)
		if err != nil {
			t.Fatal(err)
		}
		return aws.Config{Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider(key.AccessKeyID, key.SecretAccessKey, "")}
	}
	made, err := rds.NewFromConfig(as(sandbox.DefaultAccount)).CreateDBCluster(t.Context(), &rds.CreateDBClusterInput{
		DBClusterIdentifier: new("existing"), Engine: new("aurora-postgresql"), EngineVersion: new("16"),
		MasterUsername: new("app"), MasterUserPassword: new("made-elsewhere"),
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = rds.NewFromConfig(as(sandbox.DefaultAccount)).CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("source"), Engine: new("mysql"), DBInstanceClass: new("db.m6g.large"), AllocatedStorage: new(int32(20)),
		MasterUsername: new("app"), MasterUserPassword: new("made-elsewhere"),
	})
	if err != nil {
		t.Fatal(err)
	}
	offered, err := ram.NewFromConfig(as("210987654321")).CreateResourceShare(t.Context(), &ram.CreateResourceShareInput{
		Name: new("offered"), Principals: []string{sandbox.DefaultAccount},
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("endpoint = %q\ncluster = { id = %q, arn = %q }\ninstance = \"source\"\noffered_share = %q\n",
		endpoint, *made.DBCluster.DBClusterIdentifier, *made.DBCluster.DBClusterArn, *offered.ResourceShare.ResourceShareArn)
}

// attachTofu starts the provider, and returns a way to start tofu attached to it.
// Left to itself, tofu needs an init, and starts the provider anew for each phase
// of each command, at several CPU-seconds a time.
func attachTofu(t *testing.T, u *binary.User) func(args ...string) *binary.Process {
	t.Helper()
	program, err := exec.LookPath("tofu")
	if err != nil {
		t.Fatalf("%v: install conda-forge's opentofu", err)
	}
	pattern := filepath.Join(filepath.Dir(program), "../plugins/registry.terraform.io/hashicorp/aws/*/*/terraform-provider-aws*")
	plugins, _ := filepath.Glob(pattern) // A bad pattern matches nothing.
	if len(plugins) != 1 {
		t.Fatalf("%d files match %s: install conda-forge's terraform-provider-aws beside tofu", len(plugins), pattern)
	}
	provider := u.With("GOGC=400", "TF_LOG_SDK=off", "TF_LOG_PROVIDER_AWS=off").StartProgram(plugins[0], "-debug")

	// It prints TF_REATTACH_PROVIDERS='JSON', for a shell.
	_, address, _ := strings.Cut(provider.Await("}'\n").Stdout(), "TF_REATTACH_PROVIDERS='")
	address, _, _ = strings.Cut(address, "'")
	attached := u.With("TF_REATTACH_PROVIDERS="+address, "CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	return func(args ...string) *binary.Process { return attached.StartProgram(program, args...) }
}
