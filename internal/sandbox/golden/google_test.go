package golden

import (
	computeapi "github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	sqlapi "github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	peeringapi "github.com/trimtab-cloud/trimtab/apis/gcp/servicenetworking/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/cloudsql"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/compute"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/servicenetworking"
)

const networkLink = "projects/shop/global/networks/main"

type (
	networkSpec    = computeapi.NetworkParameters
	addressSpec    = computeapi.GlobalAddressParameters
	subnetworkSpec = computeapi.SubnetworkParameters
	sqlSpec        = sqlapi.CloudSQLInstanceParameters
	connectionSpec = peeringapi.ConnectionParameters
)

func newNetwork(r *recorder) *resource[networkSpec, computeapi.NetworkObservation] {
	return newResource(r, compute.Network(), compute.NewNetworkClient(r.google()), "main", networkSpec{
		AutoCreateSubnetworks: new(true), Description: new("The shop's network"), MTU: new(int64(1500)),
		RoutingConfig: &computeapi.NetworkRoutingConfig{RoutingMode: "REGIONAL"},
	})
}

func newRange(r *recorder, id, start string) *resource[addressSpec, computeapi.GlobalAddressObservation] {
	return newResource(r, compute.GlobalAddress(), compute.NewGlobalAddressClient(r.google()), id, addressSpec{
		Address: &start, AddressType: new("INTERNAL"), Description: new("For databases"), IPVersion: new("IPV4"),
		Labels: map[string]string{"team": "shop", "trial": "yes"}, Network: new(networkLink), PrefixLength: new(int64(16)), Purpose: new("VPC_PEERING"),
	})
}

func newConnection(r *recorder) *resource[connectionSpec, peeringapi.ConnectionObservation] {
	return newResource(r, servicenetworking.Connection(), servicenetworking.NewConnectionClient(r.google()), "", connectionSpec{
		Parent: "services/servicenetworking.googleapis.com", Network: new(networkLink), ReservedPeeringRanges: []string{"first"},
	})
}

func newSQLInstance(r *recorder, id string, want sqlSpec) *resource[sqlSpec, sqlapi.CloudSQLInstanceObservation] {
	s := newResource(r, cloudsql.Instance(), cloudsql.NewInstanceClient(r.google()), id, want)
	if want.MasterInstanceName == nil {
		s.request.Password = password
	}
	return s
}

func network(r *recorder) {
	s := newNetwork(r).start()
	s.edit("update", func(p *networkSpec) {
		p.AutoCreateSubnetworks, p.MTU, p.RoutingConfig = new(false), new(int64(8896)), &computeapi.NetworkRoutingConfig{RoutingMode: "GLOBAL"}
	})
	s.delete("delete")
}

func address(r *recorder) {
	newNetwork(r).provision()
	s := newRange(r, "databases", "10.10.0.0").start()
	s.edit("update", func(p *addressSpec) { p.Labels = map[string]string{"team": "payments"} })
	s.delete("delete")
}

func connection(r *recorder) {
	newNetwork(r).provision()
	newRange(r, "first", "10.10.0.0").provision()
	newRange(r, "second", "10.20.0.0").provision()
	s := newConnection(r).start()
	s.edit("add a range", func(p *connectionSpec) { p.ReservedPeeringRanges = []string{"first", "second"} })
	s.delete("delete")
}

func subnetwork(r *recorder) {
	newNetwork(r).provision()
	s := newResource(r, compute.Subnetwork(), compute.NewSubnetworkClient(r.google().In("us-east1")), "apps", subnetworkSpec{
		Region: "us-east1", IPCIDRRange: "10.0.0.0/24", Network: new("main"), Description: new("For the shop"), EnableFlowLogs: new(true), PrivateIPGoogleAccess: new(true),
		SecondaryIPRanges: []computeapi.SubnetworkSecondaryRange{{RangeName: "pods", IPCIDRRange: "10.4.0.0/14"}, {RangeName: "old", IPCIDRRange: "10.8.0.0/20"}},
	}).start()
	s.record("list every region", func() {
		for _, err := range compute.NewSubnetworkClient(r.google()).List(r.Context()) {
			r.ok(err)
		}
	})
	s.edit("update", func(p *subnetworkSpec) {
		p.IPCIDRRange, p.EnableFlowLogs, p.PrivateIPGoogleAccess = "10.0.0.0/20", new(false), new(false)
		p.SecondaryIPRanges[1].RangeName = "services"
	})
	s.delete("delete")
}

