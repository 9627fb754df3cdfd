package google

import (
	"encoding/json"
	"strings"
	"time"
)

// Instance is a Cloud SQL instance, as on the wire.
type Instance struct {
	Kind             string    `json:"kind"`
	Name             string    `json:"name"`
	Project          string    `json:"project"`
	Region           string    `json:"region"`
	Zone             string    `json:"gceZone,omitempty"`
	State            string    `json:"state"`
	SuspensionReason []string  `json:"suspensionReason,omitempty"`
	BackendType      string    `json:"backendType"`
	Type             string    `json:"instanceType"`
	Version          string    `json:"databaseVersion"`
	InstalledVersion string    `json:"databaseInstalledVersion,omitempty"`
	CreateTime       time.Time `json:"createTime"`
	ConnectionName   string    `json:"connectionName"`
	SelfLink         string    `json:"selfLink"`
	ServiceAccount   string    `json:"serviceAccountEmailAddress,omitempty"`
	Primary          string    `json:"masterInstanceName,omitempty"`
	Replicas         []string  `json:"replicaNames,omitempty"`
	Addresses        []IP      `json:"ipAddresses,omitempty"`
	Settings         Settings  `json:"settings"`

	CA         *certificate `json:"serverCaCert,omitempty"`
	Standby    *standby     `json:"failoverReplica,omitempty"`
	Encryption *struct {
		Key string `json:"kmsKeyName"`
	} `json:"diskEncryptionConfiguration,omitempty"`

	// Password is the first user's. It is never sent back.
	Password string `json:"rootPassword,omitempty"`
}

// IP is an address of an instance.
type IP struct {
	Type    string `json:"type"`
	Address string `json:"ipAddress"`
}

type standby struct {
	Available bool `json:"available"`
}

type certificate struct {
	Cert           string    `json:"cert"`
	SerialNumber   string    `json:"certSerialNumber"`
	CommonName     string    `json:"commonName"`
	CreateTime     time.Time `json:"createTime"`
	ExpirationTime time.Time `json:"expirationTime"`
	Instance       string    `json:"instance"`
	Fingerprint    string    `json:"sha1Fingerprint"`
}

// Settings are an instance's settings.
type Settings struct {
	Version          int64  `json:"settingsVersion,string"`
	Tier             string `json:"tier"`
	Edition          string `json:"edition"`
	ActivationPolicy string `json:"activationPolicy"`
	AvailabilityType string `json:"availabilityType"`
	PricingPlan      string `json:"pricingPlan"`
	ReplicationType  string `json:"replicationType"`
	Protected        bool   `json:"deletionProtectionEnabled"`
	DiskSize         int64  `json:"dataDiskSizeGb,string"`
	DiskType         string `json:"dataDiskType"`
	AutoResize       bool   `json:"storageAutoResize"`
	AutoResizeLimit  int64  `json:"storageAutoResizeLimit,string"`
	Replicating      bool   `json:"databaseReplicationEnabled,omitempty"`
	CrashSafe        bool   `json:"crashSafeReplicationEnabled,omitempty"`
	// Labels holds a nil only within a patch, where it removes the label.
	Labels   map[string]*string `json:"userLabels,omitempty"`
	Flags    whole[Flag]        `json:"databaseFlags,omitempty"`
	IP       IPConfiguration    `json:"ipConfiguration"`
	Backups  backupSettings     `json:"backupConfiguration"`
	Location struct {
		Zone          string `json:"zone,omitempty"`
		SecondaryZone string `json:"secondaryZone,omitempty"`
	} `json:"locationPreference"`
	Window *struct {
		Day         int    `json:"day"`
		Hour        int    `json:"hour"`
		UpdateTrack string `json:"updateTrack,omitempty"`
	} `json:"maintenanceWindow,omitempty"`
}

// Flag is one parameter of an instance's engine.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// IPConfiguration says how an instance is reached.
type IPConfiguration struct {
	Public         bool            `json:"ipv4Enabled"`
	PrivateNetwork string          `json:"privateNetwork,omitempty"`
	AllocatedRange string          `json:"allocatedIpRange,omitempty"`
	Authorized     whole[ACLEntry] `json:"authorizedNetworks,omitempty"`
	RequireSSL     bool            `json:"requireSsl"`
	SSLMode        string          `json:"sslMode"`
}

// ACLEntry lets some addresses reach an instance.
type ACLEntry struct {
	Value      string    `json:"value"`
	Name       string    `json:"name,omitempty"`
	Expiration time.Time `json:"expirationTime,omitzero"`
}

type backupSettings struct {
	Enabled     bool   `json:"enabled"`
	StartTime   string `json:"startTime"`
	Location    string `json:"location,omitempty"`
	PointInTime bool   `json:"pointInTimeRecoveryEnabled,omitempty"`
	BinaryLog   bool   `json:"binaryLogEnabled,omitempty"`
	Retention   struct {
		Count int    `json:"retainedBackups"`
		Unit  string `json:"retentionUnit"`
	} `json:"backupRetentionSettings"`
}

// Backup is a final backup, as on the wire.
type Backup struct {
	Name        string    `json:"name"`
	Type        string    `json:"type"`
	State       string    `json:"state"`
	Instance    string    `json:"instance"`
	Description string    `json:"description,omitempty"`
	ExpiryTime  time.Time `json:"expiryTime"`
}

// whole is a list that a patch replaces, where it merges structs and maps.
type whole[T any] []T

func (w *whole[T]) UnmarshalJSON(data []byte) error {
	var fresh []T
	err := json.Unmarshal(data, &fresh)
	*w = fresh
	return err
}

func (in *Instance) clone() *Instance {
	data, _ := json.Marshal(in) // Rows are stored as JSON.
	var copied Instance
	_ = json.Unmarshal(data, &copied)
	return &copied
}

func (in *Instance) engine() string {
	name, _, _ := strings.Cut(in.Version, "_")
	return name
}

func (in *Instance) stopped() bool { return in.Settings.ActivationPolicy == "NEVER" }

// primaryName is empty unless the instance is a replica.
func (in *Instance) primaryName() string { return in.Primary[strings.LastIndex(in.Primary, ":")+1:] }
