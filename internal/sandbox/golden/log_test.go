// Package golden holds a log of the requests that each kind sends, as the sandbox
// received them. A field that a client maps wrongly in both directions passes
// every test that reads back through that client, but shows here.
//
// After a deliberate change, run
//
//	go test ./internal/sandbox/golden -update
//
// and check the difference in testdata against the service's API reference.
package golden

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

var update = flag.Bool("update", false, "rewrite the logs in testdata")

const (
	region   = "us-east-1"
	password = "a-secret-password"
	// mostPasses bounds an update that does not converge.
	mostPasses = 8
)

// epoch is the time at which the sandbox's clock stands. It lies ahead, because a
// client takes a share that looks old for the answer to an earlier create.
var epoch = time.Date(2099, time.March, 2, 12, 0, 0, 0, time.UTC)

// stories holds what is played for each kind, by its cluster-scoped Kind.group.
var stories = map[string]func(*recorder){
	"DBSubnetGroup.database.aws.crossplane.io":       subnetGroup,
	"DBClusterParameterGroup.rds.aws.crossplane.io":  clusterParameterGroup,
	"DBParameterGroup.rds.aws.crossplane.io":         parameterGroup,
	"DBCluster.rds.aws.crossplane.io":                cluster,
	"DBInstance.rds.aws.crossplane.io":               instances,
	"RDSInstance.database.aws.crossplane.io":         rdsInstance,
	"DBClusterSnapshot.rds.aws.crossplane.io":        snapshotStory,
	"GlobalCluster.rds.aws.crossplane.io":            globalStory,
	"DBClusterAutoscaler.rds.aws.crossplane.io":      autoscalerStory,
	"ResourceShare.ram.aws.crossplane.io":            share,
	"ResourceShareAccepter.ram.aws.crossplane.io":    accepter,
	"Role.iam.aws.crossplane.io":                     role,
	"User.iam.aws.crossplane.io":                     user,
	"Policy.iam.aws.crossplane.io":                   policy,
	"AccessKey.iam.aws.crossplane.io":                accessKey,
	"RolePolicyAttachment.iam.aws.crossplane.io":     roleAttachment,
	"UserPolicyAttachment.iam.aws.crossplane.io":     userAttachment,
	"RolePolicy.iam.aws.crossplane.io":               rolePolicy,
	"Key.kms.aws.crossplane.io":                      key,
	"Alias.kms.aws.crossplane.io":                    alias,
	"VPC.ec2.aws.crossplane.io":                      vpcStory,
	"Subnet.ec2.aws.crossplane.io":                   subnetStory,
	"InternetGateway.ec2.aws.crossplane.io":          gatewayStory,
	"RouteTable.ec2.aws.crossplane.io":               routeTableStory,
	"SecurityGroup.ec2.aws.crossplane.io":            groupStory,
	"SecurityGroupRule.ec2.aws.crossplane.io":        groupRuleStory,
	"Network.compute.gcp.crossplane.io":              network,
	"Subnetwork.compute.gcp.crossplane.io":           subnetwork,
	"CloudSQLInstance.database.gcp.crossplane.io":    sqlInstance,
	"GlobalAddress.compute.gcp.crossplane.io":        address,
	"Connection.servicenetworking.gcp.crossplane.io": connection,
}

func TestEveryKindSendsTheRequestsInItsLog(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for _, k := range catalog.InClouds() {
		name := k.Info().Cluster.GroupKind().String()
		t.Run(name, func(t *testing.T) {
			story, ok := stories[name]
			if !ok {
				t.Fatal("this kind has no log: add a story for it, and run the test with -update")
			}
			r := newRecorder(t, k.Info().Cluster.Kind)
			story(r)
			if orders := orderStories[name]; orders != nil {
				second := newRecorder(t, r.kindName)
				orders(second)
				r.log.WriteString(second.log.String())
			}
			got, path := mask(r.log.String()), filepath.Join("testdata", strings.ToLower(strings.TrimSuffix(name, ".crossplane.io"))+".log")
			if *update {
				r.ok(os.WriteFile(path, []byte(got), 0o644))
			}
			want, err := os.ReadFile(path)
			r.ok(err)
			if diff := gocmp.Diff(string(want), got); diff != "" {
				t.Errorf("the requests differ from %s (-want +got); if that is meant, run the test with -update:\n%s", path, diff)
			}
		})
	}
}

