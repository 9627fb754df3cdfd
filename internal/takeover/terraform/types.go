package terraform

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func aws(service, name string) schema.GroupKind {
	return schema.GroupKind{Group: service + ".aws.crossplane.io", Kind: name}
}

func google(service, name string) schema.GroupKind {
	return schema.GroupKind{Group: service + ".gcp.crossplane.io", Kind: name}
}

// The kinds that more than one type leads to.
var (
	cluster, dbInstance            = aws("rds", "DBCluster"), aws("rds", "DBInstance")
	snapshot, autoscaler           = aws("rds", "DBClusterSnapshot"), aws("rds", "DBClusterAutoscaler")
	routeTable, gateway, group     = aws("ec2", "RouteTable"), aws("ec2", "InternetGateway"), aws("ec2", "SecurityGroup")
	roleAttachment, userAttachment = aws("iam", "RolePolicyAttachment"), aws("iam", "UserPolicyAttachment")
	rolePolicy, key, share         = aws("iam", "RolePolicy"), aws("kms", "Key"), aws("ram", "ResourceShare")
	sqlInstance                    = google("database", "CloudSQLInstance")
)

const readerCount = "rds:cluster:ReadReplicaCount"

func (e entry) is(k schema.GroupKind, id string) { e.Targets = append(e.Targets, e.target(k, id)) }

func byID(k schema.GroupKind) func(entry)   { return func(e entry) { e.is(k, e.ID) } }
func byName(k schema.GroupKind) func(entry) { return func(e entry) { e.is(k, e.Name) } }

// wholes are the types that have a kind of their own.
var wholes = map[string]func(entry){
	"aws_vpc":              byID(aws("ec2", "VPC")),
	"aws_subnet":           byID(aws("ec2", "Subnet")),
	"aws_internet_gateway": byID(gateway),
	"aws_route_table":      byID(routeTable),
	"aws_security_group":   byID(group),

	"aws_kms_key":   byID(key),
	"aws_kms_alias": func(e entry) { e.is(aws("kms", "Alias"), strings.TrimPrefix(e.Name, "alias/")) },

	"aws_iam_role":                   byName(aws("iam", "Role")),
	"aws_iam_user":                   byName(aws("iam", "User")),
	"aws_iam_policy":                 func(e entry) { e.is(aws("iam", "Policy"), e.ARN) },
	"aws_iam_role_policy":            func(e entry) { e.is(rolePolicy, e.Role+":"+e.Name) },
	"aws_iam_role_policy_attachment": func(e entry) { e.is(roleAttachment, e.Role+"/"+e.PolicyARN) },
	"aws_iam_user_policy_attachment": func(e entry) { e.is(userAttachment, e.User+"/"+e.PolicyARN) },
	"aws_iam_policy_attachment":      attachments,
	"aws_iam_access_key":             func(e entry) { e.is(aws("iam", "AccessKey"), e.ID); e.Secret = e.SecretKey },

	"aws_rds_cluster":                 func(e entry) { e.is(cluster, e.ClusterID); e.Secret = e.MasterPassword },
	"aws_db_instance":                 func(e entry) { e.is(dbInstance, e.Identifier); e.Secret = e.Password },
	"aws_rds_cluster_instance":        func(e entry) { e.is(dbInstance, e.Identifier) },
	"aws_db_subnet_group":             byName(aws("database", "DBSubnetGroup")),
	"aws_rds_cluster_parameter_group": byName(aws("rds", "DBClusterParameterGroup")),
	"aws_db_parameter_group":          byName(aws("rds", "DBParameterGroup")),
	"aws_db_cluster_snapshot":         byID(snapshot),
	"aws_rds_cluster_snapshot_copy":   byID(snapshot),
	"aws_rds_global_cluster":          byID(aws("rds", "GlobalCluster")),
	"aws_appautoscaling_target": func(e entry) {
		if e.ScaledDimension != readerCount {
			e.Unserved = "it scales something other than a DB cluster"
			return
		}
		e.is(autoscaler, strings.TrimPrefix(e.ScaledResource, "cluster:"))
	},

	"aws_ram_resource_share":          func(e entry) { e.is(share, e.ARN) },
	"aws_ram_resource_share_accepter": func(e entry) { e.is(aws("ram", "ResourceShareAccepter"), e.AcceptedARN) },

	"google_compute_network":               byName(google("compute", "Network")),
	"google_compute_global_address":        byName(google("compute", "GlobalAddress")),
	"google_compute_subnetwork":            func(e entry) { e.is(google("compute", "Subnetwork"), path.Base(e.Region)+"/"+e.Name) },
	"google_service_networking_connection": connection,
	"google_sql_database_instance": func(e entry) {
		e.is(sqlInstance, e.Name)
		if e.Secret = e.RootPassword; e.DeletionProtection {
			e.Note = "its deletion_protection binds only Terraform: set settings.deletionProtectionEnabled to have Cloud SQL refuse a deletion"
		}
	},
}

