package rds

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// resourceParameters gives the type of resource that each parameter names, by the service authorization reference.
var resourceParameters = []struct{ name, arnType string }{
	{"DBClusterIdentifier", "cluster"}, {"SourceDBClusterIdentifier", "cluster"}, {"ReplicationSourceIdentifier", "cluster"},
	{"DBInstanceIdentifier", "db"}, {"SourceDBInstanceIdentifier", "db"}, {"TargetDBInstanceIdentifier", "db"}, {"DBSnapshotIdentifier", "snapshot"},
	{"DBClusterSnapshotIdentifier", "cluster-snapshot"}, {"SnapshotIdentifier", "cluster-snapshot"}, {"FinalDBSnapshotIdentifier", "cluster-snapshot"},
	{"DBClusterParameterGroupName", "cluster-pg"}, {"DBParameterGroupName", "pg"}, {"DBInstanceParameterGroupName", "pg"},
	{"DBSubnetGroupName", "subgrp"}, {"OptionGroupName", "og"}, {"GlobalClusterIdentifier", "global-cluster"},
	{"SourceDBClusterSnapshotIdentifier", "cluster-snapshot"}, {"TargetDBClusterSnapshotIdentifier", "cluster-snapshot"},
	{"DbClusterIdentifier", "cluster"}, {"TargetDbClusterIdentifier", "cluster"},
	{"ResourceName", ""}, {"ResourceArn", ""},
}

// listedTypes gives the type of resource that a Describe call with no name is checked against, under the name "*".
var listedTypes = map[string]string{
	"DescribeDBClusters": "cluster", "DescribeDBInstances": "db", "DescribeDBClusterSnapshots": "cluster-snapshot", "DescribeDBSubnetGroups": "subgrp",
	"DescribeDBClusterParameterGroups": "cluster-pg", "DescribeDBParameterGroups": "pg", "DescribeGlobalClusters": "global-cluster",
	"DescribeDBSnapshots": "snapshot",
}

var (
	noLinkedRole = &sim.Refusal{
		Code: "InvalidParameterValue", Status: http.StatusBadRequest,
		Message: "Unable to create the resource. Verify that you have permission to create service linked role.",
	}
	keyNotAccessible = &sim.Refusal{
		Code: "KMSKeyNotAccessibleFault", Status: http.StatusBadRequest,
		Message: "The specified KMS key does not exist, is not enabled or you do not have permissions to access it.",
	}
)

// guarded is a call whose checks are being listed.
type guarded struct{ sim.Call }

func (c guarded) arn(arnType, name string) string {
	switch {
	case strings.HasPrefix(name, "arn:"):
		return name
	case arnType == "global-cluster":
		return c.GlobalARN("rds", arnType+":"+strings.ToLower(name))
	}
	return c.RegionalARN("rds", arnType+":"+strings.ToLower(name))
}

func (c guarded) makesCluster() bool {
	return c.Operation == "CreateDBCluster" || strings.HasPrefix(c.Operation, "RestoreDBCluster")
}

// makesAlone reports whether the call makes an instance outside any cluster.
func (c guarded) makesAlone() bool {
	return (strings.HasPrefix(c.Operation, "CreateDBInstance") || strings.HasPrefix(c.Operation, "RestoreDBInstance")) && !c.Params.Has("DBClusterIdentifier")
}

// Checks is RDS's sim.Guard function.
func (s *Service) Checks(call sim.Call) []sim.Check {
	c := guarded{call}
	return slices.Concat(sim.Checks("rds:"+c.Operation, c.resources()...), c.tagChecks(), c.creationChecks(), s.clusterChecks(c), c.roleChecks(), c.keyChecks())
}

// tagChecks give aws:TagKeys one key at a time, which comes to the same for ForAllValues.
func (c guarded) tagChecks() (checks []sim.Check) {
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		if c.Params.Has("ResourceName") && (strings.HasPrefix(name, "TagKeys.") || (strings.HasPrefix(name, "Tags.") && strings.HasSuffix(name, ".Key"))) {
			checks = append(checks, sim.Check{Action: "rds:" + c.Operation, Resource: c.Params.Get("ResourceName"), Context: map[string]string{"aws:tagkeys": c.Params.Get(name)}})
		}
	}
	return checks
}

// resources returns those that the call names, and the default groups of a new database that names none.
func (c guarded) resources() (arns []string) {
	if slices.Contains([]string{"DescribeDBEngineVersions", "DescribeOrderableDBInstanceOptions", "DescribeEvents"}, c.Operation) {
		return []string{"*"}
	}
	for _, p := range resourceParameters {
		if name := c.Params.Get(p.name); name != "" && (c.Operation != "DeleteDBInstance" || p.arnType == "db") {
			arns = append(arns, c.arn(p.arnType, name))
		}
	}
	if engine := c.Params.Get("Engine"); c.makesCluster() || c.makesAlone() {
		parameter, arnType := "DBClusterParameterGroupName", "cluster-pg"
		if c.makesAlone() {
			parameter, arnType = "DBParameterGroupName", "pg"
		}
		for _, d := range []struct{ parameter, arnType, name string }{
			{parameter, arnType, "default." + engine}, {"DBSubnetGroupName", "subgrp", "default"}, {"OptionGroupName", "og", "default:" + engine},
		} {
			if !c.Params.Has(d.parameter) {
				arns = append(arns, c.arn(d.arnType, d.name))
			}
		}
	}
	switch listed := listedTypes[c.Operation]; {
	case arns != nil:
		return arns
	case listed != "":
		return []string{c.arn(listed, "*")}
	}
	return []string{"*"}
}

