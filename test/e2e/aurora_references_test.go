package e2e

import (
	"testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

func TestAuroraReferenceToAnUninstalledKindAsksForTheID(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	e.Apply(rdsObject("DBSubnetGroup", "private", "description: x, subnetIdRefs: [{name: a}, {name: b}]") +
		rdsObject("DBCluster", "grouped", postgresFields+", vpcSecurityGroupIDSelector: {matchLabels: {app: shop}}") +
		rdsObject("DBCluster", "keyed", postgresFields+", storageEncrypted: true, kmsKeyIDRef: {name: db}"))
	e.Says("DBSubnetGroup/private", common.OutlookStuck, "Subnet", "subnetIds")
	e.Says("DBCluster/grouped", common.OutlookStuck, "SecurityGroup", "vpcSecurityGroupIDs")
	e.Says("DBCluster/keyed", common.OutlookStuck, "Key", "kmsKeyID")
}
