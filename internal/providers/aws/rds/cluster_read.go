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
)

const (
	clusterNotFound = "DBClusterNotFoundFault"
	clusterBusy     = "InvalidDBClusterStateFault"
	instanceBusy    = "InvalidDBInstanceState"
)

type (
	clusterReader = aws.Reader[types.DBCluster, clusterSpec, clusterStatus]
	clusterClient struct {
		service
		clusterReader
		aliases *aws.KeyAliases
	}
)

// NewClusterClient reaches the clusters of a session's account and region.
func NewClusterClient(s *aws.Session) kind.Client[clusterSpec, clusterStatus] {
	api := newService(s)
	return clusterClient{api, clusterReader{
		Noun: clusterNoun, Describe: api.clusters,
		// Neptune and DocumentDB share this API.
		Listed: func(row types.DBCluster) bool { return value(row.Engine) != "neptune" && value(row.Engine) != "docdb" },
		Read:   func(_ context.Context, row types.DBCluster) (cluster, error) { return readCluster(row) },
	}, s.KeyAliases()}
}

// clusters describes the cluster named id, or all of them.
func (s service) clusters(ctx context.Context, id *string) iter.Seq2[types.DBCluster, error] {
	return aws.Rows(ctx, sdk.NewDescribeDBClustersPaginator(s.api, &sdk.DescribeDBClustersInput{DBClusterIdentifier: id}),
		func(page *sdk.DescribeDBClustersOutput) []types.DBCluster { return page.DBClusters })
}

func (s service) cluster(ctx context.Context, id string) (cluster, error) {
	row, err := aws.One(clusterNoun, id, s.clusters(ctx, &id))
	if err != nil {
		return cluster{}, err
	}
	return readCluster(row)
}

func readCluster(row types.DBCluster) (cluster, error) {
	c := cluster{ID: value(row.DBClusterIdentifier), UID: value(row.DbClusterResourceId), PasswordByCloud: row.MasterUserSecret != nil}
	// RDS goes on listing a role that was removed.
	row.AssociatedRoles = slices.DeleteFunc(slices.Clone(row.AssociatedRoles), func(r types.DBClusterRole) bool { return strings.EqualFold(value(r.Status), "deleted") })
	if err := transfer(row, &c.Have, &c.Status); err != nil {
		return c, err
	}
	tidyClusterStatus(&c.Status)
	// A pending change counts as made.
	if err := transfer(value(c.Status.PendingModifiedValues), &c.Have); err != nil {
		return c, err
	}
	readClusterRenamed(&c.Have, c.Status, row)
	fillClusterDefaults(&c.Have)
	c.Have.Tags, c.Mark = tagType.Split(row.TagList)
	c.Phase, c.Message = phaseOf("cluster", c.Status.Status)
	c.PasswordPending = c.Status.Status == statusNewPassword || value(row.PendingModifiedValues).MasterUserPassword != nil
	c.Queued = c.Status.PendingModifiedValues != nil
	c.Unfinished = unfinished(c.Status)
	c.Details = clusterDetails(c)
	c.Notices = clusterNotices(c)
	awaitEndpoint(&c)
	return c, nil
}

// tidyClusterStatus makes the status the same on every read.
func tidyClusterStatus(s *clusterStatus) {
	s.PendingModifiedValues = nonEmpty(s.PendingModifiedValues)
	if logs := value(s.PendingModifiedValues).PendingCloudwatchLogsExports; logs != nil {
		slices.Sort(logs.LogTypesToEnable)
		slices.Sort(logs.LogTypesToDisable)
	}
	slices.Sort(s.CustomEndpoints)
	slices.Sort(s.ReadReplicaIdentifiers)
	slices.Sort(s.EnabledCloudwatchLogsExports)
	sortBy(s.DBClusterMembers, func(m v1alpha1.ClusterMember) string { return m.DBInstanceIdentifier })
	sortBy(s.AssociatedRoles, func(r v1alpha1.RoleAssociation) string { return r.RoleARN + r.FeatureName })
	sortBy(s.VPCSecurityGroups, func(g v1alpha1.SecurityGroupMembership) string { return g.VPCSecurityGroupID })
	sortBy(s.TagList, func(t common.ObservedTag) string { return t.Key })
}

