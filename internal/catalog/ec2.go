package catalog

import (
	ruleapi "github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1alpha1"
	ec2api "github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	nsruleapi "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/ec2/v1alpha1"
	nsec2api "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/ec2"
)

func ec2Kinds() []engine.Kind {
	return []engine.Kind{
		engine.NewKind(aws.Provider{}, ec2.VPC(), ec2.NewVPCClient, &ec2api.VPC{}, &nsec2api.VPC{}),
		engine.NewKind(aws.Provider{}, ec2.Subnet(), ec2.NewSubnetClient, &ec2api.Subnet{}, &nsec2api.Subnet{}),
		engine.NewKind(aws.Provider{}, ec2.Gateway(), ec2.NewGatewayClient, &ec2api.InternetGateway{}, &nsec2api.InternetGateway{}),
		engine.NewKind(aws.Provider{}, ec2.RouteTable(), ec2.NewRouteTableClient, &ec2api.RouteTable{}, &nsec2api.RouteTable{}),
		engine.NewKind(aws.Provider{}, ec2.Group(), ec2.NewGroupClient, &ec2api.SecurityGroup{}, &nsec2api.SecurityGroup{}),
		engine.NewKind(aws.Provider{}, ec2.GroupRule(), ec2.NewGroupRuleClient, &ruleapi.SecurityGroupRule{}, &nsruleapi.SecurityGroupRule{}),
	}
}
