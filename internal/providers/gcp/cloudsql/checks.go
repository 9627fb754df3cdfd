package cloudsql

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

const smallestDisk = 10

var (
	instanceName = regexp.MustCompile(`^[a-z](?:[-a-z0-9]{0,82}[a-z0-9])?$`)
	timeOfDay    = regexp.MustCompile(`^(?:[01]\d|2[0-3]):[0-5]\d$`)
)

func validate(id string, want spec) error {
	s := want.Settings
	switch version, start := value(want.DatabaseVersion), value(value(s.BackupConfiguration).StartTime); {
	case !instanceName.MatchString(id):
		return kind.Invalid.Errorf("metadata.name or crossplane.io/external-name: %q cannot name a Cloud SQL instance: "+
			"use up to 84 lower-case letters, digits and hyphens, with a letter first and no hyphen last", id)
	case value(want.MasterInstanceName) != "" && (!instanceName.MatchString(primaryOf(want)) || primaryOf(want) == id):
		return kind.Invalid.Errorf("masterInstanceName: %q is not the name of another instance", *want.MasterInstanceName)
	case want.DatabaseVersion != nil && engineOf(version) == engine{}:
		return kind.Invalid.Errorf("databaseVersion: %q is no version of POSTGRES, MYSQL or SQLSERVER: write it like POSTGRES_17 or MYSQL_8_4", version)
	case s.Tier == "":
		return kind.Invalid.Errorf("settings.tier: give a machine type, such as db-custom-2-7680")
	case s.DataDiskSizeGb != nil && *s.DataDiskSizeGb < smallestDisk:
		return kind.Invalid.Errorf("settings.dataDiskSizeGb: a disk has at least %d GB", smallestDisk)
	case start != "" && !timeOfDay.MatchString(start):
		return kind.Invalid.Errorf(`settings.backupConfiguration.startTime: %q is not a time of day, such as "03:00"`, start)
	}
	return cmp.Or(
		gcp.CheckName("region", want.Region),
		oneOf("instanceType", want.InstanceType, primaryType, replicaType),
		oneOf("settings.activationPolicy", s.ActivationPolicy, running, stopped),
		oneOf("settings.availabilityType", s.AvailabilityType, "ZONAL", "REGIONAL"),
		oneOf("settings.pricingPlan", s.PricingPlan, "PER_USE"),
		gcp.CheckLabels("settings.userLabels", s.UserLabels),
		validateAddresses(want),
	)
}

// oneOf is not left to the CRD, because provider-gcp's takes any text and its stored objects have to stay valid.
func oneOf(field string, v *string, served ...string) error {
	if v != nil && !slices.Contains(served, *v) {
		return kind.Invalid.Errorf("%s: %q is not supported: use %s", field, *v, strings.Join(served, " or "))
	}
	return nil
}

func validateAddresses(want spec) error {
	const field = "settings.ipConfiguration."
	ip := value(want.Settings.IPConfiguration)
	if link := privateNetwork(want); link != "" {
		if _, err := gcp.ParseNetwork(link); err != nil || gcp.NamesProjectByNumber(&link) {
			return kind.Invalid.Errorf(field+"privateNetwork: %q is neither a network's name nor projects/PROJECT_ID/global/networks/NAME", link)
		}
	}
	for _, entry := range ip.AuthorizedNetworks {
		_, notRange := netip.ParsePrefix(entry.Value)
		if _, notAddress := netip.ParseAddr(entry.Value); notRange != nil && notAddress != nil {
			return kind.Invalid.Errorf(field+"authorizedNetworks: %q is neither an address nor a range, such as 203.0.113.0/24", entry.Value)
		}
		if _, err := time.Parse(time.RFC3339, value(entry.ExpirationTime)); err != nil && value(entry.ExpirationTime) != "" {
			return kind.Invalid.Errorf(field+"authorizedNetworks: %q is not a time in RFC 3339 form, such as 2030-01-31T12:00:00Z", *entry.ExpirationTime)
		}
	}
	if ip.SSLMode != nil && ip.RequireSSL != nil && want.DatabaseVersion != nil && *ip.RequireSSL != (*ip.SSLMode == strictSSL(*want.DatabaseVersion)) {
		return kind.Invalid.Errorf(field+"requireSsl: %t contradicts sslMode: %s: remove requireSsl", *ip.RequireSSL, *ip.SSLMode)
	}
	return nil
}

func warnings(want spec) (all []string) {
	if len(want.ReplicaNames) > 0 {
		all = append(all, "replicaNames has no effect, so remove it: a replica is an object of its own, with masterInstanceName")
	}
	if len(want.SuspensionReason) > 0 {
		all = append(all, "suspensionReason has no effect, so remove it: only Google suspends an instance")
	}
	if isReplica(want) && (want.RootPasswordSecretRef != nil || value(want.AutogeneratePassword)) {
		all = append(all, "a replica has its primary's password: none is sent or published")
	}
	if want.FinalBackupRetentionDays != nil && finalBackup(want, remote{}) == "" {
		all = append(all, "finalBackupRetentionDays has no effect on a replica, or with skipFinalBackup: deleting this instance leaves no backup")
	}
	if b := value(want.Settings.BackupConfiguration); b.PointInTimeRecoveryEnabled != nil && b.ReplicationLogArchivingEnabled != nil &&
		*b.PointInTimeRecoveryEnabled != *b.ReplicationLogArchivingEnabled {
		all = append(all, "pointInTimeRecoveryEnabled wins over replicationLogArchivingEnabled, which is its older name: remove that")
	}
	return all
}

