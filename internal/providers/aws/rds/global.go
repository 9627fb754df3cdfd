package rds

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var globalNoun = aws.Noun{Name: throughGlobal, NotFound: []string{"GlobalClusterNotFoundFault"}}

type (
	globalSpec   = v1alpha1.GlobalClusterParameters
	globalStatus = v1alpha1.GlobalClusterObservation
	global       = kind.Remote[globalSpec, globalStatus]
)

// Global defines GlobalCluster.
func Global() kind.Definition[globalSpec, globalStatus] {
	return kind.Definition[globalSpec, globalStatus]{
		ListSpansRegions: true,
		Validate:         validateGlobal,
		Respell: func(want, have globalSpec) globalSpec {
			agree(&have.EngineVersion, want.EngineVersion, sameVersion(value(have.Engine)))
			return have
		},
		Defaults: func(want globalSpec) globalSpec {
			if want.SourceDBClusterIdentifier == nil {
				want.StorageEncrypted = cmp.Or(want.StorageEncrypted, new(true))
			}
			return want
		},
		CheckCreate: func(want globalSpec) error {
			if want.Engine == nil && want.SourceDBClusterIdentifier == nil {
				return kind.Invalid.Errorf("a new global database needs engine, or sourceDBClusterIdentifier")
			}
			return nil
		},
		CheckUpdate: func(want globalSpec, have global, delta kind.Delta[globalSpec]) error {
			if delta.Set.EngineVersion == nil {
				return nil
			}
			return checkVersionChange(value(have.Have.Engine), have.Status.EngineVersion, *delta.Set.EngineVersion, value(want.AllowMajorVersionUpgrade), globalNoun.Name)
		},
		CheckDelete: func(_ globalSpec, have global) error {
			if value(have.Have.DeletionProtection) {
				return errProtected(globalNoun.Name)
			}
			return nil
		},
		Ties: func(want globalSpec, have *global, _ kind.Delta[globalSpec]) []kind.Tie {
			if have != nil {
				return nil
			}
			return []kind.Tie{aws.ToDBCluster.Tie("sourceDBClusterIdentifier", kind.AddsTo, value(want.SourceDBClusterIdentifier))}
		},
		Protects: func(want globalSpec) bool { return value(want.DeletionProtection) },
		Password: func(globalSpec) kind.PasswordSource { return kind.PasswordSource{Inherits: true} },
		Database: func(want globalSpec, s globalStatus) kind.Database {
			return kind.Database{Protocol: protocol(cmp.Or(value(want.Engine), s.Engine)), Name: value(want.DatabaseName)}
		},
		CheckOrder:  checkGlobalOrder,
		Gateways:    gateways,
		Facts:       globalFacts,
		Permissions: globalPermissions(),
	}
}

func validateGlobal(id string, want globalSpec) error {
	source := value(want.SourceDBClusterIdentifier)
	if want.Engine != nil && !isAurora(*want.Engine) {
		return kind.Invalid.Errorf("engine %q has no global databases: use aurora-postgresql or aurora-mysql", *want.Engine)
	}
	if source != "" && (!arn.IsARN(source) || clusterNamed(source).ID == "") {
		return kind.Invalid.Errorf("sourceDBClusterIdentifier: %q is no cluster's ARN: give that, or use sourceDBClusterIdentifierRef", source)
	}
	return cmp.Or(checkIdentifier(globalNoun, id, maxIdentifier), aws.CheckExpanded("engineVersion", value(want.EngineVersion)), aws.CheckExpanded("sourceDBClusterIdentifier", source))
}

// clustersOf returns the ARNs of a global database's clusters, the primary first.
func clustersOf(s globalStatus) (arns []string) {
	for _, m := range s.GlobalClusterMembers {
		if value(m.IsWriter) {
			arns = slices.Insert(arns, 0, m.DBClusterARN)
		} else {
			arns = append(arns, m.DBClusterARN)
		}
	}
	return arns
}

// gateways asks the target of a failover first, since that is ordered when the primary's region has gone.
func gateways(last globalStatus, orders []kind.Order) (first string, all []string) {
	for _, o := range orders {
		if all = append(all, o.To); o.AllowDataLoss {
			first = cmp.Or(first, o.To)
		}
	}
	for _, member := range clustersOf(last) {
		all = append(all, clusterNamed(member).At.Region)
	}
	slices.Sort(all)
	return first, slices.Compact(all)
}

type globalClient struct {
	service
	aws.Reader[types.GlobalCluster, globalSpec, globalStatus]
}

var (
	_ kind.Heir[globalSpec, globalStatus]   = globalClient{}
	_ kind.Parent[globalSpec, globalStatus] = globalClient{}
)

// NewGlobalClient reaches the global databases of a session's account.
func NewGlobalClient(s *aws.Session) kind.Client[globalSpec, globalStatus] {
	c := globalClient{service: newService(s)}
	c.Noun, c.Describe = globalNoun, c.globals
	c.Read = func(_ context.Context, row types.GlobalCluster) (global, error) { return c.readGlobal(row) }
	c.Listed = func(row types.GlobalCluster) bool { return isAurora(value(row.Engine)) }
	return c
}

func (s service) globals(ctx context.Context, id *string) iter.Seq2[types.GlobalCluster, error] {
	return aws.Rows(ctx, sdk.NewDescribeGlobalClustersPaginator(s.api, &sdk.DescribeGlobalClustersInput{GlobalClusterIdentifier: id}),
		func(page *sdk.DescribeGlobalClustersOutput) []types.GlobalCluster { return page.GlobalClusters })
}

