package google

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	enterprisePlus = "ENTERPRISE_PLUS"
	anySSL         = "ALLOW_UNENCRYPTED_AND_ENCRYPTED"
)

// versions holds each engine's versions, oldest first.
var versions = []string{
	"POSTGRES_9_6", "POSTGRES_10", "POSTGRES_11", "POSTGRES_12", "POSTGRES_13", "POSTGRES_14", "POSTGRES_15", "POSTGRES_16", "POSTGRES_17", "POSTGRES_18",
	"MYSQL_5_6", "MYSQL_5_7", "MYSQL_8_0_36", "MYSQL_8_0_37", "MYSQL_8_0_40", "MYSQL_8_0", "MYSQL_8_0_41", "MYSQL_8_0_42", "MYSQL_8_0_43", "MYSQL_8_4",
	"SQLSERVER_2019_EXPRESS", "SQLSERVER_2019_STANDARD", "SQLSERVER_2019_ENTERPRISE", "SQLSERVER_2022_EXPRESS", "SQLSERVER_2022_STANDARD", "SQLSERVER_2022_ENTERPRISE",
}

// knownFlags says, by engine, whether a change of a flag restarts the instance. Outside
// the awkward mode any other flag is accepted too.
var knownFlags = map[string]map[string]bool{
	"POSTGRES": {
		"max_connections": true, "shared_buffers": true, "cloudsql.logical_decoding": true, "cloudsql.enable_pgaudit": true,
		"cloudsql.iam_authentication": false, "log_min_duration_statement": false, "log_connections": false, "work_mem": false,
	},
	"MYSQL": {"performance_schema": true, "innodb_buffer_pool_size": true, "max_connections": false, "slow_query_log": false, "long_query_time": false},
}

func badRequest(format string, args ...any) *problem {
	return &problem{http.StatusBadRequest, "invalid", "Invalid request: " + fmt.Sprintf(format, args...)}
}

func installed(version string) string {
	switch {
	case version == "MYSQL_8_0":
		return "MYSQL_8_0_41"
	case strings.HasPrefix(version, "POSTGRES"), strings.HasPrefix(version, "MYSQL") && strings.Count(version, "_") == 2:
		return version + "_4"
	}
	return version
}

// newInstance holds Google's defaults, for an insert to be laid over.
func newInstance() *Instance {
	in := &Instance{Region: "us-central1", Version: "MYSQL_8_0", Settings: Settings{
		ActivationPolicy: "ALWAYS", AvailabilityType: "ZONAL", PricingPlan: "PER_USE", ReplicationType: "SYNCHRONOUS",
		DiskSize: 10, DiskType: "PD_SSD", AutoResize: true, IP: IPConfiguration{Public: true}, Backups: backupSettings{StartTime: "12:00"},
	}}
	in.Settings.Backups.Retention.Count, in.Settings.Backups.Retention.Unit = 7, "COUNT"
	return in
}

func (in *Instance) defaultEdition() string {
	if in.Version == "MYSQL_8_4" || (in.engine() == "POSTGRES" && slices.Index(versions, in.Version) >= slices.Index(versions, "POSTGRES_16")) {
		return enterprisePlus
	}
	return "ENTERPRISE"
}

func (in *Instance) strictSSL() string {
	if in.engine() == "SQLSERVER" {
		return "ENCRYPTED_ONLY"
	}
	return "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
}

// checkInstance holds what an insert and a patch have in common.
func (s *Service) checkInstance(in *Instance) *problem {
	set := in.Settings
	switch backups := set.Backups; {
	case !slices.Contains(versions, in.Version):
		return badRequest("Invalid database version: %s.", in.Version)
	case !strings.HasPrefix(set.Tier, "db-") || strings.HasPrefix(set.Tier, "db-perf-optimized-") != (set.Edition == enterprisePlus):
		return badRequest("Invalid Tier (%s) for (%s) Edition.", set.Tier, set.Edition)
	case set.DiskSize < 10:
		return badRequest("The disk size must be at least 10 GB.")
	case backups.BinaryLog && in.engine() != "MYSQL", backups.PointInTime && in.engine() == "MYSQL":
		return badRequest("Binary log can only be enabled for MySQL instances, and point-in-time recovery for the others.")
	case (backups.BinaryLog || backups.PointInTime) && !backups.Enabled && in.Primary == "":
		return badRequest("Binary log and point-in-time recovery must be disabled when backup is disabled.")
	case backups.Enabled && in.Primary != "":
		return badRequest("Backups cannot be enabled for read replica instance.")
	case set.AvailabilityType == "REGIONAL" && in.engine() == "MYSQL" && !backups.BinaryLog:
		return badRequest("MySQL HA non-replica instances need to have binary logging enabled.")
	case set.Replicating && in.Primary == "":
		return badRequest("Replication can only be enabled for a replica.")
	case !strings.HasPrefix(set.Location.Zone, in.Region+"-"):
		return badRequest("The zone %s is not in the region %s.", set.Location.Zone, in.Region)
	case len(set.Labels) > maxLabels:
		return badRequest("An instance has at most %d labels.", maxLabels)
	}
	for key, value := range set.Labels {
		if !legalLabel(key, *value) {
			return badRequest("Invalid label %q.", key)
		}
	}
	for _, flag := range set.Flags {
		if _, known := knownFlags[in.engine()][flag.Name]; !known && s.world.Awkward() {
			return &problem{http.StatusBadRequest, "invalidFlagName", "The requested flag is either misspelled or unsupported by Cloud SQL: " + flag.Name}
		}
	}
	return s.checkAddresses(in)
}

