package cloudsql

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/sqladmin/v1"

	"github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

func (c client) Get(ctx context.Context, id string, want spec) (remote, error) {
	in, err := c.SQL.Instances.Get(c.Project, id).Context(ctx).Do()
	if gcp.IsAbsent(err, noInstance) {
		return remote{}, kind.ErrNotFound
	}
	if err != nil {
		return remote{}, fmt.Errorf("get Cloud SQL instance %q: %w", id, err)
	}
	r := observe(in, want)
	// An import gives no tier, and changes no flag.
	if want.Settings.Tier != "" && !sameFlags(want, r.Have) {
		r.Status.OnlineFlags, err = c.OnlineFlags(ctx, in.DatabaseVersion)
	}
	return r, err
}

func (c client) List(ctx context.Context) iter.Seq2[remote, error] {
	return gcp.Rows(ctx, "Cloud SQL instances", c.SQL.Instances.List(c.Project).Pages,
		func(page *sqladmin.InstancesListResponse) []*sqladmin.DatabaseInstance { return page.Items },
		func(in *sqladmin.DatabaseInstance) remote {
			r := observe(in, spec{})
			have := r.Have
			r.Covers = func(want spec) bool { return !isStopped(have) && sameFlags(want, have) }
			return r
		})
}

func sameFlags(want, have spec) bool {
	wanted, held := want.Settings.DatabaseFlags, have.Settings.DatabaseFlags
	return len(wanted) == len(held) && !slices.ContainsFunc(wanted, func(f v1beta1.DatabaseFlag) bool { return !slices.Contains(held, f) })
}

func observe(in *sqladmin.DatabaseInstance, want spec) remote {
	s := cmp.Or(in.Settings, &sqladmin.Settings{})
	replica := in.MasterInstanceName != ""
	r := remote{
		ID:  in.Name,
		UID: kind.Fingerprint(in.Name, in.CreateTime),
		Have: spec{
			Region:             in.Region,
			DatabaseVersion:    gcp.Optional(in.DatabaseVersion),
			InstanceType:       gcp.Optional(in.InstanceType),
			MasterInstanceName: gcp.Optional(strings.TrimPrefix(in.MasterInstanceName, in.Project+":")),
			Settings:           observeSettings(s, replica),
			// An imported manifest is not to claim a password that Trimtab never held.
			AutogeneratePassword: new(false),
		},
		Status: observeStatus(in, s),
		// A replica's password is its primary's.
		PasswordByCloud: replica,
	}
	r.Have.Settings.UserLabels, r.Mark = gcp.SplitLabels(s.UserLabels, kind.Mark{})
	for _, key := range slices.Sorted(maps.Keys(s.UserLabels)) {
		if _, others := r.Have.Settings.UserLabels[key]; !others {
			r.Status.MarkLabels = append(r.Status.MarkLabels, key)
		}
	}
	if len(r.Have.Settings.UserLabels) == 0 {
		r.Have.Settings.UserLabels = nil
	}
	if satisfies(in.DatabaseInstalledVersion, in.DatabaseVersion) && strings.HasPrefix(in.DatabaseVersion, "MYSQL_8_0") {
		// Only for this version can a spec choose the minor one.
		r.Have.DatabaseVersion = &in.DatabaseInstalledVersion
	}
	if key := value(in.DiskEncryptionConfiguration).KmsKeyName; key != "" {
		r.Have.DiskEncryptionConfiguration = &v1beta1.DiskEncryptionConfiguration{KMSKeyName: key}
	}
	if name := value(in.FailoverReplica).Name; name != "" {
		r.Have.FailoverReplica = &v1beta1.FailoverReplica{Name: name}
	}
	r.Phase, r.Message = phase(in, isStopped(r.Have), value(want.Settings.ActivationPolicy))
	r.MarkWaits = r.Phase == kind.Degraded
	if r.Phase != kind.Creating && r.Phase != kind.Failed { // Until then, nothing shows that the instance has its password.
		r.Details = details(in)
	}
	return r
}

