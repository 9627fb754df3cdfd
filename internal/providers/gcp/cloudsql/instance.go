// Package cloudsql holds the CloudSQLInstance kind.
package cloudsql

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type (
	spec     = v1beta1.CloudSQLInstanceParameters
	status   = v1beta1.CloudSQLInstanceObservation
	settings = v1beta1.Settings
	remote   = kind.Remote[spec, status]
	delta    = kind.Delta[spec]
)

const (
	running = "ALWAYS"
	stopped = "NEVER"

	finalInfix = "-final-"

	primaryType = "CLOUD_SQL_INSTANCE"
	replicaType = "READ_REPLICA_INSTANCE"
)

// Instance defines the kind.
func Instance() kind.Definition[spec, status] {
	return kind.Definition[spec, status]{
		Validate:    validate,
		Warnings:    warnings,
		Imply:       imply,
		Respell:     respell,
		Defaults:    defaults,
		CheckCreate: checkCreate,
		CheckUpdate: checkUpdate,
		CheckDelete: checkDelete,
		CheckMark:   checkRoom,
		Steps:       steps,
		Ties:        ties,
		TakesTies:   true,
		MemberOf:    primaryOf,
		ReliesOn:    func(want spec, at kind.Location) string { return gcp.PrivateAccess(privateNetwork(want), at) },
		Protects:    func(want spec) bool { return value(want.Settings.DeletionProtectionEnabled) },
		Database: func(want spec, s status) kind.Database {
			return kind.Database{Protocol: engineOf(cmp.Or(s.DatabaseInstalledVersion, value(want.DatabaseVersion))).protocol}
		},
		Password:      password,
		FinalSnapshot: finalBackup,
		Seed: func(want spec) kind.Seed {
			if isReplica(want) {
				return kind.Replica
			}
			return kind.Empty
		},
		HowToRestore: "restore a backup as an instance of this name with `gcloud sql backups restore`",
		Permissions:  permissions(),
	}
}

func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

func privateNetwork(s spec) string { return value(value(s.Settings.IPConfiguration).PrivateNetwork) }

func isStopped(s spec) bool { return value(s.Settings.ActivationPolicy) == stopped }

func isReplica(s spec) bool {
	return value(s.MasterInstanceName) != "" || s.MasterInstanceNameRef != nil || s.MasterInstanceNameSelector != nil
}

// primaryOf drops the project that Google writes before a primary's name.
func primaryOf(s spec) string {
	name := value(s.MasterInstanceName)
	return name[strings.LastIndex(name, ":")+1:]
}

// password generates one unless the spec says otherwise, as provider-gcp did.
func password(want spec) kind.PasswordSource {
	if isReplica(want) {
		return kind.PasswordSource{}
	}
	return kind.PasswordSource{
		Path:     "rootPassword",
		Field:    "rootPasswordSecretRef",
		Secret:   want.RootPasswordSecretRef,
		Generate: *cmp.Or(want.AutogeneratePassword, new(want.RootPasswordSecretRef == nil)),
	}
}

// finalBackup returns the backup's description, since Google chooses its name.
// The instance outranks the spec: a replica that was promoted by hand has data of its own.
func finalBackup(want spec, have remote) string {
	replica := isReplica(have.Have)
	if have.ID == "" {
		replica = isReplica(want)
	}
	if replica || value(want.SkipFinalBackup) {
		return ""
	}
	return have.ID + finalInfix + kind.Fingerprint(have.UID)
}

func ties(want spec, have *remote, _ delta) []kind.Tie {
	if have != nil {
		return nil
	}
	instances := schema.GroupKind{Group: "database.gcp.crossplane.io", Kind: "CloudSQLInstance"}
	return []kind.Tie{{Field: "masterInstanceName", Relation: kind.AddsTo, Kind: instances, ID: primaryOf(want)}}
}

func imply(want spec) spec {
	if backups := value(want.Settings.BackupConfiguration); backups.ReplicationLogArchivingEnabled != nil {
		backups.PointInTimeRecoveryEnabled = cmp.Or(backups.PointInTimeRecoveryEnabled, backups.ReplicationLogArchivingEnabled)
		want.Settings.BackupConfiguration = &backups
	}
	return want
}

// defaults keeps a new instance off the internet if it has another way in.
func defaults(want spec) spec {
	if ip := value(want.Settings.IPConfiguration); value(ip.PrivateNetwork) != "" && ip.IPv4Enabled == nil {
		ip.IPv4Enabled = new(len(ip.AuthorizedNetworks) > 0)
		want.Settings.IPConfiguration = &ip
	}
	// For recent versions Google's default is Enterprise Plus, which has none of these tiers.
	enterprise := slices.ContainsFunc([]string{"db-custom-", "db-f1-", "db-g1-", "db-n1-"}, func(family string) bool {
		return strings.HasPrefix(want.Settings.Tier, family)
	})
	if enterprise && want.Settings.Edition == nil {
		want.Settings.Edition = new("ENTERPRISE")
	}
	return want
}