func (s *Service) checkAddresses(in *Instance) *problem {
	ip := &in.Settings.IP
	if ip.RequireSSL != (ip.SSLMode == in.strictSSL()) {
		return badRequest("The sslMode value %s and the requireSsl value %t conflict.", ip.SSLMode, ip.RequireSSL)
	}
	for i, entry := range ip.Authorized {
		address, _, _ := strings.Cut(entry.Value, "/")
		if a, err := netip.ParseAddr(address); err != nil || a.IsPrivate() {
			return badRequest("Non-routable or private authorized network (%s).", entry.Value)
		}
		ip.Authorized[i].Expiration = entry.Expiration.UTC()
	}
	if ip.PrivateNetwork == "" && !ip.Public {
		return badRequest("At least one of Public IP or Private IP or PSC connectivity must be enabled.")
	}
	return nil
}

// connectionOf returns the connection that an instance's private address comes through, or nil.
func (s *Service) connectionOf(in *Instance) (scope, key string, c *Connection) {
	m := networkLink.FindStringSubmatch(in.Settings.IP.PrivateNetwork)
	if m == nil {
		return "", "", nil
	}
	scope, key = ProjectNumber(m[1]), connectionKey(m[2], PeeringService)
	return scope, key, s.connections.Get(scope, key)
}

// joinNetwork respells the private network, and finds the instance an address in it.
func (s *Service) joinNetwork(in *Instance) (address string, p *problem) {
	ip := &in.Settings.IP
	m := networkLink.FindStringSubmatch(strings.TrimPrefix(ip.PrivateNetwork, "/"))
	if m == nil || m[1] == "" {
		return "", badRequest("Project and network are required in the private network: %s.", ip.PrivateNetwork)
	}
	ip.PrivateNetwork = "projects/" + m[1] + "/global/networks/" + m[2]
	scope, _, connection := s.connectionOf(in)
	if connection == nil {
		return "", badRequest("Incorrect Service Networking config for instance: %s:%s:NETWORK_NOT_PEERED.", in.Project, in.Name)
	}
	name := cmp.Or(ip.AllocatedRange, connection.Ranges[0])
	reserved := s.addresses.Get(scope, name)
	if reserved == nil || !slices.Contains(connection.Ranges, name) {
		return "", badRequest("The allocated IP range %s is not in the network's connection.", name)
	}
	octets := reserved.span().Addr().As4()
	octets[3] += byte(2 + hash(in.Name)%250)
	return netip.AddrFrom4(octets).String(), nil
}

// assignAddresses gives the instance the addresses that its settings ask for. before is nil for an insert.
func (s *Service) assignAddresses(in, before *Instance) *problem {
	ip := in.Settings.IP
	moved := ip.PrivateNetwork != "" && (before == nil || ip.PrivateNetwork != before.Settings.IP.PrivateNetwork || ip.AllocatedRange != before.Settings.IP.AllocatedRange)
	in.Addresses = slices.DeleteFunc(in.Addresses, func(a IP) bool { return a.Type != "PRIVATE" || moved })
	if moved {
		address, p := s.joinNetwork(in)
		if p != nil {
			return p
		}
		in.Addresses = append(in.Addresses, IP{"PRIVATE", address})
	}
	if n := hash(in.Name) % 250; ip.Public {
		in.Addresses = append(in.Addresses, IP{"OUTGOING", fmt.Sprint("198.51.100.", n+1)}, IP{"PRIMARY", fmt.Sprint("203.0.113.", n+1)})
	}
	return nil
}

// checkChange holds the rules that only a patch has.
func checkChange(before, after *Instance) *problem {
	was, is := before.Settings, after.Settings
	// besides reports whether the patch changes more than what undo takes back.
	besides := func(undo func(*Instance)) bool {
		rest := after.clone()
		undo(rest)
		return !reflect.DeepEqual(rest, before.clone())
	}
	switch {
	case is.Version != was.Version:
		return &problem{http.StatusPreconditionFailed, "staleData", "Condition does not match."}
	case (before.stopped() || after.stopped()) && besides(func(in *Instance) { in.Settings.ActivationPolicy = was.ActivationPolicy }):
		return badRequest("Instance properties other than activation policy are not allowed to be updated when the instance is stopped or when the instance is being stopped in the operation.")
	case after.Version != before.Version && (after.engine() != before.engine() || slices.Index(versions, after.Version) < slices.Index(versions, before.Version)):
		return badRequest("The database version cannot change from %s to %s.", before.Version, after.Version)
	case after.Version != before.Version && besides(func(in *Instance) { in.Version = before.Version }):
		return badRequest("Upgrading the database version and changing other fields at the same time is not allowed.")
	case is.Edition != was.Edition && besides(func(in *Instance) { in.Settings.Edition, in.Settings.Tier = was.Edition, was.Tier }):
		return badRequest("Only the tier can change together with the edition.")
	case is.DiskSize < was.DiskSize:
		return badRequest("The disk size cannot decrease. Current size: %d GB, requested: %d GB.", was.DiskSize, is.DiskSize)
	case is.DiskType != was.DiskType, after.Region != before.Region, after.Primary != before.Primary, after.Password != before.Password:
		return badRequest("The disk type, the region, the primary and the root password are set only on creation.")
	case is.IP.PrivateNetwork == "" && was.IP.PrivateNetwork != "":
		return badRequest("The private network cannot be removed once it is set.")
	}
	return nil
}

func listFlags(c call) sim.Response {
	type flag struct {
		Name            string `json:"name"`
		RequiresRestart bool   `json:"requiresRestart"`
	}
	var out struct {
		Items []flag `json:"items"`
	}
	engine, _, _ := strings.Cut(c.Params.Get("databaseVersion"), "_")
	for name, restarts := range knownFlags[engine] {
		out.Items = append(out.Items, flag{name, restarts})
	}
	return sim.JSON(http.StatusOK, out)
}
