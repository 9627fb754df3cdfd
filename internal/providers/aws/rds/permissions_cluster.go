package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	clusterSubject = kind.Subject[clusterSpec]
	clusterRule    = kind.Rule[clusterSpec]
)

func clusterPermissions() kind.Permissions[clusterSpec] {
	return kind.Permissions[clusterSpec]{
		Rules:   slices.Concat(clusterReads(), clusterCreates(), clusterChanges(), clusterOrderRules(), clusterDependencies(), commonRules[clusterSpec](typeCluster)),
		Address: func(s clusterSubject) string { return ownCluster(s)[0].Name },
		Snapshots: func(s clusterSubject) []string {
			names := append(finalSnapshots(s), labelledNames(s.ID)...)
			if source := value(s.Want.RestoreFrom).Snapshot; source != nil && !clusterPassword(s.Want).Managed() {
				names = append(names, source.SnapshotIdentifier[strings.LastIndex(source.SnapshotIdentifier, ":")+1:])
			}
			return names
		},
	}
}

func ownCluster(s clusterSubject) []kind.Resource { return named(s.At, typeCluster, s.ID) }

func finalSnapshots(s clusterSubject) []string {
	return snapshotNames(s.ID, s.Want.FinalDBSnapshotIdentifier)
}

func sourceSnapshot(s clusterSubject) []kind.Resource {
	return named(s.At, typeSnapshot, value(value(s.Want.RestoreFrom).Snapshot).SnapshotIdentifier)
}

func globalDatabase(s clusterSubject) []kind.Resource {
	if s.Want.GlobalClusterIdentifier == nil {
		return nil
	}
	return globalNamed(s.At, *s.Want.GlobalClusterIdentifier)
}

// lentRoles are those with whose rights the database can reach other services.
func lentRoles(want clusterSpec) []string {
	roles := []string{value(want.DomainIAMRoleName), value(value(want.RestoreFrom).S3).IngestionRoleARN}
	for _, role := range want.AssociatedRoles {
		roles = append(roles, role.RoleARN)
	}
	return roles
}

func clusterReads() []clusterRule {
	return []clusterRule{
		// Before a create, every region is searched for an earlier cluster of the object.
		{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeDBClusters"}, On: func(s clusterSubject) []kind.Resource {
			return aws.Resources(aws.EveryRegionARN(s.At, "rds", typeCluster+":"+kind.AnyText))
		}},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBEngineVersions", "rds:DescribeEvents", "rds:DescribeSourceRegions"}, On: kind.Everything[clusterSpec]},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBInstances"}, On: func(s clusterSubject) []kind.Resource {
			all := named(s.At, typeInstance, kind.AnyText)
			if source := value(s.Want.ReplicationSourceIdentifier); replicatedInstance(source).ID != "" {
				all = append(all, aws.Resources(source)...)
			}
			return all
		}},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusterSnapshots"}, On: both(every[clusterSpec](typeSnapshot), sourceSnapshot)},
		{
			For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusterParameterGroups"}, When: "With `dbClusterParameterGroupName` or `allowMajorVersionUpgrade`",
			On: kind.If(func(p clusterSpec) bool {
				return p.DBClusterParameterGroupName != nil || value(p.AllowMajorVersionUpgrade)
			}, every[clusterSpec](typeClusterGroup)),
		},
		{
			For: kind.ToPlan, Actions: []string{"rds:DescribeDBParameterGroups"}, When: "With `dbInstanceParameterGroupName`",
			On: kind.If(func(p clusterSpec) bool { return p.DBInstanceParameterGroupName != nil }, every[clusterSpec](typeInstanceGroup)),
		},
		{
			For: kind.ToPlan, Actions: []string{"rds:DescribeOrderableDBInstanceOptions"}, When: "With `dbClusterInstanceClass`",
			On: kind.If(func(p clusterSpec) bool { return p.DBClusterInstanceClass != nil }, kind.Everything[clusterSpec]),
		},
		aliasRule(clusterKeys),
		{
			For: kind.ToPlan, Actions: []string{"iam:GetRole"}, When: "In a namespace, to see who owns a role that the cluster acts with",
			On: func(s clusterSubject) []kind.Resource {
				if !s.Namespaced {
					return nil
				}
				return aws.Principals(s.At, "role", lentRoles(s.Want)...)
			},
		},
	}
}

// clusterAndGroups is what every call that makes a cluster is checked against: the cluster and its groups.
func clusterAndGroups(s clusterSubject) []kind.Resource {
	return slices.Concat(ownCluster(s),
		named(s.At, typeClusterGroup, cmp.Or(value(s.Want.DBClusterParameterGroupName), defaultGroups)),
		named(s.At, typeSubnetGroup, cmp.Or(value(s.Want.DBSubnetGroupName), "default")),
		named(s.At, typeOptionGroup, defaultOptionGroups))
}

