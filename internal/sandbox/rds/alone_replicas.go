package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxReplicas = 15

// place returns the table key of an instance's ARN.
func place(name string) (scope, id string) {
	parsed, _ := arn.Parse(name) // Anything else leads to no row.
	return sim.Caller{Account: parsed.AccountID, Region: parsed.Region}.Scope(), strings.ToLower(strings.TrimPrefix(parsed.Resource, "db:"))
}

// instanceAt returns the stored instance with an ARN in any region, or nil.
func (s *Service) instanceAt(name string) *instance { return s.instances.Get(place(name)) }

func (s *Service) createReplica(r *sim.Request, in *sdk.CreateDBInstanceReadReplicaInput) (*sdk.CreateDBInstanceReadReplicaOutput, error) {
	name := val(in.SourceDBInstanceIdentifier)
	byName := !arn.IsARN(name)
	if byName {
		name = r.RegionalARN("rds", "db:"+name)
	}
	source, _ := s.member(place(name))
	if source == nil || source.Owner.Account != r.Account {
		return nil, notFound("DBInstanceNotFound", "DBInstance", in.SourceDBInstanceIdentifier)
	}
	near := source.Owner.Region == r.Region
	switch {
	case !source.alone():
		return nil, invalidCombination("A member of a DB cluster cannot be the source of a read replica.")
	case source.Phase.Status != available && source.Phase.Status != optimizing:
		return nil, instanceState(r, source)
	case *source.DB.BackupRetentionPeriod == 0:
		return nil, refused("InvalidDBInstanceState", "Automated backups are not enabled for this database instance. To enable automated backups, use ModifyDBInstance to set the backup retention period to a non-zero value.")
	case byName && in.DBSubnetGroupName != nil:
		return nil, refused("DBSubnetGroupNotAllowedFault", "DbSubnetGroupName should not be specified for read replicas that are created in the same region as the master")
	case *source.DB.StorageEncrypted && !near && in.KmsKeyId == nil, !*source.DB.StorageEncrypted && in.KmsKeyId != nil:
		return nil, invalidCombination("A read replica is encrypted exactly if its source is, and in another region that takes a KmsKeyId.")
	case len(source.Own.Replicas) >= maxReplicas:
		return nil, refused("InstanceQuotaExceeded", "An instance can have at most %d read replicas.", maxReplicas)
	}
	m, err := s.copyInstance(r, in.DBInstanceIdentifier, snapshotOfInstance(source), func(create *sdk.CreateDBInstanceInput) {
		if create.BackupRetentionPeriod = new(int32(0)); near {
			create.DBSubnetGroupName = cmp.Or(create.DBSubnetGroupName, new(source.Own.SubnetGroup))
		}
	})
	if err != nil {
		return nil, err
	}
	if near && in.DBParameterGroupName == nil {
		m.Group = source.Group
	}
	if near && in.VpcSecurityGroupIds == nil {
		m.DB.VpcSecurityGroups = source.DB.VpcSecurityGroups
	}
	m.Own.Source, source.Own.Replicas = *source.DB.DBInstanceArn, append(slices.Clone(source.Own.Replicas), *m.DB.DBInstanceArn)
	s.putInstance(source)
	s.putInstance(m)
	return &sdk.CreateDBInstanceReadReplicaOutput{DBInstance: s.showAlone(m)}, nil
}

func (s *Service) promoteInstance(r *sim.Request, in *sdk.PromoteReadReplicaInput) (*sdk.PromoteReadReplicaOutput, error) {
	m, _, err := s.findInstance(r, in.DBInstanceIdentifier)
	switch {
	case err != nil:
		return nil, err
	case m.Own.Source == "":
		return nil, refused("InvalidDBInstanceState", "DB Instance is not a read replica.")
	case m.Phase.Status != available:
		return nil, instanceState(r, m)
	}
	m.Stale.lagBehind(s, s.showAlone(m))
	s.endReplication(m)
	m.DB.BackupRetentionPeriod = cmp.Or(in.BackupRetentionPeriod, new(int32(1)))
	m.restart(s.enterLate(modifying))
	s.putInstance(m)
	return &sdk.PromoteReadReplicaOutput{DBInstance: s.showAlone(m)}, nil
}

// endReplication parts a replica from its source.
func (s *Service) endReplication(m *instance) {
	if source := s.instanceAt(m.Own.Source); source != nil {
		source.Own.Replicas = without(source.Own.Replicas, *m.DB.DBInstanceArn)
		s.putInstance(source)
	}
	m.Own.Source = ""
}

// showReplication names the instances of the same region, and gives the ARNs of the others.
func showReplication(db *types.DBInstance, m *instance) {
	short := func(name string) string { return strings.TrimPrefix(name, m.Owner.RegionalARN("rds", "db:")) }
	for _, replica := range m.Own.Replicas {
		db.ReadReplicaDBInstanceIdentifiers = append(db.ReadReplicaDBInstanceIdentifiers, short(replica))
	}
	if m.Own.Source != "" {
		db.ReadReplicaSourceDBInstanceIdentifier = new(short(m.Own.Source))
		db.StatusInfos = []types.DBInstanceStatusInfo{{StatusType: new("read replication"), Status: new("replicating"), Normal: new(true)}}
	}
}

// catchUpReplicas drops the replicas of an instance whose deletion has ended.
func (s *Service) catchUpReplicas(m *instance) {
	for _, name := range m.Own.Replicas {
		s.instance(place(name))
	}
}
