package aws

import "github.com/trimtab-cloud/trimtab/internal/kind"

const (
	sourceEC2Lag  = "Eventual consistency, in the EC2 API Reference; the codes are terraform-provider-aws's"
	sourceEC2Moto = "moto's EC2; unconfirmed against AWS"
	sourceEC2Name = "The code's name; unconfirmed against AWS"
)

// ec2Errors has no row from the SDK, whose model of EC2 declares no errors.
func ec2Errors() kind.ErrorTable {
	return kind.ErrorTable{Service: "EC2", Rows: []kind.ErrorRow{
		{Codes: []string{"DependencyViolation", "InvalidGroup.InUse"}, Class: kind.Blocked, Patience: Lag, Source: sourceTerraform},
		{
			Codes: []string{"InvalidVpcID.NotFound", "InvalidSubnetID.NotFound", "InvalidInternetGatewayID.NotFound", "InvalidGatewayID.NotFound",
				"InvalidRouteTableID.NotFound", "InvalidGroup.NotFound", "InvalidSecurityGroupRuleId.NotFound", "InvalidNetworkInterfaceID.NotFound",
				"InvalidTransitGatewayID.NotFound", "InvalidVpcPeeringConnectionID.NotFound", "InvalidPrefixListID.NotFound", "NatGatewayNotFound"},
			Class: kind.Blocked, Patience: Lag, Cure: "check the id, the account and the region; a new resource can take a moment to count", Source: sourceEC2Lag,
		},
		{
			// The read that led to the write was out of date.
			Codes: []string{"InvalidPermission.Duplicate", "InvalidPermission.NotFound", "InvalidRoute.NotFound", "InvalidAssociationID.NotFound",
				"Gateway.NotAttached", "IncorrectState"},
			Class: kind.NotYet, Patience: Lag, Source: sourceEC2Lag,
		},
		{Codes: []string{"RouteAlreadyExists", "Resource.AlreadyAssociated"}, Class: kind.Blocked, Patience: Lag, Source: sourceEC2Moto},
		{
			// What clashes may be on its way out in the same apply.
			Codes: []string{"InvalidGroup.Duplicate", "InvalidSubnet.Conflict"},
			Class: kind.Blocked, Patience: Lag, Cure: "choose another, or adopt what exists by its id in crossplane.io/external-name", Source: sourceEC2Moto,
		},
		{Codes: []string{"InvalidSubnet.Range"}, Class: kind.Invalid, Cure: "choose a range within the VPC's, from /16 to /28", Source: sourceEC2Moto},
		{
			Codes: []string{"RulesPerSecurityGroupLimitExceeded"}, Class: kind.Invalid, Source: sourceEC2Moto,
			Cure: "new rules are added before old ones are revoked, so remove some in an apply of their own, or ask for more in Service Quotas",
		},
		{
			Codes: []string{"VpcLimitExceeded", "SubnetLimitExceeded", "InternetGatewayLimitExceeded", "RouteTableLimitExceeded", "RouteLimitExceeded",
				"SecurityGroupLimitExceeded"},
			Class: kind.Invalid, Cure: cureQuota, Source: sourceEC2Name,
		},
		{Codes: []string{"VPCIdNotSpecified"}, Class: kind.Invalid, Cure: "the region has no default VPC, so give vpcId", Source: sourceEC2Name},
		{Codes: []string{"ConcurrentTagAccess"}, Class: kind.NotYet, Patience: Lag, Source: sourceEC2Name},
	}}
}
