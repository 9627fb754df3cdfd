package rds

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// readAlone completes the reading of a stand-alone instance.
func readAlone(i *instance, row types.DBInstance) {
	have, pending := &i.Have, value(i.Status.PendingModifiedValues)
	// A source of the same region reads as its name, also where the ARN that was sent comes back.
	ownRegion := strings.TrimSuffix(i.Status.DBInstanceARN, i.ID)
	have.SourceDBInstanceID = nonEmpty(new(strings.TrimPrefix(i.Status.ReadReplicaSourceDBInstanceIdentifier, ownRegion)))
	have.ManageMasterUserPassword, have.MasterUserSecretKMSKeyID = new(row.MasterUserSecret != nil), value(row.MasterUserSecret).KmsKeyId
	have.MaxAllocatedStorage = orZero(have.MaxAllocatedStorage)
	if have.StorageType != nil {
		readSpeed(have)
	}
	if value(row.MultiAZ) || value(have.MultiAZ) {
		have.AvailabilityZone = nil // A failover moves it.
	}
	*have = aloneSchema.Only(*have, func(f schema.Field) bool { return f.Class.Compared() })

	i.PasswordByCloud = row.MasterUserSecret != nil
	i.PasswordPending = i.Status.DBInstanceStatus == statusNewPassword || pending.MasterUserPassword != ""
	i.Queued = i.Status.PendingModifiedValues != nil
	secret := value(i.Status.MasterUserSecret)
	if secret.SecretARN != "" && i.Details != nil {
		i.Details["masterUserSecretARN"] = secret.SecretARN
	}
	if secret.SecretStatus == "creating" && i.Phase == kind.Available {
		i.Unfinished = "RDS is still making the secret for the password"
	}
	if i.Phase == kind.Available {
		i.Notices = aloneQueued(*i)
	}
	if secret.SecretStatus == "impaired" {
		i.Notices = append(i.Notices, noticeImpairedSecret)
	}
	for _, info := range i.Status.StatusInfos {
		if switchedOff(info.Normal) {
			i.Notices = append(i.Notices, fmt.Sprintf("%s has the status %s: see status.atProvider.statusInfos", info.StatusType, info.Status))
		}
	}
}

func aloneQueued(i instance) []string {
	pending := value(i.Status.PendingModifiedValues)
	return queued(i.Have.PreferredMaintenanceWindow, map[string]bool{
		"dbInstanceClass (an outage)":         pending.DBInstanceClass != "",
		"caCertificateIdentifier (an outage)": pending.CACertificateIdentifier != "",
		"engineVersion (an outage)":           pending.EngineVersion != "",
		"dedicatedLogVolume (an outage)":      pending.DedicatedLogVolume != nil,
		"backupRetentionPeriod (an outage)":   switchesBackups(i, pending.BackupRetentionPeriod),
		"enableIAMDatabaseAuthentication":     pending.IAMDatabaseAuthenticationEnabled != nil,
		"multiAZ":                             pending.MultiAZ != nil,
		"optionGroupName":                     len(i.Status.OptionGroupMemberships) > 1,
		"allocatedStorage":                    pending.AllocatedStorage != nil,
		"storageType":                         pending.StorageType != "",
		"iops":                                pending.IOPS != nil,
		"storageThroughput":                   pending.StorageThroughput != nil,
	})
}
