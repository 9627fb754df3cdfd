package rds

import (
	"context"
	"iter"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

func (s service) usedByClusters(ctx context.Context, refusal error, uses func(types.DBCluster) bool) error {
	return usedBy(refusal, clusterNoun, s.clusters(ctx, nil), uses,
		func(row types.DBCluster) *string { return row.DBClusterIdentifier })
}

// usedBy replaces RDS's refusal to delete a group with the names of its users,
// if they can be found.
func usedBy[Row any](refusal error, noun aws.Noun, all iter.Seq2[Row, error], uses func(Row) bool, name func(Row) *string) error {
	const most = 10
	users, err := names(all, func(row Row) string {
		if !uses(row) {
			return ""
		}
		return value(name(row))
	})
	if err != nil || users == nil {
		return refusal
	}
	if len(users) > most {
		users = append(users[:most], "and others")
	}
	return kind.Blocked.Errorf("waiting for each %s that uses it to go: %s", noun, strings.Join(users, ", "))
}
