package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// CloudSQLInstanceParameters describe a Cloud SQL instance of PostgreSQL, MySQL or SQL Server, or a read replica of one.
// +trimtab:kind:plural=cloudsqlinstances
// +trimtab:column:name=STATE,path=.status.atProvider.state
// +trimtab:column:name=VERSION,path=.status.atProvider.databaseInstalledVersion
// +trimtab:publishesConfig
type CloudSQLInstanceParameters struct {
	// Region holds the instance, such as us-central1.
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region" field:"immutable"`

	// DatabaseVersion is the engine and its version, such as POSTGRES_17 or MYSQL_8_4. Google's
	// default is a version of MySQL, and a replica's is its primary's. It can only go up.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	DatabaseVersion *string `json:"databaseVersion,omitempty" field:"mutable,outage"`

	// AllowMajorVersionUpgrade lets databaseVersion move to a later major version, which cannot be undone.
	// +optional
	AllowMajorVersionUpgrade *bool `json:"allowMajorVersionUpgrade,omitempty" field:"local"`

	// Settings hold the machine, the disk, the addresses and the backups.
	Settings Settings `json:"settings" field:"mutable" import:"tagsIn=userLabels"`

	// RootPasswordSecretRef holds the password of the user postgres, root or sqlserver.
	// Editing the Secret changes the password.
	// +optional
	RootPasswordSecretRef *common.SecretKeySelector `json:"rootPasswordSecretRef,omitempty" field:"local"`

	// AutogeneratePassword generates the password, unless rootPasswordSecretRef holds one.
	// It is true by default if there is no rootPasswordSecretRef.
	// +optional
	AutogeneratePassword *bool `json:"autogeneratePassword,omitempty" field:"local" import:"always"`

	// SkipFinalBackup destroys the data with the instance.
	// +optional
	SkipFinalBackup *bool `json:"skipFinalBackup,omitempty" field:"local"`

	// FinalBackupRetentionDays is how long Google keeps the backup that a deletion leaves.
	// The default is 365, which is the most that it allows.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=365
	FinalBackupRetentionDays *int64 `json:"finalBackupRetentionDays,omitempty" field:"local"`

	// MasterInstanceName makes this a read replica of that instance, in the same project.
	// +optional
	// +kubebuilder:validation:MaxLength=200
	MasterInstanceName *string `json:"masterInstanceName,omitempty" field:"immutable" ref:"CloudSQLInstance.database.gcp.crossplane.io"`

	// MasterInstanceNameRef names a CloudSQLInstance to take masterInstanceName from.
	// +optional
	MasterInstanceNameRef *xpv2.Reference `json:"masterInstanceNameRef,omitempty" field:"local"`

	// MasterInstanceNameSelector selects a CloudSQLInstance to take masterInstanceName from.
	// +optional
	MasterInstanceNameSelector *xpv2.Selector `json:"masterInstanceNameSelector,omitempty" field:"local"`

	// InstanceType is READ_REPLICA_INSTANCE with masterInstanceName, and otherwise CLOUD_SQL_INSTANCE.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	InstanceType *string `json:"instanceType,omitempty" field:"immutable" import:"default=CLOUD_SQL_INSTANCE"`

	// DiskEncryptionConfiguration encrypts the disk with a key of yours in place of Google's.
	// +optional
	DiskEncryptionConfiguration *DiskEncryptionConfiguration `json:"diskEncryptionConfiguration,omitempty" field:"immutable"`

	// GCEZone is the zone that a new instance starts in, unless settings.locationPreference names one.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	GCEZone *string `json:"gceZone,omitempty" field:"createOnly"`

	// FailoverReplica describes an existing instance with MySQL's legacy high availability.
	// A new one takes settings.availabilityType instead.
	// +optional
	FailoverReplica *FailoverReplica `json:"failoverReplica,omitempty" field:"immutable"`

	// ReplicaNames is Google's to set, and gives a warning here. provider-gcp copied it into the spec.
	// +optional
	ReplicaNames []string `json:"replicaNames,omitempty" field:"local"`

	// SuspensionReason is Google's to set, and gives a warning here. provider-gcp copied it into the spec.
	// +optional
	SuspensionReason []string `json:"suspensionReason,omitempty" field:"local"`

	// MaxDiskSize was for first-generation instances. Use settings.storageAutoResizeLimit.
	// +optional
	MaxDiskSize *int64 `json:"maxDiskSize,omitempty" field:"refused"`

	// OnPremisesConfiguration stands for a server outside Cloud SQL.
	// +optional
	OnPremisesConfiguration *OnPremisesConfiguration `json:"onPremisesConfiguration,omitempty" field:"refused"`
}

