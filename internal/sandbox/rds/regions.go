package rds

import (
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// regions are those that every AWS account has without opting in, sorted.
var regions = []string{
	"ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-south-1", "ap-southeast-1", "ap-southeast-2",
	"ca-central-1", "eu-central-1", "eu-north-1", "eu-west-1", "eu-west-2", "eu-west-3", "sa-east-1",
	"us-east-1", "us-east-2", "us-west-1", "us-west-2",
}

// describeSourceRegions lists the regions that the caller's can copy from: all but itself.
func describeSourceRegions(r *sim.Request, in *sdk.DescribeSourceRegionsInput) (*sdk.DescribeSourceRegionsOutput, error) {
	names := slices.DeleteFunc(without(regions, r.Region), func(name string) bool { return in.RegionName != nil && name != *in.RegionName })
	items, next, err := page(r, names, in.Marker, in.MaxRecords, func(name string) *types.SourceRegion {
		return &types.SourceRegion{
			RegionName: &name, Endpoint: new("https://rds." + name + ".amazonaws.com"), Status: new(available),
			SupportsDBInstanceAutomatedBackupsReplication: new(true),
		}
	})
	return &sdk.DescribeSourceRegionsOutput{SourceRegions: items, Marker: next}, err
}
