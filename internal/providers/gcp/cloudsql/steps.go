package cloudsql

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// patch is one call of an update.
type patch struct {
	kind.Step

	version string
	set     settings
	// unlabel holds the labels to take away.
	unlabel map[string]string
}

func steps(_ spec, have remote, d delta, password bool) (all []kind.Step) {
	for _, p := range patches(have, d) {
		all = append(all, p.Step)
	}
	if password {
		at := 0
		if isStopped(have.Have) {
			at = min(1, len(all))
		}
		all = slices.Insert(all, at, kind.Step{Summary: "set the password"})
	}
	return all
}

// patches splits an update. Google takes a version, or an edition with its tier, only
// by itself, and a stopped or stopping instance takes nothing else.
func patches(have remote, d delta) (all []patch) {
	rest := changedSettings(d, have.Have)
	activation := rest.ActivationPolicy
	rest.ActivationPolicy = nil
	if value(activation) == running {
		all = append(all, patch{Step: kind.Step{Summary: "start the instance"}, set: settings{ActivationPolicy: activation}})
	}
	if to := value(d.Set.DatabaseVersion); to != "" {
		all = append(all, patch{Step: kind.Step{Summary: "upgrade to " + to}, version: to})
	}
	if rest.Edition != nil {
		all = append(all, patch{Step: kind.Step{Summary: "change the edition"}, set: settings{Edition: rest.Edition, Tier: d.Set.Settings.Tier}})
		rest.Edition, rest.Tier = nil, ""
	}
	if unlabel := d.Remove.Settings.UserLabels; !reflect.ValueOf(rest).IsZero() || len(unlabel) > 0 {
		all = append(all, patch{Step: kind.Step{Summary: "change the settings", Outages: restarts(have, rest.DatabaseFlags)}, set: rest, unlabel: unlabel})
	}
	if value(activation) == stopped {
		outage := kind.Outage{Key: "settings.activationPolicy", Why: "the instance is stopped"}
		all = append(all, patch{Step: kind.Step{Summary: "stop the instance", Outages: []kind.Outage{outage}}, set: settings{ActivationPolicy: activation}})
	}
	return all
}

