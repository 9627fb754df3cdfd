package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/smithy-go"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// watchedCloud is a sandbox that tells one command's calls from another's. Each
// command has an access key of its own, because the last calls of a killed
// process can arrive after it has ended.
type watchedCloud struct {
	*sandbox.Cloud
	t   *testing.T
	url string
	// The test's own clients.
	rds   *rds.Client
	iam   *iam.Client
	store *secretsmanager.Client

	mu sync.RWMutex
	// keys counts the keys so far. The calls of those up to revoked are dropped.
	keys, revoked int
}

func newWatchedCloud(t *testing.T) *watchedCloud {
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	must(t, err)
	c := &watchedCloud{Cloud: cloud, t: t}
	server := httptest.NewServer(c)
	t.Cleanup(func() {
		server.Close()
		must(t, cloud.Close())
	})
	outsider := aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("outsider", "secret", "")}
	c.url, c.rds, c.iam, c.store = server.URL, rds.NewFromConfig(outsider), iam.NewFromConfig(outsider), secretsmanager.NewFromConfig(outsider)
	return c
}

func (c *watchedCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var key int
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if _, err := fmt.Sscanf(credential, "command%d/", &key); err == nil && key <= c.revoked {
		panic(http.ErrAbortHandler)
	}
	c.Cloud.ServeHTTP(w, r)
}

// admitNewKey empties the call log, and returns the access key of the next command.
func (c *watchedCloud) admitNewKey() string {
	c.ResetCalls()
	c.keys++
	return fmt.Sprint("command", c.keys)
}

// revokeKey waits for the command's calls that are under way, and returns its writes, failed ones included.
func (c *watchedCloud) revokeKey() []sim.Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revoked = c.keys
	return slices.DeleteFunc(c.Log(), func(call sim.Call) bool { return !call.Write })
}

// cloudSnapshot is what exists at one moment.
type cloudSnapshot struct {
	// resources are keyed by their objects.
	resources map[string]liveResource
	// entry is the content of ordersEntry, or nil if there is none.
	entry map[string]string
}

// liveResource has a resource's values by their paths under spec.forProvider.
type liveResource struct {
	running, pending map[string]string
	// A cluster has these too. The members are objects, the writer first.
	password string
	members  []string
}

// holds reports whether a tag is there, or a switch is on.
func (r liveResource) holds(path string) bool {
	return r.running[path] != "" && r.running[path] != "false"
}

func pointedText[T any](p *T) string {
	if p == nil {
		return ""
	}
	return fmt.Sprint(*p)
}

func teamOf(tags []types.Tag) string {
	for _, tag := range tags {
		if *tag.Key == "team" {
			return *tag.Value
		}
	}
	return ""
}

func (c *watchedCloud) snapshot() cloudSnapshot {
	s := cloudSnapshot{resources: map[string]liveResource{}}
	for _, db := range c.RDS.Clusters() {
		s.resources["DBCluster/"+*db.DBClusterIdentifier] = c.liveCluster(db)
	}
	for _, db := range c.RDS.Instances() {
		s.resources["DBInstance/"+*db.DBInstanceIdentifier] = liveResource{
			running: map[string]string{"dbInstanceClass": *db.DBInstanceClass, publicField: pointedText(db.PubliclyAccessible), teamTag: teamOf(db.TagList)},
			pending: map[string]string{"dbInstanceClass": pointedText(db.PendingModifiedValues.DBInstanceClass)},
		}
	}
	ctx := c.t.Context()
	group, err := c.rds.DescribeDBClusterParameters(ctx, &rds.DescribeDBClusterParametersInput{DBClusterParameterGroupName: new("settings"), Source: new("user")})
	if c.found(err, "DBParameterGroupNotFound") {
		values := map[string]string{}
		for _, p := range group.Parameters {
			values["parameters["+*p.ParameterName+"]"] = pointedText(p.ParameterValue)
		}
		s.resources[settingsKey] = liveResource{running: values}
	}
	if user, err := c.iam.GetUser(ctx, &iam.GetUserInput{UserName: new("deployer")}); c.found(err, "NoSuchEntity") {
		values := map[string]string{}
		for _, tag := range user.User.Tags {
			values["tags["+*tag.Key+"]"] = *tag.Value
		}
		s.resources[deployerKey] = liveResource{running: values}
	}
	inventory, err := c.IAM.Inventory()
	must(c.t, err)
	for _, attachment := range inventory.Attachments {
		s.resources["UserPolicyAttachment/"+path.Base(attachment)] = liveResource{}
	}
	// The second code is for a secret that is being deleted.
	entry, err := c.store.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: new(ordersEntry)})
	if c.found(err, "ResourceNotFoundException", "InvalidRequestException") {
		must(c.t, json.Unmarshal([]byte(*entry.SecretString), &s.entry))
	}
	return s
}

