package cli_test

import (
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestImportTimeoutNamesTheCallThatHung(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Delay: time.Minute})
	u.Run("import", "dbcluster", "orders", "--timeout", "3s").Exits(1).Prints("timed out after 3s", "describe", "orders")
}