// orderStories are played after a kind's story, each on a cloud of its own.
var orderStories = map[string]func(*recorder){
	"DBCluster.rds.aws.crossplane.io":  clusterOrders,
	"DBInstance.rds.aws.crossplane.io": instanceOrders,
}

// masks replace secrets, and the values that differ from run to run.
var masks = []struct{ pattern, with string }{
	{password, "(password)"},
	{`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, "(uuid)"},
	{`(clientToken(": "|=)\(uuid\))-\w+`, "$1-(step)"},
	{`cluster-[A-Z0-9]{10,}`, "(resource id)"},
	{`scalable-target/\w+`, "scalable-target/(id)"},
	{`AKIA[A-Z0-9]+`, "(access key id)"},
	{`(\.Value=)\d{4}-\d\d-\d\dT[\d:]+Z\b`, "$1(time)"},
	{`(access-key-[a-z2-7]{7}-)[a-z0-9]+`, "$1(attempt)"},
	{`operations/[\w.()-]+`, "operations/(name)"},
	{`("(?:labelF|f)ingerprint": )"[^"]*"`, `$1"(fingerprint)"`},
}

func mask(log string) string {
	for _, m := range masks {
		log = regexp.MustCompile(m.pattern).ReplaceAllString(log, m.with)
	}
	return strings.TrimPrefix(numberIDs(log), "\n")
}

// recorder is an instant cloud, and the log of one kind's requests to it.
type recorder struct {
	*testing.T
	kindName string
	cloud    *sandbox.Cloud
	url      string
	log      strings.Builder
	// audit is nil unless the requests are held to the kind's permissions.
	audit *audit
}

func newRecorder(t *testing.T, kindName string) *recorder {
	cloud, err := sandbox.New(sandbox.Options{Clock: func() time.Time { return epoch }, Transition: new(time.Duration(0))})
	r := &recorder{T: t, kindName: kindName, cloud: cloud}
	r.ok(err)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *recorder) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *recorder) aws(account string) *aws.Session {
	key, err := r.cloud.Mint(account)
	r.ok(err)
	session, err := aws.NewConnector(aws.Options{}).Session(r.Context(), aws.Settings{
		Keys: &aws.Keys{ID: key.AccessKeyID, Secret: kind.Secret(key.SecretAccessKey)}, Endpoint: &aws.Endpoint{URL: r.url},
	}, region)
	r.ok(err)
	return session
}

func (r *recorder) google() *gcp.Session {
	session, err := gcp.NewSession(r.Context(), gcp.Settings{Project: "shop", Endpoint: r.url, WithoutAuthentication: true})
	r.ok(err)
	return session
}

// record logs the requests that do makes, under a heading.
func (r *recorder) record(heading string, do func()) {
	r.cloud.ResetCalls()
	do()
	r.checkPermissions(heading)
	fmt.Fprintf(&r.log, "\n# %s\n", heading)
	for _, call := range r.cloud.Log() {
		fmt.Fprintln(&r.log, strings.TrimSuffix(call.Operation+" "+call.Path, " /"))
		for _, name := range slices.Sorted(maps.Keys(call.Params)) {
			if !slices.Contains([]string{"Action", "Version", "alt", "prettyPrint"}, name) {
				fmt.Fprintf(&r.log, "  %s=%s\n", name, strings.Join(call.Params[name], ","))
			}
		}
		// DeleteResourceShare has no body on the wire: the sandbox makes one from its parameters.
		if body := strings.TrimSpace(call.Body); body != "" && call.Operation != "DeleteResourceShare" {
			if call.Service == "application-autoscaling" { // Its SDK writes tags in any order.
				var content any
				r.ok(json.Unmarshal([]byte(body), &content))
				sorted, _ := json.Marshal(content)
				body = string(sorted)
			}
			var indented bytes.Buffer
			r.ok(json.Indent(&indented, []byte(body), "  ", "  "))
			fmt.Fprintf(&r.log, "  %s\n", &indented)
		}
	}
}

// resource drives one resource through its client, as the engine would.
type resource[P, O any] struct {
	*recorder
	def      kind.Definition[P, O]
	client   kind.Client[P, O]
	request  kind.Request[P]
	declared []string
	fields   schema.Schema[P]
}

