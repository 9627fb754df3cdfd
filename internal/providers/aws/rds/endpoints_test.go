package rds

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestAClusterWithoutAReaderEndpointBecomesReady(t *testing.T) {
	row := types.DBCluster{Engine: new("aurora-mysql"), Status: new("creating"), Endpoint: new("writer.example"), Port: new(int32(3306))}
	equal(t, "details while one may yet come", len(must(readCluster(row)).Details), 0)

	row.Status = new("available")
	c := must(readCluster(row))
	equal(t, "the phase", c.Phase, kind.Available)
	equal(t, "the reader endpoint", c.Details["readerEndpoint"], "writer.example")
}
