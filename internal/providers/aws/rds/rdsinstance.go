package rds

import (
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// RDSInstance is the stand-alone DBInstance under provider-aws's older field
// names. This file and its client only translate between the two.
type (
	olderSpec   = v1beta1.RDSInstanceParameters
	olderStatus = v1beta1.RDSInstanceObservation
	older       = kind.Remote[olderSpec, olderStatus]
)

// olderNames turns DBInstance's field names in a message into RDSInstance's.
var olderNames = strings.NewReplacer(
	"applyImmediately", "applyModificationsImmediately", "skipFinalSnapshot", "skipFinalSnapshotBeforeDeletion",
	"masterUserPasswordSecretRef", "masterPasswordSecretRef", "vpcSecurityGroupIDs", "vpcSecurityGroupIds",
	"kmsKeyID", "kmsKeyId", "KMSKeyID", "KMSKeyId", "monitoringRoleARN", "monitoringRoleArn",
)

// RDSInstance defines the kind of that name.
func RDSInstance() kind.Definition[olderSpec, olderStatus] { //nolint:revive // Instance is the other kind.
	def := standAlone()
	return kind.Definition[olderSpec, olderStatus]{
		SameAs:       aws.ToDBInstance.Kind(),
		TakesTies:    def.TakesTies,
		SnapshotKind: def.SnapshotKind,
		CheckOrder:   def.CheckOrder,
		Facts:        func(s olderStatus) []kind.Fact { return def.Facts(newer(older{Status: s}).Status) },
		Validate:     func(id string, want olderSpec) error { return reword(def.Validate(id, wantOf(want))) },
		Warnings:     func(want olderSpec) []string { return rewordAll(def.Warnings(wantOf(want))) },
		Imply: func(want olderSpec) olderSpec {
			// A password that is generated unasked is no reason to take the password from RDS.
			want.ManageMasterUserPassword = def.Imply(newerSpec(want)).ManageMasterUserPassword
			return want
		},
		Respell: func(want, have olderSpec) olderSpec {
			return toOlderSpec(def.Respell(newerSpec(want), newerSpec(have)))
		},
		Defaults: func(want olderSpec) olderSpec { return toOlderSpec(def.Defaults(newerSpec(want))) },
		Steps: func(want olderSpec, have older, delta kind.Delta[olderSpec], password bool) []kind.Step {
			return rewordSteps(def.Steps(wantOf(want), newer(have), newerDelta(delta), password))
		},
		Withdrawn: func(want olderSpec, have older) []string { return def.Withdrawn(wantOf(want), newer(have)) },
		Ties: func(want olderSpec, have *older, delta kind.Delta[olderSpec]) []kind.Tie {
			return def.Ties(wantOf(want), newerOrNil(have), newerDelta(delta))
		},
		Database: func(want olderSpec, s olderStatus) kind.Database {
			db := def.Database(wantOf(want), instanceStatus{})
			db.Host, db.CloudSecret = value(s.Endpoint).Address, value(s.MasterUserSecret).SecretARN
			return db
		},
		CheckCreate: func(want olderSpec) error { return reword(def.CheckCreate(wantOf(want))) },
		CheckUpdate: func(want olderSpec, have older, delta kind.Delta[olderSpec]) error {
			return reword(def.CheckUpdate(wantOf(want), newer(have), newerDelta(delta)))
		},
		CheckDelete: func(want olderSpec, have older) error { return reword(def.CheckDelete(wantOf(want), newer(have))) },
		CheckMark: func(want olderSpec, have older, m kind.Mark) error {
			return def.CheckMark(wantOf(want), newer(have), m)
		},
		MemberOf:       func(want olderSpec) string { return def.MemberOf(wantOf(want)) },
		Protects:       func(want olderSpec) bool { return def.Protects(wantOf(want)) },
		Deferred:       func(want olderSpec) bool { return def.Deferred(wantOf(want)) },
		RetainsBackups: func(want olderSpec) bool { return def.RetainsBackups(wantOf(want)) },
		Awaits:         func(want olderSpec) []kind.Tie { return def.Awaits(wantOf(want)) },
		Seed:           func(want olderSpec) kind.Seed { return def.Seed(wantOf(want)) },
		Password: func(want olderSpec) kind.PasswordSource {
			source := def.Password(wantOf(want))
			source.Field = olderNames.Replace(source.Field)
			return source
		},
		FinalSnapshot: func(want olderSpec, have older) string { return def.FinalSnapshot(wantOf(want), newer(have)) },
		Permissions:   olderPermissions(def.Permissions),
	}
}

func olderPermissions(p kind.Permissions[instanceSpec]) kind.Permissions[olderSpec] {
	subject := func(s kind.Subject[olderSpec]) aloneSubject {
		return aloneSubject{ID: s.ID, Want: newerSpec(s.Want), At: s.At, Namespaced: s.Namespaced}
	}
	out := kind.Permissions[olderSpec]{Snapshots: func(s kind.Subject[olderSpec]) []string { return p.Snapshots(subject(s)) }}
	for _, rule := range p.Rules {
		out.Rules = append(out.Rules, kind.Rule[olderSpec]{
			For: rule.For, Actions: rule.Actions, When: olderNames.Replace(rule.When),
			On: func(s kind.Subject[olderSpec]) []kind.Resource { return rule.On(subject(s)) },
		})
	}
	return out
}

// wantOf adds what an RDSInstance asks for by its silence: a generated password.
func wantOf(p olderSpec) instanceSpec {
	want := newerSpec(p)
	if p.MasterPasswordSecretRef == nil && !value(p.ManageMasterUserPassword) && !replicates(want) {
		want.AutogeneratePassword = new(true)
	}
	return want
}

func newerSpec(p olderSpec) (out instanceSpec) {
	copyAlike(&out, &p)
	out.Region, out.ApplyImmediately, out.SkipFinalSnapshot = value(p.Region), p.ApplyModificationsImmediately, p.SkipFinalSnapshotBeforeDeletion
	out.MasterUserPasswordSecretRef = p.MasterPasswordSecretRef
	return out
}

func toOlderSpec(p instanceSpec) (out olderSpec) {
	copyAlike(&out, &p)
	out.Region, out.ApplyModificationsImmediately, out.SkipFinalSnapshotBeforeDeletion = nonEmpty(&p.Region), p.ApplyImmediately, p.SkipFinalSnapshot
	out.MasterPasswordSecretRef = p.MasterUserPasswordSecretRef
	// A member's cluster shows in the status, and is no setting here.
	out.RefusedInstanceFields = v1beta1.RefusedInstanceFields{}
	return out
}

func newerDelta(d kind.Delta[olderSpec]) kind.Delta[instanceSpec] {
	return kind.Delta[instanceSpec]{Set: newerSpec(d.Set), Remove: newerSpec(d.Remove)}
}

func newer(r older) instance {
	var status instanceStatus
	copyAlike(&status, &r.Status)
	status.DbiResourceID = r.Status.DBResourceID
	return kind.Recast(r, newerSpec(r.Have), status)
}

func newerOrNil(r *older) *instance {
	if r == nil {
		return nil
	}
	return new(newer(*r))
}

func toOlder(r instance) older {
	var status olderStatus
	copyAlike(&status, &r.Status)
	status.DBResourceID = r.Status.DbiResourceID
	return kind.Recast(r, toOlderSpec(r.Have), status)
}

// reworded is an error in RDSInstance's field names.
type reworded struct{ error }

func (e reworded) Error() string { return olderNames.Replace(e.error.Error()) }
func (e reworded) Unwrap() error { return e.error }

func reword(err error) error {
	if err == nil {
		return nil
	}
	return reworded{err}
}

func rewordAll(texts []string) []string {
	for i, text := range texts {
		texts[i] = olderNames.Replace(text)
	}
	return texts
}

func rewordSteps(steps []kind.Step) []kind.Step {
	for i := range steps {
		steps[i].Summary = olderNames.Replace(steps[i].Summary)
		for j, outage := range steps[i].Outages {
			steps[i].Outages[j].Why = olderNames.Replace(outage.Why)
		}
	}
	return steps
}
