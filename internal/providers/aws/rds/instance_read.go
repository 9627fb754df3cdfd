package rds

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

type (
	instanceReader = aws.Reader[types.DBInstance, instanceSpec, instanceStatus]
	instanceClient struct {
		service
		instanceReader
		aliases *aws.KeyAliases
	}
)

// NewInstanceClient reaches the instances of a session's account and region.
func NewInstanceClient(s *aws.Session) kind.Client[instanceSpec, instanceStatus] {
	return newInstanceClient(s)
}

func newInstanceClient(s *aws.Session) instanceClient {
	api := newService(s)
	return instanceClient{api, instanceReader{
		Noun: instanceNoun,
		Describe: func(ctx context.Context, id *string) iter.Seq2[types.DBInstance, error] {
			return api.instances(ctx, &sdk.DescribeDBInstancesInput{DBInstanceIdentifier: id})
		},
		// The other clusters are Neptune's, DocumentDB's, and Multi-AZ ones, whose instances RDS manages, as an autoscaler does its own.
		Listed: func(row types.DBInstance) bool {
			return value(row.DBClusterIdentifier) == "" || (isAurora(value(row.Engine)) && !IsScaled(value(row.DBInstanceIdentifier)))
		},
		Read: func(_ context.Context, row types.DBInstance) (instance, error) { return readInstance(row) },
	}, s.KeyAliases()}
}

func (s service) instances(ctx context.Context, in *sdk.DescribeDBInstancesInput) iter.Seq2[types.DBInstance, error] {
	return aws.Rows(ctx, sdk.NewDescribeDBInstancesPaginator(s.api, in),
		func(page *sdk.DescribeDBInstancesOutput) []types.DBInstance { return page.DBInstances })
}

func readInstance(row types.DBInstance) (instance, error) {
	i := instance{ID: value(row.DBInstanceIdentifier), UID: value(row.DbiResourceId)}
	// The spec has a field of this name too, but of another shape.
	classic := row.DBSecurityGroups
	row.DBSecurityGroups = nil
	if err := cmp.Or(transfer(row, &i.Have, &i.Status), transfer(classic, &i.Status.DBSecurityGroups)); err != nil {
		return i, err
	}
	tidyInstanceStatus(&i.Status)
	readInstanceRenamed(&i.Have, i.Status, row)
	// A pending change counts as made.
	pending := value(i.Status.PendingModifiedValues)
	if err := transfer(pending, &i.Have); err != nil {
		return i, err
	}
	fillInstanceDefaults(&i.Have)
	i.Have.Tags, i.Mark = tagType.Split(row.TagList)
	i.Phase, i.Message = phaseOf("instance", i.Status.DBInstanceStatus)
	if at := value(i.Status.Endpoint); at.Address != "" && value(at.Port) != 0 {
		i.Details = map[string]string{"endpoint": at.Address, "port": strconv.Itoa(int(*at.Port)), "username": value(i.Have.MasterUsername)}
	}
	if i.Status.DBClusterIdentifier == "" {
		readAlone(&i, row)
	} else {
		readMember(&i, row)
	}
	if pending.DBInstanceClass != "" && i.Phase == kind.Busy {
		i.Notices = append(i.Notices, fmt.Sprintf("a change of dbInstanceClass to %s interrupts this instance", pending.DBInstanceClass))
	}
	if slices.ContainsFunc(i.Status.DBParameterGroups, func(g v1alpha1.InstanceParameterGroup) bool { return g.ParameterApplyStatus == pendingReboot }) {
		i.Notices = append(i.Notices, "parameters wait for a reboot of this instance, which `trimtab restart` makes")
	}
	awaitEndpoint(&i)
	return i, nil
}

// readMember completes the reading of a cluster's member.
func readMember(i *instance, row types.DBInstance) {
	i.Have.AllocatedStorage, i.Have.StorageType = cmp.Or(i.Have.AllocatedStorage, new(int32(1))), cmp.Or(i.Have.StorageType, new("aurora"))
	i.Have = memberSchema.Only(i.Have, func(f schema.Field) bool { return f.Class.Compared() })
	pending := value(i.Status.PendingModifiedValues)
	i.Queued = pending.DBInstanceClass != "" || pending.CACertificateIdentifier != ""
	if awaitsChange(row) {
		i.Unfinished = "waiting for RDS to finish this member's change"
	} else if i.Phase == kind.Available {
		i.Notices = queued(i.Have.PreferredMaintenanceWindow, map[string]bool{
			"dbInstanceClass (an outage)":         pending.DBInstanceClass != "",
			"caCertificateIdentifier (an outage)": pending.CACertificateIdentifier != "",
		})
	}
}

// tidyInstanceStatus makes the status the same on every read.
func tidyInstanceStatus(s *instanceStatus) {
	if p := s.PendingModifiedValues; p != nil && len(p.ProcessorFeatures) == 0 {
		p.ProcessorFeatures = nil
	}
	s.PendingModifiedValues = nonEmpty(s.PendingModifiedValues)
	slices.Sort(s.EnabledCloudwatchLogsExports)
	slices.Sort(s.ReadReplicaDBInstanceIdentifiers)
	sortBy(value(s.DBSubnetGroup).Subnets, func(n v1alpha1.Subnet) string { return n.SubnetIdentifier })
	sortBy(s.VPCSecurityGroups, func(g v1alpha1.SecurityGroupMembership) string { return g.VPCSecurityGroupID })
	sortBy(s.TagList, func(t common.ObservedTag) string { return t.Key })
}

// readInstanceRenamed sets the fields that RDS reports under another name than it takes them.
func readInstanceRenamed(have *instanceSpec, s instanceStatus, row types.DBInstance) {
	pending := value(s.PendingModifiedValues)
	have.Port = value(row.Endpoint).Port
	have.DBSubnetGroupName = value(row.DBSubnetGroup).DBSubnetGroupName
	have.VPCSecurityGroupIDs = securityGroups(s.VPCSecurityGroups)
	have.EnableIAMDatabaseAuthentication = cmp.Or(pending.IAMDatabaseAuthenticationEnabled, s.IAMDatabaseAuthenticationEnabled)
	have.EnableCloudwatchLogsExports = logExports(s.EnabledCloudwatchLogsExports, pending.PendingCloudwatchLogsExports)
	have.EnablePerformanceInsights = s.PerformanceInsightsEnabled
	have.EnableCustomerOwnedIP = s.CustomerOwnedIPEnabled
	have.Domain, have.DomainIAMRoleName = domain(s.DomainMemberships)
	for _, group := range row.DBParameterGroups {
		have.DBParameterGroupName = group.DBParameterGroupName
	}
	for _, group := range row.OptionGroupMemberships {
		if !strings.Contains(value(group.Status), "remov") {
			have.OptionGroupName = group.OptionGroupName
		}
	}
}
