package cli_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// mode is where a command keeps its objects, and which process acts on them.
type mode string

const (
	withState mode = "with a state"
	// stateless gives each command a new state directory, and the same installation.
	stateless mode = "stateless"
	underUp   mode = "under up"
	// inCluster reaches a running up by its kubeconfig. The command may not use
	// ambient credentials there, so only the controller can ask the cloud.
	inCluster mode = "against a cluster"
)

// site is a user and a simulated cloud. Its Start, Run and OK add the flags of its mode.
type site struct {
	*binary.User
	t     *testing.T
	cloud *sandbox.Cloud
	mode  mode
	jobs  int
}

func newSite(t *testing.T, m mode) *site {
	t.Helper()
	u, cloud := withCloud(t)
	s := &site{User: u, t: t, cloud: cloud, mode: m}
	if s.hasController() {
		// A poll would repair the drift that a test has just set up.
		u.Start("up", "--poll", "1h").Await("KUBECONFIG")
	}
	return s
}

// inModes runs a test in parallel, once for each mode.
func inModes(t *testing.T, modes []mode, test func(*testing.T, *site)) {
	t.Helper()
	for _, m := range modes {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, m))
		})
	}
}

func (s *site) hasController() bool { return s.mode == underUp || s.mode == inCluster }

func (s *site) withFlags(args []string) []string {
	switch s.mode {
	case stateless:
		s.jobs++
		return slices.Concat(args, []string{"--state", fmt.Sprint("job", s.jobs), "--installation", "ci"})
	case inCluster:
		return slices.Concat(args, []string{"--kubeconfig", ".trimtab/kubeconfig"})
	default:
		return args
	}
}

func (s *site) Start(args ...string) *binary.Process {
	s.t.Helper()
	return s.User.Start(s.withFlags(args)...)
}

func (s *site) Run(args ...string) binary.Result {
	s.t.Helper()
	return s.Start(args...).Wait()
}

func (s *site) OK(args ...string) binary.Result {
	s.t.Helper()
	return s.Run(args...).Exits(0)
}

// given applies manifests as db.yaml, and forgets the calls that this took.
func (s *site) given(manifests string, flags ...string) {
	s.t.Helper()
	s.OK(append([]string{"apply", "-f", s.Write("db.yaml", manifests)}, flags...)...)
	s.cloud.ResetCalls()
}

// answer runs a command on a terminal, and types a line once it asks. Nothing may be written before that.
func (s *site) answer(line string, args ...string) binary.Result {
	s.t.Helper()
	p, keyboard := s.StartOnTerminal(s.withFlags(args)...)
	p.Await("[y/N]")
	s.expectNoWrites()
	_, err := io.WriteString(keyboard, line+"\n")
	must(s.t, err)
	return p.Wait()
}

// expectNoWrites fails the test if the cloud was asked for a change since its calls were reset.
func (s *site) expectNoWrites() {
	s.t.Helper()
	for _, call := range s.cloud.Log() {
		if call.Write {
			s.t.Errorf("want no cloud write, got %s", call.Operation)
		}
	}
}

func (s *site) expectCalls(operation string, want int) {
	s.t.Helper()
	if got := s.cloud.Calls(operation); got != want {
		s.t.Errorf("got %d calls of %s, want %d", got, operation, want)
	}
}

// liveCluster ends the test unless the cloud has the cluster, and is not deleting it.
func (s *site) liveCluster(id string) types.DBCluster {
	s.t.Helper()
	c, exists := s.cloud.RDS.Cluster(id)
	if !exists || *c.Status == "deleting" {
		s.t.Fatalf("the cluster %s is gone or going", id)
	}
	return c
}

// liveMember is liveCluster for an instance.
func (s *site) liveMember(id string) types.DBInstance {
	s.t.Helper()
	m, exists := s.cloud.RDS.Instance(id)
	if !exists || *m.DBInstanceStatus == "deleting" {
		s.t.Fatalf("the member %s is gone or going", id)
	}
	return m
}

// editOrders changes the cluster named orders from outside. A fault's hook may call it.
func (s *site) editOrders(edit func(*types.DBCluster)) {
	if err := s.cloud.RDS.EditCluster("orders", edit); err != nil {
		s.t.Error(err)
	}
}

func outsiderKeys() credentials.StaticCredentialsProvider {
	return credentials.NewStaticCredentialsProvider("outsider", "secret", "")
}

// outsideRDS is a third party's client of the simulated cloud.
func (s *site) outsideRDS() *rds.Client {
	return rds.New(rds.Options{Region: "us-east-1", BaseEndpoint: new(endpoint(s.User)), Credentials: outsiderKeys()})
}

func expectValue[T comparable](t *testing.T, what string, got *T, want T) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is unset, want %v", what, want)
	} else if *got != want {
		t.Errorf("%s is %v, want %v", what, *got, want)
	}
}

// ordersMember returns the manifest of a member of the cluster orders, with more lines of forProvider.
func ordersMember(name string, fields ...string) string {
	return fmt.Sprintf(`---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata:
  name: %s
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    dbClusterIdentifierRef: {name: orders}
    dbInstanceClass: db.r6g.large
    applyImmediately: true
    %s
`, name, strings.Join(fields, "\n    "))
}

// parameterGroup returns the manifest of a DBClusterParameterGroup or a DBParameterGroup.
func parameterGroup(kind, name, major string) string {
	return fmt.Sprintf(`---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: %s
metadata: {name: %s}
spec:
  forProvider: {region: us-east-1, description: Settings, dbParameterGroupFamily: aurora-postgresql%s}
`, kind, name, major)
}

// iamObject returns the manifest of an IAM kind. Its fields are in flow style.
func iamObject(kind, name, fields string) string {
	return fmt.Sprintf("---\napiVersion: iam.aws.crossplane.io/v1beta1\nkind: %s\nmetadata: {name: %s}\nspec:\n  forProvider: {%s}\n", kind, name, fields)
}

// inWindow has a manifest's changes wait for the maintenance window.
func inWindow(manifest string) string {
	return strings.ReplaceAll(manifest, "applyImmediately: true", "applyImmediately: false")
}

// withSpecLine adds a line to the spec of the first manifest.
func withSpecLine(manifest, line string) string {
	return strings.Replace(manifest, "spec:", "spec:\n  "+line, 1)
}

const secretsManagerStore = `---
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata: {name: default}
spec: {type: SecretsManager, defaultScope: shop, secretsManager: {region: us-east-1}}
`

// storedCluster is cluster with its connection details in the entry shop/NAME of Secrets Manager.
func storedCluster(name string) string {
	return withSpecLine(cluster(name), "publishConnectionDetailsTo: {name: "+name+"}") + secretsManagerStore
}
