package v1beta1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// Settings hold an instance's machine, disk, addresses and backups.
type Settings struct {
	// Tier is the machine type, such as db-custom-2-7680.
	// +kubebuilder:validation:MaxLength=63
	Tier string `json:"tier" field:"outage"`

	// Edition is ENTERPRISE or ENTERPRISE_PLUS. A new instance gets the one that its tier belongs to.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Edition *string `json:"edition,omitempty" field:"outage"`

	// ActivationPolicy is ALWAYS, the default, or NEVER to stop the instance.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	ActivationPolicy *string `json:"activationPolicy,omitempty"`

	// AvailabilityType is ZONAL, the default, or REGIONAL for a standby in a second zone.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	AvailabilityType *string `json:"availabilityType,omitempty" field:"outage"`

	// DeletionProtectionEnabled blocks deletion until it is set to false.
	// +optional
	DeletionProtectionEnabled *bool `json:"deletionProtectionEnabled,omitempty"`

	// DataDiskSizeGb is the disk's size, at least 10. While storageAutoResize is on, a
	// larger disk is no difference. A disk never shrinks.
	// +optional
	DataDiskSizeGb *int64 `json:"dataDiskSizeGb,omitempty"`

	// DataDiskType is PD_SSD, PD_HDD or HYPERDISK_BALANCED.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	DataDiskType *string `json:"dataDiskType,omitempty" field:"immutable"`

	// StorageAutoResize lets the disk grow by itself. It is on by default.
	// +optional
	StorageAutoResize *bool `json:"storageAutoResize,omitempty"`

	// StorageAutoResizeLimit is the most that the disk grows to, in GB. The default, 0, sets no limit.
	// +optional
	// +kubebuilder:validation:Minimum=0
	StorageAutoResizeLimit *int64 `json:"storageAutoResizeLimit,omitempty"`

	// IPConfiguration says how the instance is reached.
	// +optional
	IPConfiguration *IPConfiguration `json:"ipConfiguration,omitempty"`

	// BackupConfiguration sets the daily backups, which are off by default.
	// +optional
	BackupConfiguration *BackupConfiguration `json:"backupConfiguration,omitempty"`

	// DatabaseFlags are the engine's parameters. Flags that others set stay. One that you
	// declared and then removed returns to its default. Some flags restart the instance.
	// +optional
	// +kubebuilder:validation:MaxItems=200
	DatabaseFlags []DatabaseFlag `json:"databaseFlags,omitzero" field:"keyed"`

	// LocationPreference chooses the zones.
	// +optional
	LocationPreference *LocationPreference `json:"locationPreference,omitempty"`

	// MaintenanceWindow says when Google may restart the instance for maintenance.
	// +optional
	MaintenanceWindow *MaintenanceWindow `json:"maintenanceWindow,omitempty"`

	// UserLabels are the instance's labels. Labels that others added stay. Keys that start
	// with trimtab-mark- are reserved, and count towards Google's limit of 64.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	UserLabels map[string]string `json:"userLabels,omitzero" field:"keyed"`

	// DatabaseReplicationEnabled says whether a replica follows its primary.
	// +optional
	DatabaseReplicationEnabled *bool `json:"databaseReplicationEnabled,omitempty" field:"outage"`

	// PricingPlan is PER_USE, the only one that Google still offers.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	PricingPlan *string `json:"pricingPlan,omitempty" field:"immutable"`

	// ReplicationType was for first-generation instances. Others report SYNCHRONOUS.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	ReplicationType *string `json:"replicationType,omitempty" field:"immutable"`

	// CrashSafeReplicationEnabled was for first-generation replicas.
	// +optional
	CrashSafeReplicationEnabled *bool `json:"crashSafeReplicationEnabled,omitempty" field:"immutable"`

	// AuthorizedGaeApplications was for first-generation instances.
	// +optional
	AuthorizedGaeApplications []string `json:"authorizedGaeApplications,omitempty" field:"refused"`
}

