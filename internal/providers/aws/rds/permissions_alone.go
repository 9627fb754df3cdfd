package rds

import (
	"cmp"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const typeInstanceSnapshot = "snapshot"

type (
	aloneSubject = kind.Subject[instanceSpec]
	aloneRule    = kind.Rule[instanceSpec]
)

func alonePermissions() kind.Permissions[instanceSpec] {
	return kind.Permissions[instanceSpec]{
		Rules:     slices.Concat(aloneReads(), aloneCreates(), aloneChanges(), aloneOrderRules(), aloneDependencies(), commonRules[instanceSpec](typeInstance)),
		Snapshots: func(s aloneSubject) []string { return append(aloneSnapshots(s), labelledNames(s.ID)...) },
	}
}

func aloneSnapshots(s aloneSubject) []string {
	return snapshotNames(s.ID, s.Want.FinalDBSnapshotIdentifier)
}

func sourceInstanceSnapshot(s aloneSubject) []kind.Resource {
	return named(s.At, typeInstanceSnapshot, value(value(s.Want.RestoreFrom).Snapshot).SnapshotIdentifier)
}

func aloneReads() []aloneRule {
	return []aloneRule{
		// Before a create, every region is searched for an earlier instance of the object.
		{For: kind.ToPlan | kind.ToList, Actions: []string{"rds:DescribeDBInstances"}, On: func(s aloneSubject) []kind.Resource {
			return aws.Resources(aws.EveryRegionARN(s.At, "rds", typeInstance+":"+kind.AnyText))
		}},
		{
			For: kind.ToPlan, On: kind.Everything[instanceSpec],
			Actions: []string{"rds:DescribeDBEngineVersions", "rds:DescribeEvents", "rds:DescribeOrderableDBInstanceOptions", "rds:DescribeSourceRegions"},
		},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBSnapshots"}, When: "For a stand-alone instance", On: func(s aloneSubject) []kind.Resource {
			return append(named(s.At, typeInstanceSnapshot, aloneSnapshots(s)...), sourceInstanceSnapshot(s)...)
		}},
		{
			For: kind.ToPlan, Actions: []string{"rds:DescribeDBParameterGroups"}, When: "With `dbParameterGroupName` or `allowMajorVersionUpgrade`",
			On: kind.If(func(p instanceSpec) bool {
				return p.DBParameterGroupName != nil || value(p.AllowMajorVersionUpgrade)
			}, every[instanceSpec](typeInstanceGroup)),
		},
		aliasRule(instanceKeys),
		{
			For: kind.ToPlan, Actions: []string{"iam:GetRole"}, When: "In a namespace, to see who owns the role in `domainIAMRoleName`",
			On: func(s aloneSubject) []kind.Resource {
				if !s.Namespaced {
					return nil
				}
				return aws.Principals(s.At, "role", value(s.Want.DomainIAMRoleName))
			},
		},
	}
}

// instanceAndGroups is what every call that makes an instance is checked against.
func instanceAndGroups(s aloneSubject) []kind.Resource {
	parameters, subnets, options := defaultGroups, "default", defaultOptionGroups
	if isCopy(s.Want) {
		// A copy may start with its source's groups, which the files need not show.
		parameters, subnets, options = kind.AnyText, kind.AnyText, kind.AnyText
	}
	return slices.Concat(named(s.At, typeInstance, s.ID),
		named(s.At, typeInstanceGroup, parameters, value(s.Want.DBParameterGroupName)),
		named(s.At, typeSubnetGroup, cmp.Or(value(s.Want.DBSubnetGroupName), subnets)),
		named(s.At, typeOptionGroup, options, value(s.Want.OptionGroupName)))
}

