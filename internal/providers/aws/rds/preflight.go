package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Preflighter[clusterSpec, clusterStatus]           = clusterClient{}
	_ kind.Preflighter[instanceSpec, instanceStatus]         = instanceClient{}
	_ kind.Preflighter[clusterGroupSpec, clusterGroupStatus] = groupClient[clusterGroupSpec, clusterGroupStatus]{}
)

// preflight gathers the outcome of the checks of one write.
type preflight struct {
	offerings
	unknown []string
	notes   []string
	refused error
}

func newPreflight[P, O any](s service, w kind.Proposal[P, O]) *preflight {
	return &preflight{offerings: offerings{s, cmp.Or(w.Peers, &kind.Peers{})}, unknown: w.Unknown}
}

// check runs the check of a field, unless the field's value is a placeholder or
// the write is refused already. A look-up that fails becomes a note.
func (p *preflight) check(path string, run func() error) {
	if p.refused != nil || slices.ContainsFunc(p.unknown, func(unknown string) bool { return unknown == path || strings.HasPrefix(unknown, path+".") }) {
		return
	}
	err := run()
	if _, sure := errors.AsType[refusal](err); sure {
		p.refused = kind.Invalid.Wrap(err)
	} else if err != nil {
		p.notes = append(p.notes, fmt.Sprintf("%s was not checked against RDS: %v", path, aws.Classify(err)))
	}
}

// Preflight implements kind.Preflighter.
func (c clusterClient) Preflight(ctx context.Context, w kind.Proposal[clusterSpec, clusterStatus]) ([]string, error) {
	p, sent := newPreflight(c.service, w), w.Want
	if w.Have == nil {
		p.newCluster(ctx, w.Want)
	} else {
		sent = w.Delta.Set
		p.changedCluster(ctx, w.Want, *w.Have, sent)
	}
	if underDefaultKey(w) {
		kind.AddPeer(p.peers, strings.ToLower(w.ID), aws.UnderDefaultKey{})
	}
	if class := sent.DBClusterInstanceClass; class != nil {
		p.check("dbClusterInstanceClass", func() error { return p.checkClass(ctx, "dbClusterInstanceClass", w.Want.Engine, *class) })
	}
	return p.notes, p.refused
}

// underDefaultKey goes by the spec, because only KMS could tell whose key an ARN is.
// A restore or a replica that names no key has its source's, which is not known.
func underDefaultKey(w kind.Proposal[clusterSpec, clusterStatus]) bool {
	if key := w.Want.KMSKeyID; key != nil {
		return strings.HasSuffix(*key, "alias/aws/rds")
	}
	encrypted := w.Want.StorageEncrypted
	if w.Have != nil {
		encrypted = w.Have.Have.StorageEncrypted
	}
	return value(encrypted) && !restoresUsers(w.Want) && !joinsAnother(w.Want)
}

func (p *preflight) newCluster(ctx context.Context, want clusterSpec) {
	// version is the one that will run, or "" while that is not known.
	version, from := value(want.EngineVersion), value(want.RestoreFrom)
	if restoresUsers(want) {
		p.noteDefaultNetwork(want.DBSubnetGroupName, want.VPCSecurityGroupIDs)
	}
	if from.PointInTime != nil {
		version = "" // The copy starts with its source's.
	}
	if source := from.Snapshot; source != nil {
		p.check("restoreFrom", func() error {
			snapshot, err := p.snapshot(ctx, source.SnapshotIdentifier)
			if _, planned := kind.Peer[snapshotSpec](p.peers, strings.ToLower(source.SnapshotIdentifier)); planned && err != nil {
				return nil //nolint:nilerr // The same plan takes it.
			}
			if err = cmp.Or(err, checkSnapshot(want, source.SnapshotIdentifier, snapshot)); err == nil {
				version, err = p.restoredVersion(ctx, want, snapshot)
			}
			return err
		})
	}
	path := "engine"
	if version != "" {
		path = "engineVersion"
	}
	p.check(path, func() error {
		release, err := p.release(ctx, want.Engine, version)
		if err != nil || restoresUsers(want) || joinsAnother(want) {
			return err
		}
		if version == value(release.EngineVersion) {
			return p.checkNotRetired(ctx, release)
		}
		version = cmp.Or(version, value(release.EngineVersion))
		return nil
	})
	p.clusterGroup(ctx, want.DBClusterParameterGroupName, want.Engine, version)
}

