package sandbox_test

import (
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const (
	step     = time.Minute
	password = "first-password"
)

// fixture is a cloud whose clock stands still, and whose statuses last one step.
type fixture struct {
	*testing.T
	*sandbox.Cloud
	config aws.Config
	db     *rds.Client
}

func start(t *testing.T, o sandbox.Options) *fixture {
	t.Helper()
	o.Clock = func() time.Time { return time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC) }
	o.Transition = new(step)
	cloud := must(sandbox.New(o))
	t.Cleanup(func() { _ = cloud.Close() })
	config := aws.Config{
		Region: "eu-west-1", BaseEndpoint: new(must(cloud.Listen(t.Context(), "127.0.0.1:0"))),
		Credentials: credentials.NewStaticCredentialsProvider("any", "any", ""),
		Retryer:     func() aws.Retryer { return aws.NopRetryer{} },
	}
	return &fixture{t, cloud, config, rds.NewFromConfig(config)}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// code is the outcome of a call: AWS's error code, "" on success, or the text of another error.
func code[T any](_ T, err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) signedWith(id, secret, token string) aws.Config {
	config := f.config
	config.Credentials = credentials.NewStaticCredentialsProvider(id, secret, token)
	return config
}

func clusterInput(id string, edits ...func(*rds.CreateDBClusterInput)) *rds.CreateDBClusterInput {
	in := &rds.CreateDBClusterInput{
		DBClusterIdentifier: &id, Engine: new("aurora-postgresql"), EngineVersion: new("15"), MasterUsername: new("app"), MasterUserPassword: new(password),
	}
	for _, edit := range edits {
		edit(in)
	}
	return in
}

// create makes a cluster and waits until it is available.
func (f *fixture) create(id string, edits ...func(*rds.CreateDBClusterInput)) {
	must(f.db.CreateDBCluster(f.Context(), clusterInput(id, edits...)))
	f.Advance(step)
}

func (f *fixture) addMember(id string, group *string) {
	must(f.db.CreateDBInstance(f.Context(), &rds.CreateDBInstanceInput{
		DBClusterIdentifier: new("db"), DBInstanceIdentifier: &id, Engine: new("aurora-postgresql"), DBInstanceClass: new("db.r6g.large"), DBParameterGroupName: group,
	}))
	f.Advance(step)
}

func (f *fixture) cluster(id string) types.DBCluster {
	return must(f.db.DescribeDBClusters(f.Context(), &rds.DescribeDBClustersInput{DBClusterIdentifier: &id})).DBClusters[0]
}

func (f *fixture) instance(id string) types.DBInstance {
	return must(f.db.DescribeDBInstances(f.Context(), &rds.DescribeDBInstancesInput{DBInstanceIdentifier: &id})).DBInstances[0]
}

// modify changes the cluster "db".
func (f *fixture) modify(in rds.ModifyDBClusterInput) string {
	in.DBClusterIdentifier = new("db")
	return code(f.db.ModifyDBCluster(f.Context(), &in))
}

// list returns the ids on one page, and the marker.
func (f *fixture) list(in rds.DescribeDBClustersInput) (ids []string, marker *string) {
	out := must(f.db.DescribeDBClusters(f.Context(), &in))
	for _, c := range out.DBClusters {
		ids = append(ids, *c.DBClusterIdentifier)
	}
	return ids, out.Marker
}
