package rds

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	defaultGroupPrefix = "default."
	maxParameters      = 20
)

// parameterSpec is what the engine says of a parameter.
type parameterSpec struct {
	defaultValue    string
	static, boolean bool
}

// knownParameters lists a few common ones. Any other name is taken as a dynamic parameter with no default.
func knownParameters(family string) map[string]parameterSpec {
	dynamicSwitch, staticSwitch := parameterSpec{boolean: true}, parameterSpec{"0", true, true}
	if isMySQL(family) {
		return map[string]parameterSpec{
			"binlog_format": {"OFF", true, false}, "lower_case_table_names": {static: true}, "performance_schema": staticSwitch,
			"character_set_server": {}, "general_log": dynamicSwitch, "long_query_time": {}, "max_connections": {},
			"require_secure_transport": {defaultValue: "OFF"}, "slow_query_log": dynamicSwitch, "time_zone": {},
		}
	}
	return map[string]parameterSpec{
		"max_connections": {"LEAST({DBInstanceClassMemory/9531392},5000)", true, false}, "rds.logical_replication": staticSwitch,
		"shared_buffers": {static: true}, "shared_preload_libraries": {"pg_stat_statements", true, false}, "max_worker_processes": {static: true},
		"log_connections": dynamicSwitch, "log_min_duration_statement": {}, "log_statement": {}, "rds.force_ssl": {"0", false, true},
		"statement_timeout": {}, "timezone": {defaultValue: "UTC"}, "work_mem": {},
	}
}

type parameterValue struct {
	Value  string
	Method types.ApplyMethod
}

type parameterGroup struct {
	Name, ARN, Family, Description string
	Values                         map[string]parameterValue
	Tags                           []types.Tag
	// BusyUntil is when RDS has spread the last change, and takes a reset.
	BusyUntil time.Time             `json:",omitzero"`
	Stale     stale[parameterGroup] `json:",omitzero"`
}

// parameterGroups are the groups of one kind: those of clusters, or those of instances.
type parameterGroups struct{ resource[parameterGroup] }

func newParameterGroups(s *Service, table, arnType string) parameterGroups {
	t := newResource(s, table, arnType, "DBParameterGroupNotFound", "Parameter group", func(g *parameterGroup) *[]types.Tag { return &g.Tags })
	t.builtIn = func(c sim.Caller, name string) *parameterGroup {
		if family, ok := strings.CutPrefix(name, defaultGroupPrefix); ok && isFamily(family) {
			return &parameterGroup{Name: name, ARN: t.arn(c, name), Family: family, Description: "Default parameter group for " + family}
		}
		return nil
	}
	t.lag = func(g *parameterGroup) *stale[parameterGroup] { return &g.Stale }
	groups := parameterGroups{t}
	s.tagged[arnType] = func(r *sim.Request, arn *string) (*[]types.Tag, func(), error) {
		if _, err := groups.findCustom(r.Caller, arn); r.Write && err != nil {
			return nil, nil, err
		}
		return t.tagsOf(r, arn)
	}
	return groups
}

// findCustom is find for a call that changes the group.
func (t parameterGroups) findCustom(c sim.Caller, name *string) (*parameterGroup, error) {
	g, err := t.find(c, name)
	if err == nil && strings.HasPrefix(g.Name, defaultGroupPrefix) {
		return nil, refused("InvalidDBParameterGroupState", "The default parameter group %s cannot be changed or deleted.", g.Name)
	}
	return g, err
}

// attach checks that a group suits a release, and returns its stored name.
func (t parameterGroups) attach(c sim.Caller, name *string, rel release) (*string, error) {
	g, err := t.find(c, name)
	switch {
	case err != nil && t.arnType == "cluster-pg":
		return nil, notFound("DBClusterParameterGroupNotFound", "DBClusterParameterGroup", name)
	case err != nil:
		return nil, err
	case g.Family != rel.family():
		return nil, invalidCombination("The parameter group %s is of the family %s. Use one of the family %s.", g.Name, g.Family, rel.family())
	}
	return new(g.Name), nil
}

func (t parameterGroups) create(r *sim.Request, name, family, description *string, tags []types.Tag) (*parameterGroup, error) {
	id := key(r.Caller, name)
	tags, err := withTags(nil, tags)
	switch err := cmp.Or(checkIdentifier("The parameter group name", name, 255), err); {
	case err != nil:
		return nil, err
	case !isFamily(val(family)):
		return nil, invalidValue("ParameterGroupFamily %s is not a valid parameter group family", val(family))
	case val(description) == "":
		return nil, invalidValue("The parameter Description must be provided and must not be blank.")
	case t.Get(r.Scope(), id) != nil:
		return nil, refused("DBParameterGroupAlreadyExists", "Parameter group %s already exists", id)
	}
	g := &parameterGroup{
		Name: id, ARN: t.arn(r.Caller, id), Family: *family, Description: *description,
		Values: map[string]parameterValue{}, Tags: tags,
	}
	g.Stale.lagBehind(t.service, nil)
	t.Put(r.Scope(), id, g)
	return g, nil
}

