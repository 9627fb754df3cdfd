package ram

import (
	"cmp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// ownerActions lists the services that let RAM share a resource by writing its policy, with
// the caller's rights. RDS has no such action. lead starts the last part of an ARN.
var ownerActions = []struct{ service, lead, action string }{
	{"acm-pca", "certificate-authority/", "PutPolicy"},
	{"codebuild", "", "PutResourcePolicy"},
	{"ec2", "ipam-pool/", "PutResourcePolicy"},
	{"glue", "", "PutResourcePolicy"},
	{"network-firewall", "", "PutResourcePolicy"},
	{"route53resolver", "firewall-rule-group/", "PutFirewallRuleGroupPolicy"},
	{"route53resolver", "resolver-query-log-config/", "PutResolverQueryLogConfigPolicy"},
	{"route53resolver", "resolver-rule/", "PutResolverRulePolicy"},
	{"ssm", "parameter/", "PutResourcePolicy"},
	{"vpc-lattice", "", "PutResourcePolicy"},
}

// shareAddress takes in every share of the region unless the external name is given, since RAM chooses a share's ARN.
func shareAddress(s kind.Subject[shareSpec]) string {
	if s.ID != kind.AnyText {
		return s.ID
	}
	return aws.ARN(s.At, "ram", "resource-share/"+kind.AnyText)
}

func sharePermissions() kind.Permissions[shareSpec] {
	type subject = kind.Subject[shareSpec]
	const sending = kind.ToCreate | kind.ToUpdate
	share := func(s subject) []kind.Resource { return aws.Resources(shareAddress(s)) }
	everyShare := func(s subject) []kind.Resource { return share(subject{ID: kind.AnyText, At: s.At}) }
	rules := []kind.Rule[shareSpec]{
		{
			For: kind.ToPlan | kind.ToList, On: kind.Everything[shareSpec],
			Actions: []string{
				"ram:GetResourceShares", "ram:GetResourceShareAssociations", "ram:ListPermissionAssociations", "ram:ListPermissions", "ram:ListSourceAssociations",
			},
		},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"ram:ListResourceSharePermissions"}, On: everyShare},
		{For: kind.ToPlan, Actions: []string{"rds:DescribeDBClusters"}, When: "To see who owns a shared cluster", On: sharedOf("rds", "cluster:")},
		{For: kind.ToCreate, Actions: []string{"ram:CreateResourceShare"}, On: kind.Everything[shareSpec]},
		{For: kind.ToCreate, Actions: []string{"ram:AssociateResourceShare", "ram:TagResource"}, On: everyShare},
		{For: kind.ToUpdate, Actions: []string{"ram:UpdateResourceShare", "ram:AssociateResourceShare", "ram:DisassociateResourceShare"}, On: share},
		{
			For: kind.ToUpdate, Actions: []string{"ram:AssociateResourceSharePermission", "ram:DisassociateResourceSharePermission"}, When: "With `permissionARNs`",
			On: kind.If(func(p shareSpec) bool { return p.PermissionARNs != nil }, func(s subject) []kind.Resource {
				// The one that gives way, and a type's default, are not in the spec.
				anyone := kind.Location{Account: kind.AnyText, Region: s.At.Region}
				return aws.Resources(shareAddress(s), aws.ARN(s.At, "ram", "permission/"+kind.AnyText), aws.GlobalARN(anyone, "ram", "permission/"+kind.AnyText))
			}),
		},
		{For: kind.ToDelete, Actions: []string{"ram:DeleteResourceShare"}, On: share},
		{For: kind.ToWrite, Actions: []string{"ram:TagResource", "ram:UntagResource"}, On: share},
	}
	for _, o := range ownerActions {
		rules = append(rules, kind.Rule[shareSpec]{
			For: sending, Actions: []string{o.service + ":" + o.action}, On: sharedOf(o.service, o.lead),
			When: "To share " + strings.TrimSuffix("`"+o.service+"` resources of the type `"+strings.TrimSuffix(o.lead, "/")+"`", " of the type ``"),
		})
	}
	return kind.Permissions[shareSpec]{Rules: rules, Address: shareAddress}
}

// sharedOf returns the shared resources of one type. One that the files do not hold is taken for a cluster, the only kind that can be referred to and shared.
func sharedOf(service, lead string) func(kind.Subject[shareSpec]) []kind.Resource {
	return func(s kind.Subject[shareSpec]) (all []kind.Resource) {
		for _, name := range s.Want.ResourceARNs {
			if name == kind.AnyText {
				name = aws.ARN(s.At, "rds", "cluster:"+kind.AnyText)
			}
			if parsed, err := arn.Parse(name); err == nil && parsed.Service == service && strings.HasPrefix(parsed.Resource, lead) {
				all = append(all, aws.Resources(name)...)
			}
		}
		return all
	}
}

func accepterPermissions() kind.Permissions[accepterSpec] {
	type subject = kind.Subject[accepterSpec]
	// A share and its invitations bear the account of the sender.
	theirs := func(s subject, resource string) string {
		return aws.ARN(kind.Location{Account: kind.AnyText, Region: s.At.Region}, "ram", resource+"/"+kind.AnyText)
	}
	return kind.Permissions[accepterSpec]{Rules: []kind.Rule[accepterSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"ram:GetResourceShares", "ram:GetResourceShareInvitations", "ram:ListResources"}, On: kind.Everything[accepterSpec]},
		{For: kind.ToCreate, Actions: []string{"ram:AcceptResourceShareInvitation"}, On: func(s subject) []kind.Resource {
			return aws.Resources(theirs(s, "resource-share-invitation"))
		}},
		{For: kind.ToDelete, Actions: []string{"ram:DisassociateResourceShare"}, On: func(s subject) []kind.Resource {
			if share := cmp.Or(sdk.ToString(s.Want.ResourceShareARN), s.ID); arn.IsARN(share) {
				return aws.Resources(share)
			}
			return aws.Resources(theirs(s, "resource-share"))
		}},
	}}
}
