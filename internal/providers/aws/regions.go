package aws

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Regions returns the regions of the session's account, sorted. RDS names all
// but the one that is asked, which spares us the much larger EC2 SDK.
func (s *Session) Regions(ctx context.Context) ([]string, error) {
	regions := []string{s.Region}
	for pages := rds.NewDescribeSourceRegionsPaginator(Client(s, rds.NewFromConfig), nil); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the regions: %w", err)
		}
		for _, region := range page.SourceRegions {
			if name := sdk.ToString(region.RegionName); regionPattern.MatchString(name) {
				regions = append(regions, name)
			}
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions), nil
}

// CheckRegion refuses text that can name no region. It lets an empty one pass.
func CheckRegion(region string) error {
	if region != "" && !regionPattern.MatchString(region) {
		return kind.Invalid.Errorf("%q is not a region: write it like us-east-1", region)
	}
	return nil
}