func sqlInstance(r *recorder) {
	newNetwork(r).provision()
	newRange(r, "first", "10.10.0.0").provision()
	newConnection(r).provision()
	s := newSQLInstance(r, "orders", sqlSpec{
		Region: "us-east1", DatabaseVersion: new("POSTGRES_16"), GCEZone: new("us-east1-c"), FinalBackupRetentionDays: new(int64(90)),
		DiskEncryptionConfiguration: &sqlapi.DiskEncryptionConfiguration{KMSKeyName: "projects/shop/locations/us-east1/keyRings/data/cryptoKeys/orders"},
		Settings: sqlapi.Settings{
			Tier: "db-custom-2-7680", AvailabilityType: new("REGIONAL"), DeletionProtectionEnabled: new(true), PricingPlan: new("PER_USE"),
			DataDiskSizeGb: new(int64(20)), DataDiskType: new("PD_SSD"), StorageAutoResize: new(true), StorageAutoResizeLimit: new(int64(100)),
			IPConfiguration: &sqlapi.IPConfiguration{PrivateNetwork: new("main"), AllocatedIPRange: new("first"), SSLMode: new("ENCRYPTED_ONLY")},
			BackupConfiguration: &sqlapi.BackupConfiguration{
				Enabled: new(true), StartTime: new("03:00"), Location: new("us"), PointInTimeRecoveryEnabled: new(true),
				BackupRetentionSettings: &sqlapi.BackupRetentionSettings{RetainedBackups: new(int64(14))},
			},
			DatabaseFlags:     []sqlapi.DatabaseFlag{{Name: "max_connections", Value: "200"}},
			MaintenanceWindow: &sqlapi.MaintenanceWindow{Day: new(int64(7)), Hour: new(int64(0)), UpdateTrack: new("stable")},
			UserLabels:        map[string]string{"team": "shop", "trial": "yes"},
		},
	}).start()
	s.edit("stop", func(p *sqlSpec) { p.Settings.ActivationPolicy = new("NEVER") })
	s.edit("start, upgrade and change", func(p *sqlSpec) {
		set := &p.Settings
		p.DatabaseVersion, set.ActivationPolicy, set.Edition, set.Tier = new("POSTGRES_17"), new("ALWAYS"), new("ENTERPRISE_PLUS"), "db-perf-optimized-N-2"
		set.AvailabilityType, set.DeletionProtectionEnabled, set.DataDiskSizeGb = new("ZONAL"), new(false), new(int64(50))
		set.StorageAutoResize, set.StorageAutoResizeLimit, set.LocationPreference = new(false), new(int64(0)), &sqlapi.LocationPreference{Zone: new("us-east1-d")}
		set.IPConfiguration.IPv4Enabled, set.IPConfiguration.SSLMode, set.IPConfiguration.RequireSSL = new(true), nil, new(true)
		set.IPConfiguration.AuthorizedNetworks = []sqlapi.ACLEntry{{Value: "203.0.113.0/24", Name: new("office"), ExpirationTime: new("2100-01-01T02:00:00+02:00")}}
		set.BackupConfiguration.Enabled, set.BackupConfiguration.PointInTimeRecoveryEnabled = new(false), new(false)
		set.DatabaseFlags, set.MaintenanceWindow.Day, set.UserLabels = nil, new(int64(6)), map[string]string{"team": "payments"}
	})
	s.request.Password = password
	s.edit("set the password", func(*sqlSpec) {})

	replica := newSQLInstance(r, "orders-reader", sqlSpec{Region: "us-west1", MasterInstanceName: new("orders"), Settings: sqlapi.Settings{Tier: "db-perf-optimized-N-2"}})
	replica.create("create a replica")
	replica.edit("pause the replica", func(p *sqlSpec) { p.Settings.DatabaseReplicationEnabled = new(false) })
	replica.delete("delete the replica")

	backup := s.def.FinalSnapshot(s.request.Want, s.get())
	s.delete("delete")
	s.record("look for the final backup", func() {
		found, err := s.client.(kind.Archivist).HasSnapshot(r.Context(), backup)
		if r.ok(err); !found {
			r.Error("there is no final backup")
		}
	})

	mysql := newSQLInstance(r, "legacy", sqlSpec{Region: "us-east1", SkipFinalBackup: new(true), Settings: sqlapi.Settings{Tier: "db-n1-standard-1"}})
	mysql.create("create MySQL")
	mysql.request.Password = password
	mysql.edit("set MySQL's password, and keep its logs", func(p *sqlSpec) {
		p.Settings.BackupConfiguration = &sqlapi.BackupConfiguration{Enabled: new(true), BinaryLogEnabled: new(true)}
	})
	mysql.delete("delete with no backup")
}