// noteDefaultNetwork is for a restore, which people expect to land where its source was.
func (p *preflight) noteDefaultNetwork(subnetGroup *string, securityGroups []string) {
	if subnetGroup == nil {
		p.notes = append(p.notes, "a restore does not take its source's subnet group: with no dbSubnetGroupName it lands in the default one, in the default VPC")
	}
	if len(securityGroups) == 0 {
		p.notes = append(p.notes, "a restore does not take its source's security groups: with no vpcSecurityGroupIDs it gets its VPC's default group")
	}
}

func (p *preflight) changedCluster(ctx context.Context, want clusterSpec, have cluster, set clusterSpec) {
	// Have holds a queued upgrade as made.
	engine, running, version := have.Have.Engine, have.Status.EngineVersion, value(cmp.Or(set.EngineVersion, have.Have.EngineVersion))
	if set.EngineVersion != nil && !sameVersion(engine)(version, running) {
		p.check("engineVersion", func() error { return p.checkUpgrade(ctx, engine, running, version) })
		p.recall(ctx, failedUpgrade(), have.ID, "engineVersion")
	}
	if set.EngineVersion == nil || majorStep(have, running, version) <= 0 {
		p.clusterGroup(ctx, set.DBClusterParameterGroupName, engine, version)
		return
	}
	// A major upgrade replaces the default groups by itself, and has to be given a successor for each other one.
	group := want.DBClusterParameterGroupName
	if current := have.Have.DBClusterParameterGroupName; group == nil && !isDefaultGroup(value(current)) {
		group = current
	}
	p.clusterGroup(ctx, group, engine, version)
	const path = "dbInstanceParameterGroupName"
	switch {
	case want.DBInstanceParameterGroupName != nil:
		p.instanceGroup(ctx, path, want.DBInstanceParameterGroupName, engine, version)
	case isAurora(engine) && len(have.Status.DBClusterMembers) > 0:
		p.check(path, func() error { return p.checkDefaultMemberGroups(ctx, have.ID, familyOf(engine, version)) })
	}
}

// checkDefaultMemberGroups refuses a major upgrade that names no group for members which have a custom one.
func (o offerings) checkDefaultMemberGroups(ctx context.Context, clusterID, family string) error {
	all, err := index(o.peers, "instances", o.instances(ctx, &sdk.DescribeDBInstancesInput{}), func(row types.DBInstance) string { return value(row.DBClusterIdentifier) })
	for _, member := range all[strings.ToLower(clusterID)] {
		for _, group := range member.DBParameterGroups {
			if name := value(group.DBParameterGroupName); !isDefaultGroup(name) {
				return refuse("the member %s has the parameter group %q, which a major upgrade has to replace: set dbInstanceParameterGroupName to a group of the family %s",
					value(member.DBInstanceIdentifier), name, family)
			}
		}
	}
	return err
}

// Preflight implements kind.Preflighter.
func (c instanceClient) Preflight(ctx context.Context, w kind.Proposal[instanceSpec, instanceStatus]) ([]string, error) {
	if !isMember(w.Want) {
		return c.preflightAlone(ctx, w)
	}
	p, want, sent := newPreflight(c.service, w), w.Want, w.Want
	var have instance
	if w.Have == nil {
		p.check("engine", func() error {
			_, err := p.release(ctx, want.Engine, "")
			return err
		})
	} else {
		have, sent = *w.Have, w.Delta.Set
	}
	if class := sent.DBInstanceClass; class != "" && class != have.Status.DBInstanceClass {
		p.check("dbInstanceClass", func() error { return p.checkClass(ctx, "dbInstanceClass", want.Engine, class) })
		if w.Have != nil {
			p.recall(ctx, failedResize(), have.ID, "dbInstanceClass")
		}
	}

	const path = "dbParameterGroupName"
	clusterID := cmp.Or(have.Status.DBClusterIdentifier, value(want.DBClusterIdentifier))
	parent := peer[clusterSpec](p.peers, clusterID)
	planned, running := value(parent.EngineVersion), have.Status.EngineVersion
	switch {
	case want.DBParameterGroupName == nil:
	case planned != "":
		// An unchanged group counts too if the cluster leaves its family: it would be sent again after the upgrade.
		if sent.DBParameterGroupName != nil || majorOf(want.Engine, planned) != majorOf(want.Engine, running) {
			p.instanceGroup(ctx, path, want.DBParameterGroupName, want.Engine, planned)
		}
	case w.Have != nil:
		p.instanceGroup(ctx, path, sent.DBParameterGroupName, want.Engine, running, value(have.Status.PendingModifiedValues).EngineVersion)
	default:
		var live []string
		p.check(path, func() error {
			all, err := index(p.peers, "clusters", p.clusters(ctx, nil), func(row types.DBCluster) string { return value(row.DBClusterIdentifier) })
			for _, row := range all[strings.ToLower(clusterID)] {
				live = []string{value(row.EngineVersion), value(value(row.PendingModifiedValues).EngineVersion)}
			}
			return err
		})
		p.instanceGroup(ctx, path, want.DBParameterGroupName, want.Engine, live...)
	}
	return p.notes, p.refused
}