// DiskEncryptionConfiguration names the key of an instance's disk.
type DiskEncryptionConfiguration struct {
	// KMSKeyName is the key's full name: projects/P/locations/L/keyRings/R/cryptoKeys/K.
	// +kubebuilder:validation:MaxLength=512
	KMSKeyName string `json:"kmsKeyName"`
}

// FailoverReplica is the standby of MySQL's legacy high availability.
type FailoverReplica struct {
	// Name is the standby's name.
	Name string `json:"name"`
}

// OnPremisesConfiguration stands for a server outside Cloud SQL.
type OnPremisesConfiguration struct {
	// HostPort is the server's host and port.
	HostPort string `json:"hostPort"`
}

// CloudSQLInstanceObservation is what Google reports of an instance.
type CloudSQLInstanceObservation struct {
	// BackendType is SECOND_GEN for an instance that Cloud SQL runs.
	BackendType string `json:"backendType,omitempty"`
	// ConnectionName is what the Cloud SQL Auth Proxy and the connectors take.
	ConnectionName string `json:"connectionName,omitempty"`
	// CreateTime is in RFC 3339 form.
	CreateTime string `json:"createTime,omitempty"`
	// CurrentDiskSize is the disk's use in bytes. Google no longer reports it for most instances.
	CurrentDiskSize int64 `json:"currentDiskSize,omitempty"`
	// DatabaseInstalledVersion is the version that runs, with its minor version.
	DatabaseInstalledVersion string `json:"databaseInstalledVersion,omitempty"`
	// DataDiskSizeGb is the size that the disk has grown to.
	DataDiskSizeGb int64 `json:"dataDiskSizeGb,omitempty"`
	// DiskEncryptionStatus is set if a key of yours encrypts the disk.
	DiskEncryptionStatus *DiskEncryptionStatus `json:"diskEncryptionStatus,omitempty"`
	// FailoverReplica is set for an instance with a standby.
	FailoverReplica *FailoverReplicaStatus `json:"failoverReplica,omitempty"`
	// GCEZone is the zone that serves now.
	GCEZone string `json:"gceZone,omitempty"`
	// IPAddresses are the instance's addresses.
	IPAddresses []IPMapping `json:"ipAddresses,omitempty"`
	// IPv6Address was for first-generation instances.
	IPv6Address string `json:"ipv6Address,omitempty"`
	// Project holds the instance.
	Project string `json:"project,omitempty"`
	// ReplicaNames are the instance's replicas.
	ReplicaNames []string `json:"replicaNames,omitempty"`
	// SelfLink is the instance's URL.
	SelfLink string `json:"selfLink,omitempty"`
	// ServiceAccountEmailAddress is the identity with which the instance imports and exports.
	ServiceAccountEmailAddress string `json:"serviceAccountEmailAddress,omitempty"`
	// SettingsVersion rises with every change of the settings.
	SettingsVersion int64 `json:"settingsVersion,omitempty"`
	// State is RUNNABLE for an instance that runs or was stopped.
	State string `json:"state,omitempty"`

	// OnlineFlags are the flags that change without a restart. They are read only
	// while some flag differs, for the plan, and are not stored.
	OnlineFlags []string `json:"-"`
	// MarkLabels are the keys of the labels that hold the ownership mark. They are not stored.
	MarkLabels []string `json:"-"`
}

// DiskEncryptionStatus says what encrypts a disk.
type DiskEncryptionStatus struct {
	// KMSKeyVersionName is the version of the key that is in use.
	KMSKeyVersionName string `json:"kmsKeyVersionName"`
}

// FailoverReplicaStatus describes an instance's standby.
type FailoverReplicaStatus struct {
	// Available says that the instance can fail over now.
	Available bool `json:"available"`
}

// IPMapping is one address of an instance.
type IPMapping struct {
	// IPAddress is the address.
	IPAddress string `json:"ipAddress,omitempty"`
	// TimeToRetire is when Google takes the address back, if it is going to.
	TimeToRetire string `json:"timeToRetire,omitempty"`
	// Type is PRIVATE, PRIMARY for the public address, or OUTGOING.
	Type string `json:"type,omitempty"`
}