// phase lets a stopped instance be started, or count as it should be, only if the spec says so.
func phase(in *sqladmin.DatabaseInstance, isStopped bool, wanted string) (kind.Phase, string) {
	switch in.State {
	case "RUNNABLE":
		switch {
		case !isStopped:
			return kind.Available, ""
		case wanted == running:
			return kind.Degraded, "the instance is stopped"
		case wanted == stopped:
			return kind.Available, "the instance is stopped, as its activationPolicy says"
		}
		return kind.Stopped, "the instance is stopped: to start it, set settings.activationPolicy: " + running
	case "PENDING_CREATE":
		return kind.Creating, "the instance is being created"
	case "PENDING_DELETE":
		return kind.Deleting, "the instance is being deleted"
	case "ONLINE_MAINTENANCE":
		return kind.Busy, "the instance is in maintenance"
	case "SUSPENDED":
		return kind.Stopped, fmt.Sprintf("Google has suspended the instance (%s)", strings.Join(in.SuspensionReason, ", "))
	case "FAILED":
		return kind.Failed, "the instance has failed: `gcloud sql operations list` says why"
	}
	return kind.Interrupted, "the instance is in the state " + in.State
}

func observeSettings(s *sqladmin.Settings, replica bool) settings {
	ip, backups := value(s.IpConfiguration), value(s.BackupConfiguration)
	have := settings{
		Tier:                        s.Tier,
		Edition:                     new(cmp.Or(s.Edition, "ENTERPRISE")),
		ActivationPolicy:            gcp.Optional(s.ActivationPolicy),
		AvailabilityType:            new(cmp.Or(s.AvailabilityType, "ZONAL")),
		DeletionProtectionEnabled:   &s.DeletionProtectionEnabled,
		DataDiskSizeGb:              gcp.Optional(s.DataDiskSizeGb),
		DataDiskType:                gcp.Optional(s.DataDiskType),
		StorageAutoResize:           cmp.Or(s.StorageAutoResize, new(true)),
		StorageAutoResizeLimit:      gcp.Optional(s.StorageAutoResizeLimit),
		PricingPlan:                 gcp.Optional(s.PricingPlan),
		ReplicationType:             gcp.Optional(s.ReplicationType),
		CrashSafeReplicationEnabled: gcp.Optional(s.CrashSafeReplicationEnabled),
		IPConfiguration: &v1beta1.IPConfiguration{
			AllocatedIPRange: gcp.Optional(ip.AllocatedIpRange),
			IPv4Enabled:      &ip.Ipv4Enabled,
			RequireSSL:       gcp.Optional(ip.RequireSsl),
		},
		BackupConfiguration: &v1beta1.BackupConfiguration{
			Enabled:                    &backups.Enabled,
			StartTime:                  gcp.Optional(backups.StartTime),
			Location:                   gcp.Optional(backups.Location),
			PointInTimeRecoveryEnabled: gcp.Optional(backups.PointInTimeRecoveryEnabled),
			BinaryLogEnabled:           gcp.Optional(backups.BinaryLogEnabled),
		},
	}
	if network, err := gcp.ParseNetwork(ip.PrivateNetwork); err == nil {
		have.IPConfiguration.PrivateNetwork = new(network.SelfLink()) // An import finds the Network by it.
	}
	if ip.SslMode != "SSL_MODE_UNSPECIFIED" {
		have.IPConfiguration.SSLMode = gcp.Optional(ip.SslMode)
	}
	if replica {
		have.DatabaseReplicationEnabled = &s.DatabaseReplicationEnabled
	}
	if kept := backups.BackupRetentionSettings; kept != nil {
		have.BackupConfiguration.BackupRetentionSettings = &v1beta1.BackupRetentionSettings{RetainedBackups: &kept.RetainedBackups, RetentionUnit: gcp.Optional(kept.RetentionUnit)}
	}
	if zones := value(s.LocationPreference); zones.Zone != "" {
		have.LocationPreference = &v1beta1.LocationPreference{Zone: &zones.Zone, SecondaryZone: gcp.Optional(zones.SecondaryZone)}
	}
	if w := s.MaintenanceWindow; w != nil {
		have.MaintenanceWindow = &v1beta1.MaintenanceWindow{Day: &w.Day, Hour: &w.Hour, UpdateTrack: gcp.Optional(w.UpdateTrack)}
	}
	for _, entry := range ip.AuthorizedNetworks {
		have.IPConfiguration.AuthorizedNetworks = append(have.IPConfiguration.AuthorizedNetworks,
			v1beta1.ACLEntry{Value: entry.Value, Name: gcp.Optional(entry.Name), ExpirationTime: gcp.Optional(entry.ExpirationTime)})
	}
	for _, flag := range s.DatabaseFlags {
		have.DatabaseFlags = append(have.DatabaseFlags, v1beta1.DatabaseFlag{Name: flag.Name, Value: flag.Value})
	}
	return have
}

