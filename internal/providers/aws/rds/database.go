package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// This file holds the rules that a cluster and a stand-alone instance share.

const (
	noDomain             = "none"
	noticeImpairedSecret = "RDS cannot rotate the password that it manages: check access to the secret and its KMS key"
)

var errNoOwnPassword = kind.Invalid.Errorf("manageMasterUserPassword: false needs a password to replace RDS's: set masterUserPasswordSecretRef or autogeneratePassword")

func errSecretKeyFixed(from, to string) error {
	return kind.Invalid.Errorf("masterUserSecretKMSKeyID cannot change from %q to %q while RDS manages the password: restore the old value", from, to)
}

func errProtected(noun string) error {
	return kind.Invalid.Errorf("the %s has deletion protection, which a deletion never lifts: set deletionProtection: false and apply that first, or set deletionPolicy: Orphan to keep it", noun)
}

func errSnapshotExists(name string) error {
	return kind.Invalid.Errorf("the snapshot %q exists already: change finalDBSnapshotIdentifier, or remove it to get a unique name", name)
}

func passwordSource(engine string, given *common.SecretKeySelector, generate, manage *bool, restored bool) kind.PasswordSource {
	return kind.PasswordSource{
		Path:        passwordPath,
		Field:       "masterUserPasswordSecretRef",
		Secret:      given,
		Generate:    value(generate),
		AfterCreate: restored,
		Needed: func(paths []string) bool {
			return switchedOff(manage) && slices.Contains(paths, "manageMasterUserPassword")
		},
		Check: func(password kind.Secret) error { return kind.Invalid.Wrap(checkPassword(engine, password)) },
	}
}

func checkVersionChange(engine, from, to string, allowMajor bool, noun string) error {
	switch step := parseVersion(engine, from).majorStep(parseVersion(engine, to)); {
	case step < 0:
		return kind.Invalid.Errorf("engineVersion cannot go back from %q to %q: set it to %q, or restore an older snapshot as a new %s", from, to, from, noun)
	case step > 0 && !allowMajor:
		return kind.Invalid.Errorf("engineVersion %q to %q is a major upgrade, which cannot be undone: set allowMajorVersionUpgrade: true to make it", from, to)
	}
	return nil
}

const finalInfix = "-final-"

// snapshotName names a final snapshot. The default is the same on every try, and differs for the next database of this name.
func snapshotName(given *string, id, uid, created string) string {
	suffix := finalInfix + kind.Fingerprint(uid, created)
	unique := strings.TrimSuffix(id[:min(len(id), maxIdentifier-len(suffix))], "-") + suffix
	return strings.ToLower(cmp.Or(value(given), unique))
}

// snapshotNames holds the default name even where the spec gives another or skips the snapshot: an earlier spec may not have.
func snapshotNames(id string, given *string) []string {
	name := snapshotName(nil, id, "", "")
	names := []string{name[:strings.LastIndex(name, finalInfix)+len(finalInfix)] + kind.AnyText}
	if value(given) != "" {
		names = append(names, *given)
	}
	return names
}

// snapshotType is the type that a look-up of a snapshot has to name, if any.
func snapshotType(name string) *string {
	switch {
	case strings.HasPrefix(name, "rds:"):
		return new("automated")
	case strings.HasPrefix(name, "awsbackup:"):
		return new("awsbackup")
	}
	return nil
}

func sourceKeyRule[P any](copies func(P) bool) kind.Rule[P] {
	return kind.Rule[P]{
		For: kind.ToCreate, Actions: []string{"kms:CreateGrant", "kms:DescribeKey"}, When: "For a restore or a replica, on the key of its source, through RDS only",
		On: kind.If(copies, func(s kind.Subject[P]) []kind.Resource {
			throughRDS := kind.Condition{Operator: "StringLike", Key: "kms:ViaService", Value: "rds." + kind.AnyText}
			return []kind.Resource{{Name: aws.ARN(kind.Location{Account: kind.AnyText, Region: s.At.Region}, "kms", "key/"+kind.AnyText), Only: throughRDS}}
		}),
	}
}

// managedPasswordRules are for the secret that RDS keeps. Its name starts with the type of its resource.
func managedPasswordRules[P any](resourceType string, fields func(P) (manage *bool, key *string)) []kind.Rule[P] {
	const sending = kind.ToCreate | kind.ToUpdate
	managed := func(p P) bool {
		manage, _ := fields(p)
		return value(manage)
	}
	ownKey := func(s kind.Subject[P]) []kind.Resource {
		_, key := fields(s.Want)
		return aws.KMSKeys(s.At, value(key))
	}
	return []kind.Rule[P]{
		{
			For: sending, Actions: []string{"secretsmanager:CreateSecret", "secretsmanager:TagResource"}, When: "With `manageMasterUserPassword`",
			On: kind.If(managed, func(s kind.Subject[P]) []kind.Resource {
				return aws.Resources(aws.ARN(s.At, "secretsmanager", "secret:rds!"+resourceType+"-"+kind.AnyText))
			}),
		},
		{
			For: sending, Actions: []string{"kms:DescribeKey"}, When: "With `manageMasterUserPassword`",
			On: kind.If(managed, func(s kind.Subject[P]) []kind.Resource {
				if key := ownKey(s); key != nil {
					return key
				}
				return aws.Resources(aws.ARN(s.At, "kms", "key/"+kind.AnyText))
			}),
		},
		{For: sending, Actions: []string{"kms:CreateGrant", "kms:Decrypt", "kms:GenerateDataKey"}, When: "With `masterUserSecretKMSKeyID`", On: ownKey},
	}
}
