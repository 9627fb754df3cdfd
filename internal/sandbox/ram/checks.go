package ram

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// policyActions gives the action with which RAM writes a shared resource's policy, with the
// caller's rights, by the resource's service and type or else its service. RDS has none.
var policyActions = map[string]string{
	"acm-pca": "PutPolicy", "codebuild": "PutResourcePolicy", "glue": "PutResourcePolicy", "network-firewall": "PutResourcePolicy",
	"ssm": "PutResourcePolicy", "vpc-lattice": "PutResourcePolicy", "ec2:ipam-pool": "PutResourcePolicy",

	"route53resolver:resolver-rule":             "PutResolverRulePolicy",
	"route53resolver:firewall-rule-group":       "PutFirewallRuleGroupPolicy",
	"route53resolver:resolver-query-log-config": "PutResolverQueryLogConfigPolicy",
}

// Checks is RAM's sim.Guard function.
func Checks(c sim.Call) []sim.Check {
	var in struct {
		ResourceShareArn, ResourceShareInvitationArn, PermissionArn, ResourceArn string
		ResourceArns, Principals, Sources                                        []string
		Tags                                                                     []json.RawMessage
	}
	_ = json.Unmarshal([]byte(c.Body), &in) // Run reports a malformed body.
	resources := slices.DeleteFunc([]string{in.ResourceShareArn, in.ResourceShareInvitationArn, in.PermissionArn, in.ResourceArn}, func(arn string) bool { return arn == "" })
	if len(resources) == 0 || (!c.Write && c.Operation != "ListResourceSharePermissions") {
		resources = []string{"*"}
	}
	checks := sim.Checks("ram:"+c.Operation, resources...)
	if c.Operation == "CreateResourceShare" {
		unnamed := c.RegionalARN("ram", "resource-share/*")
		if len(in.Tags) > 0 {
			checks = append(checks, sim.Checks("ram:TagResource", unnamed)...)
		}
		if len(in.ResourceArns)+len(in.Principals)+len(in.Sources) > 0 {
			checks = append(checks, sim.Checks("ram:AssociateResourceShare", unnamed)...)
		}
	} else if c.Operation != "AssociateResourceShare" {
		return checks
	}
	for _, arn := range in.ResourceArns {
		parts := strings.SplitN(arn, ":", 6)
		if len(parts) < 6 {
			continue
		}
		service := parts[2]
		resourceType, _, _ := strings.Cut(parts[5], "/")
		if action := policyActions[service] + policyActions[service+":"+resourceType]; action != "" {
			checks = append(checks, sim.Checks(service+":"+action, arn)...)
		}
	}
	return checks
}
