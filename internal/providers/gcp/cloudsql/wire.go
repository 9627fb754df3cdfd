package cloudsql

import (
	"maps"

	"google.golang.org/api/sqladmin/v1"

	"github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
)

// given returns a field's value, and has the SDK send it even if it is zero, provided that it is set.
func given[T any](forced *[]string, name string, v *T) T {
	if v != nil {
		*forced = append(*forced, name)
	}
	return value(v)
}

// wireSettings holds the settings that are set, and no others. project is the one that a bare network is in.
func wireSettings(s settings, project, version string) *sqladmin.Settings {
	out := &sqladmin.Settings{
		Tier: s.Tier, Edition: value(s.Edition), ActivationPolicy: value(s.ActivationPolicy), AvailabilityType: value(s.AvailabilityType),
		DataDiskSizeGb: value(s.DataDiskSizeGb), DataDiskType: value(s.DataDiskType), StorageAutoResize: s.StorageAutoResize,
		PricingPlan: value(s.PricingPlan), ReplicationType: value(s.ReplicationType), CrashSafeReplicationEnabled: value(s.CrashSafeReplicationEnabled),
		UserLabels: maps.Clone(s.UserLabels),
	}
	out.DeletionProtectionEnabled = given(&out.ForceSendFields, "DeletionProtectionEnabled", s.DeletionProtectionEnabled)
	out.StorageAutoResizeLimit = given(&out.ForceSendFields, "StorageAutoResizeLimit", s.StorageAutoResizeLimit)
	out.DatabaseReplicationEnabled = given(&out.ForceSendFields, "DatabaseReplicationEnabled", s.DatabaseReplicationEnabled)
	if s.DatabaseFlags != nil {
		out.ForceSendFields = append(out.ForceSendFields, "DatabaseFlags")
	}
	for _, flag := range s.DatabaseFlags {
		out.DatabaseFlags = append(out.DatabaseFlags, &sqladmin.DatabaseFlags{Name: flag.Name, Value: flag.Value})
	}
	if s.IPConfiguration != nil {
		out.IpConfiguration = wireAddresses(*s.IPConfiguration, project, version)
	}
	if s.BackupConfiguration != nil {
		out.BackupConfiguration = wireBackups(*s.BackupConfiguration)
	}
	if zones := s.LocationPreference; zones != nil {
		out.LocationPreference = &sqladmin.LocationPreference{Zone: value(zones.Zone), SecondaryZone: value(zones.SecondaryZone)}
	}
	if w := s.MaintenanceWindow; w != nil {
		window := &sqladmin.MaintenanceWindow{UpdateTrack: value(w.UpdateTrack)}
		window.Day = given(&window.ForceSendFields, "Day", w.Day)
		window.Hour = given(&window.ForceSendFields, "Hour", w.Hour)
		out.MaintenanceWindow = window
	}
	return out
}

// strictSSL is the mode that requireSsl: true stands for.
func strictSSL(version string) string {
	if engineOf(version) == sqlServer {
		return "ENCRYPTED_ONLY"
	}
	return "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
}

func wireAddresses(ip v1beta1.IPConfiguration, project, version string) *sqladmin.IpConfiguration {
	// Google refuses a pair that disagrees, and a patch of one would leave the other as it was.
	switch {
	case ip.SSLMode != nil:
		ip.RequireSSL = new(*ip.SSLMode == strictSSL(version))
	case value(ip.RequireSSL):
		ip.SSLMode = new(strictSSL(version))
	case ip.RequireSSL != nil:
		ip.SSLMode = new("ALLOW_UNENCRYPTED_AND_ENCRYPTED")
	}
	out := &sqladmin.IpConfiguration{SslMode: value(ip.SSLMode)}
	if link := value(ip.PrivateNetwork); link != "" {
		out.PrivateNetwork = networkIn(project, link).String()
	}
	out.AllocatedIpRange = given(&out.ForceSendFields, "AllocatedIpRange", ip.AllocatedIPRange)
	out.Ipv4Enabled = given(&out.ForceSendFields, "Ipv4Enabled", ip.IPv4Enabled)
	out.RequireSsl = given(&out.ForceSendFields, "RequireSsl", ip.RequireSSL)
	if ip.AuthorizedNetworks != nil {
		out.ForceSendFields = append(out.ForceSendFields, "AuthorizedNetworks")
	}
	for _, entry := range ip.AuthorizedNetworks {
		out.AuthorizedNetworks = append(out.AuthorizedNetworks, &sqladmin.AclEntry{Value: entry.Value, Name: value(entry.Name), ExpirationTime: value(entry.ExpirationTime)})
	}
	return out
}

func wireBackups(b v1beta1.BackupConfiguration) *sqladmin.BackupConfiguration {
	out := &sqladmin.BackupConfiguration{StartTime: value(b.StartTime)}
	out.Enabled = given(&out.ForceSendFields, "Enabled", b.Enabled)
	out.Location = given(&out.ForceSendFields, "Location", b.Location)
	out.PointInTimeRecoveryEnabled = given(&out.ForceSendFields, "PointInTimeRecoveryEnabled", b.PointInTimeRecoveryEnabled)
	out.BinaryLogEnabled = given(&out.ForceSendFields, "BinaryLogEnabled", b.BinaryLogEnabled)
	if count := value(b.BackupRetentionSettings).RetainedBackups; count != nil {
		out.BackupRetentionSettings = &sqladmin.BackupRetentionSettings{RetainedBackups: *count, RetentionUnit: "COUNT"}
	}
	return out
}

// unlabel has a patch take labels away. It merges the map, so that takes a null for each.
func unlabel(s *sqladmin.Settings, keys ...string) {
	for _, key := range keys {
		s.ForceSendFields, s.NullFields = append(s.ForceSendFields, "UserLabels"), append(s.NullFields, "UserLabels."+key)
	}
}
