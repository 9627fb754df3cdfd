package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	upgrading     = "upgrading"
	failingOver   = "failing-over"
	switchingOver = "switching-over"
)

// global is a global database. It belongs to an account, and every region answers for it.
type global struct {
	Account string
	DB      types.GlobalCluster
	Phase   phase
	// Members are cluster ARNs, the primary first.
	Members []string
	// Next becomes the primary when the phase ends.
	Next string `json:",omitempty"`
}

func (g *global) id() string { return *g.DB.GlobalClusterIdentifier }

func globalState(format string, args ...any) error {
	return refused("InvalidGlobalClusterStateFault", format, args...)
}

func (s *Service) handleGlobals() {
	s.globals = sim.NewTable[global](s.world, "rds/global-clusters")
	s.tagged["global-cluster"] = func(r *sim.Request, name *string) (*[]types.Tag, func(), error) {
		g, err := s.findGlobal(r, name)
		if err != nil {
			return nil, nil, err
		}
		return &g.DB.TagList, func() { s.putGlobal(g) }, nil
	}
	query.Handle(&s.API, s.createGlobal)
	query.Handle(&s.API, s.describeGlobals)
	query.Handle(&s.API, s.modifyGlobal)
	query.Handle(&s.API, s.deleteGlobal)
	query.Handle(&s.API, s.removeFromGlobal)
	query.Handle(&s.API, func(r *sim.Request, in *sdk.SwitchoverGlobalClusterInput) (*sdk.SwitchoverGlobalClusterOutput, error) {
		db, err := s.changePrimary(r, in.GlobalClusterIdentifier, val(in.TargetDbClusterIdentifier), switchingOver)
		return &sdk.SwitchoverGlobalClusterOutput{GlobalCluster: db}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.FailoverGlobalClusterInput) (*sdk.FailoverGlobalClusterOutput, error) {
		status := switchingOver
		if val(in.AllowDataLoss) {
			status = failingOver
		}
		if in.AllowDataLoss != nil && in.Switchover != nil {
			return nil, invalidCombination("AllowDataLoss and Switchover exclude each other.")
		}
		db, err := s.changePrimary(r, in.GlobalClusterIdentifier, val(in.TargetDbClusterIdentifier), status)
		return &sdk.FailoverGlobalClusterOutput{GlobalCluster: db}, err
	})
}

func (s *Service) putGlobal(g *global) { s.globals.Put(g.Account, g.id(), g) }

// clusterPlace returns the table key of a cluster's ARN.
func clusterPlace(name string) (scope, id string) {
	parsed, _ := arn.Parse(name) // Anything else leads to no row.
	return sim.Caller{Account: parsed.AccountID, Region: parsed.Region}.Scope(), strings.ToLower(strings.TrimPrefix(parsed.Resource, "cluster:"))
}

// global returns a global database with every due change made, or nil if it is gone.
func (s *Service) global(account, id string) *global {
	g := s.globals.Get(account, id)
	switch {
	case g == nil || !s.over(g.Phase):
		return g
	case g.Phase.Status == deleting:
		s.globals.Delete(account, id)
		return nil
	}
	next := g.Next
	if g.Phase, g.Next = g.Phase.next(), ""; slices.Contains(g.Members, next) {
		s.clusters.Get(clusterPlace(next)).Password = s.passwordOf(s.clusters.Get(clusterPlace(g.Members[0])))
		g.Members = append([]string{next}, without(g.Members, next)...)
	}
	s.wire(g)
	return g
}

// globalOf returns the global database that a cluster is in, or nil.
func (s *Service) globalOf(c *cluster) *global {
	return s.global(c.Owner.Account, val(c.DB.GlobalClusterIdentifier))
}

func (c *cluster) secondary() bool {
	return c.DB.GlobalClusterIdentifier != nil && c.DB.ReplicationSourceIdentifier != nil
}

// wire stores a global database, and makes each secondary a replica of the primary.
func (s *Service) wire(g *global) {
	for i, name := range g.Members {
		c := s.clusters.Get(clusterPlace(name))
		c.DB.GlobalClusterIdentifier, c.DB.ReplicationSourceIdentifier = g.DB.GlobalClusterIdentifier, new(g.Members[0])
		if c.DB.ReadReplicaIdentifiers = without(c.DB.ReadReplicaIdentifiers, g.Members...); i == 0 {
			c.DB.ReplicationSourceIdentifier, c.DB.ReadReplicaIdentifiers = nil, append(c.DB.ReadReplicaIdentifiers, g.Members[1:]...)
		}
		s.putCluster(c)
	}
	s.putGlobal(g)
}

func (s *Service) findGlobal(r *sim.Request, name *string) (*global, error) {
	g := s.global(r.Account, strings.ToLower(strings.TrimPrefix(val(name), r.GlobalARN("rds", "global-cluster:"))))
	if g == nil {
		return nil, notFound("GlobalClusterNotFoundFault", "Global cluster", name)
	}
	return new(*g), nil
}

