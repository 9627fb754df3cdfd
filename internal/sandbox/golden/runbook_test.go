package golden

import (
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/rds"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const rdsARN = "arn:aws:rds:" + region + ":" + sandbox.DefaultAccount + ":"

// order logs the calls of a request, each task as if the one before had ended.
func (s *resource[P, O]) order(o kind.Order) {
	operator := s.client.(kind.Operator[P, O])
	job := kind.Job[P, O]{Order: o, Pace: kind.Pace{Now: epoch}, Want: s.request.Want}
	for range mostPasses {
		job.Have = s.get()
		book, err := operator.Runbook(s.Context(), job)
		if s.ok(err); len(book.Tasks) == 0 {
			return
		}
		task := book.Tasks[0]
		s.record(string(o.Verb)+": "+task.Summary, func() { s.ok(task.Send(s.Context())) })
		job.Ended = append(job.Ended, kind.Fingerprint(task.Key))
	}
	s.Fatalf("the %s does not end", o.Verb)
}

// conducted changes the spec, and logs the call that takes the place of the update.
func (s *resource[P, O]) conducted(change func(*P), fellows ...kind.Fellow[P]) {
	change(&s.request.Want)
	have := s.get()
	cue := kind.Cue[P, O]{
		Pace: kind.Pace{Now: epoch}, ID: s.request.ID, Want: s.request.Want, Have: &have, Delta: s.fields.Compare(s.request.Want, have.Have, s.declared).Delta,
		Fellows: func() ([]kind.Fellow[P], error) { return fellows, nil }, Accepted: func(string) bool { return false },
	}
	var course kind.Course
	s.record("choose the next step", func() {
		var err error
		course, err = s.client.(kind.Conductor[P, O]).Conduct(s.Context(), cue)
		s.ok(err)
	})
	s.ok(course.Hold)
	s.record(course.Next.Summary, func() { s.ok(course.Next.Send(s.Context())) })
}

func ordersCluster(r *recorder, want clusterSpec) *resource[clusterSpec, v1alpha1.DBClusterObservation] {
	want.Region, want.Engine, want.MasterUsername, want.AutogeneratePassword, want.SkipFinalSnapshot = region, postgres, new("app"), new(true), new(true)
	return newCluster(r, "orders", want).provision()
}

func memberNamed(r *recorder, id string) *resource[instanceSpec, v1alpha1.DBInstanceObservation] {
	s := newMember(r, instanceSpec{Region: region, ApplyImmediately: new(true)})
	s.request.ID = id
	return s.provision()
}

func clusterOrders(r *recorder) {
	s := ordersCluster(r, clusterSpec{})
	memberNamed(r, "orders-a").inFiles()
	memberNamed(r, "orders-b").inFiles()
	s.order(kind.Order{Verb: kind.TakeSnapshot, Token: "monday"})
	s.order(kind.Order{Verb: kind.Restart})
	s.order(kind.Order{Verb: kind.FailOver, To: "orders-a"})
	newCluster(r, "replica", clusterSpec{Region: region, Engine: postgres, ReplicationSourceIdentifier: new(rdsARN + "cluster:orders")}).provision().order(kind.Order{Verb: kind.Promote})
	newCluster(r, "three-zones", clusterSpec{
		Region: region, Engine: "postgres", MasterUsername: new("app"), AutogeneratePassword: new(true),
		DBClusterInstanceClass: new("db.m6gd.large"), StorageType: new("io2"), AllocatedStorage: new(int32(100)), IOPS: new(int32(1000)),
	}).provision().order(kind.Order{Verb: kind.Restart})
}

func instanceOrders(r *recorder) {
	ordersCluster(r, clusterSpec{})
	writer := memberNamed(r, "orders-a")
	memberNamed(r, "orders-b")
	for range 2 {
		writer.conducted(func(p *instanceSpec) { p.DBInstanceClass = "db.r6g.xlarge" })
	}
	client := rds.NewInstanceClient(r.aws(sandbox.DefaultAccount))
	want := instanceSpec{Region: region, Engine: "postgres", DBInstanceClass: "db.m6g.large"}
	replica := want
	replica.SourceDBInstanceID = new("ledger")
	want.MasterUsername, want.AutogeneratePassword, want.AllocatedStorage, want.MultiAZ = new("app"), new(true), new(int32(20)), new(true)
	alone := newResource(r, rds.Instance(), client, "ledger", want)
	alone.request.Password = password
	alone.provision().order(kind.Order{Verb: kind.TakeSnapshot, Token: "monday"})
	alone.order(kind.Order{Verb: kind.FailOver})
	newResource(r, rds.Instance(), client, "reports", replica).provision().order(kind.Order{Verb: kind.Promote})
}

func snapshotStory(r *recorder) {
	type spec = v1alpha1.DBClusterSnapshotParameters
	ordersCluster(r, clusterSpec{KMSKeyID: new("alias/storage")})
	client := rds.NewSnapshotClient(r.aws(sandbox.DefaultAccount))
	s := newResource(r, rds.Snapshot(), client, "monday", spec{Region: region, DBClusterIdentifier: new("orders"), Tags: tagsBefore}).start()
	s.edit("share", func(p *spec) { p.SharedAccounts, p.Tags = []string{"222222222222"}, tagsAfter })
	s.edit("share with another", func(p *spec) { p.SharedAccounts = []string{"333333333333"} })
	newResource(r, rds.Snapshot(), client, "copy", spec{Region: region, SourceDBClusterSnapshotIdentifier: new(rdsARN + "cluster-snapshot:monday"), KMSKeyID: new("alias/vault")}).create("copy")
	s.delete("delete")
}

type globalSpec = v1alpha1.GlobalClusterParameters

func newGlobal(r *recorder, id string, want globalSpec) *resource[globalSpec, v1alpha1.GlobalClusterObservation] {
	want.Region = region
	return newResource(r, rds.Global(), rds.NewGlobalClient(r.aws(sandbox.DefaultAccount)), id, want)
}

func globalStory(r *recorder) {
	s := newGlobal(r, "world", globalSpec{Engine: new(postgres), EngineVersion: new("15.4"), DatabaseName: new("shop"), DeletionProtection: new(true), Tags: tagsBefore}).start()
	s.edit("update", func(p *globalSpec) { p.DeletionProtection, p.Tags = new(false), tagsAfter })
	ordersCluster(r, clusterSpec{GlobalClusterIdentifier: new("world")})
	memberNamed(r, "orders-a")
	far, err := r.aws(sandbox.DefaultAccount).In(r.Context(), "eu-west-1")
	r.ok(err)
	newResource(r, rds.Cluster(), rds.NewClusterClient(far), "far", clusterSpec{Engine: postgres, GlobalClusterIdentifier: new("world")}).provision()
	newResource(r, rds.Instance(), rds.NewInstanceClient(far), "far-a", instanceSpec{Engine: postgres, DBClusterIdentifier: new("far"), DBInstanceClass: "db.r6g.large"}).provision()
	for range 2 {
		s.conducted(func(p *globalSpec) { p.EngineVersion = new("15.6") })
	}
	for range 2 {
		s.conducted(func(p *globalSpec) { p.EngineVersion, p.AllowMajorVersionUpgrade = new("16.4"), new(true) })
	}
	s.order(kind.Order{Verb: kind.FailOver, To: "eu-west-1"})
	s.order(kind.Order{Verb: kind.FailOver, To: region, AllowDataLoss: true})

	newCluster(r, "ledger", clusterSpec{Engine: postgres, MasterUsername: new("app"), AutogeneratePassword: new(true)}).provision()
	s = newGlobal(r, "ledgers", globalSpec{SourceDBClusterIdentifier: new(rdsARN + "cluster:ledger")})
	s.create("create from a cluster")
	s.delete("delete, and let that cluster go")
}

func autoscalerStory(r *recorder) {
	type spec = v1alpha1.DBClusterAutoscalerParameters
	ordersCluster(r, clusterSpec{})
	memberNamed(r, "orders-a")
	s := newResource(r, rds.Autoscaler(), rds.NewAutoscalerClient(r.aws(sandbox.DefaultAccount)), "", spec{
		Region: region, DBClusterIdentifier: new("orders"), MinReaders: new(int32(0)), MaxReaders: new(int32(4)), Suspended: new(false), Tags: tagsBefore,
	}).start()
	for _, metric := range []string{"CPUUtilization", "DatabaseConnections"} {
		s.edit("track "+strings.ToLower(metric), func(p *spec) {
			p.MinReaders, p.Tags = new(int32(1)), tagsAfter
			p.Targets = []v1alpha1.ScalingTarget{{Metric: metric, Value: 60, ScaleInCooldown: new(int32(600)), ScaleOutCooldown: new(int32(60)), DisableScaleIn: new(true)}}
		})
	}
	s.delete("delete")
}
