package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// The types of resource, as ARNs spell them.
const (
	typeCluster       = "cluster"
	typeInstance      = "db"
	typeSnapshot      = "cluster-snapshot"
	typeSubnetGroup   = "subgrp"
	typeClusterGroup  = "cluster-pg"
	typeInstanceGroup = "pg"
	typeOptionGroup   = "og"

	defaultGroups       = "default." + kind.AnyText
	defaultOptionGroups = "default:" + kind.AnyText
)

// named returns the resources of one type with some names or ARNs, less the empty ones.
func named(at kind.Location, resourceType string, names ...string) (all []kind.Resource) {
	for _, name := range names {
		if name != "" && !arn.IsARN(name) {
			// RDS stores names in lower case. ToLower would spoil a wildcard.
			known := strings.TrimSuffix(name, kind.AnyText)
			name = aws.ARN(at, "rds", resourceType+":"+strings.ToLower(known)+name[len(known):])
		}
		all = append(all, aws.Resources(name)...)
	}
	return all
}

func own[P any](resourceType string) func(kind.Subject[P]) []kind.Resource {
	return func(s kind.Subject[P]) []kind.Resource { return named(s.At, resourceType, s.ID) }
}

// every is for a list, which RDS checks against the name "*".
func every[P any](resourceType string) func(kind.Subject[P]) []kind.Resource {
	return func(s kind.Subject[P]) []kind.Resource { return named(s.At, resourceType, kind.AnyText) }
}

// commonRules are those of every kind. The mark is a tag, so even a create or a deletion writes tags.
func commonRules[P any](resourceType string) []kind.Rule[P] {
	return []kind.Rule[P]{
		{For: kind.ToWrite, Actions: []string{"rds:AddTagsToResource", "rds:RemoveTagsFromResource"}, On: own[P](resourceType)},
		{For: kind.ToList, Actions: []string{"rds:DescribeSourceRegions"}, On: kind.Everything[P]},
		linkedRoleRule[P](),
	}
}

func linkedRoleRule[P any]() kind.Rule[P] {
	return kind.Rule[P]{
		For: kind.ToCreate, Actions: []string{"iam:CreateServiceLinkedRole"}, When: "For an account's first RDS resource",
		On: func(s kind.Subject[P]) []kind.Resource {
			return aws.Resources(aws.GlobalARN(s.At, "iam", "role/aws-service-role/rds.amazonaws.com/AWSServiceRoleForRDS"))
		},
	}
}

func subnetGroupPermissions() kind.Permissions[subnetGroupSpec] {
	group := own[subnetGroupSpec](typeSubnetGroup)
	return kind.Permissions[subnetGroupSpec]{Rules: append([]kind.Rule[subnetGroupSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeDBSubnetGroups", "rds:ListTagsForResource"}, On: group},
		{For: kind.ToWatch, Actions: []string{"rds:DescribeDBSubnetGroups"}, On: every[subnetGroupSpec](typeSubnetGroup)},
		aws.TagListRule[subnetGroupSpec](),
		{For: kind.ToCreate, Actions: []string{"rds:CreateDBSubnetGroup"}, On: group},
		{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBSubnetGroup"}, On: group},
		{For: kind.ToDelete, Actions: []string{"rds:DeleteDBSubnetGroup"}, On: group},
		{For: kind.ToDelete, Actions: []string{"rds:DescribeDBClusters"}, On: every[subnetGroupSpec](typeCluster)},
		{For: kind.ToDelete, Actions: []string{"rds:DescribeDBInstances"}, On: every[subnetGroupSpec](typeInstance)},
	}, commonRules[subnetGroupSpec](typeSubnetGroup)...)}
}

// groupPermissions serves both kinds of parameter group, whose actions differ by the word Cluster.
func groupPermissions[P groupParameters](noun aws.Noun) kind.Permissions[P] {
	word, resourceType, users, userType := "DB", typeInstanceGroup, "rds:DescribeDBInstances", typeInstance
	if noun.Name == clusterGroupNoun.Name {
		word, resourceType, users, userType = "DBCluster", typeClusterGroup, "rds:DescribeDBClusters", typeCluster
	}
	group, action := own[P](resourceType), func(verb string) string { return "rds:" + verb + word + "ParameterGroup" }
	return kind.Permissions[P]{Rules: append([]kind.Rule[P]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{action("Describe") + "s", "rds:Describe" + word + "Parameters", "rds:ListTagsForResource"}, On: group},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBEngineVersions"}, On: kind.Everything[P]},
		{For: kind.ToWatch, Actions: []string{action("Describe") + "s"}, On: every[P](resourceType)},
		aws.TagListRule[P](),
		{For: kind.ToCreate, Actions: []string{action("Create")}, On: group},
		{For: kind.ToUpdate, Actions: []string{action("Modify"), action("Reset")}, On: group},
		{For: kind.ToDelete, Actions: []string{action("Delete")}, On: group},
		{For: kind.ToDelete, Actions: []string{users}, On: every[P](userType)},
	}, commonRules[P](resourceType)...)}
}