func (s *Service) availableGlobal(r *sim.Request, name *string) (*global, error) {
	g, err := s.findGlobal(r, name)
	if err == nil && g.Phase.Status != available {
		return nil, globalState("Global cluster %s is %s, which does not allow %s.", g.id(), g.Phase.Status, r.Operation)
	}
	return g, err
}

func (s *Service) clustersOf(g *global) (all []*cluster) {
	for _, name := range g.Members {
		all = append(all, s.cluster(clusterPlace(name)))
	}
	return all
}

func (s *Service) showGlobal(g *global) *types.GlobalCluster {
	db := g.DB
	db.Status, db.GlobalClusterMembers = new(g.Phase.Status), []types.GlobalClusterMember{}
	for i, c := range s.clustersOf(g) {
		m := types.GlobalClusterMember{DBClusterArn: c.DB.DBClusterArn, IsWriter: new(i == 0), Readers: []string{}, SynchronizationStatus: "connected"}
		if i == 0 {
			m.Readers, m.SynchronizationStatus, db.EngineVersion = g.Members[1:], "", c.DB.EngineVersion
		}
		db.GlobalClusterMembers = append(db.GlobalClusterMembers, m)
	}
	if g.Next != "" {
		db.FailoverState = &types.FailoverState{
			FromDbClusterArn: &g.Members[0], ToDbClusterArn: &g.Next, Status: types.FailoverStatus(g.Phase.Status), IsDataLossAllowed: new(g.Phase.Status == failingOver),
		}
	}
	return &db
}

func (s *Service) createGlobal(r *sim.Request, in *sdk.CreateGlobalClusterInput) (*sdk.CreateGlobalClusterOutput, error) {
	id := strings.ToLower(val(in.GlobalClusterIdentifier))
	tags, err := withTags(nil, in.Tags)
	if err = cmp.Or(checkIdentifier("GlobalClusterIdentifier", in.GlobalClusterIdentifier, 63), err); err != nil {
		return nil, err
	}
	if s.global(r.Account, id) != nil {
		return nil, refused("GlobalClusterAlreadyExistsFault", "Global cluster %s already exists", id)
	}
	g := &global{Account: r.Account, Phase: s.enter(creating), DB: types.GlobalCluster{
		GlobalClusterIdentifier: &id, GlobalClusterArn: new(r.GlobalARN("rds", "global-cluster:"+id)), GlobalClusterResourceId: new("cluster-" + sim.RandomID(26)),
		Endpoint: new(id + ".global-g" + digest(r.Account)[:11] + ".global.rds.amazonaws.com"), TagList: tags, DatabaseName: in.DatabaseName,
		DeletionProtection: new(val(in.DeletionProtection)), StorageEncrypted: new(val(in.StorageEncrypted)), EngineLifecycleSupport: new(extendedSupport),
	}}
	if in.SourceDBClusterIdentifier != nil {
		err = s.growFrom(r, g, in)
	} else {
		err = s.chooseGlobalEngine(g, strings.ToLower(val(in.Engine)), val(in.EngineVersion))
	}
	if err != nil {
		return nil, err
	}
	s.wire(g)
	return &sdk.CreateGlobalClusterOutput{GlobalCluster: s.showGlobal(g)}, nil
}

func (s *Service) chooseGlobalEngine(g *global, engine, version string) error {
	if !strings.HasPrefix(engine, "aurora-") {
		return invalidValue("A global cluster needs the engine aurora-mysql or aurora-postgresql.")
	}
	rel, err := s.offeredRelease(engine, version)
	if err == nil {
		g.DB.Engine, g.DB.EngineVersion = &engine, new(rel.version())
	}
	return err
}

// growFrom makes an existing cluster the primary.
func (s *Service) growFrom(r *sim.Request, g *global, in *sdk.CreateGlobalClusterInput) error {
	if in.Engine != nil || in.EngineVersion != nil || in.DatabaseName != nil || in.StorageEncrypted != nil {
		return invalidCombination("When creating global cluster from existing db cluster, the engine, its version, the database name and the encryption should not be specified since they will be inherited from source cluster")
	}
	if !arn.IsARN(*in.SourceDBClusterIdentifier) {
		return invalidValue("SourceDBClusterIdentifier must be an ARN.")
	}
	c, err := s.clusterIn(r, in.SourceDBClusterIdentifier, available)
	switch {
	case err != nil:
		return err
	case c.DB.GlobalClusterIdentifier != nil || c.DB.ReplicationSourceIdentifier != nil || !strings.HasPrefix(*c.DB.Engine, "aurora-"):
		return invalidCombination("DB cluster %s cannot be the source of a global cluster.", c.id())
	case c.DB.MasterUserSecret != nil:
		return invalidCombination("A global cluster cannot be made from a cluster whose master user password RDS manages.")
	}
	g.Members = []string{*c.DB.DBClusterArn}
	g.DB.Engine, g.DB.EngineVersion, g.DB.DatabaseName, g.DB.StorageEncrypted = c.DB.Engine, c.DB.EngineVersion, c.DB.DatabaseName, c.DB.StorageEncrypted
	return nil
}