// Preflight implements kind.Preflighter.
func (c groupClient[P, O]) Preflight(ctx context.Context, w kind.Proposal[P, O]) ([]string, error) {
	p, want := newPreflight(c.service, w), groupSpec(w.Want)
	switch selector := want.DBParameterGroupFamilySelector; {
	case w.Have != nil:
	case want.DBParameterGroupFamily != nil:
		p.check("dbParameterGroupFamily", func() error { return p.checkFamily(ctx, *want.DBParameterGroupFamily) })
	case selector != nil:
		p.check("dbParameterGroupFamilySelector", func() error {
			_, err := p.release(ctx, selector.Engine, value(selector.EngineVersion))
			return aws.Wrap(err, "dbParameterGroupFamilySelector")
		})
	}
	return p.notes, p.refused
}

func (p *preflight) clusterGroup(ctx context.Context, name *string, engine, version string) {
	planned := peer[clusterGroupSpec](p.peers, value(name))
	p.group(ctx, "dbClusterParameterGroupName", namedGroup{value(name), planned, clusterGroupNoun, clusterGroups(p.service).describe(ctx, nil)}, engine, version)
}

func (p *preflight) instanceGroup(ctx context.Context, path string, name *string, engine string, versions ...string) {
	planned := peer[instanceGroupSpec](p.peers, value(name))
	p.group(ctx, path, namedGroup{value(name), groupSpec(planned), instanceGroupNoun, instanceGroups(p.service).describe(ctx, nil)}, engine, versions...)
}

// namedGroup is a parameter group that a spec names, and the places to learn its family from.
type namedGroup struct {
	name string
	// planned is its spec, if it is an object of the plan.
	planned groupSpec
	noun    aws.Noun
	// all reads the groups of its kind, if it is ranged over.
	all iter.Seq2[groupRow, error]
}

// group refuses a parameter group whose family suits none of the versions. Those that are "" are not known.
func (p *preflight) group(ctx context.Context, path string, g namedGroup, engine string, versions ...string) {
	versions = without(versions, []string{""})
	if g.name == "" || versions == nil {
		return
	}
	p.check(path, func() error {
		family, err := p.groupFamily(ctx, g)
		if family == "" || slices.ContainsFunc(versions, func(v string) bool { return strings.EqualFold(family, familyOf(engine, v)) }) {
			return err
		}
		version := versions[len(versions)-1]
		return refuse("%s: the group %q is of the family %s, and the database will run %s: name a group of the family %s", path, g.name, family, version, familyOf(engine, version))
	})
}

// groupFamily is "" for a group that neither the plan nor RDS has: another apply may yet make it.
func (o offerings) groupFamily(ctx context.Context, g namedGroup) (string, error) {
	if g.planned.DBParameterGroupFamily != nil {
		return *g.planned.DBParameterGroupFamily, nil
	}
	all, err := index(o.peers, g.noun.Name, g.all, func(row groupRow) string { return row.name })
	if rows := all[strings.ToLower(g.name)]; rows != nil {
		return rows[0].family, nil
	}
	if family, isDefault := strings.CutPrefix(g.name, "default."); isDefault {
		// RDS makes a family's default group when it is first needed.
		return family, nil
	}
	// A selector chooses the family only of a group that does not exist yet.
	selector := g.planned.DBParameterGroupFamilySelector
	if err != nil || selector == nil {
		return "", err
	}
	release, err := o.release(ctx, selector.Engine, value(selector.EngineVersion))
	return value(release.DBParameterGroupFamily), aws.Wrap(err, "the %s %q", g.noun, g.name)
}

// index reads a list once for a plan, however many objects need a row of it, and files the rows by lower-case key.
func index[Row any](peers *kind.Peers, question string, all iter.Seq2[Row, error], key func(Row) string) (map[string][]Row, error) {
	return kind.LookUp(peers, question, func() (map[string][]Row, error) {
		rows := map[string][]Row{}
		for row, err := range all {
			if err != nil {
				return nil, err
			}
			k := strings.ToLower(key(row))
			rows[k] = append(rows[k], row)
		}
		return rows, nil
	})
}

// peer is kind.Peer for RDS's names, which RDS stores in lower case. It returns the zero spec if the plan has none.
func peer[P any](peers *kind.Peers, id string) P {
	want, known := kind.Peer[P](peers, id)
	if !known {
		want, _ = kind.Peer[P](peers, strings.ToLower(id))
	}
	return want
}