func checkCreate(want spec) error {
	ip := value(want.Settings.IPConfiguration)
	switch replica := isReplica(want); {
	case !replica && !password(want).Managed():
		return kind.Invalid.Errorf("a new instance needs a password, without which MySQL lets anyone in as root: set rootPasswordSecretRef, or remove autogeneratePassword: false")
	case want.InstanceType != nil && (*want.InstanceType == replicaType) != replica:
		return kind.Invalid.Errorf("instanceType: an instance is a %s if it has masterInstanceName, and only then", replicaType)
	case value(want.FailoverReplica).Name != "":
		return kind.Invalid.Errorf("failoverReplica is MySQL's legacy high availability: for a new instance, set settings.availabilityType: REGIONAL")
	case isStopped(want):
		return kind.Invalid.Errorf("settings.activationPolicy: an instance cannot be created stopped: create it with %s, and then stop it", running)
	case !replica && privateNetwork(want) == "" && ip.IPv4Enabled != nil && !*ip.IPv4Enabled:
		return errNoAddress
	case !replica && privateNetwork(want) == "" && value(ip.AllocatedIPRange) != "":
		return kind.Invalid.Errorf("settings.ipConfiguration.allocatedIpRange needs privateNetwork")
	case replica && value(value(want.Settings.BackupConfiguration).Enabled):
		return kind.Invalid.Errorf("settings.backupConfiguration.enabled: a replica takes no backups: remove it")
	}
	return nil
}

var errNoAddress = kind.Invalid.Errorf("settings.ipConfiguration: with ipv4Enabled: false and no privateNetwork, the instance would have no address")

func checkUpdate(want spec, have remote, d delta) error {
	set := changedSettings(d, have.Have)
	ip := value(set.IPConfiguration)
	switch size := value(have.Have.Settings.DataDiskSizeGb); {
	case isStopped(have.Have) && value(set.ActivationPolicy) != running:
		return errStopped
	case set.DataDiskSizeGb != nil && *set.DataDiskSizeGb < size:
		return kind.Invalid.Errorf("settings.dataDiskSizeGb cannot go back from %d to %d, since a disk never shrinks: set it to %[1]d", size, *set.DataDiskSizeGb)
	case ip.PrivateNetwork != nil && *ip.PrivateNetwork == "":
		return kind.Invalid.Errorf("settings.ipConfiguration.privateNetwork cannot be removed from an instance: restore %q", privateNetwork(have.Have))
	case ip.IPv4Enabled != nil && !*ip.IPv4Enabled && privateNetwork(want)+privateNetwork(have.Have) == "":
		return errNoAddress
	case d.Set.DatabaseVersion == nil:
		return nil
	}
	from, to := value(have.Have.DatabaseVersion), *d.Set.DatabaseVersion
	switch step := majorStep(from, to); {
	case engineOf(from) != engineOf(to) || step < 0:
		return kind.Invalid.Errorf("databaseVersion cannot change from %q to %q: restore the old value or create a new instance", from, to)
	case step > 0 && !value(want.AllowMajorVersionUpgrade):
		return kind.Invalid.Errorf("databaseVersion %q to %q is a major upgrade, which cannot be undone: set allowMajorVersionUpgrade: true to make it", from, to)
	}
	return nil
}

var errStopped = kind.Invalid.Errorf("a stopped instance takes no change, not even of its password or its labels: set settings.activationPolicy: %s", running)

func checkDelete(want spec, have remote) error {
	switch {
	case value(have.Have.Settings.DeletionProtectionEnabled):
		return kind.Invalid.Errorf("the instance has deletion protection, which a deletion never lifts: " +
			"set settings.deletionProtectionEnabled: false and apply that first, or set deletionPolicy: Orphan to keep it")
	case isStopped(have.Have) && finalBackup(want, have) != "":
		return kind.Invalid.Errorf("a stopped instance cannot be backed up: start it and apply that first, or set deletionPolicy: Orphan to keep it")
	}
	return nil
}

// checkRoom refuses a mark that does not fit beside the instance's labels and the spec's.
func checkRoom(want spec, have remote, m kind.Mark) error {
	labels := gcp.MarkLabels(m)
	needed := len(labels)
	maps.Copy(labels, have.Have.Settings.UserLabels)
	maps.Copy(labels, want.Settings.UserLabels)
	if over := len(labels) - gcp.MaxLabels; over > 0 {
		return kind.Invalid.Errorf("settings.userLabels: an instance takes %d labels, and its ownership mark needs %d of them: remove %d", gcp.MaxLabels, needed, over)
	}
	return nil
}
