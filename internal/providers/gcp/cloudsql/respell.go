package cloudsql

import (
	"cmp"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

func respell(want, have spec) spec {
	if satisfies(value(have.DatabaseVersion), value(want.DatabaseVersion)) {
		have.DatabaseVersion = want.DatabaseVersion
	}
	if want.MasterInstanceName != nil && primaryOf(want) == primaryOf(have) {
		have.MasterInstanceName = want.MasterInstanceName
	}
	have.Settings = respellSettings(want.Settings, have.Settings)
	return have
}

// respellSettings also fills in the zero values that a read leaves out to keep an import short.
func respellSettings(want, have settings) settings {
	grows := value(have.StorageAutoResize) && *cmp.Or(want.StorageAutoResize, new(true))
	if grows && want.DataDiskSizeGb != nil && *want.DataDiskSizeGb < value(have.DataDiskSizeGb) {
		have.DataDiskSizeGb = want.DataDiskSizeGb
	}
	have.StorageAutoResizeLimit = cmp.Or(have.StorageAutoResizeLimit, new(int64(0)))
	have.CrashSafeReplicationEnabled = cmp.Or(have.CrashSafeReplicationEnabled, new(false))
	have.DatabaseReplicationEnabled = cmp.Or(have.DatabaseReplicationEnabled, new(false))
	have.IPConfiguration = new(respellAddresses(value(want.IPConfiguration), value(have.IPConfiguration)))
	have.BackupConfiguration = new(respellBackups(value(want.BackupConfiguration), value(have.BackupConfiguration)))

	window := value(have.MaintenanceWindow)
	window.Day, window.Hour = cmp.Or(window.Day, new(int64(0))), cmp.Or(window.Hour, new(int64(0)))
	have.MaintenanceWindow = &window

	// A failover swaps the zones, and moving back would be a second outage.
	wanted, zones := value(want.LocationPreference), value(have.LocationPreference)
	if wanted.Zone != nil && *wanted.Zone == value(zones.SecondaryZone) {
		have.LocationPreference = &v1beta1.LocationPreference{Zone: zones.SecondaryZone, SecondaryZone: zones.Zone}
	}
	return have
}

func respellAddresses(want, have v1beta1.IPConfiguration) v1beta1.IPConfiguration {
	if want.IPv4Enabled == nil && want.PrivateNetwork == nil && have.PrivateNetwork == nil {
		have.IPv4Enabled = nil // The only address cannot be switched off, even if the spec no longer asks for it.
	}
	have.PrivateNetwork = gcp.KeepEmpty(want.PrivateNetwork, gcp.RespellNetwork(want.PrivateNetwork, have.PrivateNetwork))
	have.AllocatedIPRange = gcp.KeepEmpty(want.AllocatedIPRange, have.AllocatedIPRange)
	have.RequireSSL = cmp.Or(have.RequireSSL, new(false))
	have.AuthorizedNetworks = slices.Clone(have.AuthorizedNetworks)
	for i, held := range have.AuthorizedNetworks {
		at := slices.IndexFunc(want.AuthorizedNetworks, func(e v1beta1.ACLEntry) bool { return e.Value == held.Value })
		if at < 0 {
			continue
		}
		wanted := want.AuthorizedNetworks[at]
		held.Name = gcp.KeepEmpty(wanted.Name, held.Name)
		if wanted.ExpirationTime != nil && instant(wanted.ExpirationTime).Equal(instant(held.ExpirationTime)) {
			held.ExpirationTime = wanted.ExpirationTime
		}
		have.AuthorizedNetworks[i] = held
	}
	return have
}

// instant is zero for no time.
func instant(text *string) time.Time {
	t, _ := time.Parse(time.RFC3339, value(text))
	return t
}

func respellBackups(want, have v1beta1.BackupConfiguration) v1beta1.BackupConfiguration {
	have.Location = gcp.KeepEmpty(want.Location, have.Location)
	have.PointInTimeRecoveryEnabled = cmp.Or(have.PointInTimeRecoveryEnabled, new(false))
	have.BinaryLogEnabled = cmp.Or(have.BinaryLogEnabled, new(false))
	if unit := value(want.BackupRetentionSettings).RetentionUnit; unit != nil && have.BackupRetentionSettings != nil {
		// Backups are only ever counted.
		have.BackupRetentionSettings = &v1beta1.BackupRetentionSettings{RetainedBackups: have.BackupRetentionSettings.RetainedBackups, RetentionUnit: unit}
	}
	return have
}