// readClusterRenamed sets the fields that RDS reports under another name than it takes them.
func readClusterRenamed(have *clusterSpec, s clusterStatus, row types.DBCluster) {
	pending := value(s.PendingModifiedValues)
	have.DBClusterParameterGroupName = row.DBClusterParameterGroup
	have.DBSubnetGroupName = row.DBSubnetGroup
	have.VPCSecurityGroupIDs = securityGroups(s.VPCSecurityGroups)
	have.EnableIAMDatabaseAuthentication = orZero(cmp.Or(pending.IAMDatabaseAuthenticationEnabled, s.IAMDatabaseAuthenticationEnabled))
	have.EnableCloudwatchLogsExports = logExports(s.EnabledCloudwatchLogsExports, pending.PendingCloudwatchLogsExports)
	have.EnableHTTPEndpoint = orZero(s.HTTPEndpointEnabled)
	have.EnablePerformanceInsights = orZero(s.PerformanceInsightsEnabled)
	have.EnableGlobalWriteForwarding = new(value(s.GlobalWriteForwardingRequested) || forwards(s.GlobalWriteForwardingStatus))
	have.EnableLocalWriteForwarding = new(forwards(s.LocalWriteForwardingStatus))
	have.ScalingConfiguration = s.ScalingConfigurationInfo
	have.ManageMasterUserPassword = new(row.MasterUserSecret != nil)
	have.MasterUserSecretKMSKeyID = value(row.MasterUserSecret).KmsKeyId
	have.Domain, have.DomainIAMRoleName = domain(s.DomainMemberships)
}

func fillClusterDefaults(have *clusterSpec) {
	have.StorageType = cmp.Or(have.StorageType, new("aurora"))
	have.NetworkType = cmp.Or(have.NetworkType, new("IPV4"))
	have.BacktrackWindow = orZero(have.BacktrackWindow)
	have.MonitoringInterval = orZero(have.MonitoringInterval)
	have.CopyTagsToSnapshot = orZero(have.CopyTagsToSnapshot)
	have.DeletionProtection = orZero(have.DeletionProtection)
	have.StorageEncrypted = orZero(have.StorageEncrypted)
	if have.GlobalClusterIdentifier != nil {
		have.ReplicationSourceIdentifier = nil // It is whichever cluster is the primary.
	}
	have.DBSystemID, have.RDSCustomClusterConfiguration = nil, nil
	if isAurora(have.Engine) {
		have.AllocatedStorage, have.IOPS, have.PubliclyAccessible = nil, nil, nil
	}
	if len(have.AssociatedRoles) == 0 {
		have.AssociatedRoles = nil
	}
	sortBy(have.AssociatedRoles, func(r v1alpha1.AssociatedRole) string { return r.RoleARN })
	slices.Sort(have.AvailabilityZones)
}

// unfinished names what RDS is still doing to a cluster that it may call available.
// With no member to make the change in, that might never end, so it is not waited for.
func unfinished(s clusterStatus) string {
	switching := func(status string) bool { return status == "enabling" || status == "disabling" }
	role := slices.IndexFunc(s.AssociatedRoles, func(r v1alpha1.RoleAssociation) bool { return strings.EqualFold(r.Status, "pending") })
	switch {
	case len(s.DBClusterMembers) == 0 || s.Status != "available":
		return ""
	case role >= 0:
		return "RDS is still associating the role " + s.AssociatedRoles[role].RoleARN
	case switching(s.LocalWriteForwardingStatus), switching(s.GlobalWriteForwardingStatus):
		return "RDS is still switching write forwarding"
	case value(s.MasterUserSecret).SecretStatus == "creating":
		return "RDS is still making the secret for the password"
	}
	return ""
}

