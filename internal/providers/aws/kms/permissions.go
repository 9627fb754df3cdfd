package kms

import (
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

func everyKey[P any](s kind.Subject[P]) []kind.Resource { return aws.KMSKeys(s.At, kind.AnyText) }

func keyPermissions() kind.Permissions[keySpec] {
	// Unless the files give the id, this is every key of the region.
	key := func(s kind.Subject[keySpec]) []kind.Resource { return aws.KMSKeys(s.At, s.ID) }
	databases := func(types ...string) func(kind.Subject[keySpec]) []kind.Resource {
		return func(s kind.Subject[keySpec]) (all []kind.Resource) {
			for _, arnType := range types {
				all = append(all, aws.Resources(aws.ARN(s.At, "rds", arnType+":"+kind.AnyText))...)
			}
			return all
		}
	}
	// The plan of a deletion asks what needs the key.
	const checking, needs = kind.ToPlan | kind.ToDelete, "To see what needs the key"
	return kind.Permissions[keySpec]{Rules: []kind.Rule[keySpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"kms:ListKeys"}, On: kind.Everything[keySpec]},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"kms:DescribeKey", "kms:ListResourceTags"}, On: everyKey[keySpec]},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"kms:GetKeyPolicy", "kms:GetKeyRotationStatus"}, On: key},
		aws.TagListRule[keySpec](),
		{For: kind.ToCreate, Actions: []string{"kms:CreateKey"}, On: kind.Everything[keySpec]},
		{For: kind.ToCreate | kind.ToUpdate, Actions: []string{"kms:CancelKeyDeletion", "kms:EnableKey"}, On: key},
		{
			For: kind.ToCreate | kind.ToUpdate, Actions: []string{"kms:DisableKey"}, When: "With `enabled: false`",
			On: kind.If(func(p keySpec) bool { return p.Enabled != nil && !*p.Enabled }, key),
		},
		{
			For: kind.ToCreate | kind.ToUpdate, Actions: []string{"kms:DisableKeyRotation", "kms:EnableKeyRotation"}, When: "With `enableKeyRotation`",
			On: kind.If(func(p keySpec) bool { return p.EnableKeyRotation != nil }, key),
		},
		{
			For: kind.ToCreate | kind.ToUpdate, Actions: []string{"kms:PutKeyPolicy"}, When: "With `policy`",
			On: kind.If(func(p keySpec) bool { return p.Policy != nil }, key),
		},
		{
			For: kind.ToUpdate, Actions: []string{"kms:UpdateKeyDescription"}, When: "With `description`",
			On: kind.If(func(p keySpec) bool { return p.Description != nil }, key),
		},
		{For: kind.ToWrite, Actions: []string{"kms:TagResource", "kms:UntagResource"}, On: key},
		{For: kind.ToDelete, Actions: []string{"kms:ScheduleKeyDeletion"}, On: key},
		{For: checking, Actions: []string{"kms:ListGrants"}, When: needs, On: key},
		{For: checking, Actions: []string{"rds:DescribeDBClusters"}, When: needs, On: databases("cluster")},
		{For: checking, Actions: []string{"rds:DescribeDBInstances"}, When: needs, On: databases("db")},
		{
			For: checking, When: needs, On: kind.Everything[keySpec],
			Actions: []string{"rds:DescribeDBClusterAutomatedBackups", "rds:DescribeDBClusterSnapshots", "rds:DescribeDBInstanceAutomatedBackups", "rds:DescribeDBSnapshots"},
		},
	}}
}

func aliasPermissions() kind.Permissions[aliasSpec] {
	// KMS checks a write against the alias and its key. After an edit, the files no longer name the old key.
	aliasAndKey := func(s kind.Subject[aliasSpec]) []kind.Resource {
		return append(aws.Resources(aws.ARN(s.At, "kms", aws.AliasPrefix+s.ID)), everyKey(s)...)
	}
	return kind.Permissions[aliasSpec]{Rules: []kind.Rule[aliasSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"kms:DescribeKey", "kms:ListResourceTags"}, On: everyKey[aliasSpec]},
		{For: kind.ToList | kind.ToWatch, Actions: []string{"kms:ListAliases"}, On: kind.Everything[aliasSpec]},
		aws.TagListRule[aliasSpec](),
		{For: kind.ToCreate, Actions: []string{"kms:CreateAlias"}, On: aliasAndKey},
		{For: kind.ToUpdate, Actions: []string{"kms:UpdateAlias"}, On: aliasAndKey},
		{For: kind.ToDelete, Actions: []string{"kms:DeleteAlias"}, On: aliasAndKey},
	}}
}
