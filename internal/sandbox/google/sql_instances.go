package google

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Linger is how long a deleted instance holds its connection, in the awkward mode. Google says up to four days.
const Linger = 10 * time.Minute

const (
	runnable = "RUNNABLE"
	day      = 24 * time.Hour
)

var (
	legalInstance = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	// firstUsers holds the user that an instance of each engine starts with, as NAME@HOST.
	firstUsers = map[string]string{"POSTGRES": "postgres@", "MYSQL": "root@%", "SQLSERVER": "sqlserver@"}

	errNoInstance = &problem{http.StatusNotFound, "instanceDoesNotExist", "The Cloud SQL instance does not exist."}
	errBusy       = &problem{http.StatusConflict, "operationInProgress", "Operation failed because another operation was already in progress. Try your request after the current operation is complete."}
	errNotRunning = badRequest("Invalid request since instance is not running.")
)

func (s *Service) replicasOf(scope, name string) (names []string) {
	for _, in := range s.instances.All(scope) {
		if in.primaryName() == name {
			names = append(names, in.Name)
		}
	}
	return names
}

// shown returns an instance as a read shows it.
func (s *Service) shown(scope string, stored *Instance) *Instance {
	in := *stored
	in.Password, in.Replicas = "", s.replicasOf(scope, in.Name)
	if in.Settings.AvailabilityType == "REGIONAL" {
		in.Standby = &standby{true}
	}
	return &in
}

func (s *Service) getInstance(c call) sim.Response {
	in := s.instances.Get(c.scope(), c.name)
	if in == nil {
		return errNoInstance.sql()
	}
	return sim.JSON(http.StatusOK, s.shown(c.scope(), in))
}

func (s *Service) listInstances(c call) sim.Response {
	all := s.instances.All(c.scope())
	for i, in := range all {
		all[i] = s.shown(c.scope(), in)
	}
	return page(c, "sql#instancesList", all, func(in *Instance) string { return in.Name })
}

// locked reports whether an operation runs on an instance. A replica's operations hold its primary too.
func (s *Service) locked(scope string, in *Instance) bool {
	names := append(s.replicasOf(scope, in.Name), in.Name, in.primaryName())
	return slices.ContainsFunc(names, func(name string) bool { return s.busy(scope, "instances", name) })
}

func (s *Service) idleInstance(c call) (*Instance, *problem) {
	in := s.instances.Get(c.scope(), c.name)
	switch {
	case in == nil:
		return nil, errNoInstance
	case s.locked(c.scope(), in):
		return nil, errBusy
	}
	return in, nil
}

func (s *Service) insertInstance(c call) sim.Response {
	in := newInstance()
	if p := c.decode(in); p != nil {
		return p.sql()
	}
	if s.instances.Get(c.scope(), in.Name) != nil {
		return (&problem{http.StatusConflict, "instanceAlreadyExists", "The Cloud SQL instance already exists."}).sql()
	}
	s.complete(c.project, in)
	if p := cmp.Or(checkNew(in), s.followPrimary(c.scope(), in), s.checkInstance(in), s.assignAddresses(in, nil)); p != nil {
		return p.sql()
	}
	s.instances.Put(c.scope(), in.Name, in)
	return sqlOperation(s.start(c, operation{Collection: "instances", ID: in.Name}))
}

func checkNew(in *Instance) *problem {
	switch {
	case !legalInstance.MatchString(in.Name) || len(in.ConnectionName)-len(in.Region) > 98:
		return badRequest("Invalid full instance name.")
	case !legalRegion.MatchString(in.Region):
		return badRequest("Invalid value for region: %s.", in.Region)
	case in.stopped():
		return badRequest("This operation is not valid for this instance.")
	case in.engine() == "SQLSERVER" && in.Primary == "" && in.Password == "":
		return badRequest("The root password is required for SQL Server.")
	}
	return nil
}