func forwards(status string) bool {
	return status == "enabled" || status == "enabling" || status == "requested"
}

func securityGroups(groups []v1alpha1.SecurityGroupMembership) []string {
	var ids []string
	for _, g := range groups {
		if g.Status != "removing" {
			ids = append(ids, g.VPCSecurityGroupID)
		}
	}
	return ids
}

func logExports(enabled []string, pending *v1alpha1.PendingLogExports) []string {
	change := value(pending)
	logs := append(without(enabled, change.LogTypesToDisable), change.LogTypesToEnable...)
	slices.Sort(logs)
	return slices.Compact(logs)
}

func domain(memberships []v1alpha1.DomainMembership) (id, role *string) {
	for _, m := range memberships {
		if !strings.Contains(m.Status, "remov") {
			return &m.Domain, &m.IAMRoleName
		}
	}
	return nil, nil
}

func clusterDetails(c cluster) map[string]string {
	s := c.Status
	// Some clusters, such as those of Serverless v1, never report a reader endpoint. Only a new one may yet.
	noReader := s.ReaderEndpoint == "" && c.Phase == kind.Creating
	if s.Endpoint == "" || noReader || value(s.Port) == 0 {
		return nil
	}
	details := map[string]string{
		"endpoint":       s.Endpoint,
		"readerEndpoint": cmp.Or(s.ReaderEndpoint, s.Endpoint),
		"port":           strconv.Itoa(int(*s.Port)),
		"username":       value(c.Have.MasterUsername),
	}
	if arn := value(s.MasterUserSecret).SecretARN; arn != "" {
		details["masterUserSecretARN"] = arn
	}
	return details
}

func clusterNotices(c cluster) []string {
	var notices, reboot []string
	pending := value(c.Status.PendingModifiedValues)
	if c.Phase == kind.Available {
		notices = queued(c.Have.PreferredMaintenanceWindow, map[string]bool{
			"engineVersion (an outage)":       pending.EngineVersion != "",
			"enableIAMDatabaseAuthentication": pending.IAMDatabaseAuthenticationEnabled != nil,
			"backupRetentionPeriod":           pending.BackupRetentionPeriod != nil,
			"enableCloudwatchLogsExports":     pending.PendingCloudwatchLogsExports != nil,
			"storageType":                     pending.StorageType != "",
			"allocatedStorage":                pending.AllocatedStorage != nil,
			"iops":                            pending.IOPS != nil,
		})
	}
	for _, m := range c.Status.DBClusterMembers {
		if m.DBClusterParameterGroupStatus == pendingReboot {
			reboot = append(reboot, m.DBInstanceIdentifier)
		}
	}
	if reboot != nil {
		notices = append(notices, "cluster parameters wait for a reboot of "+strings.Join(reboot, ", ")+", which `trimtab restart` makes")
	}
	for _, role := range c.Status.AssociatedRoles {
		if strings.EqualFold(role.Status, "invalid") {
			notices = append(notices, fmt.Sprintf("the database cannot assume the role %s: check its trust policy", role.RoleARN))
		}
	}
	if value(c.Status.MasterUserSecret).SecretStatus == "impaired" {
		notices = append(notices, noticeImpairedSecret)
	}
	return notices
}

// queued names the fields whose change waits for the maintenance window.
func queued(window *v1alpha1.MaintenanceWindow, fields map[string]bool) []string {
	var waiting []string
	for field, waits := range fields {
		if waits {
			waiting = append(waiting, field)
		}
	}
	if waiting == nil {
		return nil
	}
	slices.Sort(waiting)
	return []string{fmt.Sprintf("waiting for the maintenance window %s UTC: %s", value(window), strings.Join(waiting, ", "))}
}
