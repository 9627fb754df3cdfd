package aws

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestAPageOfASharedListOutlastsMoreThrottlesThanOtherCalls(t *testing.T) {
	cloud, settings := newCloud(t)
	api := Client(connect(t, NewConnector(Options{}), settings, "us-east-1"), rds.NewFromConfig)
	cloud.Inject(sim.Fault{Service: "rds", Failure: sim.Throttle, Times: 2 * maxAttempts})
	if _, err := api.DescribeDBClusters(t.Context(), nil); outcomeOf(t.Context(), err) != budget.Throttled {
		t.Fatalf("a plain call ended with %v, want it throttled", err)
	}
	if _, err := api.DescribeDBClusters(budget.Batch(t.Context()), nil); err != nil {
		t.Fatal(err)
	}
}