func memberPermissions() kind.Permissions[instanceSpec] {
	type subject = kind.Subject[instanceSpec]
	self := own[instanceSpec](typeInstance)
	return kind.Permissions[instanceSpec]{Rules: append([]kind.Rule[instanceSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeDBInstances"}, On: every[instanceSpec](typeInstance)},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusters"}, When: "For a member of a cluster", On: every[instanceSpec](typeCluster)},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBEngineVersions", "rds:DescribeEvents", "rds:DescribeOrderableDBInstanceOptions"}, On: kind.Everything[instanceSpec]},
		{
			For: kind.ToPlan, Actions: []string{"rds:DescribeDBParameterGroups"}, When: "With `dbParameterGroupName`",
			On: kind.If(func(p instanceSpec) bool { return p.DBParameterGroupName != nil }, every[instanceSpec](typeInstanceGroup)),
		},
		aliasRule(instanceKeys),
		{For: kind.ToCreate, Actions: []string{"rds:CreateDBInstance"}, On: func(s subject) []kind.Resource {
			return slices.Concat(self(s),
				named(s.At, typeCluster, cmp.Or(value(s.Want.DBClusterIdentifier), kind.AnyText)),
				named(s.At, typeInstanceGroup, cmp.Or(value(s.Want.DBParameterGroupName), defaultGroups)),
				// A member has its cluster's subnet group, and can have no other.
				named(s.At, typeSubnetGroup, cmp.Or(value(s.Want.DBSubnetGroupName), kind.AnyText)),
				named(s.At, typeOptionGroup, defaultOptionGroups))
		}},
		{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBInstance"}, On: func(s subject) []kind.Resource {
			return append(self(s), named(s.At, typeInstanceGroup, value(s.Want.DBParameterGroupName))...)
		}},
		{For: kind.ToUpdate, Actions: []string{"rds:FailoverDBCluster"}, When: "For a rolling change of the writer", On: func(s subject) []kind.Resource {
			return append(named(s.At, typeCluster, cmp.Or(value(s.Want.DBClusterIdentifier), kind.AnyText)), every[instanceSpec](typeInstance)(s)...)
		}},
		{For: kind.ToUpdate, Actions: []string{"rds:RebootDBInstance"}, When: "For `trimtab restart`", On: self},
		{For: kind.ToDelete, Actions: []string{"rds:DeleteDBInstance"}, On: self},
		{
			For: kind.ToDelete, Actions: []string{"rds:PromoteReadReplicaDBCluster"}, When: "For the last member of a replica that is deleted too",
			On: func(s subject) []kind.Resource {
				return named(s.At, typeCluster, cmp.Or(value(s.Want.DBClusterIdentifier), kind.AnyText))
			},
		},
		{
			For: kind.ToCreate | kind.ToUpdate, Actions: []string{"iam:PassRole"}, When: "With `monitoringRoleARN`",
			On: func(s subject) []kind.Resource { return aws.Principals(s.At, "role", value(s.Want.MonitoringRoleARN)) },
		},
		{
			For: kind.ToCreate | kind.ToUpdate, Actions: []string{"kms:CreateGrant", "kms:DescribeKey"}, When: "With `kmsKeyID` or `performanceInsightsKMSKeyID`",
			On: func(s subject) []kind.Resource {
				return aws.KMSKeys(s.At, value(s.Want.KMSKeyID), value(s.Want.PerformanceInsightsKMSKeyID))
			},
		},
	}, commonRules[instanceSpec](typeInstance)...)}
}