// creationChecks are for the tags of a new resource, and for the role through which RDS works in the account.
func (c guarded) creationChecks() (checks []sim.Check) {
	made := map[string]string{
		"CreateDBInstance": "DBInstanceIdentifier", "CreateDBSubnetGroup": "DBSubnetGroupName", "CreateDBClusterSnapshot": "DBClusterSnapshotIdentifier",
		"CreateDBClusterParameterGroup": "DBClusterParameterGroupName", "CreateDBParameterGroup": "DBParameterGroupName",
		"CreateDBInstanceReadReplica": "DBInstanceIdentifier", "RestoreDBInstanceFromDBSnapshot": "DBInstanceIdentifier",
		"RestoreDBInstanceToPointInTime": "TargetDBInstanceIdentifier", "CreateDBSnapshot": "DBSnapshotIdentifier",
		"CopyDBClusterSnapshot": "TargetDBClusterSnapshotIdentifier", "CreateGlobalCluster": "GlobalClusterIdentifier",
	}[c.Operation]
	if c.makesCluster() {
		made = "DBClusterIdentifier"
	}
	for _, p := range resourceParameters {
		if p.name == made && (c.Params.Has("Tags.Tag.1.Key") || c.Params.Has("Tags.member.1.Key")) {
			checks = sim.Checks("rds:AddTagsToResource", c.arn(p.arnType, c.Params.Get(made)))
		}
	}
	if made == "" || strings.HasSuffix(made, "SnapshotIdentifier") {
		return checks
	}
	role := c.GlobalARN("iam", "role/aws-service-role/rds.amazonaws.com/AWSServiceRoleForRDS")
	return append(checks, sim.Check{
		Action: "iam:CreateServiceLinkedRole", Resource: role, Context: map[string]string{"iam:awsservicename": "rds.amazonaws.com"}, Refusal: noLinkedRole,
	})
}

// clusterChecks are for a final snapshot, and for the instances that RDS manages for a Multi-AZ cluster.
func (s *Service) clusterChecks(c guarded) (checks []sim.Check) {
	id := c.Params.Get("DBClusterIdentifier")
	if name := c.Params.Get("FinalDBSnapshotIdentifier"); name != "" && c.Operation == "DeleteDBCluster" {
		snapshot := c.arn("cluster-snapshot", name)
		checks = append(sim.Checks("rds:CreateDBClusterSnapshot", c.arn("cluster", id), snapshot), sim.Checks("rds:AddTagsToResource", snapshot)...)
	}
	if name := c.Params.Get("FinalDBSnapshotIdentifier"); name != "" && c.Operation == "DeleteDBInstance" {
		snapshot := c.arn("snapshot", name)
		return append(sim.Checks("rds:CreateDBSnapshot", c.arn("db", c.Params.Get("DBInstanceIdentifier")), snapshot), sim.Checks("rds:AddTagsToResource", snapshot)...)
	}
	verb, engine := strings.TrimSuffix(c.Operation, "DBCluster"), c.Params.Get("Engine")
	if stored := s.clusters.Get(c.Scope(), key(c.Caller, &id)); stored != nil {
		engine = val(stored.DB.Engine)
	}
	if c.makesCluster() {
		verb = "Create"
	}
	if slices.Contains([]string{"Create", "Modify", "Delete"}, verb) && (engine == "mysql" || engine == "postgres") {
		checks = append(checks, sim.Checks("rds:"+verb+"DBInstance", c.arn("db", id+"-instance-1"))...)
	}
	return checks
}

func (c guarded) roleChecks() (checks []sim.Check) {
	for _, parameter := range []string{"MonitoringRoleArn", "RoleArn", "S3IngestionRoleArn", "DomainIAMRoleName"} {
		role := c.Params.Get(parameter)
		if role == "" {
			continue
		}
		if !strings.HasPrefix(role, "arn:") {
			role = c.GlobalARN("iam", "role/"+role)
		}
		checks = append(checks, sim.Check{Action: "iam:PassRole", Resource: role, Context: map[string]string{"iam:passedtoservice": "rds.amazonaws.com"}})
	}
	return checks
}

// keyChecks are for the keys that the call names, and for the secret of a password that RDS is to manage.
func (c guarded) keyChecks() []sim.Check {
	checks := slices.Concat(
		c.KeyChecks(c.Params.Get("KmsKeyId"), "rds", "DescribeKey", "CreateGrant"),
		c.KeyChecks(c.Params.Get("PerformanceInsightsKMSKeyId"), "rds", "DescribeKey", "CreateGrant"),
		c.KeyChecks(c.Params.Get("MasterUserSecretKmsKeyId"), "secretsmanager", "CreateGrant", "Decrypt", "GenerateDataKey"))
	managed := c.Params.Get("ManageMasterUserPassword") == "true"
	if managed {
		checks = append(checks, c.KeyChecks(cmp.Or(c.Params.Get("MasterUserSecretKmsKeyId"), "default-for-secrets"), "rds", "DescribeKey")...)
	}
	for i := range checks {
		checks[i].Refusal = keyNotAccessible
	}
	if managed {
		lead := "secret:rds!cluster-"
		if strings.Contains(c.Operation, "DBInstance") {
			lead = "secret:rds!db-"
		}
		secret := c.RegionalARN("secretsmanager", lead+sim.UUID()+"-"+sim.RandomID(6))
		checks = slices.Concat(checks, sim.Checks("secretsmanager:CreateSecret", secret), sim.Checks("secretsmanager:TagResource", secret))
	}
	return checks
}
