package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// This file holds the permissions of rolls and requests, and of the kinds for snapshots, global databases and autoscaling.

const typeGlobal = "global-cluster"

func everywhere[P any](resourceType string) func(kind.Subject[P]) []kind.Resource {
	return func(s kind.Subject[P]) []kind.Resource {
		return aws.Resources(aws.EveryRegionARN(s.At, "rds", resourceType+":"+kind.AnyText))
	}
}

func globalNamed(at kind.Location, id string) []kind.Resource {
	if id != kind.AnyText {
		id = strings.ToLower(id)
	}
	return aws.Resources(aws.GlobalARN(at, "rds", typeGlobal+":"+id))
}

// both returns the resources of two rules.
func both[P any](a, b func(kind.Subject[P]) []kind.Resource) func(kind.Subject[P]) []kind.Resource {
	return func(s kind.Subject[P]) []kind.Resource { return slices.Concat(a(s), b(s)) }
}

// snapshotRules are for the snapshots that a database takes on request, and before a major upgrade.
func snapshotRules[P any](word, ownType, snapshotType string) []kind.Rule[P] {
	taken := func(s kind.Subject[P]) []kind.Resource { return named(s.At, snapshotType, labelledNames(s.ID)...) }
	const when = "For `trimtab snapshot`, and before a major upgrade"
	return []kind.Rule[P]{
		{For: kind.ToPlan, Actions: []string{"rds:Describe" + word + "Snapshots"}, When: when, On: both(own[P](ownType), every[P](snapshotType))},
		{For: kind.ToUpdate, Actions: []string{"rds:Create" + word + "Snapshot", "rds:AddTagsToResource"}, When: when, On: both(own[P](ownType), taken)},
	}
}

func clusterOrderRules() []clusterRule {
	anyGlobal := func(s clusterSubject) []kind.Resource {
		return globalNamed(s.At, cmp.Or(value(s.Want.GlobalClusterIdentifier), kind.AnyText))
	}
	return append(snapshotRules[clusterSpec]("DBCluster", typeCluster, typeSnapshot), []clusterRule{
		{For: kind.ToPlan, Actions: []string{"rds:DescribeGlobalClusters"}, When: "For a cluster of a global database", On: anyGlobal},
		{For: kind.ToUpdate, Actions: []string{"rds:FailoverDBCluster"}, When: "For `trimtab failover` and `restart`", On: both(ownCluster, every[clusterSpec](typeInstance))},
		{
			For: kind.ToUpdate, Actions: []string{"rds:RebootDBCluster"}, When: "For `trimtab restart` of a Multi-AZ cluster",
			On: kind.If(func(p clusterSpec) bool { return !isAurora(p.Engine) }, ownCluster),
		},
		{For: kind.ToUpdate, Actions: []string{"rds:PromoteReadReplicaDBCluster"}, When: "For `trimtab promote`", On: ownCluster},
		{
			For: kind.ToUpdate | kind.ToDelete, Actions: []string{"rds:RemoveFromGlobalCluster"}, When: "To promote or delete a cluster of a global database",
			On: both(ownCluster, anyGlobal),
		},
	}...)
}

// turnRule allows only the one tag, since others say who owns an instance.
func turnRule[P any](when string, on func(kind.Subject[P]) []kind.Resource) kind.Rule[P] {
	return kind.Rule[P]{
		For: kind.ToUpdate, Actions: []string{"rds:AddTagsToResource", "rds:RemoveTagsFromResource"}, When: when,
		On: func(s kind.Subject[P]) []kind.Resource {
			resources := on(s)
			for i := range resources {
				resources[i].Only = kind.Condition{Operator: "ForAllValues:StringEquals", Key: "aws:TagKeys", Value: tagTurn}
			}
			return resources
		},
	}
}

