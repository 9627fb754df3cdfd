package catalog

import (
	"errors"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	databaseapi "github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	iamapi "github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	rdsapi "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/iam"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/rds"
)

// Part is a resource that belongs to a database, in the same account and region.
type Part struct {
	Kind engine.Kind
	ID   string
}

// PartsOf returns what makes up a database besides the resource itself: its members, its
// own groups, and the autoscaler that it may have. mg holds the cloud's values.
func PartsOf(mg common.Managed) (parts []Part) {
	add := func(group, name string, id *string) {
		// RDS's own groups are "default", "default.FAMILY" and "default-vpc-ID".
		if id != nil && *id != "default" && !strings.HasPrefix(*id, "default.") && !strings.HasPrefix(*id, "default-vpc-") {
			k, _ := For(schema.GroupKind{Group: group + ".aws.crossplane.io", Kind: name})
			parts = append(parts, Part{k, *id})
		}
	}
	switch mg := mg.(type) {
	case common.Typed[rdsapi.DBClusterParameters, rdsapi.DBClusterObservation]:
		have := mg.GetForProvider()
		add("database", "DBSubnetGroup", have.DBSubnetGroupName)
		add("rds", "DBClusterParameterGroup", have.DBClusterParameterGroupName)
		// A Multi-AZ cluster's instances are RDS's to manage.
		if !strings.HasPrefix(have.Engine, "aurora") {
			break
		}
		add("rds", "DBClusterAutoscaler", new(meta.GetExternalName(mg)))
		for _, member := range mg.GetAtProvider().DBClusterMembers {
			if !rds.IsScaled(member.DBInstanceIdentifier) {
				add("rds", "DBInstance", &member.DBInstanceIdentifier)
			}
		}
	case common.Typed[rdsapi.DBInstanceParameters, rdsapi.DBInstanceObservation]:
		have := mg.GetForProvider()
		add("rds", "DBParameterGroup", have.DBParameterGroupName)
		if have.DBClusterIdentifier == nil {
			add("database", "DBSubnetGroup", have.DBSubnetGroupName)
		}
	case common.Typed[databaseapi.RDSInstanceParameters, databaseapi.RDSInstanceObservation]:
		add("rds", "DBParameterGroup", mg.GetForProvider().DBParameterGroupName)
		add("database", "DBSubnetGroup", mg.GetForProvider().DBSubnetGroupName)
	}
	return parts
}

// CheckImport refuses a resource that the cloud makes and removes by itself, which a manifest would bring back.
func CheckImport(mg common.Managed) error {
	if _, is := mg.Parameters().(*rdsapi.DBInstanceParameters); is && rds.IsScaled(meta.GetExternalName(mg)) {
		return errors.New("an autoscaler added it, and will remove it: import its cluster, which brings the autoscaler")
	}
	return nil
}

// SecretDetails returns the connection details that follow from a resource's password or secret key.
func SecretDetails(mg common.Managed, secret kind.Secret) kind.Details {
	if _, is := mg.Parameters().(*iamapi.AccessKeyParameters); is {
		return iam.KeyDetails(meta.GetExternalName(mg), secret)
	}
	return kind.Details{xpv2.CredentialsSecretPasswordKey: secret}
}
