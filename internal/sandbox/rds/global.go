package rds

import (
	"net/http"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// describeGlobalClusters finds none, since the sandbox cannot make one.
// Terraform's provider asks with every read of a cluster.
func describeGlobalClusters(_ *sim.Request, in *sdk.DescribeGlobalClustersInput) (*sdk.DescribeGlobalClustersOutput, error) {
	if id := in.GlobalClusterIdentifier; id != nil {
		return nil, sim.Errorf(http.StatusNotFound, "GlobalClusterNotFoundFault", "Global cluster %s not found.", *id)
	}
	return &sdk.DescribeGlobalClustersOutput{GlobalClusters: []types.GlobalCluster{}}, nil
}
