package rds

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (s *Service) modifyCluster(r *sim.Request, in *sdk.ModifyDBClusterInput) (*sdk.ModifyDBClusterOutput, error) {
	statuses := []string{available}
	if in.StorageType == nil && in.AllocatedStorage == nil && in.Iops == nil {
		statuses = append(statuses, "storage-optimization")
	}
	c, err := s.clusterIn(r, in.DBClusterIdentifier, statuses...)
	if err != nil {
		return nil, err
	}
	if in.NewDBClusterIdentifier != nil {
		return nil, invalidValue("The sandbox does not simulate renaming a cluster.")
	}
	before := c.DB
	c.Stale.lagBehind(s, s.showCluster(c))
	target, err := s.queueUpgrade(c, in)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkGlobalModify(c, in, target), c.changeMode(in), s.configure(c, in, target), c.queue(in), c.checkPasswordChange(in)); err != nil {
		return nil, err
	}
	s.changePassword(c, in)
	s.startModify(c, before, val(in.ApplyImmediately))
	return &sdk.ModifyDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}

// startModify enters the status that the changes call for, and sets when the pending ones are made.
func (s *Service) startModify(c *cluster, before types.DBCluster, immediately bool) {
	pending := c.Pending != types.ClusterPendingModifiedValues{}
	switch {
	case immediately && c.Pending.EngineVersion != nil:
		s.moveAll(c, s.enterPending(upgrading))
	case c.NextPassword != "":
		c.Phase = s.enterPending("resetting-master-credentials")
	case immediately && pending:
		c.Phase = s.enterPending(modifying)
	case !reflect.DeepEqual(before, c.DB):
		c.Phase = s.enterLate(modifying)
	}
	switch {
	case pending && immediately:
		c.PendingDue = c.Phase.Until
	case pending:
		c.PendingDue = nextMaintenance(s.world.Now(), *c.DB.PreferredMaintenanceWindow)
	}
	for _, m := range s.members(c) {
		if *before.DBClusterParameterGroup != *c.DB.DBClusterParameterGroup {
			m.ClusterGroupStale = true
		}
		if *before.Port != *c.DB.Port && m.Phase.Status == available {
			s.interrupt(m, s.enter(rebooting))
		}
		s.putInstance(m)
	}
	s.putCluster(c)
}

// queueUpgrade returns the release that the cluster is headed for.
func (s *Service) queueUpgrade(c *cluster, in *sdk.ModifyDBClusterInput) (release, error) {
	from := c.release()
	to, err := findRelease(*c.DB.Engine, *cmp.Or(in.EngineVersion, c.Pending.EngineVersion, c.DB.EngineVersion))
	if in.EngineVersion != nil && *in.EngineVersion != from.version() {
		to, err = s.offeredRelease(*c.DB.Engine, *in.EngineVersion)
	}
	major := to.series != from.series
	switch {
	case err != nil:
		return to, err
	case in.DBInstanceParameterGroupName != nil && (!major || !val(in.AllowMajorVersionUpgrade)):
		return to, invalidCombination("DBInstanceParameterGroupName can only be given for a major version upgrade.")
	case in.EngineVersion == nil:
		return to, nil
	case to != from && !from.upgradesTo(to):
		return to, invalidCombination("Cannot upgrade %s from %s to %s", *c.DB.Engine, from.version(), to.version())
	case major && !val(in.AllowMajorVersionUpgrade):
		return to, invalidCombination("The AllowMajorVersionUpgrade flag must be present when upgrading to a new major version.")
	}
	members := s.members(c)
	if strings.HasPrefix(*c.DB.Engine, "aurora") && (len(members) == 0 || members[0].Phase.Status != available) {
		return to, clusterState("Cannot modify engine version without a healthy primary instance in DB cluster: %s", c.id())
	}
	if i := slices.IndexFunc(members, func(m *instance) bool { return m.PendingClass != nil }); i >= 0 {
		return to, refused("InvalidDBInstanceState", "Cannot modify engine version because there is a pending orderable config change for DB instance: %s", members[i].id())
	}
	c.Pending.EngineVersion = unlessEqual(new(to.version()), c.DB.EngineVersion)
	if !major {
		c.PendingInstanceGroup = nil
		return to, nil
	}
	return to, s.queueUpgradeGroups(c, in, to)
}

// queueUpgradeGroups checks that a major upgrade replaces every custom parameter group.
func (s *Service) queueUpgradeGroups(c *cluster, in *sdk.ModifyDBClusterInput, to release) error {
	if in.DBClusterParameterGroupName == nil {
		if _, err := s.clusterGroups.attach(c.Owner, groupAfterUpgrade(c.DB.DBClusterParameterGroup, to), to); err != nil {
			return err
		}
	}
	if in.DBInstanceParameterGroupName != nil {
		var err error
		c.PendingInstanceGroup, err = s.instanceGroups.attach(c.Owner, in.DBInstanceParameterGroupName, to)
		return err
	}
	for _, m := range s.members(c) {
		if _, err := s.instanceGroups.attach(c.Owner, groupAfterUpgrade(&m.Group, to), to); err != nil {
			return err
		}
	}
	return nil
}

// unlessEqual is the pending value for a wish: none if the current value already meets it.
func unlessEqual[T comparable](wish, current *T) *T {
	if current != nil && *wish == *current {
		return nil
	}
	return wish
}