// complete fills in what Google chooses for a new instance.
func (s *Service) complete(project string, in *Instance) {
	now, set := s.world.Now().Truncate(time.Millisecond), &in.Settings
	in.Kind, in.Project, in.State, in.BackendType, in.Type = "sql#instance", project, "PENDING_CREATE", "SECOND_GEN", "CLOUD_SQL_INSTANCE"
	in.CreateTime, in.InstalledVersion, in.Addresses = now, installed(in.Version), nil
	in.ConnectionName, in.SelfLink = project+":"+in.Region+":"+in.Name, "https://sqladmin.googleapis.com/v1/projects/"+project+"/instances/"+in.Name
	in.ServiceAccount = fmt.Sprintf("p%s-%06x@gcp-sa-cloud-sql.iam.gserviceaccount.com", ProjectNumber(project), hash(in.Name)>>40)
	in.CA = &certificate{
		Cert: "-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n", SerialNumber: "0", CommonName: `C=US,O=Google\, Inc,CN=Google Cloud SQL Server CA`,
		CreateTime: now, ExpirationTime: now.AddDate(10, 0, 0), Instance: in.Name, Fingerprint: fmt.Sprintf("%040x", hash(in.ConnectionName)),
	}
	maps.DeleteFunc(set.Labels, func(_ string, value *string) bool { return value == nil })
	set.Version, set.Edition, set.Location.Zone = 1, cmp.Or(set.Edition, in.defaultEdition()), cmp.Or(set.Location.Zone, in.Region+"-b")
	if in.Zone = set.Location.Zone; set.IP.RequireSSL {
		set.IP.SSLMode = cmp.Or(set.IP.SSLMode, in.strictSSL())
	}
	set.IP.SSLMode = cmp.Or(set.IP.SSLMode, anySSL)
}

func (s *Service) followPrimary(scope string, in *Instance) *problem {
	if in.Primary == "" {
		return nil
	}
	primary := s.instances.Get(scope, in.primaryName())
	switch {
	case primary == nil:
		return errNoInstance
	case s.locked(scope, primary):
		return errBusy
	case primary.State != runnable || primary.stopped():
		return errNotRunning
	case primary.engine() != in.engine() || in.Password != "":
		return badRequest("A replica has the engine and the users of its primary.")
	case primary.engine() == "MYSQL" && !primary.Settings.Backups.BinaryLog:
		return badRequest("The primary instance must have binary log enabled.")
	}
	in.Primary, in.Type, in.Settings.Replicating = primary.Project+":"+primary.Name, "READ_REPLICA_INSTANCE", true
	in.Settings.DiskSize = max(in.Settings.DiskSize, primary.Settings.DiskSize)
	return nil
}

func (s *Service) patchInstance(c call) sim.Response {
	before, p := s.idleInstance(c)
	if p != nil {
		return p.sql()
	}
	after := before.clone()
	if p := c.decode(after); p != nil {
		return p.sql()
	}
	maps.DeleteFunc(after.Settings.Labels, func(_ string, value *string) bool { return value == nil })
	if p := cmp.Or(checkChange(before, after), s.checkInstance(after), s.assignAddresses(after, before)); p != nil {
		return p.sql()
	}
	if after.Zone = after.Settings.Location.Zone; after.Version != before.Version {
		after.InstalledVersion = installed(after.Version)
	}
	after.Settings.Version += 8
	return sqlOperation(s.start(c, operation{Collection: "instances", ID: c.name, Instance: after}))
}

// updateUser is done at once, except in the awkward mode.
func (s *Service) updateUser(c call) sim.Response {
	var user struct{ Password string }
	in, p := s.idleInstance(c)
	switch p = cmp.Or(p, c.decode(&user)); {
	case p != nil:
	case in.State != runnable || in.stopped():
		p = errNotRunning
	case in.Primary != "":
		p = badRequest("The requested operation is not valid for a replica instance.")
	case c.Params.Get("name")+"@"+c.Params.Get("host") != firstUsers[in.engine()]:
		p = &problem{http.StatusNotFound, "notFound", "Not Found"}
	}
	if p != nil {
		return p.sql()
	}
	after := in.clone()
	after.Password = user.Password
	op := s.start(c, operation{Collection: "instances", ID: c.name, Instance: after})
	if !s.world.Awkward() {
		op.Due = op.Started
		s.settle()
	}
	return sqlOperation(op)
}