func (s *Service) describeGlobals(r *sim.Request, in *sdk.DescribeGlobalClustersInput) (*sdk.DescribeGlobalClustersOutput, error) {
	ids := slices.Clone(s.globals.IDs(r.Account))
	if in.GlobalClusterIdentifier != nil {
		g, err := s.findGlobal(r, in.GlobalClusterIdentifier)
		if err != nil {
			return nil, err
		}
		ids = []string{g.id()}
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.GlobalCluster {
		if g := s.global(r.Account, id); g != nil {
			return s.showGlobal(g)
		}
		return nil
	})
	return &sdk.DescribeGlobalClustersOutput{GlobalClusters: items, Marker: next}, err
}

func (s *Service) modifyGlobal(r *sim.Request, in *sdk.ModifyGlobalClusterInput) (*sdk.ModifyGlobalClusterOutput, error) {
	g, err := s.availableGlobal(r, in.GlobalClusterIdentifier)
	if err == nil && in.NewGlobalClusterIdentifier != nil {
		err = invalidValue("The sandbox does not simulate renaming a global cluster.")
	}
	if err == nil && in.EngineVersion != nil {
		err = s.upgradeGlobal(g, in)
	}
	if err != nil {
		return nil, err
	}
	set(&g.DB.DeletionProtection, in.DeletionProtection)
	s.putGlobal(g)
	return &sdk.ModifyGlobalClusterOutput{GlobalCluster: s.showGlobal(g)}, nil
}

// upgradeGlobal takes every cluster to a later major version, and to its default parameter groups.
func (s *Service) upgradeGlobal(g *global, in *sdk.ModifyGlobalClusterInput) error {
	from, _ := findRelease(*g.DB.Engine, *s.showGlobal(g).EngineVersion) // Only known versions are stored.
	to, err := s.offeredRelease(*g.DB.Engine, *in.EngineVersion)
	switch {
	case err != nil:
		return err
	case to.series == from.series:
		return invalidValue("ModifyGlobalCluster doesn't support minor version upgrades for Aurora global databases.")
	case !from.upgradesTo(to):
		return invalidCombination("Cannot upgrade %s from %s to %s", *g.DB.Engine, from.version(), to.version())
	case !val(in.AllowMajorVersionUpgrade):
		return invalidCombination("The AllowMajorVersionUpgrade flag must be present when upgrading to a new major version.")
	}
	clusters := s.clustersOf(g)
	if err := checkAvailable(clusters...); err != nil {
		return err
	}
	g.Phase, g.DB.EngineVersion = s.enter(upgrading), new(to.version())
	for _, c := range clusters {
		group := defaultGroupPrefix + to.family()
		c.Pending.EngineVersion, c.PendingDue, c.PendingInstanceGroup, c.DB.DBClusterParameterGroup = g.DB.EngineVersion, g.Phase.Until, &group, &group
		s.moveAll(c, g.Phase)
	}
	return nil
}

func checkAvailable(clusters ...*cluster) error {
	for _, c := range clusters {
		if c.Phase.Status != available {
			return clusterState("DB cluster %s is %s.", c.id(), c.Phase.Status)
		}
	}
	return nil
}

func (s *Service) deleteGlobal(r *sim.Request, in *sdk.DeleteGlobalClusterInput) (*sdk.DeleteGlobalClusterOutput, error) {
	g, err := s.availableGlobal(r, in.GlobalClusterIdentifier)
	switch {
	case err != nil:
		return nil, err
	case val(g.DB.DeletionProtection):
		return nil, invalidCombination("Cannot delete protected Global Cluster, please disable deletion protection and try again.")
	case len(g.Members) > 0:
		return nil, globalState("Global Cluster %s is not empty", *g.DB.GlobalClusterArn)
	}
	g.Phase = s.enter(deleting)
	s.putGlobal(g)
	return &sdk.DeleteGlobalClusterOutput{GlobalCluster: s.showGlobal(g)}, nil
}

// Globals returns the global databases of every account.
func (s *Service) Globals() (all []types.GlobalCluster) {
	s.inspect(func() {
		for _, account := range s.globals.Scopes() {
			for _, id := range slices.Clone(s.globals.IDs(account)) {
				if g := s.global(account, id); g != nil {
					all = append(all, *s.showGlobal(g))
				}
			}
		}
	})
	return all
}
