package golden

import (
	iamapi "github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	computeapi "github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/iam"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/compute"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// sideStories make the calls that the logs lack, so that every declared permission has one that
// needs it. A call is checked before it is carried out, so some of these may well be refused.
var sideStories = map[string]func(*recorder){
	"DBCluster.rds.aws.crossplane.io":         clusterSide,
	"DBInstance.rds.aws.crossplane.io":        instanceSide,
	"ResourceShare.ram.aws.crossplane.io":     shareSide,
	"AccessKey.iam.aws.crossplane.io":         accessKeySide,
	"GlobalAddress.compute.gcp.crossplane.io": addressSide,
}

func clusterSide(r *recorder) {
	s := newCluster(r, "orders", clusterSpec{Region: region, Engine: postgres, MasterUsername: new("app"), AutogeneratePassword: new(true)}).provision()
	s.edit("switch the Data API on", func(p *clusterSpec) { p.EnableHTTPEndpoint = new(true) })
	r.record("search the regions", func() {
		_, err := r.aws(sandbox.DefaultAccount).Regions(r.Context())
		r.ok(err)
	})
	r.record("look for a failed upgrade", func() {
		lapse := kind.Lapse[clusterSpec, v1alpha1.DBClusterObservation]{Have: s.get(), Overdue: true}
		lapse.Delta.Set.EngineVersion = new("16.4")
		s.client.(kind.Investigator[clusterSpec, v1alpha1.DBClusterObservation]).WhyDropped(r.Context(), lapse)
	})

	multiAZ := newCluster(r, "multi-az", clusterSpec{
		Region: region, Engine: "postgres", MasterUsername: new("app"), AutogeneratePassword: new(true), ApplyImmediately: new(true),
		DBClusterInstanceClass: new("db.m6gd.large"), StorageType: new("io2"), AllocatedStorage: new(int32(100)), IOPS: new(int32(1000)),
	}).provision()
	multiAZ.edit("update a Multi-AZ cluster", func(p *clusterSpec) { p.BackupRetentionPeriod = new(int32(3)) })
	multiAZ.delete("delete a Multi-AZ cluster")
}

func instanceSide(r *recorder) {
	newCluster(r, "orders", clusterSpec{Engine: postgres, MasterUsername: new("app"), AutogeneratePassword: new(true)}).provision()
	s := newMember(r, instanceSpec{Region: region})
	r.record("check a new member", func() {
		checker := s.client.(kind.Preflighter[instanceSpec, v1alpha1.DBInstanceObservation])
		_, err := checker.Preflight(r.Context(), kind.Proposal[instanceSpec, v1alpha1.DBInstanceObservation]{Want: s.request.Want})
		r.ok(err)
	})
	s.provision().request.Promote = true
	r.record("delete a replica's last member", func() { _, _ = s.client.Delete(r.Context(), s.next(), s.get()) })
}

func shareSide(r *recorder) {
	var arns []string
	for service, resources := range map[string][]string{
		"acm-pca": {"certificate-authority/1"}, "codebuild": {"project/shop"}, "glue": {"catalog"}, "network-firewall": {"firewall-policy/shop"},
		"route53resolver": {"firewall-rule-group/1", "resolver-query-log-config/1", "resolver-rule/1"}, "ssm": {"parameter/shop"}, "vpc-lattice": {"service/1"},
	} {
		for _, resource := range resources {
			arns = append(arns, "arn:aws:"+service+":"+region+":"+sandbox.DefaultAccount+":"+resource)
		}
	}
	s := newShare(r, shareSpec{ResourceARNs: arns})
	r.record("share resources that have policies", func() { _, _ = s.client.Create(r.Context(), s.next()) })

	s = newShare(r, shareSpec{ResourceARNs: []string{clusterARN}}).provision()
	r.cloud.Inject(sim.Fault{Operation: "GetResourceShareAssociations", Match: func(c sim.Call) bool { return c.Mentions("SOURCE") }, Code: "InvalidParameterException"})
	r.record("read where sources are listed apart", func() { s.get() })
}

func accessKeySide(r *recorder) {
	newUser(r).provision()
	s := newResource(r, iam.AccessKey(), iam.NewAccessKeyClient(r.aws(sandbox.DefaultAccount)), "", iamapi.AccessKeyParameters{UserName: "app"}).provision()
	r.record("find a key's user", func() {
		_, err := s.client.Get(r.Context(), s.request.ID, iamapi.AccessKeyParameters{})
		r.ok(err)
	})
}

func addressSide(r *recorder) {
	address := func(id string, want addressSpec) *resource[addressSpec, computeapi.GlobalAddressObservation] {
		return newResource(r, compute.GlobalAddress(), compute.NewGlobalAddressClient(r.google()), id, want)
	}
	external := address("storefront", addressSpec{})
	external.create("reserve an external address")
	external.delete("delete an external address")
	inner := address("endpoint", addressSpec{AddressType: new("INTERNAL"), Subnetwork: new("projects/shop/regions/us-east1/subnetworks/main")})
	r.record("reserve an address in a subnetwork", func() { _, _ = inner.client.Create(r.Context(), inner.next()) })
}
