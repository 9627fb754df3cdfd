package cloudsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/sqladmin/v1"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

const (
	noInstance = "instanceDoesNotExist"
	// longestRetention is the most days for which Google keeps a final backup. Its own default is 30.
	longestRetention = 365
)

type client struct{ *gcp.Session }

var (
	_ kind.Archivist            = client{}
	_ kind.Parent[spec, status] = client{}
)

// NewInstanceClient reaches the Cloud SQL instances of the session's project.
func NewInstanceClient(s *gcp.Session) kind.Client[spec, status] { return client{s} }

// Create can be repeated: Google refuses a second instance of the same name.
func (c client) Create(ctx context.Context, r kind.Request[spec]) (kind.Result, error) {
	want, err := r.Want, checkRoom(r.Want, remote{}, r.Mark)
	switch {
	case err != nil:
	case isReplica(want):
		want, err = c.likePrimary(ctx, want)
	case r.Password == "":
		err = kind.Invalid.Errorf("a new instance needs a password")
	}
	if err == nil {
		err = c.awaitConnection(ctx, value(want.Settings.IPConfiguration))
	}
	if err != nil {
		return kind.Result{}, err
	}
	if zones := value(want.Settings.LocationPreference); zones.Zone == nil && want.GCEZone != nil {
		zones.Zone = want.GCEZone
		want.Settings.LocationPreference = &zones
	}
	in := &sqladmin.DatabaseInstance{
		Name: r.ID, Region: want.Region, DatabaseVersion: value(want.DatabaseVersion), MasterInstanceName: value(want.MasterInstanceName),
		RootPassword: string(r.Password), Settings: wireSettings(want.Settings, c.Project, value(want.DatabaseVersion)),
	}
	in.Settings.UserLabels = gcp.MarkLabels(r.Mark)
	maps.Copy(in.Settings.UserLabels, want.Settings.UserLabels)
	if key := want.DiskEncryptionConfiguration; key != nil {
		in.DiskEncryptionConfiguration = &sqladmin.DiskEncryptionConfiguration{KmsKeyName: key.KMSKeyName}
	}
	op, err := c.SQL.Instances.Insert(c.Project, in).Context(ctx).Do()
	return started(fmt.Sprintf("create Cloud SQL instance %q", r.ID), op, err)
}

// likePrimary gives a new replica its primary's version and addresses, where the spec is silent.
func (c client) likePrimary(ctx context.Context, want spec) (spec, error) {
	if primaryOf(want) == "" {
		return want, kind.Blocked.Errorf("masterInstanceName: waiting for its reference to lead to an instance")
	}
	primary, err := c.Get(ctx, primaryOf(want), spec{})
	switch {
	case errors.Is(err, kind.ErrNotFound):
		return want, kind.Blocked.Errorf("masterInstanceName: waiting for %q, which does not exist", primaryOf(want))
	case err != nil:
		return want, err
	case !primary.Phase.Serves():
		return want, kind.Blocked.Errorf("masterInstanceName: waiting for %q: %s", primary.ID, primary.Message)
	}
	want.DatabaseVersion = cmp.Or(want.DatabaseVersion, primary.Have.DatabaseVersion)
	ip, theirs := value(want.Settings.IPConfiguration), primary.Have.Settings.IPConfiguration
	ip.PrivateNetwork = cmp.Or(ip.PrivateNetwork, theirs.PrivateNetwork)
	ip.IPv4Enabled = cmp.Or(ip.IPv4Enabled, new(*theirs.IPv4Enabled || len(ip.AuthorizedNetworks) > 0))
	want.Settings.IPConfiguration = &ip
	return want, nil
}

// Update makes one call, since an instance takes one operation at a time.
func (c client) Update(ctx context.Context, r kind.Request[spec], have remote, d delta) (result kind.Result, err error) {
	left := patches(have, d)
	switch {
	case r.Password != "":
		result, err = c.setPassword(ctx, have, r.Password)
	case len(left) > 0:
		result, err = c.send(ctx, r.Want, have, left[0])
		left = left[1:]
	}
	result.Partial = len(left) > 0
	return result, err
}

func (c client) setPassword(ctx context.Context, have remote, password kind.Secret) (kind.Result, error) {
	e := engineOf(value(have.Have.DatabaseVersion))
	call := c.SQL.Users.Update(c.Project, have.ID, &sqladmin.User{Name: e.user, Password: string(password)}).Name(e.user)
	if e.host != "" {
		call.Host(e.host)
	}
	op, err := call.Context(ctx).Do()
	return started(fmt.Sprintf("set the password of %s on Cloud SQL instance %q", e.user, have.ID), op, err)
}