func (s *Service) deleteInstance(c call) sim.Response {
	in, p := s.idleInstance(c)
	days, err := strconv.Atoi(cmp.Or(c.Params.Get("finalBackupTtlDays"), "30"))
	final := c.Params.Get("enableFinalBackup") == "true"
	switch {
	case p != nil:
	case in.Settings.Protected:
		p = &problem{http.StatusBadRequest, "protectedInstanceDeletion", "The instance is protected. Please disable the deletion protection and try again."}
	case len(s.replicasOf(c.scope(), in.Name)) > 0:
		p = badRequest("The requested operation is not valid for a replication master instance.")
	case err != nil || days < 1 || days > 365 || (!final && c.Params.Has("finalBackupTtlDays")):
		p = badRequest("Final backup retention days are from 1 to 365, and cannot be set when final backup is disabled.")
	case final && (in.Primary != "" || in.State != runnable || in.stopped()):
		p = badRequest("A final backup needs a primary instance that is running.")
	}
	if p != nil {
		return p.sql()
	}
	op := operation{Collection: "instances", ID: in.Name}
	if final {
		op.Backup = &Backup{
			Name: "projects/" + c.project + "/backups/" + sim.UUID(), Type: "FINAL", State: "SUCCESSFUL", Instance: in.Name,
			Description: c.Params.Get("finalBackupDescription"), ExpiryTime: s.world.Now().Add(time.Duration(days) * day),
		}
	}
	return sqlOperation(s.start(c, op))
}

func (s *Service) finishInstance(op *operation) {
	in := s.instances.Get(op.Scope, op.ID)
	switch inserting := op.Method == "instances.insert"; {
	case in == nil, op.Failure != nil && !inserting:
		return
	case op.Failure != nil:
		in.State = "FAILED"
	case inserting:
		if in.State = runnable; s.world.Awkward() && in.Settings.Backups.Enabled {
			// The first backup starts unasked, and holds the instance as any operation does.
			if due := op.Due.Add(op.Due.Sub(op.Started)); !s.world.Reached(due) {
				s.enqueue(&operation{Name: op.Name + "-backup", Method: "backupRuns.insert", Scope: op.Scope, Collection: op.Collection, ID: op.ID, Started: op.Due, Due: due})
			}
		}
	case op.Method == "instances.delete":
		if op.Backup != nil {
			s.backups.Put(op.Scope, op.Backup.Name, op.Backup)
		}
		if scope, key, c := s.connectionOf(in); c != nil && s.world.Awkward() {
			c.HeldUntil = op.Due.Add(*cmp.Or(s.linger.Get(everywhere, ""), new(Linger)))
			s.connections.Put(scope, key, c)
		}
		in = nil
	case op.Instance != nil:
		in = op.Instance
	}
	s.instances.Put(op.Scope, op.ID, in)
}

// inUse reports whether an instance of any project has its address through a connection, or had until lately.
func (s *Service) inUse(c *Connection) bool {
	for _, scope := range s.instances.Scopes() {
		for _, in := range s.instances.All(scope) {
			if _, _, through := s.connectionOf(in); through == c {
				return true
			}
		}
	}
	return c.Held || !s.world.Reached(c.HeldUntil)
}

func (s *Service) listBackups(c call) sim.Response {
	if filter := c.Params.Get("filter"); filter != "" && filter != "type:FINAL" {
		return badRequest("The sandbox simulates only the filter type:FINAL.").sql()
	}
	kept := slices.DeleteFunc(s.backups.All(c.scope()), func(b *Backup) bool { return s.world.Reached(b.ExpiryTime) })
	rows, next, err := sim.Page(c.Request, kept, func(b *Backup) string { return b.Name }, c.Params.Get("pageToken"), largestPage)
	if err != nil {
		return badRequest("Invalid page token.").sql()
	}
	return sim.JSON(http.StatusOK, struct {
		Backups []*Backup `json:"backups,omitempty"`
		Next    string    `json:"nextPageToken,omitempty"`
	}{rows, next})
}

func (s *Service) getSQLOperation(c call) sim.Response {
	op := s.operation(c.name)
	if op == nil || op.Scope != c.scope() || op.Collection != "instances" {
		return (&problem{http.StatusNotFound, "operationDoesNotExist", "The Cloud SQL instance operation does not exist."}).sql()
	}
	return sqlOperation(op)
}

func sqlOperation(op *operation) sim.Response {
	type item struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	out := struct {
		Kind   string            `json:"kind"`
		Name   string            `json:"name"`
		Target string            `json:"targetId"`
		Status string            `json:"status"`
		Error  map[string][]item `json:"error,omitempty"`
	}{Kind: "sql#operation", Name: op.Name, Target: op.ID, Status: "PENDING"}
	if op.Done {
		out.Status = "DONE"
	}
	if f := op.Failure; op.Done && f != nil {
		out.Error = map[string][]item{"errors": {{f.Code, f.Message}}}
	}
	return sim.JSON(http.StatusOK, out)
}
