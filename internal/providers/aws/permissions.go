package aws

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// secretSuffix is what Secrets Manager adds to a secret's name in its ARN.
var secretSuffix = "-" + strings.Repeat(kind.AnyChar, 6)

// ARN names a resource in an account and region, either of which may be a wildcard.
func ARN(at kind.Location, service, resource string) string {
	return arn.ARN{Partition: partitionLike(at), Service: service, Region: at.Region, AccountID: at.Account, Resource: resource}.String()
}

// GlobalARN is ARN for a resource that has no region.
func GlobalARN(at kind.Location, service, resource string) string {
	return arn.ARN{Partition: partitionLike(at), Service: service, AccountID: at.Account, Resource: resource}.String()
}

// EveryRegionARN is ARN for all regions of a location's partition.
func EveryRegionARN(at kind.Location, service, resource string) string {
	return arn.ARN{Partition: partitionLike(at), Service: service, Region: kind.AnyText, AccountID: at.Account, Resource: resource}.String()
}

func partitionLike(at kind.Location) string {
	if at.Region == kind.AnyText {
		return kind.AnyText
	}
	return partitionOf(at.Region).id
}

// Resources returns the resources with these ARNs, less the empty ones.
func Resources(arns ...string) (all []kind.Resource) {
	for _, name := range arns {
		if name != "" {
			all = append(all, kind.Resource{Name: name})
		}
	}
	return all
}

// Principals returns the roles or the users, as noun says, with some names or ARNs. A
// name is unique in its account whatever its path, and IAM checks a call about one that
// does not exist as if it had no path.
func Principals(at kind.Location, noun string, names ...string) (all []kind.Resource) {
	for _, name := range names {
		switch {
		case name == "" || arn.IsARN(name):
			all = append(all, Resources(name)...)
		case name == kind.AnyText:
			all = append(all, Resources(GlobalARN(at, "iam", noun+"/"+name))...)
		default:
			all = append(all, Resources(GlobalARN(at, "iam", noun+"/"+name), GlobalARN(at, "iam", noun+"/"+kind.AnyText+"/"+name))...)
		}
	}
	return all
}

// KMSKeys returns the keys with some ids, aliases or ARNs. It leaves out those
// that AWS manages, whose own policies let the account use them.
func KMSKeys(at kind.Location, ids ...string) (all []kind.Resource) {
	for _, id := range ids {
		where, name := at, id
		if parsed, err := arn.Parse(id); err == nil {
			where, name = kind.Location{Account: parsed.AccountID, Region: parsed.Region}, parsed.Resource
		}
		switch {
		case id == "" || strings.HasPrefix(name, "alias/aws/"):
		case strings.HasPrefix(name, "alias/"):
			all = append(all, keyWithAlias(where, name))
		default:
			all = append(all, Resources(ARN(where, "kms", "key/"+strings.TrimPrefix(name, "key/")))...)
		}
	}
	return all
}

// SignIn implements kind.Authority.
func (Provider) SignIn(cfg config.Object) (way kind.SignIn) {
	spec := specOf(cfg)
	switch web := spec.AssumeRoleWithWebIdentity; {
	case spec.Base() != nil:
		way.Start = kind.BaseCredentials
	case web != nil:
		// The token is checked against the role's trust policy alone.
		way.Hops = []kind.Hop{hopTo(string(web.RoleARN))}
	case spec.Credentials.Source == xpv2.CredentialsSourceInjectedIdentity:
		way.Start = kind.MachineCredentials
	}
	tagged := false
	for _, role := range rolesOf(spec, "") {
		hop := hopTo(role.ARN)
		hop.Needs = kind.Needs(kind.ToPlan, Resources(role.ARN), "sts:AssumeRole")
		if tagged || len(role.Tags) > 0 {
			hop.Needs = append(hop.Needs, kind.Needs(kind.ToPlan, Resources(role.ARN), "sts:TagSession")...)
		}
		// A transitive tag goes with every later call too.
		way.Hops, tagged = append(way.Hops, hop), tagged || len(role.TransitiveTagKeys) > 0
	}
	return way
}

func hopTo(roleARN string) kind.Hop {
	parsed, _ := arn.Parse(roleARN) // A role that the environment names has no account here.
	return kind.Hop{Identity: roleARN, Account: parsed.AccountID}
}

// PublishedSignIn implements kind.PublishingAuthority. The GetRole that checks a
// namespaced Role's mark is among that Role's own needs.
func (Provider) PublishedSignIn(publisher common.Managed, address string) kind.SignIn {
	if !isRole(publisher) {
		return kind.SignIn{Start: kind.OwnCredentials}
	}
	role := Principals(kind.Location{Account: kind.AnyText, Region: kind.AnyText}, "role", address)
	return kind.SignIn{Start: kind.BaseCredentials, Hops: []kind.Hop{{Needs: kind.Needs(kind.ToPlan, role, "sts:AssumeRole")}}}
}

// StoreNeeds implements kind.StoreAuthority.
func (Provider) StoreNeeds(spec *config.StoreSpec, account string, ids []string, checked string) []kind.Need {
	at := kind.Location{Account: account, Region: cmp.Or(spec.SecretsManager.Region, kind.AnyText)}
	secrets := func(ids ...string) (all []kind.Resource) {
		for _, id := range ids {
			if !strings.HasSuffix(id, kind.AnyText) {
				id += secretSuffix
			}
			all = append(all, Resources(ARN(at, "secretsmanager", "secret:"+id))...)
		}
		return all
	}
	needs := kind.Needs(kind.ToPlan, secrets(checked), "secretsmanager:DescribeSecret")
	if len(ids) == 0 {
		return needs
	}
	key := KMSKeys(at, spec.SecretsManager.KMSKeyID)
	needs = append(needs, kind.Needs(kind.ToPlan, secrets(ids...), "secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue")...)
	needs = append(needs, kind.Needs(kind.ToWrite, secrets(ids...), "secretsmanager:CreateSecret", "secretsmanager:PutSecretValue",
		"secretsmanager:TagResource", "secretsmanager:RestoreSecret", "secretsmanager:DeleteSecret")...)
	needs = append(needs, kind.Needs(kind.ToWatch, []kind.Resource{{Name: kind.AnyText}}, "secretsmanager:ListSecrets")...)
	needs = append(needs, kind.Needs(kind.ToPlan, key, "kms:Decrypt")...)
	return append(needs, kind.Needs(kind.ToWrite, key, "kms:GenerateDataKey")...)
}
