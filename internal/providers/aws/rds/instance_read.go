package rds

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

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
	}
)

// NewInstanceClient reaches the cluster members of a session's account and region.
func NewInstanceClient(s *aws.Session) kind.Client[instanceSpec, instanceStatus] {
	api := newService(s)
	return instanceClient{api, instanceReader{
		Noun: instanceNoun,
		Describe: func(ctx context.Context, id *string) iter.Seq2[types.DBInstance, error] {
			return api.instances(ctx, &sdk.DescribeDBInstancesInput{DBInstanceIdentifier: id})
		},
		Listed: func(row types.DBInstance) bool { return isAurora(value(row.Engine)) },
		Read:   func(_ context.Context, row types.DBInstance) (instance, error) { return readInstance(row) },
	}}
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
	i.Have = instanceSchema.Only(i.Have, func(f schema.Field) bool { return f.Class.Compared() })
	i.Have.Tags, i.Mark = tagType.Split(row.TagList)
	i.Phase, i.Message = phaseOf("instance", i.Status.DBInstanceStatus)
	i.Queued = pending.DBInstanceClass != "" || pending.CACertificateIdentifier != ""
	if pending.DBInstanceClass != "" && i.Phase == kind.Busy {
		i.Notices = []string{fmt.Sprintf("a change of dbInstanceClass to %s interrupts this instance", pending.DBInstanceClass)}
	}
	if i.Phase == kind.Available {
		i.Notices = queued(i.Have.PreferredMaintenanceWindow, map[string]bool{
			"dbInstanceClass (an outage)":         pending.DBInstanceClass != "",
			"caCertificateIdentifier (an outage)": pending.CACertificateIdentifier != "",
		})
	}
	if slices.ContainsFunc(i.Status.DBParameterGroups, func(g v1alpha1.InstanceParameterGroup) bool { return g.ParameterApplyStatus == pendingReboot }) {
		i.Notices = append(i.Notices, "parameters wait for a reboot of this instance")
	}
	if at := value(i.Status.Endpoint); at.Address != "" && value(at.Port) != 0 {
		i.Details = map[string]string{"endpoint": at.Address, "port": strconv.Itoa(int(*at.Port)), "username": value(i.Have.MasterUsername)}
	}
	awaitEndpoint(&i)
	return i, nil
}

// tidyInstanceStatus makes the status the same on every read.
func tidyInstanceStatus(s *instanceStatus) {
	if p := s.PendingModifiedValues; p != nil && len(p.ProcessorFeatures) == 0 {
		p.ProcessorFeatures = nil
	}
	s.PendingModifiedValues = nonEmpty(s.PendingModifiedValues)
	slices.Sort(s.EnabledCloudwatchLogsExports)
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
		have.OptionGroupName = group.OptionGroupName
	}
}