func observeStatus(in *sqladmin.DatabaseInstance, s *sqladmin.Settings) status {
	o := status{
		BackendType: in.BackendType, ConnectionName: in.ConnectionName, CreateTime: in.CreateTime, CurrentDiskSize: in.CurrentDiskSize,
		DatabaseInstalledVersion: cmp.Or(in.DatabaseInstalledVersion, in.DatabaseVersion), DataDiskSizeGb: s.DataDiskSizeGb, GCEZone: in.GceZone,
		IPv6Address: in.Ipv6Address, Project: in.Project, ReplicaNames: slices.Sorted(slices.Values(in.ReplicaNames)), SelfLink: in.SelfLink,
		ServiceAccountEmailAddress: in.ServiceAccountEmailAddress, SettingsVersion: s.SettingsVersion, State: in.State,
	}
	if e := in.DiskEncryptionStatus; e != nil {
		o.DiskEncryptionStatus = &v1beta1.DiskEncryptionStatus{KMSKeyVersionName: e.KmsKeyVersionName}
	}
	if f := in.FailoverReplica; f != nil {
		o.FailoverReplica = &v1beta1.FailoverReplicaStatus{Available: f.Available}
	}
	for _, ip := range in.IpAddresses {
		o.IPAddresses = append(o.IPAddresses, v1beta1.IPMapping{IPAddress: ip.IpAddress, TimeToRetire: ip.TimeToRetire, Type: ip.Type})
	}
	slices.SortFunc(o.IPAddresses, func(a, b v1beta1.IPMapping) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.IPAddress, b.IPAddress))
	})
	return o
}

// details has provider-gcp's keys, and the port.
func details(in *sqladmin.DatabaseInstance) map[string]string {
	e := engineOf(in.DatabaseVersion)
	d := map[string]string{"username": e.user, "port": e.port, "connectionName": in.ConnectionName}
	for _, ip := range in.IpAddresses {
		switch ip.Type {
		case "PRIVATE":
			d["privateIP"] = ip.IpAddress
		case "PRIMARY":
			d["publicIP"] = ip.IpAddress
		}
	}
	// An instance that only Private Service Connect reaches has no address of its own.
	if endpoint := cmp.Or(d["privateIP"], d["publicIP"], in.DnsName); endpoint != "" {
		d["endpoint"] = endpoint
	}
	if ca := in.ServerCaCert; ca != nil {
		for key, text := range map[string]string{
			"Cert": ca.Cert, "CertSerialNumber": ca.CertSerialNumber, "CommonName": ca.CommonName, "CreateTime": ca.CreateTime,
			"ExpirationTime": ca.ExpirationTime, "Instance": ca.Instance, "Sha1Fingerprint": ca.Sha1Fingerprint,
		} {
			d["serverCACertificate"+key] = text
		}
	}
	return d
}