// parts are the types that a field of some whole holds, and the wholes that have to see the others first.
var parts = map[string]func(entry, estate){
	"aws_route": func(e entry, s estate) {
		if e.PrefixList != "" {
			e.Unserved = "a RouteTable holds no route to a prefix list"
			return
		}
		e.partOf(s, routeTable, e.RouteTableID)
	},
	"aws_route_table_association": func(e entry, s estate) {
		if e.SubnetID == "" {
			e.Unserved = "a RouteTable holds only the associations of subnets"
			return
		}
		e.partOf(s, routeTable, e.RouteTableID)
	},
	"aws_internet_gateway_attachment":     func(e entry, s estate) { e.partOf(s, gateway, e.GatewayID) },
	"aws_security_group_rule":             rule,
	"aws_vpc_security_group_ingress_rule": rule,
	"aws_vpc_security_group_egress_rule":  rule,
	"aws_kms_key_policy":                  func(e entry, s estate) { e.partOf(s, key, path.Base(e.KeyID)) },
	"aws_iam_role":                        noteOtherPolicies,
	"aws_rds_cluster_role_association":    func(e entry, s estate) { e.partOf(s, cluster, e.DBClusterID) },
	"aws_appautoscaling_policy": func(e entry, s estate) {
		if e.ScaledDimension != readerCount || len(e.Tracking) == 0 || len(e.Tracking[0].Predefined) == 0 {
			e.Unserved = "a DBClusterAutoscaler holds only policies that track a predefined metric of a DB cluster"
			return
		}
		e.partOf(s, autoscaler, strings.TrimPrefix(e.ScaledResource, "cluster:"))
	},
	"aws_ram_principal_association": func(e entry, s estate) { e.partOf(s, share, e.ShareARN) },
	"aws_ram_resource_association":  func(e entry, s estate) { e.partOf(s, share, e.ShareARN) },
	"google_sql_user":               administrator,
}

func (e entry) partOf(s estate, k schema.GroupKind, id string) {
	whole, found := s.find(e, k, id)
	if !found {
		e.Unserved = fmt.Sprintf("it is a part of the %s %q, which is not in this state", k.Kind, id)
		return
	}
	e.Targets = []Target{whole.target(k, id)}
}

// rule goes into its group's lists, or else becomes an object that adds to another's group.
func rule(e entry, s estate) {
	switch _, found := s.find(e, group, e.GroupID); {
	case found:
		e.partOf(s, group, e.GroupID)
	case e.RuleID != "":
		e.is(aws("ec2", "SecurityGroupRule"), e.RuleID)
	default:
		e.Unserved = fmt.Sprintf("it stands for several rules of the group %s, which is not in this state: import them by their ids", e.GroupID)
	}
}

func attachments(e entry) {
	if len(e.Groups) > 0 || len(e.Roles)+len(e.Users) == 0 {
		e.Unserved = "Trimtab attaches policies only to roles and users"
		return
	}
	for _, role := range e.Roles {
		e.is(roleAttachment, role+"/"+e.PolicyARN)
	}
	for _, user := range e.Users {
		e.is(userAttachment, user+"/"+e.PolicyARN)
	}
}

// noteOtherPolicies names a role's policies that have no resource here. The state lists all that the role has,
// so they may be another state's, and a manifest would bring back one that its owner takes away.
func noteOtherPolicies(e entry, s estate) {
	var ids []string
	for _, p := range e.InlinePolicies {
		if _, found := s.find(e, rolePolicy, e.Name+":"+p.Name); !found && p.Name != "" {
			ids = append(ids, e.Name+":"+p.Name)
		}
	}
	for _, arn := range e.ManagedPolicies {
		if _, found := s.find(e, roleAttachment, e.Name+"/"+arn); !found {
			ids = append(ids, e.Name+"/"+arn)
		}
	}
	if len(ids) > 0 {
		e.Note = "it has policies with no resource of their own in this state. They stay as they are; if they are yours, run: " +
			"trimtab import rolepolicy,rolepolicyattachment " + strings.Join(ids, " ")
	}
}

// projectInPath leaves out a project's number, which is not how the other resources name it.
var projectInPath = regexp.MustCompile(`projects/([a-z][^/]*)/`)

func connection(e entry) {
	if match := projectInPath.FindStringSubmatch(e.Network); match != nil {
		e.at.Account = match[1]
	}
	e.is(google("servicenetworking", "Connection"), path.Base(e.Network)+":"+e.Service)
}

// administrator finds the user whose password is the instance's. That is newer than root_password, which only the create takes.
func administrator(e entry, s estate) {
	whole, _ := s.find(e, sqlInstance, e.Instance)
	engine, _, _ := strings.Cut(whole.Version, "_")
	names := map[string]string{"POSTGRES": "postgres", "MYSQL": "root", "SQLSERVER": "sqlserver"}
	if e.Name != names[engine] || (e.Host != "" && e.Host != "%") || whole.Resource == nil {
		e.Unserved = "it is not the administrator of an instance in this state: import it as a SQL kind"
		return
	}
	e.partOf(s, sqlInstance, e.Instance)
	if whole.Secret = e.Password; e.Password == "" {
		e.Note = "the state does not hold its password, so none is carried"
	}
}
