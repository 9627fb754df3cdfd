//go:build interop && linux

package interop

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

func setRetention(days int32) func(*rdstypes.DBCluster) {
	return func(db *rdstypes.DBCluster) { db.BackupRetentionPeriod = &days }
}

// checkAlertsHaveTheirMetrics causes a throttle and drift, since a counter shows only once it has counted.
func (e inCluster) checkAlertsHaveTheirMetrics(pod *cluster.Pod) {
	database := e.apply(namespacedDatabase, "early", "drifts")
	e.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Failure: sim.Throttle, Times: 1})
	e.Patch(e.t, database[0], `{"spec":{"forProvider":{"backupRetentionPeriod":7,"applyImmediately":true}}}`)
	e.AwaitSettled(e.t, database...)
	e.cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.Throttle, Times: 1})
	e.must(e.cloud.RDS.EditCluster("drifts", setRetention(3)))

	alerts, err := os.ReadFile(binary.Root("deploy/helm/trimtab/files/alerts.yaml"))
	e.must(err)
	for _, name := range regexp.MustCompile(`\b(trimtab|crossplane|leader)_\w+`).FindAllString(string(alerts), -1) {
		cluster.Eventually(e.t, func() error {
			return cluster.Unless(strings.Contains(pod.Metrics(e.t), "\n"+name+"{"), "an alert uses %s, which the provider does not export", name)
		})
	}
	e.Delete(e.t, database...)
}

func (e inCluster) failover() {
	t := e.t
	e.Install(t, "trimtab")
	leader := e.pod("trimtab", "TRIMTAB_LEASE_DURATION=10s")
	cluster.Eventually(t, func() error { return cluster.Unless(leader.Leads(t), "the first replica does not lead") })
	standby := e.pod("trimtab", "TRIMTAB_LEASE_DURATION=10s")
	if standby.Leads(t) {
		t.Fatal("both replicas lead")
	}

	// The leader dies with a create done in the cloud and its answer not yet sent.
	killed := make(chan struct{})
	e.cloud.Inject(sim.Fault{
		Match: func(c sim.Call) bool { return strings.HasPrefix(c.Operation, "Create") }, Skip: 20, Times: 1,
		After: func(sim.Call) { leader.Stop(os.Kill); close(killed) },
	})
	e.apply(podIdentityConfig)
	var objects []cluster.Object
	for i := range 25 {
		name := fmt.Sprint("n", i)
		objects = slices.Concat(objects, e.apply(namespacedDatabase, "failover", name), e.apply(namespacedShare, "failover", name, ""))
	}
	e.AwaitSettled(t, objects...)
	<-killed

	shares, err := e.cloud.RAM.Shares()
	e.must(err)
	if clusters := e.cloud.RDS.Clusters(); len(shares) != 25 || len(clusters) != 25 || !standby.Leads(t) {
		t.Errorf("%d shares and %d clusters, want 25 of each from the standby", len(shares), len(clusters))
	}
	for i := range 25 {
		name := fmt.Sprint("n", i)
		if password := e.Secret(t, "failover", name)["password"]; password == "" || password != e.cloud.RDS.Password(name) {
			t.Errorf("the Secret of %s does not hold its password", name)
		}
	}
	e.Delete(t, objects...)
}

func (e inCluster) shards() {
	t := e.t
	e.Install(t, "trimtab")
	e.apply(podIdentityConfig)
	keys, names := map[string]string{}, []string{"red", "blue"}
	var objects []cluster.Object
	for _, shard := range names {
		key, err := e.cloud.Mint(sim.DefaultAccount)
		e.must(err)
		keys[shard] = key.AccessKeyID
		e.Install(t, shard, "crds.install=false", "shard=shard="+shard)
		e.pod(shard, "AWS_ACCESS_KEY_ID="+key.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+key.SecretAccessKey)
		for i := range 3 {
			objects = append(objects, e.apply(namespacedShare, "sharded", fmt.Sprint(shard, i), "labels: {shard: "+shard+"}")...)
		}
	}
	stray := e.apply(namespacedShare, "sharded", "stray", "")[0]
	e.AwaitSettled(t, objects...)
	e.awaitFreshLook(objects...)
	if e.Refresh(t, stray).GetFinalizers() != nil {
		t.Error("a shard took an object that matches neither")
	}
	e.Delete(t, append(objects, stray)...)

	for i, shard := range names {
		other := names[1-i]
		for _, call := range e.cloud.Log() {
			if call.Mentions("sharded-"+other) && call.AccessKey == keys[shard] {
				t.Errorf("%s called %s for an object of %s", shard, call.Operation, other)
			}
		}
		own := 0
		for _, r := range e.Requests(t) {
			if !strings.HasSuffix(r.User.Username, ":"+shard) || r.Verb == "get" {
				continue
			}
			if strings.Contains(r.RequestURI, "/resourceshares/"+other) {
				t.Errorf("%s did %s %s", shard, r.Verb, r.RequestURI)
			}
			own += strings.Count(r.RequestURI, "/resourceshares/"+shard)
		}
		if own == 0 {
			t.Errorf("the audit log has no write of %s to its own objects", shard)
		}
	}
}

func (e inCluster) memory() {
	// Most of what is resident is pages of the binary, which the kernel shares and can drop.
	const secrets, size, limit, heapLimit = 5000, 8 << 10, 110_000_000, 40_000_000
	t := e.t
	e.Install(t, "trimtab", "legacyKinds=true")
	e.apply(podIdentityConfig)
	database := e.apply(namespacedDatabase, "crowded", "lean")
	measure := func() (*cluster.Pod, int) {
		pod := e.pod("trimtab")
		e.awaitFreshLook(database...)
		return pod, pod.Memory(t, "VmRSS")
	}
	pod, before := measure()
	pod.Stop(os.Interrupt)

	var creates errgroup.Group
	creates.SetLimit(4)
	for i := range secrets {
		creates.Go(func() error {
			return e.Client.Create(t.Context(), &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: "crowded", Name: fmt.Sprint("unrelated-", i)}, Data: map[string][]byte{"data": make([]byte, size)},
			})
		})
	}
	e.must(creates.Wait())
	pod, after := measure()
	heap := pod.Memory(t, "RssAnon")
	t.Logf("resident: %d MB, and %d MB (%d MB of it heap and stacks) beside %d MB of Secrets", before/1e6, after/1e6, heap/1e6, secrets*size/1_000_000)
	if after > limit || heap > heapLimit || after-before > secrets*size/4 {
		t.Errorf("the provider grew from %d to %d bytes, %d of them heap and stacks; the limits are %d and %d", before, after, heap, limit, heapLimit)
	}
	e.Delete(t, database...)
}
