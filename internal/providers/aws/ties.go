package aws

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Target is a kind that ties can lead to.
type Target struct {
	kind schema.GroupKind
	// service is as in an ARN, and lead starts the last part of one.
	service, lead string
}

// The targets.
var (
	ToDBCluster         = Target{schema.GroupKind{Group: "rds.aws.crossplane.io", Kind: "DBCluster"}, "rds", "cluster:"}
	ToDBInstance        = Target{schema.GroupKind{Group: "rds.aws.crossplane.io", Kind: "DBInstance"}, "rds", "db:"}
	ToDBClusterSnapshot = Target{schema.GroupKind{Group: "rds.aws.crossplane.io", Kind: "DBClusterSnapshot"}, "rds", "cluster-snapshot:"}
	ToGlobalCluster     = Target{schema.GroupKind{Group: "rds.aws.crossplane.io", Kind: "GlobalCluster"}, "rds", "global-cluster:"}
	ToRole              = Target{schema.GroupKind{Group: "iam.aws.crossplane.io", Kind: kindRole}, "iam", "role/"}
	ToUser              = Target{schema.GroupKind{Group: "iam.aws.crossplane.io", Kind: "User"}, "iam", "user/"}
)

// Kind is the kind in its cluster-scoped group.
func (t Target) Kind() schema.GroupKind { return t.kind }

// Tie returns the tie to the resource with a name or an ARN. Its ID is empty for the ARN of anything else.
func (t Target) Tie(field string, r kind.Relation, nameOrARN string) kind.Tie {
	tie := kind.Tie{Field: field, Relation: r, Kind: t.kind}
	parsed, err := arn.Parse(strings.ToLower(nameOrARN))
	if err != nil {
		tie.ID = nameOrARN
		return tie
	}
	tie.In = kind.Location{Account: parsed.AccountID, Region: parsed.Region}
	if parsed.Service == t.service && strings.HasPrefix(parsed.Resource, t.lead) {
		// An IAM name follows its path.
		tie.ID = nameOrARN[strings.LastIndexAny(nameOrARN, ":/")+1:]
	}
	return tie
}