func clusterCreates() []clusterRule {
	return []clusterRule{
		{
			For: kind.ToCreate, Actions: []string{"rds:CreateDBCluster"}, When: "Without `restoreFrom`",
			On: kind.If(func(p clusterSpec) bool { return p.RestoreFrom == nil }, func(s clusterSubject) []kind.Resource {
				return slices.Concat(clusterAndGroups(s), globalDatabase(s), named(s.At, typeCluster, value(s.Want.ReplicationSourceIdentifier)))
			}),
		},
		{
			For: kind.ToCreate, Actions: []string{"rds:RestoreDBClusterFromSnapshot"}, When: "With `restoreFrom.snapshot`",
			On: kind.If(func(p clusterSpec) bool { return value(p.RestoreFrom).Snapshot != nil }, func(s clusterSubject) []kind.Resource {
				return append(clusterAndGroups(s), sourceSnapshot(s)...)
			}),
		},
		{
			For: kind.ToCreate, Actions: []string{"rds:RestoreDBClusterToPointInTime"}, When: "With `restoreFrom.pointInTime`",
			On: kind.If(func(p clusterSpec) bool { return value(p.RestoreFrom).PointInTime != nil }, func(s clusterSubject) []kind.Resource {
				if source := value(s.Want.RestoreFrom.PointInTime.SourceDBClusterIdentifier); source != "" {
					return append(clusterAndGroups(s), named(s.At, typeCluster, source)...)
				}
				// A resource id tells the name of neither the cluster nor its backup.
				return slices.Concat(clusterAndGroups(s), named(s.At, typeCluster, kind.AnyText), named(s.At, "cluster-auto-backup", kind.AnyText))
			}),
		},
		{
			For: kind.ToCreate, Actions: []string{"rds:RestoreDBClusterFromS3"}, When: "With `restoreFrom.s3`",
			On: kind.If(func(p clusterSpec) bool { return value(p.RestoreFrom).S3 != nil }, clusterAndGroups),
		},
	}
}

func clusterChanges() []clusterRule {
	finalSnapshot := kind.If(func(p clusterSpec) bool { return !value(p.SkipFinalSnapshot) }, func(s clusterSubject) []kind.Resource {
		names := finalSnapshots(s)
		return append(ownCluster(s), named(s.At, typeSnapshot, names[len(names)-1])...)
	})
	return []clusterRule{
		{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBCluster"}, On: func(s clusterSubject) []kind.Resource {
			return slices.Concat(ownCluster(s), named(s.At, typeClusterGroup, value(s.Want.DBClusterParameterGroupName)),
				named(s.At, typeInstanceGroup, value(s.Want.DBInstanceParameterGroupName)))
		}},
		{
			For: kind.ToUpdate, Actions: []string{"rds:EnableHttpEndpoint"}, When: "With `enableHTTPEndpoint: true`",
			On: kind.If(func(p clusterSpec) bool { return value(p.EnableHTTPEndpoint) }, ownCluster),
		},
		{
			For: kind.ToUpdate, Actions: []string{"rds:DisableHttpEndpoint"}, When: "With `enableHTTPEndpoint: false`",
			On: kind.If(func(p clusterSpec) bool { return switchedOff(p.EnableHTTPEndpoint) }, ownCluster),
		},
		{
			For: kind.ToUpdate, Actions: []string{"rds:AddRoleToDBCluster", "rds:RemoveRoleFromDBCluster"}, When: "With `associatedRoles`",
			On: kind.If(func(p clusterSpec) bool { return p.AssociatedRoles != nil }, ownCluster),
		},
		{For: kind.ToDelete, Actions: []string{"rds:DeleteDBCluster"}, On: func(s clusterSubject) []kind.Resource {
			return append(ownCluster(s), finalSnapshot(s)...)
		}},
		{For: kind.ToDelete, Actions: []string{"rds:CreateDBClusterSnapshot", "rds:AddTagsToResource"}, When: "Without `skipFinalSnapshot`", On: finalSnapshot},
	}
}

// clusterDependencies are what RDS itself does with the caller's rights.
func clusterDependencies() []clusterRule {
	const sending, multiAZ = kind.ToCreate | kind.ToUpdate, "For a Multi-AZ cluster, whose instances RDS manages"
	instances := kind.If(func(p clusterSpec) bool { return !isAurora(p.Engine) }, func(s clusterSubject) []kind.Resource {
		return named(s.At, typeInstance, s.ID+"-instance-"+kind.AnyText)
	})
	return append([]clusterRule{
		{For: kind.ToCreate, Actions: []string{"rds:CreateDBInstance"}, When: multiAZ, On: instances},
		{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBInstance"}, When: multiAZ, On: instances},
		{For: kind.ToDelete, Actions: []string{"rds:DeleteDBInstance"}, When: multiAZ, On: instances},
		{
			For: sending, Actions: []string{"iam:PassRole"}, When: "With `monitoringRoleARN`, `associatedRoles`, `domainIAMRoleName` or `restoreFrom.s3`",
			On: func(s clusterSubject) []kind.Resource {
				return aws.Principals(s.At, "role", append(lentRoles(s.Want), value(s.Want.MonitoringRoleARN))...)
			},
		},
		{
			For: sending, Actions: []string{"kms:CreateGrant", "kms:DescribeKey"}, When: "With `kmsKeyID` or `performanceInsightsKMSKeyID`",
			On: func(s clusterSubject) []kind.Resource {
				return aws.KMSKeys(s.At, value(s.Want.KMSKeyID), value(s.Want.PerformanceInsightsKMSKeyID))
			},
		},
		sourceKeyRule(func(p clusterSpec) bool { return restoresUsers(p) || isReplica(p) }),
	}, managedPasswordRules(typeCluster, func(p clusterSpec) (*bool, *string) { return p.ManageMasterUserPassword, p.MasterUserSecretKMSKeyID })...)
}