// newResource takes "" for the id of a resource that its spec or the cloud names.
func newResource[P, O any](r *recorder, def kind.Definition[P, O], client kind.Client[P, O], id string, want P) *resource[P, O] {
	mark := kind.Mark{Owner: kind.NewOwner("golden", r.kindName, "", "example")}
	if def.Name != nil {
		id = def.Name(want)
	}
	fields := schema.For[P]()
	if def.IsMember != nil && def.IsMember(want) {
		fields = schema.ForMember[P]()
	}
	return (&resource[P, O]{recorder: r, fields: fields, def: def.For(want), client: client, request: kind.Request[P]{ID: id, Want: want, Mark: mark}}).declare()
}

// next returns the request for a write. A password goes with one write only.
func (s *resource[P, O]) next() kind.Request[P] {
	request := s.request
	request.Token, s.request.Password = sim.UUID(), ""
	request.Now, request.Running = time.Now(), func(time.Time) bool { return false }
	return request
}

// finish follows the operation of a write, if it has one.
func (s *resource[P, O]) finish(result kind.Result, err error) {
	s.Helper()
	s.ok(err)
	s.request.ID = cmp.Or(result.ID, s.request.ID)
	if follower, ok := s.client.(kind.Follower); ok && result.Operation != "" {
		done, err := follower.Follow(s.Context(), result.Operation)
		if s.ok(err); !done {
			s.Fatal("the operation has not ended")
		}
	}
}

// provision creates the resource without a log, for another that needs it.
func (s *resource[P, O]) provision() *resource[P, O] {
	request := s.next()
	if s.def.Defaults != nil {
		request.Want = s.def.Defaults(request.Want)
	}
	s.finish(s.client.Create(s.Context(), request))
	if issuer, issues := s.client.(kind.Issuer[P]); issues {
		s.ok(issuer.Confirm(s.Context(), s.next()))
	}
	s.declared = s.fields.Declared(request.Want)
	return s
}

func (s *resource[P, O]) get() kind.Remote[P, O] {
	have, err := s.client.Get(s.Context(), s.request.ID, s.request.Want)
	s.ok(err)
	return have
}

func (s *resource[P, O]) create(heading string) { s.record(heading, func() { s.provision() }) }

// edit changes the spec, and logs each pass of the update that follows.
func (s *resource[P, O]) edit(heading string, change func(*P)) {
	change(&s.request.Want)
	fields := s.fields
	for pass := 1; ; pass++ {
		have := s.get()
		respelt := have.Have
		if s.def.Respell != nil {
			respelt = s.def.Respell(s.request.Want, respelt)
		}
		fields.SetRegion(&respelt, fields.Region(s.request.Want))
		result := fields.Compare(s.request.Want, respelt, s.declared)
		switch converged := result.Changes == nil && s.request.Password == ""; {
		case converged && pass > 1:
			s.declared = fields.Declared(s.request.Want)
			return
		case converged || pass > mostPasses:
			s.Fatalf("%s: pass %d finds the changes %v", heading, pass, result.Changes)
		}
		s.record(fmt.Sprintf("%s, pass %d", heading, pass), func() {
			if answer, err := s.client.Update(s.Context(), s.next(), have, result.Delta); kind.ClassOf(err) != kind.NotYet {
				s.finish(answer, err)
			}
		})
	}
}

func (s *resource[P, O]) delete(heading string) {
	have := s.get()
	s.record(heading, func() { s.finish(s.client.Delete(s.Context(), s.next(), have)) })
	if _, err := s.client.Get(s.Context(), s.request.ID, s.request.Want); !errors.Is(err, kind.ErrNotFound) {
		s.Fatalf("after the delete, a read gives %v", err)
	}
}

// start logs the search that precedes a create, the create, both reads and a change of the mark.
func (s *resource[P, O]) start() *resource[P, O] {
	if finder, ok := s.client.(kind.Finder[P, O]); ok {
		s.record("find", func() {
			if _, err := finder.Find(s.Context(), s.request); !errors.Is(err, kind.ErrNotFound) {
				s.Fatalf("before the create, a search gives %v", err)
			}
		})
	}
	s.create("create")
	var have kind.Remote[P, O]
	s.record("read", func() { have = s.get() })
	s.record("list", func() {
		for _, err := range s.client.List(s.Context()) {
			s.ok(err)
		}
	})
	s.watch()
	if marker, ok := s.client.(kind.Marker[P, O]); ok && !s.def.FixedMark {
		s.request.Mark.Set = "shop"
		s.record("mark as part of a set", func() { s.finish(marker.SetMark(s.Context(), have, s.request.Mark)) })
	}
	return s
}