// change sets or resets parameters, and tells stale the group's name if a reboot is needed.
func (t parameterGroups) change(r *sim.Request, name *string, params []types.Parameter, reset bool, stale func(scope, group string)) error {
	g, err := t.findCustom(r.Caller, name)
	if err != nil {
		return err
	}
	if len(params) == 0 || len(params) > maxParameters {
		return invalidValue("A call takes 1 to %d parameters, not %d.", maxParameters, len(params))
	}
	if reset && !t.service.world.Reached(g.BusyUntil) {
		return refused("InvalidDBParameterGroupState", "The parameter group %s has pending changes.", g.Name)
	}
	known, values, reboot := knownParameters(g.Family), maps.Clone(g.Values), false
	for _, p := range params {
		name, value := val(p.ParameterName), val(p.ParameterValue)
		if err := checkOneOf("ApplyMethod", &p.ApplyMethod, p.ApplyMethod.Values()...); err != nil {
			return err
		}
		if !reset {
			if value, err = known[name].spell(name, value); err != nil {
				return err
			}
		}
		old, isSet := values[name]
		switch {
		case known[name].static && p.ApplyMethod == types.ApplyMethodImmediate:
			return invalidCombination("cannot use immediate apply method for static parameter %s", name)
		case name == "" || !reset && p.ParameterValue == nil:
			return invalidValue("Each parameter needs a name and a value.")
		case reset && !isSet, !reset && isSet && old.Value == value:
			continue
		case reset:
			delete(values, name)
		default:
			values[name] = parameterValue{value, p.ApplyMethod}
		}
		reboot = reboot || p.ApplyMethod == types.ApplyMethodPendingReboot
	}
	if err := checkDependencies(values); err != nil {
		return err
	}
	t.keepForReads(g)
	if g.Values = values; !reset && t.service.world.Awkward() {
		g.BusyUntil = t.service.world.Due()
	}
	t.Put(r.Scope(), g.Name, g)
	if reboot {
		stale(r.Scope(), g.Name)
	}
	return nil
}

func (t parameterGroups) reset(r *sim.Request, name *string, params []types.Parameter, all bool, stale func(scope, group string)) error {
	if !all {
		return t.change(r, name, params, true, stale)
	}
	g, err := t.findCustom(r.Caller, name)
	if err != nil {
		return err
	}
	if len(params) > 0 {
		return invalidCombination("Give either ResetAllParameters or a list of parameters.")
	}
	for name, spec := range knownParameters(g.Family) {
		if _, isSet := g.Values[name]; isSet && spec.static {
			stale(r.Scope(), g.Name)
		}
	}
	g.Values = map[string]parameterValue{}
	t.Put(r.Scope(), g.Name, g)
	return nil
}

func (t parameterGroups) parameters(r *sim.Request, name, source *string, filters []types.Filter, marker *string, size *int32) ([]types.Parameter, *string, error) {
	g, err := t.read(r.Caller, name)
	if err != nil {
		return nil, nil, err
	}
	known := knownParameters(g.Family)
	show := func(name string) *types.Parameter { return g.showParameter(name, known[name]) }
	names := slices.AppendSeq(slices.Collect(maps.Keys(known)), maps.Keys(g.Values))
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return source != nil && *source != *show(name).Source })
	names, err = filter(names, filters, map[string]func(string) []string{"parameter-name": func(name string) []string { return []string{name} }})
	if err != nil {
		return nil, nil, err
	}
	return page(r, names, marker, size, show)
}

func (g *parameterGroup) showParameter(name string, spec parameterSpec) *types.Parameter {
	p := &types.Parameter{
		ParameterName: &name, Source: new("engine-default"), ApplyType: new("dynamic"),
		ApplyMethod: types.ApplyMethodPendingReboot, IsModifiable: new(true), DataType: new("string"),
	}
	if spec.static {
		p.ApplyType = new("static")
	}
	if spec.boolean {
		p.DataType, p.AllowedValues = new("boolean"), new("0,1")
	}
	if spec.defaultValue != "" {
		p.ParameterValue = &spec.defaultValue
	}
	// A value that equals the default does not count as the user's.
	if v, ok := g.Values[name]; ok && (spec.defaultValue == "" || v.Value != spec.defaultValue) {
		p.ParameterValue, p.ApplyMethod, p.Source = &v.Value, v.Method, new("user")
	}
	return p
}

// remove deletes a group unless some cluster uses it.
func (t parameterGroups) remove(r *sim.Request, name *string, clusters []*cluster, uses func(c *cluster, group string) bool) error {
	if _, err := t.findCustom(r.Caller, name); err != nil {
		return err
	}
	return t.removeUnused(r, name, "InvalidDBParameterGroupState", clusters, uses)
}