// restarts returns an outage for each flag that changes, unless Google says that it needs no restart.
func restarts(have remote, flags []v1beta1.DatabaseFlag) (outages []kind.Outage) {
	if flags == nil {
		return nil
	}
	held := have.Have.Settings.DatabaseFlags
	var names []string
	for _, f := range slices.Concat(flags, held) {
		if slices.Contains(flags, f) != slices.Contains(held, f) && !slices.Contains(have.Status.OnlineFlags, f.Name) {
			names = append(names, f.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		outages = append(outages, kind.Outage{Key: "settings.databaseFlags[" + name + "]", Why: "the flag " + name + " restarts the instance"})
	}
	return outages
}

// changedSettings narrows a delta, which holds the spec's settings whole, to those that differ.
// A list that differs is whole in the result, with the entries of others that stay.
func changedSettings(d delta, current spec) settings {
	want, gone := d.Set.Settings, d.Remove.Settings
	have := respellSettings(want, current.Settings)
	set := settings{
		Tier:                       value(differing(&want.Tier, &have.Tier)),
		Edition:                    differing(want.Edition, have.Edition),
		ActivationPolicy:           differing(want.ActivationPolicy, have.ActivationPolicy),
		AvailabilityType:           differing(want.AvailabilityType, have.AvailabilityType),
		DeletionProtectionEnabled:  differing(want.DeletionProtectionEnabled, have.DeletionProtectionEnabled),
		DataDiskSizeGb:             differing(want.DataDiskSizeGb, have.DataDiskSizeGb),
		StorageAutoResize:          differing(want.StorageAutoResize, have.StorageAutoResize),
		StorageAutoResizeLimit:     differing(want.StorageAutoResizeLimit, have.StorageAutoResizeLimit),
		DatabaseReplicationEnabled: differing(want.DatabaseReplicationEnabled, have.DatabaseReplicationEnabled),
		IPConfiguration:            changedAddresses(value(want.IPConfiguration), *have.IPConfiguration, value(gone.IPConfiguration)),
		BackupConfiguration:        changedBackups(value(want.BackupConfiguration), *have.BackupConfiguration),
		DatabaseFlags: merged(have.DatabaseFlags, want.DatabaseFlags, gone.DatabaseFlags,
			func(f v1beta1.DatabaseFlag) string { return f.Name }, func(_, wanted v1beta1.DatabaseFlag) v1beta1.DatabaseFlag { return wanted }),
	}
	wantZones, haveZones := value(want.LocationPreference), value(have.LocationPreference)
	set.LocationPreference = unlessZero(v1beta1.LocationPreference{
		Zone: differing(wantZones.Zone, haveZones.Zone), SecondaryZone: differing(wantZones.SecondaryZone, haveZones.SecondaryZone),
	})
	// A day and an hour only make sense together.
	w, h := value(want.MaintenanceWindow), *have.MaintenanceWindow
	window := v1beta1.MaintenanceWindow{Day: cmp.Or(w.Day, h.Day), Hour: cmp.Or(w.Hour, h.Hour), UpdateTrack: cmp.Or(w.UpdateTrack, h.UpdateTrack)}
	if !reflect.DeepEqual(window, h) {
		set.MaintenanceWindow = &window
	}
	for key, wanted := range want.UserLabels {
		if held, has := have.UserLabels[key]; !has || held != wanted {
			if set.UserLabels == nil {
				set.UserLabels = map[string]string{}
			}
			set.UserLabels[key] = wanted
		}
	}
	return set
}

func changedAddresses(want, have, gone v1beta1.IPConfiguration) *v1beta1.IPConfiguration {
	return unlessZero(v1beta1.IPConfiguration{
		PrivateNetwork:   differing(want.PrivateNetwork, have.PrivateNetwork),
		AllocatedIPRange: differing(want.AllocatedIPRange, have.AllocatedIPRange),
		IPv4Enabled:      differing(want.IPv4Enabled, have.IPv4Enabled),
		SSLMode:          differing(want.SSLMode, have.SSLMode),
		RequireSSL:       differing(want.RequireSSL, have.RequireSSL),
		AuthorizedNetworks: merged(have.AuthorizedNetworks, want.AuthorizedNetworks, gone.AuthorizedNetworks,
			func(e v1beta1.ACLEntry) string { return e.Value },
			func(held, wanted v1beta1.ACLEntry) v1beta1.ACLEntry {
				return v1beta1.ACLEntry{Value: held.Value, Name: cmp.Or(wanted.Name, held.Name), ExpirationTime: cmp.Or(wanted.ExpirationTime, held.ExpirationTime)}
			}),
	})
}

func changedBackups(want, have v1beta1.BackupConfiguration) *v1beta1.BackupConfiguration {
	return unlessZero(v1beta1.BackupConfiguration{
		Enabled:                    differing(want.Enabled, have.Enabled),
		StartTime:                  differing(want.StartTime, have.StartTime),
		Location:                   differing(want.Location, have.Location),
		PointInTimeRecoveryEnabled: differing(want.PointInTimeRecoveryEnabled, have.PointInTimeRecoveryEnabled),
		BinaryLogEnabled:           differing(want.BinaryLogEnabled, have.BinaryLogEnabled),
		BackupRetentionSettings: unlessZero(v1beta1.BackupRetentionSettings{
			RetainedBackups: differing(value(want.BackupRetentionSettings).RetainedBackups, value(have.BackupRetentionSettings).RetainedBackups),
		}),
	})
}

// differing returns want, unless it is unset or is what the instance has.
func differing[T comparable](want, have *T) *T {
	if want == nil || (have != nil && *want == *have) {
		return nil
	}
	return want
}

func unlessZero[T any](v T) *T {
	if reflect.ValueOf(v).IsZero() {
		return nil
	}
	return &v
}

// merged returns a list with some entries set and others gone, or nil if that changes nothing.
func merged[T any](have, want, gone []T, key func(T) string, overlay func(held, wanted T) T) []T {
	indexIn := func(list []T, entry T) int {
		return slices.IndexFunc(list, func(other T) bool { return key(other) == key(entry) })
	}
	list := slices.DeleteFunc(append([]T{}, have...), func(held T) bool { return indexIn(gone, held) >= 0 })
	for _, wanted := range want {
		if i := indexIn(list, wanted); i >= 0 {
			list[i] = overlay(list[i], wanted)
		} else {
			list = append(list, wanted)
		}
	}
	if slices.EqualFunc(list, have, func(a, b T) bool { return reflect.DeepEqual(a, b) }) {
		return nil
	}
	return list
}
