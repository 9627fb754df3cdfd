package catalog

import (
	computeapi "github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	sqlapi "github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	peeringapi "github.com/trimtab-cloud/trimtab/apis/gcp/servicenetworking/v1beta1"
	nscomputeapi "github.com/trimtab-cloud/trimtab/apis/namespaced/gcp/compute/v1beta1"
	nssqlapi "github.com/trimtab-cloud/trimtab/apis/namespaced/gcp/database/v1beta1"
	nspeeringapi "github.com/trimtab-cloud/trimtab/apis/namespaced/gcp/servicenetworking/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/cloudsql"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/compute"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/servicenetworking"
)

func gcpKinds() []engine.Kind {
	return []engine.Kind{
		engine.NewKind(gcp.Provider{}, compute.Network(), compute.NewNetworkClient, &computeapi.Network{}, &nscomputeapi.Network{}),
		engine.NewKind(gcp.Provider{}, compute.Subnetwork(), compute.NewSubnetworkClient, &computeapi.Subnetwork{}, &nscomputeapi.Subnetwork{}),
		engine.NewKind(gcp.Provider{}, compute.GlobalAddress(), compute.NewGlobalAddressClient, &computeapi.GlobalAddress{}, &nscomputeapi.GlobalAddress{}),
		engine.NewKind(gcp.Provider{}, servicenetworking.Connection(), servicenetworking.NewConnectionClient, &peeringapi.Connection{}, &nspeeringapi.Connection{}),
		engine.NewKind(gcp.Provider{}, cloudsql.Instance(), cloudsql.NewInstanceClient, &sqlapi.CloudSQLInstance{}, &nssqlapi.CloudSQLInstance{}),
	}
}
