package rds

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Keys is what RDS knows of KMS.
type Keys interface {
	// Lend reports whether a service may use a key for a caller. The ARN is empty for a key that is taken on trust.
	Lend(c sim.Caller, name, service string) (keyARN string, lent bool)
	// Withholds reports whether KMS has issued a key, and it is disabled or deleted.
	Withholds(c sim.Caller, keyARN string) bool
}

// keyParameters gives the service that uses the key which each parameter names.
var keyParameters = map[string]string{"KmsKeyId": "rds", "PerformanceInsightsKMSKeyId": "rds", "MasterUserSecretKmsKeyId": "secretsmanager"}

// checkKeys refuses a call that needs a key which cannot be used, and puts in the ARNs of those that it names.
func (s *Service) checkKeys(r *sim.Request) error {
	notAccessible := refused(keyNotAccessible.Code, "%s", keyNotAccessible.Message)
	for parameter, service := range keyParameters {
		if !r.Params.Has(parameter) {
			continue
		}
		arn, lent := s.keys.Lend(r.Caller, r.Params.Get(parameter), service)
		if !lent {
			return notAccessible
		}
		if arn != "" {
			r.Params = maps.Clone(r.Params)
			r.Params.Set(parameter, arn)
		}
	}
	if key := s.keyOfRestoredSnapshot(r); key != nil && s.keys.Withholds(r.Caller, *key) {
		return notAccessible
	}
	return nil
}

func (s *Service) keyOfRestoredSnapshot(r *sim.Request) *string {
	named := func(parameter string) string { return key(r.Caller, new(r.Params.Get(parameter))) }
	if snap := s.snapshots.Get(r.Scope(), named("SnapshotIdentifier")); snap != nil {
		return snap.DB.KmsKeyId
	}
	if snap := s.instanceSnapshots.Get(r.Scope(), named("DBSnapshotIdentifier")); snap != nil && strings.HasPrefix(r.Operation, "Restore") {
		return snap.DB.KmsKeyId
	}
	return nil
}

// AssumedKey returns the key that was made up for an alias which a database was given on trust, or "". Call it inside World.Do.
func (s *Service) AssumedKey(c sim.Caller, alias string) string {
	assumed := *keyARN(c, &alias)
	has := func(storage, insights *string, secret *types.MasterUserSecret) bool {
		return slices.Contains([]string{val(storage), val(insights), val(val(secret).KmsKeyId)}, assumed)
	}
	if slices.ContainsFunc(s.clusters.All(c.Scope()), func(c *cluster) bool {
		return has(c.DB.KmsKeyId, c.DB.PerformanceInsightsKMSKeyId, c.DB.MasterUserSecret)
	}) ||
		slices.ContainsFunc(s.snapshots.All(c.Scope()), func(snap *snapshot) bool { return val(snap.DB.KmsKeyId) == assumed }) ||
		slices.ContainsFunc(s.instances.All(c.Scope()), func(m *instance) bool {
			return has(m.DB.KmsKeyId, m.DB.PerformanceInsightsKMSKeyId, m.DB.MasterUserSecret)
		}) {
		return assumed
	}
	return ""
}