func (s service) global(ctx context.Context, id string) (global, error) {
	row, err := aws.One(globalNoun, id, s.globals(ctx, &id))
	if err != nil {
		return global{}, err
	}
	return s.readGlobal(row)
}

func (s service) readGlobal(row types.GlobalCluster) (global, error) {
	g := global{ID: value(row.GlobalClusterIdentifier), UID: value(row.GlobalClusterResourceId)}
	if err := transfer(row, &g.Have, &g.Status); err != nil {
		return g, err
	}
	g.Have.DeletionProtection, g.Have.StorageEncrypted = orZero(g.Have.DeletionProtection), orZero(g.Have.StorageEncrypted)
	g.Have.Tags, g.Mark = tagType.Split(row.TagList)
	g.Status.FailoverState = nonEmpty(g.Status.FailoverState)
	sortBy(g.Status.GlobalClusterMembers, func(m v1alpha1.GlobalMember) string { return m.DBClusterARN })
	for _, m := range g.Status.GlobalClusterMembers {
		if slices.Sort(m.Readers); value(m.IsWriter) {
			g.Status.PrimaryRegion = clusterNamed(m.DBClusterARN).At.Region
		}
	}
	g.Have.Region = cmp.Or(g.Status.PrimaryRegion, s.session.Region)
	g.Phase, g.Message = phaseOf(globalNoun.Name, g.Status.Status)
	if g.Details = map[string]string{}; g.Status.Endpoint != "" {
		g.Details["endpoint"] = g.Status.Endpoint
	}
	return g, nil
}

// Kin implements kind.Heir. The user, the port and the password are the clusters'.
func (c globalClient) Kin(ctx context.Context, _ globalSpec, have *global) (kind.Kin, error) {
	if have == nil || len(have.Status.GlobalClusterMembers) == 0 {
		return kind.Kin{}, nil
	}
	all := clustersOf(have.Status)
	kin, first := c.relatives(ctx, all)
	if first.ID == "" {
		return kin, kind.Passing.Errorf("none of its clusters can be read")
	}
	if kin.Follows = describeCluster(all[0]); first.Details != nil {
		kin.Details = map[string]string{"port": first.Details["port"], "username": first.Details["username"]}
	}
	return kin, nil
}

func (c globalClient) Create(ctx context.Context, r kind.Request[globalSpec]) (kind.Result, error) {
	want := r.Want
	in := &sdk.CreateGlobalClusterInput{
		GlobalClusterIdentifier: &r.ID, SourceDBClusterIdentifier: want.SourceDBClusterIdentifier, DeletionProtection: want.DeletionProtection, Tags: tagType.Marked(want.Tags, r.Mark),
	}
	if want.SourceDBClusterIdentifier == nil { // Otherwise RDS refuses these, and they are compared with the source's afterwards.
		in.Engine, in.EngineVersion, in.DatabaseName, in.StorageEncrypted = want.Engine, want.EngineVersion, want.DatabaseName, want.StorageEncrypted
	}
	there, err := c.in(ctx, clusterNamed(value(want.SourceDBClusterIdentifier)).At.Region)
	if err == nil {
		_, err = there.api.CreateGlobalCluster(ctx, in)
	}
	return globalNoun.Wrote("create", r.ID, err)
}

// Update leaves the version to Conduct.
func (c globalClient) Update(ctx context.Context, r kind.Request[globalSpec], have global, delta kind.Delta[globalSpec]) (kind.Result, error) {
	set := delta.Set
	if err := c.tagger(have.Status.GlobalClusterARN).Update(ctx, set.Tags, delta.Remove.Tags); err != nil || set.DeletionProtection == nil {
		return kind.Result{}, err
	}
	_, err := c.api.ModifyGlobalCluster(ctx, &sdk.ModifyGlobalClusterInput{GlobalClusterIdentifier: &r.ID, DeletionProtection: set.DeletionProtection})
	return globalNoun.Wrote("modify", r.ID, err)
}

func (c globalClient) SetMark(ctx context.Context, have global, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.Status.GlobalClusterARN).SetMark(ctx, have.Mark, m)
}

// staying returns the clusters that have to leave by themselves. The one that it was made from is let go, and runs on alone.
func staying(want globalSpec, have global) (source string, others []string) {
	for _, member := range clustersOf(have.Status) {
		if strings.EqualFold(member, value(want.SourceDBClusterIdentifier)) {
			source = member
		} else {
			others = append(others, member)
		}
	}
	return source, others
}

// Members implements kind.Parent.
func (globalClient) Members(_ context.Context, want globalSpec, have global) (ids []string, _ error) {
	source, others := staying(want, have)
	if source != "" && source != clustersOf(have.Status)[0] {
		others = append(others, source) // As a secondary it would be promoted, which no deletion does unasked.
	}
	for _, member := range others {
		ids = append(ids, clusterNamed(member).ID)
	}
	return ids, nil
}

func (c globalClient) Delete(ctx context.Context, r kind.Request[globalSpec], have global) (kind.Result, error) {
	source, others := staying(r.Want, have)
	if len(others) > 0 {
		return kind.Result{}, kind.Blocked.Errorf("waiting for its clusters to be deleted or promoted: %s", strings.Join(others, ", "))
	}
	if source != "" {
		there, err := c.in(ctx, clusterNamed(source).At.Region)
		if err == nil {
			err = there.leaveGlobal(ctx, r.ID, source)
		}
		if err != nil {
			return kind.Result{}, err
		}
	}
	_, err := c.api.DeleteGlobalCluster(ctx, &sdk.DeleteGlobalClusterInput{GlobalClusterIdentifier: &r.ID})
	return globalNoun.Deleted(r.ID, err)
}
