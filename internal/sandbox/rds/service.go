// Package rds simulates Amazon RDS: Aurora clusters and their members, stand-alone
// instances, global databases, snapshots, subnet groups and parameter groups.
package rds

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/secrets"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Service is the simulated RDS. Its tables are keyed by lower-case name. A
// handler changes a copy of a row and puts it back once every check has passed,
// so nothing that a row points to is ever changed in place.
type Service struct {
	// Ending, if set, is told of each cluster whose deletion begins.
	Ending func(resourceID string, keepsSnapshot bool)
	query.API
	// Network has to be set before the first call.
	Network Network

	world   *sim.World
	secrets *secrets.Service
	roles   Roles
	keys    Keys
	events  *sim.Table[types.Event]
	// held says, by the end of its ARN, until when a group counts as used by something that has gone.
	held           *sim.Table[time.Time]
	clusters       *sim.Table[cluster]
	instances      *sim.Table[instance]
	globals        *sim.Table[global]
	spells         *sim.Table[[]Spell]
	snapshots      resource[snapshot]
	subnetGroups   resource[subnetGroup]
	clusterGroups  parameterGroups
	instanceGroups parameterGroups
	// instanceSnapshots are those of stand-alone instances.
	instanceSnapshots resource[instanceSnapshot]
	retained          *sim.Table[retainedBackup]
	indexes           indexes
	// tagged finds a resource's tags, by the type in its ARN.
	tagged map[string]tagFinder

	endpointOnRead int
	ignored        []string
	statusLag      time.Duration
	// reads counts the rows that were read in the awkward mode.
	reads int
}

// New adds RDS to a world. The master passwords that it manages go to store.
func New(w *sim.World, store *secrets.Service, roles Roles, keys Keys) *Service {
	s := &Service{
		world:     w,
		secrets:   store,
		roles:     roles,
		keys:      keys,
		held:      sim.NewTable[time.Time](w, "rds/held-groups"),
		events:    sim.NewTable[types.Event](w, "rds/events"),
		clusters:  sim.NewTable[cluster](w, "rds/clusters"),
		instances: sim.NewTable[instance](w, "rds/instances"),
		spells:    sim.NewTable[[]Spell](w, "rds/spells"),
		tagged:    map[string]tagFinder{},
	}
	s.API = query.API{
		Service: "rds", Namespace: "http://rds.amazonaws.com/doc/2014-10-31/", InvalidCode: "InvalidParameterValue",
		ItemName: itemName, IsList: isList, Admit: s.admit,
	}
	s.clusterGroups = newParameterGroups(s, "rds/cluster-parameter-groups", "cluster-pg")
	s.instanceGroups = newParameterGroups(s, "rds/parameter-groups", "pg")
	s.handleClusters()
	s.handleClusterActions()
	s.handleGlobals()
	s.handleInstances()
	s.handleStandAlones()
	s.handleSnapshots()
	s.handleBackups()
	s.handleSubnetGroups()
	s.handleClusterParameterGroups()
	s.handleParameterGroups()
	s.handleTags()
	s.declareIndexes()
	query.Handle(&s.API, s.describeEvents)
	query.Handle(&s.API, s.describeEngineVersions)
	query.Handle(&s.API, describeOrderableOptions)
	query.Handle(&s.API, describeSourceRegions)
	return s
}

func itemName(field string, item reflect.Type) string {
	switch field {
	case "AvailabilityZones", "ReadReplicaIdentifiers", "ReadReplicaDBInstanceIdentifiers", "DBParameterGroups", "AttributeValues":
		return strings.TrimSuffix(field, "s")
	case "GlobalClusters":
		return "GlobalClusterMember"
	case "EventCategories":
		return "EventCategory"
	case "DBClusterOptionGroupMemberships":
		return "DBClusterOptionGroup"
	}
	if item.Kind() == reflect.Struct {
		return item.Name()
	}
	return "member"
}

func isList(operation string, params url.Values) bool {
	switch kind := strings.TrimSuffix(strings.TrimPrefix(operation, "Describe"), "s"); kind {
	case "DBCluster", "DBInstance", "DBClusterSnapshot", "DBSnapshot", "GlobalCluster":
		return !params.Has(kind + "Identifier")
	case "DBSubnetGroup", "DBClusterParameterGroup", "DBParameterGroup":
		return !params.Has(kind + "Name")
	}
	return false
}

func (s *Service) admit(r *sim.Request) error {
	if len(s.ignored) > 0 && strings.HasPrefix(r.Operation, "Modify") {
		r.Params = maps.Clone(r.Params)
		maps.DeleteFunc(r.Params, func(name string, _ []string) bool {
			field, _, _ := strings.Cut(name, ".")
			return slices.Contains(s.ignored, field)
		})
	}
	return cmp.Or(s.checkRoles(r), s.checkKeys(r), s.checkSecurityGroups(r))
}

func refused(code, format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, code, format, args...)
}

func invalidValue(format string, args ...any) error {
	return refused("InvalidParameterValue", format, args...)
}

func invalidCombination(format string, args ...any) error {
	return refused("InvalidParameterCombination", format, args...)
}

func notFound(code, what string, name *string) error {
	return sim.Errorf(http.StatusNotFound, code, "%s %s not found.", what, val(name))
}

// key turns a name in any letter case, or an ARN in the caller's scope, into a table's id.
func key(c sim.Caller, nameOrARN *string) string {
	name := val(nameOrARN)
	if rest, ok := strings.CutPrefix(name, c.RegionalARN("rds", "")); ok {
		_, name, _ = strings.Cut(rest, ":")
	}
	return strings.ToLower(name)
}

func val[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// set overwrites a field with an input's value, if it has one.
func set[T any](field **T, input *T) {
	if input != nil {
		*field = input
	}
}

// without returns a copy of list that lacks the unwanted items.
func without[T comparable](list []T, unwanted ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return slices.Contains(unwanted, v) })
}
