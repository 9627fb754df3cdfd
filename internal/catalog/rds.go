package catalog

import (
	databaseapi "github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	rdsapi "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	nsdatabaseapi "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/database/v1beta1"
	nsrdsapi "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/rds"
)

func rdsKinds() []engine.Kind {
	return []engine.Kind{
		engine.NewKind(aws.Provider{}, rds.SubnetGroup(), rds.NewSubnetGroupClient, &databaseapi.DBSubnetGroup{}, &nsdatabaseapi.DBSubnetGroup{}),
		engine.NewKind(aws.Provider{}, rds.ClusterParameterGroup(), rds.NewClusterParameterGroupClient, &rdsapi.DBClusterParameterGroup{}, &nsrdsapi.DBClusterParameterGroup{}),
		engine.NewKind(aws.Provider{}, rds.InstanceParameterGroup(), rds.NewInstanceParameterGroupClient, &rdsapi.DBParameterGroup{}, &nsrdsapi.DBParameterGroup{}),
		engine.NewKind(aws.Provider{}, rds.Cluster(), rds.NewClusterClient, &rdsapi.DBCluster{}, &nsrdsapi.DBCluster{}),
		engine.NewKind(aws.Provider{}, rds.Instance(), rds.NewInstanceClient, &rdsapi.DBInstance{}, &nsrdsapi.DBInstance{}),
		engine.NewKind(aws.Provider{}, rds.Snapshot(), rds.NewSnapshotClient, &rdsapi.DBClusterSnapshot{}, &nsrdsapi.DBClusterSnapshot{}),
		engine.NewKind(aws.Provider{}, rds.Global(), rds.NewGlobalClient, &rdsapi.GlobalCluster{}, &nsrdsapi.GlobalCluster{}),
		engine.NewKind(aws.Provider{}, rds.Autoscaler(), rds.NewAutoscalerClient, &rdsapi.DBClusterAutoscaler{}, &nsrdsapi.DBClusterAutoscaler{}),
		engine.NewKind(aws.Provider{}, rds.RDSInstance(), rds.NewRDSInstanceClient, &databaseapi.RDSInstance{}, &nsdatabaseapi.RDSInstance{}),
	}
}
