package rds

import (
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	statusDeleting    = "deleting"
	statusUpgrading   = "upgrading"
	statusOptimizing  = "storage-optimization"
	statusNewPassword = "resetting-master-credentials"
	pendingReboot     = "pending-reboot"
)

// phaseOf reduces the status of a cluster or an instance to a phase, and explains it.
func phaseOf(noun, status string) (kind.Phase, string) {
	is := "the " + noun + " is " + status
	has := "the " + noun + " has the status " + status
	switch status {
	case "available":
		return kind.Available, ""
	case statusOptimizing:
		// It can last a day, and RDS refuses only storage changes meanwhile.
		return kind.Available, ""
	case "backing-up", "modifying", "renaming", statusNewPassword:
		return kind.Busy, is
	case "update-iam-db-auth", "scaling-compute", "scaling-storage", "storage-config-upgrade", "storage-initialization", "maintenance", "promoting":
		return kind.Busy, has
	case "creating", "migrating", "preparing-data-migration":
		return kind.Creating, is
	case statusUpgrading, "rebooting", "failing-over", "backtracking", "starting", "stopping":
		return kind.Interrupted, is + ", and serves no queries meanwhile"
	case "stopped":
		return kind.Stopped, is + ", and is left alone until someone starts it"
	case "inaccessible-encryption-credentials-recoverable":
		return kind.Stopped, has + ": make its KMS key usable, then start the database"
	case "incompatible-parameters":
		return kind.Degraded, has + ": correct its parameter group"
	case "storage-full", "incompatible-option-group":
		return kind.Degraded, has
	case "insufficient-capacity":
		return kind.Failed, has + ": delete it, and try another class or zone"
	case "failed", "cloning-failed", "migration-failed", "restore-error", "inaccessible-encryption-credentials",
		"incompatible-restore", "incompatible-network", "incompatible-create":
		return kind.Failed, has + ", and can only be deleted"
	case statusDeleting, "delete-precheck":
		return kind.Deleting, is
	}
	if strings.HasPrefix(status, "configuring-") {
		return kind.Busy, has
	}
	return kind.Interrupted, has
}

// awaitEndpoint keeps a resource from being Ready while there is nothing to connect to.
func awaitEndpoint[P, O any](r *kind.Remote[P, O]) {
	switch {
	case r.Details != nil:
	case r.Phase == kind.Available:
		r.Phase, r.Message = kind.Settling, "RDS has yet to report the endpoint"
	case r.Phase == kind.Busy:
		r.Phase = kind.Creating
	}
}