// IPConfiguration says how an instance is reached.
type IPConfiguration struct {
	// PrivateNetwork gives the instance a private address in this network: its name, or its
	// URL in full or in part. The network needs a Connection. It can change, and cannot be removed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	PrivateNetwork *string `json:"privateNetwork,omitempty" field:"outage" ref:"Network.compute.gcp.crossplane.io,from=status.atProvider.selfLink,short=projects/"`

	// PrivateNetworkRef names a Network to take privateNetwork from.
	// +optional
	PrivateNetworkRef *xpv2.Reference `json:"privateNetworkRef,omitempty" field:"local"`

	// PrivateNetworkSelector selects a Network to take privateNetwork from.
	// +optional
	PrivateNetworkSelector *xpv2.Selector `json:"privateNetworkSelector,omitempty" field:"local"`

	// AllocatedIPRange names the Connection's range that the private address comes from. By default Google chooses.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	AllocatedIPRange *string `json:"allocatedIpRange,omitempty" field:"outage"`

	// IPv4Enabled gives the instance a public address. A new instance has one only if it has
	// no privateNetwork, or has authorizedNetworks.
	// +optional
	IPv4Enabled *bool `json:"ipv4Enabled,omitempty" field:"opens"`

	// AuthorizedNetworks may reach the public address. If you give the list, any other entry is removed.
	// +optional
	// +kubebuilder:validation:MaxItems=200
	AuthorizedNetworks []ACLEntry `json:"authorizedNetworks,omitzero" field:"exact"`

	// SSLMode says which connections are accepted. The default also accepts unencrypted ones.
	// +optional
	// +kubebuilder:validation:Enum=ALLOW_UNENCRYPTED_AND_ENCRYPTED;ENCRYPTED_ONLY;TRUSTED_CLIENT_CERTIFICATE_REQUIRED
	SSLMode *string `json:"sslMode,omitempty"`

	// RequireSSL is the older form of sslMode. True means TRUSTED_CLIENT_CERTIFICATE_REQUIRED, or ENCRYPTED_ONLY for SQL Server.
	// +optional
	RequireSSL *bool `json:"requireSsl,omitempty"`
}

// ACLEntry lets some addresses reach an instance.
type ACLEntry struct {
	// Value is an address, or a range in CIDR notation.
	// +optional
	// +kubebuilder:validation:MaxLength=49
	Value string `json:"value,omitempty" field:"key"`

	// Name labels the entry.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Name *string `json:"name,omitempty"`

	// ExpirationTime ends the entry, in RFC 3339 form.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	ExpirationTime *string `json:"expirationTime,omitempty"`
}

// BackupConfiguration sets an instance's daily backups.
type BackupConfiguration struct {
	// Enabled turns them on.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// StartTime begins the four hours in which a backup starts, as HH:MM in UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=5
	StartTime *string `json:"startTime,omitempty"`

	// Location is the region or multi-region that holds the backups.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Location *string `json:"location,omitempty"`

	// BackupRetentionSettings says how many backups are kept.
	// +optional
	BackupRetentionSettings *BackupRetentionSettings `json:"backupRetentionSettings,omitempty"`

	// PointInTimeRecoveryEnabled keeps the logs of PostgreSQL or SQL Server.
	// +optional
	PointInTimeRecoveryEnabled *bool `json:"pointInTimeRecoveryEnabled,omitempty" field:"outage"`

	// BinaryLogEnabled keeps MySQL's logs, which its replicas and its standby need too.
	// +optional
	BinaryLogEnabled *bool `json:"binaryLogEnabled,omitempty" field:"outage"`

	// ReplicationLogArchivingEnabled is the older name of pointInTimeRecoveryEnabled, which wins over it.
	// +optional
	ReplicationLogArchivingEnabled *bool `json:"replicationLogArchivingEnabled,omitempty" field:"local"`
}

// BackupRetentionSettings says how many backups are kept.
type BackupRetentionSettings struct {
	// RetainedBackups is their number. The default is 7.
	// +optional
	RetainedBackups *int64 `json:"retainedBackups,omitempty"`

	// RetentionUnit is COUNT.
	// +optional
	// +kubebuilder:validation:Enum=RETENTION_UNIT_UNSPECIFIED;COUNT
	RetentionUnit *string `json:"retentionUnit,omitempty"`
}

// DatabaseFlag is one parameter of the engine.
type DatabaseFlag struct {
	// Name is the flag's name.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name" field:"key"`

	// Value is on or off for a switch, and empty for a flag that takes none.
	Value string `json:"value"`
}

// LocationPreference chooses an instance's zones.
type LocationPreference struct {
	// Zone serves the instance. After a failover to the standby, that is no difference.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Zone *string `json:"zone,omitempty" field:"outage"`

	// SecondaryZone holds the standby of a REGIONAL instance.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	SecondaryZone *string `json:"secondaryZone,omitempty" field:"outage"`

	// FollowGaeApplication was for first-generation instances.
	// +optional
	FollowGaeApplication *string `json:"followGaeApplication,omitempty" field:"refused"`
}

// MaintenanceWindow says when Google may restart an instance.
type MaintenanceWindow struct {
	// Day is 1 for Monday to 7 for Sunday, in UTC, or 0 for any.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=7
	Day *int64 `json:"day,omitempty"`

	// Hour is 0 to 23, in UTC.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=23
	Hour *int64 `json:"hour,omitempty"`

	// UpdateTrack is canary, stable or week5, from the earliest to the latest.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	UpdateTrack *string `json:"updateTrack,omitempty"`
}