func (c *watchedCloud) liveCluster(db types.DBCluster) liveResource {
	r := liveResource{password: c.RDS.Password(*db.DBClusterIdentifier), running: map[string]string{
		"engineVersion": *db.EngineVersion, "port": pointedText(db.Port), "backupRetentionPeriod": pointedText(db.BackupRetentionPeriod),
		"deletionProtection": pointedText(db.DeletionProtection), teamTag: teamOf(db.TagList),
	}}
	if p := db.PendingModifiedValues; p != nil {
		r.pending = map[string]string{"engineVersion": pointedText(p.EngineVersion), "backupRetentionPeriod": pointedText(p.BackupRetentionPeriod)}
	}
	for _, m := range db.DBClusterMembers {
		r.members = append(r.members, "DBInstance/"+*m.DBInstanceIdentifier)
	}
	return r
}

// found tells success from the codes that mean absence. Any other error ends the test.
func (c *watchedCloud) found(err error, absent ...string) bool {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && slices.Contains(absent, refusal.ErrorCode()) {
		return false
	}
	must(c.t, err)
	return true
}

// drift changes the cloud as somebody else would. The cloud may refuse, as when the resource is gone.
func (h *history) drift() {
	c, ctx := h.cloud, h.t.Context()
	database, member := path.Base(h.drawCluster()), path.Base(h.drawMember())
	modify := func(in rds.ModifyDBClusterInput) func() error {
		in.DBClusterIdentifier = &database
		return func() error { return errorOf(c.rds.ModifyDBCluster(ctx, &in)) }
	}
	modifyMember := func(in rds.ModifyDBInstanceInput) func() error {
		in.DBInstanceIdentifier = &member
		return func() error { return errorOf(c.rds.ModifyDBInstance(ctx, &in)) }
	}
	version := drawOne(h.dice, "15.6", "15.8", "15.12")
	changes := []struct {
		what string
		make func() error
	}{
		{"set the retention of " + database + " to 2", modify(rds.ModifyDBClusterInput{BackupRetentionPeriod: new(int32(2)), ApplyImmediately: new(true)})},
		{"queue a retention of 5 for " + database, modify(rds.ModifyDBClusterInput{BackupRetentionPeriod: new(int32(5))})},
		{"set the port of " + database + " to 6000", modify(rds.ModifyDBClusterInput{Port: new(int32(6000))})},
		{"queue an upgrade of " + database + " to " + version, modify(rds.ModifyDBClusterInput{EngineVersion: &version})},
		{"protect " + database, modify(rds.ModifyDBClusterInput{DeletionProtection: new(true)})},
		{"queue the class db.r5.large for " + member, modifyMember(rds.ModifyDBInstanceInput{DBInstanceClass: new("db.r5.large")})},
		{"make " + member + " public", modifyMember(rds.ModifyDBInstanceInput{PubliclyAccessible: new(true)})},
		{"delete " + member, func() error { return c.RDS.RemoveInstance(member) }},
		{"fail orders over", func() error {
			return errorOf(c.rds.FailoverDBCluster(ctx, &rds.FailoverDBClusterInput{DBClusterIdentifier: new("orders")}))
		}},
		{"delete the store's entry", func() error {
			return errorOf(c.store.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: new(ordersEntry), ForceDeleteWithoutRecovery: new(true)}))
		}},
		{"overwrite the store's entry", func() error {
			return errorOf(c.store.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: new(ordersEntry), SecretString: new(`{"password": "wrong"}`)}))
		}},
		{"detach the policy reader", func() error {
			return errorOf(c.iam.DetachUserPolicy(ctx, &iam.DetachUserPolicyInput{UserName: new("deployer"), PolicyArn: new(managedPolicies + "reader")}))
		}},
		{"the maintenance windows come", func() error { c.RDS.RunMaintenance(); return nil }},
	}
	change := drawOne(h.dice, changes...)
	if change.make() == nil {
		h.tell("outside: %s", change.what)
	}
}

func errorOf[T any](_ T, err error) error { return err }