func aloneCreates() []aloneRule {
	return []aloneRule{
		{
			For: kind.ToCreate, Actions: []string{"rds:CreateDBInstance"}, When: "Without `restoreFrom` and `sourceDBInstanceID`",
			On: kind.If(func(p instanceSpec) bool { return !isCopy(p) }, instanceAndGroups),
		},
		{
			For: kind.ToCreate, Actions: []string{"rds:CreateDBInstanceReadReplica"}, When: "With `sourceDBInstanceID`",
			On: kind.If(replicates, func(s aloneSubject) []kind.Resource {
				return append(instanceAndGroups(s), named(s.At, typeInstance, cmp.Or(value(s.Want.SourceDBInstanceID), kind.AnyText))...)
			}),
		},
		{
			For: kind.ToCreate, Actions: []string{"rds:RestoreDBInstanceFromDBSnapshot"}, When: "With `restoreFrom.snapshot`",
			On: kind.If(func(p instanceSpec) bool { return value(p.RestoreFrom).Snapshot != nil }, func(s aloneSubject) []kind.Resource {
				return append(instanceAndGroups(s), sourceInstanceSnapshot(s)...)
			}),
		},
		{
			For: kind.ToCreate, Actions: []string{"rds:RestoreDBInstanceToPointInTime"}, When: "With `restoreFrom.pointInTime`",
			On: kind.If(func(p instanceSpec) bool { return value(p.RestoreFrom).PointInTime != nil }, func(s aloneSubject) []kind.Resource {
				if source := s.Want.RestoreFrom.PointInTime.SourceDBInstanceIdentifier; source != "" {
					return append(instanceAndGroups(s), named(s.At, typeInstance, source)...)
				}
				// A resource id tells the name of neither the instance nor its backup.
				return slices.Concat(instanceAndGroups(s), named(s.At, typeInstance, kind.AnyText), named(s.At, "auto-backup", kind.AnyText))
			}),
		},
	}
}

func aloneChanges() []aloneRule {
	self := own[instanceSpec](typeInstance)
	return []aloneRule{
		{For: kind.ToUpdate, Actions: []string{"rds:ModifyDBInstance"}, On: func(s aloneSubject) []kind.Resource {
			return slices.Concat(self(s), named(s.At, typeInstanceGroup, value(s.Want.DBParameterGroupName)), named(s.At, typeOptionGroup, value(s.Want.OptionGroupName)))
		}},
		{For: kind.ToDelete, Actions: []string{"rds:DeleteDBInstance"}, On: self},
		{
			For: kind.ToDelete, Actions: []string{"rds:CreateDBSnapshot", "rds:AddTagsToResource"}, When: "For a stand-alone instance without `skipFinalSnapshot`",
			On: kind.If(func(p instanceSpec) bool { return !value(p.SkipFinalSnapshot) }, func(s aloneSubject) []kind.Resource {
				names := aloneSnapshots(s)
				return append(self(s), named(s.At, typeInstanceSnapshot, names[len(names)-1])...)
			}),
		},
	}
}

// aloneDependencies are what RDS itself does with the caller's rights.
func aloneDependencies() []aloneRule {
	const sending = kind.ToCreate | kind.ToUpdate
	return append([]aloneRule{
		{
			For: sending, Actions: []string{"iam:PassRole"}, When: "With `monitoringRoleARN` or `domainIAMRoleName`",
			On: func(s aloneSubject) []kind.Resource {
				return aws.Principals(s.At, "role", value(s.Want.MonitoringRoleARN), value(s.Want.DomainIAMRoleName))
			},
		},
		{
			For: sending, Actions: []string{"kms:CreateGrant", "kms:DescribeKey"}, When: "With `kmsKeyID` or `performanceInsightsKMSKeyID`",
			On: func(s aloneSubject) []kind.Resource {
				return aws.KMSKeys(s.At, value(s.Want.KMSKeyID), value(s.Want.PerformanceInsightsKMSKeyID))
			},
		},
		sourceKeyRule(isCopy),
	}, managedPasswordRules(typeInstance, func(p instanceSpec) (*bool, *string) { return p.ManageMasterUserPassword, p.MasterUserSecretKMSKeyID })...)
}