func (c client) send(ctx context.Context, want spec, have remote, p patch) (kind.Result, error) {
	if err := c.awaitConnection(ctx, movedAddress(want, p.set)); err != nil {
		return kind.Result{}, err
	}
	in := &sqladmin.DatabaseInstance{DatabaseVersion: p.version}
	if p.version == "" {
		in.Settings = wireSettings(p.set, c.Project, value(have.Have.DatabaseVersion))
		// A list is sent whole, so it must not overwrite a change that was made since the read.
		in.Settings.SettingsVersion = have.Status.SettingsVersion
		unlabel(in.Settings, slices.Collect(maps.Keys(p.unlabel))...)
	}
	op, err := c.SQL.Instances.Patch(c.Project, have.ID, in).Context(ctx).Do()
	return started(fmt.Sprintf("Cloud SQL instance %q: %s", have.ID, p.Summary), op, err)
}

// SetMark implements kind.Marker. It writes the mark whole, and only if the settings are still as they were read.
func (c client) SetMark(ctx context.Context, have remote, m kind.Mark) (kind.Result, error) {
	if isStopped(have.Have) {
		return kind.Result{}, fmt.Errorf("write the ownership mark: %w", errStopped)
	}
	if err := checkRoom(spec{}, have, m); err != nil {
		return kind.Result{}, err
	}
	s := &sqladmin.Settings{SettingsVersion: have.Status.SettingsVersion, UserLabels: gcp.MarkLabels(m)}
	for _, key := range have.Status.MarkLabels {
		if _, reused := s.UserLabels[key]; !reused {
			unlabel(s, key)
		}
	}
	op, err := c.SQL.Instances.Patch(c.Project, have.ID, &sqladmin.DatabaseInstance{Settings: s}).Context(ctx).Do()
	return started(fmt.Sprintf("label Cloud SQL instance %q", have.ID), op, err)
}

// Members implements kind.Parent: an instance goes only after its replicas.
func (client) Members(_ context.Context, _ spec, have remote) ([]string, error) {
	return have.Status.ReplicaNames, nil
}

func (c client) Delete(ctx context.Context, r kind.Request[spec], have remote) (kind.Result, error) {
	if replicas := have.Status.ReplicaNames; len(replicas) > 0 {
		return kind.Result{}, kind.Blocked.Errorf("waiting for its replicas to be deleted: %s", strings.Join(replicas, ", "))
	}
	backup := finalBackup(r.Want, have)
	call := c.SQL.Instances.Delete(c.Project, r.ID).EnableFinalBackup(backup != "")
	if backup != "" {
		call.FinalBackupDescription(backup).FinalBackupTtlDays(cmp.Or(value(r.Want.FinalBackupRetentionDays), longestRetention))
	}
	op, err := call.Context(ctx).Do()
	switch {
	case gcp.IsAbsent(err, noInstance):
		return kind.Result{}, nil
	case err != nil && have.Phase == kind.Failed && backup != "":
		err = fmt.Errorf("%w (if Google can take no final backup of a failed instance, set skipFinalBackup: true)", err)
	}
	return started(fmt.Sprintf("delete Cloud SQL instance %q", r.ID), op, err)
}

// HasSnapshot implements kind.Archivist.
func (c client) HasSnapshot(ctx context.Context, name string) (bool, error) {
	backups := gcp.Rows(ctx, "final backups", c.SQL.Backups.ListBackups("projects/"+c.Project).Filter("type:FINAL").Pages,
		func(page *sqladmin.ListBackupsResponse) []*sqladmin.Backup { return page.Backups },
		func(b *sqladmin.Backup) bool { return b.Description == name && b.State == "SUCCESSFUL" })
	for matches, err := range backups {
		if matches || err != nil {
			return matches, err
		}
	}
	return false, nil
}

// started turns the answer to a write into a result. A change of a user is often done already.
func started(action string, op *sqladmin.Operation, err error) (kind.Result, error) {
	if err == nil && op.Status == "DONE" {
		err, op.Name = failure(op), ""
	}
	if err != nil {
		return kind.Result{}, fmt.Errorf("%s: %w", action, err)
	}
	return kind.Result{Operation: op.Name}, nil
}

// Follow implements kind.Follower.
func (c client) Follow(ctx context.Context, operation string) (bool, error) {
	op, err := c.SQL.Operations.Get(c.Project, operation).Context(ctx).Do()
	if gcp.IsAbsent(err, "operationDoesNotExist", noInstance) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the operation: %w", err)
	}
	return op.Status == "DONE", failure(op)
}

// failure is the error of an operation that has failed.
func failure(op *sqladmin.Operation) error {
	if op.Status != "DONE" || op.Error == nil {
		return nil
	}
	var code string
	var messages []string
	for _, e := range op.Error.Errors {
		code, messages = cmp.Or(code, e.Code), append(messages, e.Message)
	}
	return gcp.OperationError(0, code, strings.Join(messages, "; "))
}