func queueValue[T comparable](pending **T, wish, current *T) {
	if wish != nil {
		*pending = unlessEqual(wish, current)
	}
}

// queue notes the settings that wait for the maintenance window.
func (c *cluster) queue(in *sdk.ModifyDBClusterInput) error {
	p, db := &c.Pending, &c.DB
	queueValue(&p.IAMDatabaseAuthenticationEnabled, in.EnableIAMDatabaseAuthentication, db.IAMDatabaseAuthenticationEnabled)
	queueValue(&p.BackupRetentionPeriod, in.BackupRetentionPeriod, db.BackupRetentionPeriod)
	queueValue(&p.StorageType, in.StorageType, db.StorageType)
	queueValue(&p.AllocatedStorage, in.AllocatedStorage, db.AllocatedStorage)
	queueValue(&p.Iops, in.Iops, db.Iops)
	queueValue(&p.InternetAccessGatewayEnabled, in.EnableInternetAccessGateway, db.InternetAccessGatewayEnabled)
	queueValue(&p.VPCNetworkingEnabled, in.EnableVPCNetworking, db.VPCNetworkingEnabled)
	if in.CACertificateIdentifier != nil {
		p.CertificateDetails = &types.CertificateDetails{CAIdentifier: in.CACertificateIdentifier}
	}
	return cmp.Or(
		checkRange("BackupRetentionPeriod", in.BackupRetentionPeriod, 1, 35),
		checkOneOf("StorageType", in.StorageType, "aurora", "aurora-iopt1", "io1", "io2", "gp3"),
		c.queueLogs(val(in.CloudwatchLogsExportConfiguration)),
	)
}

func (c *cluster) queueLogs(change types.CloudwatchLogsExportConfiguration) error {
	if unknown := without(slices.Concat(change.EnableLogTypes, change.DisableLogTypes), logTypes(*c.DB.Engine)...); len(unknown) > 0 {
		return invalidCombination("You cannot use the log types %v with engine %s.", unknown, *c.DB.Engine)
	}
	wanted := append(without(c.futureLogs(), slices.Concat(change.DisableLogTypes, change.EnableLogTypes)...), change.EnableLogTypes...)
	current := c.DB.EnabledCloudwatchLogsExports
	enable, disable := without(wanted, current...), without(current, wanted...)
	c.Pending.PendingCloudwatchLogsExports = nil
	if len(enable)+len(disable) > 0 {
		c.Pending.PendingCloudwatchLogsExports = &types.PendingCloudwatchLogsExports{LogTypesToEnable: enable, LogTypesToDisable: disable}
	}
	return nil
}

func (c *cluster) changeMode(in *sdk.ModifyDBClusterInput) error {
	serverless := *c.DB.EngineMode == "serverless"
	// Other clusters accept the flag and ignore it: they need EnableHttpEndpoint, the call.
	if serverless {
		set(&c.DB.HttpEndpointEnabled, in.EnableHttpEndpoint)
	}
	if in.EngineMode == nil || *in.EngineMode == *c.DB.EngineMode {
		return nil
	}
	if !serverless || *in.EngineMode != "provisioned" || !val(in.AllowEngineModeChange) {
		return invalidCombination("EngineMode changes only from serverless to provisioned, with AllowEngineModeChange.")
	}
	c.DB.EngineMode = in.EngineMode
	return nil
}

func (c *cluster) checkPasswordChange(in *sdk.ModifyDBClusterInput) error {
	was := c.DB.MasterUserSecret != nil
	managed := *cmp.Or(in.ManageMasterUserPassword, &was)
	switch {
	case managed && in.MasterUserPassword != nil:
		return invalidCombination("MasterUserPassword cannot be set while RDS manages the master user password.")
	case was && !managed && in.MasterUserPassword == nil:
		return invalidCombination("Turning off ManageMasterUserPassword needs a MasterUserPassword.")
	case in.MasterUserSecretKmsKeyId != nil && (was || !managed):
		return invalidCombination("MasterUserSecretKmsKeyId can only be given when ManageMasterUserPassword is turned on.")
	case val(in.RotateMasterUserPassword) && (!was || !managed || !val(in.ApplyImmediately)):
		return invalidCombination("RotateMasterUserPassword needs a managed password and ApplyImmediately.")
	}
	return checkPassword(in.MasterUserPassword)
}

func (s *Service) changePassword(c *cluster, in *sdk.ModifyDBClusterInput) {
	switch {
	case in.MasterUserPassword != nil && c.DefersPassword && !val(in.ApplyImmediately):
		c.Pending.MasterUserPassword = in.MasterUserPassword
	case in.MasterUserPassword != nil:
		s.dropSecret(c)
		c.NextPassword, c.Pending.MasterUserPassword, c.DefersPassword = *in.MasterUserPassword, nil, false
	case val(in.RotateMasterUserPassword):
		s.storeManagedPassword(c, c.DB.MasterUserSecret.KmsKeyId, "rotating")
	case val(in.ManageMasterUserPassword) && c.DB.MasterUserSecret == nil:
		s.storeManagedPassword(c, secretKey(c.Owner, in.MasterUserSecretKmsKeyId), creating)
	}
}
