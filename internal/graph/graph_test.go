package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// object writes a manifest of an AWS kind, given its service or "" for a config.
func object(service, kind, name, rest string) string {
	version := "v1beta1"
	if service == "rds." {
		version = "v1alpha1"
	}
	return fmt.Sprintf("{apiVersion: %saws.crossplane.io/%s, kind: %s, metadata: {name: %s}, %s}", service, version, kind, name, rest)
}

func build(t *testing.T, manifests ...string) (*graph.Graph, map[string]graph.Node) {
	t.Helper()
	decoder := serializer.NewCodecFactory(apis.NewScheme()).UniversalDeserializer()
	var nodes []graph.Node
	byName := map[string]graph.Node{}
	for _, text := range manifests {
		o, _, err := decoder.Decode([]byte("# YAML\n"+text), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		n := graph.WithLiterals(o.(client.Object))
		nodes, byName[n.Key.Name] = append(nodes, n), n
	}
	return graph.New(nodes), byName
}

func names(nodes []graph.Node) string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.Key.Name)
	}
	return strings.Join(all, " ")
}

func waves(g *graph.Graph) string {
	var all []string
	for _, wave := range g.Waves() {
		var one []string
		for _, key := range wave {
			one = append(one, key.Name)
		}
		slices.Sort(one)
		all = append(all, strings.Join(one, " "))
	}
	return strings.Join(all, " < ")
}

func team() []string {
	return []string{
		object("rds.", "DBCluster", "db", "spec: {providerConfigRef: {name: chained}, forProvider: {region: eu-west-1}}"),
		object("", "ProviderConfig", "chained", "spec: {credentials: {source: ProviderConfig, providerConfigRef: {name: key}}}"),
		object("iam.", "AccessKey", "key", "spec: {publishProviderConfigTo: {}, forProvider: {userName: Deployer}}"),
		object("iam.", "UserPolicyAttachment", "rights", "spec: {forProvider: {userName: deployer, policyArn: p}}"),
		object("iam.", "UserPolicyAttachment", "unrelated", "spec: {forProvider: {userName: other, policyArn: p}}"),
	}
}

func TestObjectsComeAfterWhatTheyNameInAnyWay(t *testing.T) {
	g, _ := build(t,
		object("rds.", "DBInstance", "by-id", "spec: {forProvider: {region: eu-west-1, dbClusterIdentifier: DB}}"),
		object("rds.", "DBInstance", "by-ref", "spec: {forProvider: {region: eu-west-1, dbClusterIdentifierRef: {name: db}}}"),
		object("rds.", "DBInstance", "by-selector", "spec: {forProvider: {region: eu-west-1, dbClusterIdentifierSelector: {}}}"),
		object("rds.", "DBInstance", "elsewhere", "spec: {forProvider: {region: us-east-1, dbClusterIdentifier: db}}"),
		object("rds.", "DBCluster", "db", "spec: {forProvider: {region: eu-west-1, dbSubnetGroupNameRef: {name: subnets}}}"),
		object("database.", "DBSubnetGroup", "subnets", "spec: {forProvider: {region: eu-west-1}}"),
	)
	if got, want := waves(g), "elsewhere subnets < db < by-id by-ref by-selector"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnObjectComesAfterWhatPublishesItsCredentials(t *testing.T) {
	g, _ := build(t, team()...)
	if got, want := waves(g), "key rights unrelated < db"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACycleStillPlacesEachObjectOnce(t *testing.T) {
	g, _ := build(t,
		object("iam.", "Role", "a", "spec: {providerConfigRef: {name: b}, publishProviderConfigTo: {}, forProvider: {}}"),
		object("iam.", "Role", "b", "spec: {providerConfigRef: {name: a}, publishProviderConfigTo: {}, forProvider: {}}"),
	)
	if got := waves(g); got != "b < a" {
		t.Errorf("got %q", got)
	}
}

func TestUsersAreFoundThroughConfigsAndRights(t *testing.T) {
	g, nodes := build(t, team()...)
	for name, want := range map[string]string{"key": "db chained", "rights": "db chained", "chained": "db", "unrelated": "", "db": ""} {
		if got := names(g.Users(nodes[name])); got != want {
			t.Errorf("%s is used by %q, want %q", name, got, want)
		}
	}
}

func TestASelectorsChoiceIsAUseAndItsOtherCandidatesAreNot(t *testing.T) {
	g, nodes := build(t,
		object("rds.", "DBCluster", "chosen", "spec: {forProvider: {region: eu-west-1}}"),
		object("rds.", "DBCluster", "other", "spec: {forProvider: {region: eu-west-1}}"),
		object("rds.", "DBInstance", "member", `spec: {forProvider: {region: eu-west-1, dbClusterIdentifierSelector: {}}}, status: {trimtab: {references: [
      {field: dbClusterIdentifier, apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBCluster, name: chosen, value: chosen}]}}`),
	)
	if chosen, other := names(g.Users(nodes["chosen"])), names(g.Users(nodes["other"])); chosen != "member" || other != "" {
		t.Errorf("got the users %q and %q", chosen, other)
	}
}

func TestKindsOfTheSameNameInTwoGroupsAreApart(t *testing.T) {
	g, nodes := build(t,
		object("rds.", "DBCluster", "db", "spec: {providerConfigRef: {name: shared}, forProvider: {region: eu-west-1}}"),
		"{apiVersion: gcp.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: shared}}",
	)
	if got := names(g.Users(nodes["shared"])); got != "" {
		t.Errorf("Google's config is used by %q", got)
	}
}