func aloneOrderRules() []aloneRule {
	self := own[instanceSpec](typeInstance)
	return append(snapshotRules[instanceSpec]("DB", typeInstance, typeInstanceSnapshot),
		aloneRule{For: kind.ToUpdate, Actions: []string{"rds:RebootDBInstance"}, When: "For `trimtab restart`, and `failover` of a stand-alone instance", On: self},
		aloneRule{For: kind.ToUpdate, Actions: []string{"rds:PromoteReadReplica"}, When: "For `trimtab promote`", On: self})
}

func snapshotPermissions() kind.Permissions[snapshotSpec] {
	type subject = kind.Subject[snapshotSpec]
	self := own[snapshotSpec](typeSnapshot)
	copies := func(p snapshotSpec) bool { return p.SourceDBClusterSnapshotIdentifier != nil }
	source := func(s subject) []kind.Resource {
		return slices.Concat(named(s.At, typeSnapshot, value(s.Want.SourceDBClusterSnapshotIdentifier)), named(s.At, typeCluster, value(s.Want.DBClusterIdentifier)))
	}
	return kind.Permissions[snapshotSpec]{
		Address: func(s subject) string { return self(s)[0].Name },
		Rules: []kind.Rule[snapshotSpec]{
			{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeDBClusterSnapshots", "rds:DescribeDBClusterSnapshotAttributes"}, On: both(every[snapshotSpec](typeSnapshot), source)},
			{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusters"}, On: everywhere[snapshotSpec](typeCluster)},
			{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeSourceRegions"}, On: kind.Everything[snapshotSpec]},
			aliasRule(snapshotKeys),
			{For: kind.ToCreate, Actions: []string{"rds:CreateDBClusterSnapshot"}, When: "With `dbClusterIdentifier`", On: kind.If(func(p snapshotSpec) bool { return !copies(p) }, both(self, source))},
			{For: kind.ToCreate, Actions: []string{"rds:CopyDBClusterSnapshot"}, When: "For a copy", On: kind.If(copies, both(self, source))},
			{
				For: kind.ToCreate, Actions: []string{"kms:CreateGrant", "kms:DescribeKey"}, When: "With `kmsKeyID`",
				On: func(s subject) []kind.Resource { return aws.KMSKeys(s.At, value(s.Want.KMSKeyID)) },
			},
			sourceKeyRule(copies),
			{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBClusterSnapshotAttribute"}, On: self},
			{For: kind.ToWrite, Actions: []string{"rds:AddTagsToResource", "rds:RemoveTagsFromResource"}, On: self},
			{For: kind.ToDelete, Actions: []string{"rds:DeleteDBClusterSnapshot"}, When: "With `deleteSnapshot`", On: self},
		},
	}
}

func globalPermissions() kind.Permissions[globalSpec] {
	type subject = kind.Subject[globalSpec]
	self, clusters := func(s subject) []kind.Resource { return globalNamed(s.At, s.ID) }, everywhere[globalSpec](typeCluster)
	source := func(s subject) []kind.Resource { return aws.Resources(value(s.Want.SourceDBClusterIdentifier)) }
	upgrades := func(p globalSpec) bool { return p.EngineVersion != nil }
	major := func(p globalSpec) bool { return value(p.AllowMajorVersionUpgrade) }
	before := func(s subject) []kind.Resource {
		return aws.Resources(aws.EveryRegionARN(s.At, "rds", typeSnapshot+":"+kind.AnyText+"-before-"+kind.AnyText))
	}
	return kind.Permissions[globalSpec]{
		Snapshots: func(s subject) []string {
			if !major(s.Want) {
				return nil
			}
			return []string{kind.AnyText} // They are named after whichever cluster is the primary.
		},
		Rules: []kind.Rule[globalSpec]{
			{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeGlobalClusters"}, On: func(s subject) []kind.Resource { return globalNamed(s.At, kind.AnyText) }},
			{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusters"}, On: clusters},
			{For: kind.ToCreate, Actions: []string{"rds:CreateGlobalCluster"}, On: both(self, source)},
			linkedRoleRule[globalSpec](),
			{For: kind.ToWrite, Actions: []string{"rds:AddTagsToResource", "rds:RemoveTagsFromResource"}, On: self},
			{For: kind.ToUpdate, Actions: []string{"rds:ModifyGlobalCluster"}, On: self},
			{For: kind.ToUpdate, Actions: []string{"rds:SwitchoverGlobalCluster", "rds:FailoverGlobalCluster"}, When: "For `trimtab failover`", On: both(self, clusters)},
			{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBCluster"}, When: "With `engineVersion`, for a minor upgrade", On: kind.If(upgrades, clusters)},
			{For: kind.ToUpdate, Actions: []string{"rds:DescribeEvents"}, When: "With `engineVersion`", On: kind.If(upgrades, kind.Everything[globalSpec])},
			{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusterSnapshots"}, When: "With `allowMajorVersionUpgrade`", On: kind.If(major, both(clusters, everywhere[globalSpec](typeSnapshot)))},
			{For: kind.ToUpdate, Actions: []string{"rds:CreateDBClusterSnapshot"}, When: "With `allowMajorVersionUpgrade`", On: kind.If(major, both(clusters, before))},
			{For: kind.ToUpdate, Actions: []string{"rds:AddTagsToResource"}, When: "With `allowMajorVersionUpgrade`", On: kind.If(major, before)},
			{For: kind.ToDelete, Actions: []string{"rds:DeleteGlobalCluster"}, On: self},
			{
				For: kind.ToDelete, Actions: []string{"rds:RemoveFromGlobalCluster"}, When: "With `sourceDBClusterIdentifier`",
				On: kind.If(func(p globalSpec) bool { return p.SourceDBClusterIdentifier != nil }, both(self, source)),
			},
		},
	}
}

func scalerPermissions() kind.Permissions[scalerSpec] {
	type subject = kind.Subject[scalerSpec]
	const service = "application-autoscaling"
	actions := func(names ...string) []string {
		for i, name := range names {
			names[i] = service + ":" + name
		}
		return names
	}
	// AWS chooses a target's id, and nothing in its ARN tells the cluster.
	targets := func(s subject) []kind.Resource {
		return aws.Resources(aws.ARN(s.At, service, "scalable-target/"+kind.AnyText))
	}
	added := func(s subject) []kind.Resource { return named(s.At, typeInstance, scaledPrefix+kind.AnyText) }
	return kind.Permissions[scalerSpec]{Rules: []kind.Rule[scalerSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: actions("DescribeScalableTargets", "DescribeScalingPolicies"), On: kind.Everything[scalerSpec]},
		{For: kind.ToPlan | kind.ToList, Actions: actions("ListTagsForResource"), On: targets},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeDBInstances"}, On: every[scalerSpec](typeInstance)},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusters"}, On: every[scalerSpec](typeCluster)},
		{For: kind.ToList, Actions: []string{"rds:DescribeSourceRegions"}, On: kind.Everything[scalerSpec]},
		{For: kind.ToWrite, Actions: actions("RegisterScalableTarget", "TagResource", "UntagResource"), On: targets},
		{For: kind.ToCreate, Actions: []string{"iam:CreateServiceLinkedRole"}, When: "For an account's first autoscaler", On: func(s subject) []kind.Resource {
			return aws.Resources(aws.GlobalARN(s.At, "iam", "role/aws-service-role/rds.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_RDSCluster"))
		}},
		{For: kind.ToUpdate, Actions: actions("PutScalingPolicy", "DeleteScalingPolicy"), On: targets},
		{For: kind.ToDelete, Actions: actions("DeregisterScalableTarget"), On: targets},
		{For: kind.ToDelete, Actions: []string{"rds:DeleteDBInstance"}, On: added},
		{For: kind.ToUpdate, Actions: []string{"rds:RebootDBInstance"}, When: "For `trimtab restart` of its cluster", On: added},
		turnRule("For `trimtab restart`, to tag the reader whose turn it is", added),
	}}
}
