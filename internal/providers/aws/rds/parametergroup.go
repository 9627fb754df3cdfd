package rds

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	parameterGroupNotFound = "DBParameterGroupNotFound"
	clusterGroupNotFound   = "DBClusterParameterGroupNotFound"

	// namesPerFilter is RDS's limit for one call.
	namesPerFilter = 100
)

type groupSpec = v1alpha1.DBClusterParameterGroupParameters

// groupParameters are the specs of both kinds of parameter group, which have the same fields.
type groupParameters interface {
	groupSpec | v1alpha1.DBParameterGroupParameters
}

// groupRow is what RDS describes of either kind of parameter group.
type groupRow struct{ name, arn, family, description string }

// groupAPI is the RDS calls for one kind of parameter group.
type groupAPI[O any] interface {
	noun() aws.Noun
	status(groupRow) O
	arn(O) string
	describe(ctx context.Context, id *string) iter.Seq2[groupRow, error]
	parameters(ctx context.Context, id string, source *string, filters []types.Filter) iter.Seq2[types.Parameter, error]
	create(ctx context.Context, g groupRow, tags []types.Tag) error
	modify(ctx context.Context, id string, parameters []types.Parameter) error
	reset(ctx context.Context, id string, parameters []types.Parameter) error
	// remove names the group's users where RDS refuses because of them.
	remove(ctx context.Context, id string) error
}

func groupDefinition[P groupParameters, O any](noun aws.Noun) kind.Definition[P, O] {
	return kind.Definition[P, O]{
		UngroupedMark: true,
		Validate: func(id string, want P) error {
			if !isDefaultGroup(id) {
				if err := checkIdentifier(noun, id, maxGroupName); err != nil {
					return err
				}
			}
			return aws.CheckDistinct("parameters", groupSpec(want).Parameters, func(p v1alpha1.Parameter) string { return p.ParameterName }, strings.ToLower)
		},
		// Only RDS makes default groups, whose names alone may hold dots.
		CheckNewID: func(id string, _ P) error { return checkIdentifier(noun, id, maxGroupName) },
		CheckDelete: func(_ P, have kind.Remote[P, O]) error {
			if isDefaultGroup(have.ID) {
				return kind.Invalid.Errorf("a default parameter group cannot be deleted: set deletionPolicy: Orphan")
			}
			return nil
		},
		CostlyList:  true,
		Permissions: groupPermissions[P](noun),
	}
}

func isDefaultGroup(id string) bool { return strings.HasPrefix(id, "default.") }

type groupClient[P groupParameters, O any] struct {
	service
	group groupAPI[O]
}

func (c groupClient[P, O]) Get(ctx context.Context, id string, want P) (kind.Remote[P, O], error) {
	row, err := aws.One(c.group.noun(), id, c.group.describe(ctx, &id))
	if err != nil {
		return kind.Remote[P, O]{}, err
	}
	return c.read(ctx, row, groupSpec(want).Parameters)
}

func (c groupClient[P, O]) List(ctx context.Context) iter.Seq2[kind.Remote[P, O], error] {
	return aws.Reader[groupRow, P, O]{
		Noun: c.group.noun(), Describe: c.group.describe,
		Listed: func(row groupRow) bool { return !isDefaultGroup(row.name) },
		Read: func(ctx context.Context, row groupRow) (kind.Remote[P, O], error) {
			g, err := c.read(ctx, row, nil)
			held := groupSpec(g.Have).Parameters
			g.Covers = func(want P) bool { return missing(groupSpec(want).Parameters, held) == nil }
			return g, err
		},
	}.List(ctx)
}

func (c groupClient[P, O]) read(ctx context.Context, row groupRow, wanted []v1alpha1.Parameter) (g kind.Remote[P, O], err error) {
	tags, mark, err := c.readTags(ctx, &row.arn)
	if err != nil {
		return g, err
	}
	parameters, err := c.readParameters(ctx, row.name, wanted)
	return c.translate(row, tags, mark, parameters), aws.Wrap(err, "read the parameters of %s %q", c.group.noun(), row.name)
}

func (c groupClient[P, O]) translate(row groupRow, tags []common.Tag, mark kind.Mark, parameters []v1alpha1.Parameter) kind.Remote[P, O] {
	return kind.Remote[P, O]{
		ID: row.name, Status: c.group.status(row), Phase: kind.Available, Mark: mark,
		Have: P(groupSpec{Description: row.description, DBParameterGroupFamily: &row.family, Tags: tags, Parameters: parameters}),
	}
}

// readParameters returns those that users have set, and the wanted ones: RDS may
// not count a parameter as the user's while it equals its default.
func (c groupClient[P, O]) readParameters(ctx context.Context, id string, wanted []v1alpha1.Parameter) ([]v1alpha1.Parameter, error) {
	held, err := values(c.group.parameters(ctx, id, new("user"), nil), wanted)
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(missing(wanted, held), namesPerFilter) {
		more, err := values(c.group.parameters(ctx, id, nil, []types.Filter{{Name: new("parameter-name"), Values: chunk}}), wanted)
		if err != nil {
			return nil, err
		}
		held = append(held, slices.DeleteFunc(more, func(p v1alpha1.Parameter) bool { return !slices.Contains(chunk, p.ParameterName) })...)
	}
	sortBy(held, func(p v1alpha1.Parameter) string { return p.ParameterName })
	return held, nil
}

// values gives each parameter the promptest apply method that RDS takes for it.
func values(all iter.Seq2[types.Parameter, error], wanted []v1alpha1.Parameter) ([]v1alpha1.Parameter, error) {
	var parameters []v1alpha1.Parameter
	for row, err := range all {
		if err != nil {
			return nil, err
		}
		method := pendingReboot
		if value(row.ApplyType) == "dynamic" {
			method = string(types.ApplyMethodImmediate)
		}
		parameters = append(parameters, v1alpha1.Parameter{ParameterName: value(row.ParameterName), ParameterValue: parameterValue(row, wanted), ApplyMethod: method})
	}
	return parameters, nil
}

// missing names the wanted parameters that held lacks.
func missing(wanted, held []v1alpha1.Parameter) []string {
	has := make(map[string]bool, len(held))
	for _, p := range held {
		has[p.ParameterName] = true
	}
	var lacking []string
	for _, p := range wanted {
		if !has[p.ParameterName] {
			lacking = append(lacking, p.ParameterName)
		}
	}
	return lacking
}

// Create sets the values at once, so that a cluster which waits for the group
// does not start without them and then need a reboot.
func (c groupClient[P, O]) Create(ctx context.Context, r kind.Request[P]) (kind.Result, error) {
	want := groupSpec(r.Want)
	family, err := c.family(ctx, want)
	if err != nil {
		return kind.Result{}, err
	}
	row := groupRow{name: r.ID, family: family, description: want.Description}
	if err := c.group.create(ctx, row, tagType.Marked(want.Tags, r.Mark)); err != nil {
		return c.group.noun().Wrote("create", r.ID, err)
	}
	// The create has succeeded even if this fails. A value that was not set shows as
	// a difference on the next pass, whose update reports the error.
	_ = c.set(ctx, r.ID, want.Parameters)
	return kind.Result{}, nil
}

func (s service) family(ctx context.Context, want groupSpec) (string, error) {
	if want.DBParameterGroupFamily != nil {
		return *want.DBParameterGroupFamily, nil
	}
	selector := value(want.DBParameterGroupFamilySelector)
	out, err := s.api.DescribeDBEngineVersions(ctx, &sdk.DescribeDBEngineVersionsInput{
		Engine: &selector.Engine, EngineVersion: selector.EngineVersion, DefaultOnly: new(selector.EngineVersion == nil),
	})
	if err != nil {
		return "", aws.Wrap(err, "look up dbParameterGroupFamilySelector")
	}
	if len(out.DBEngineVersions) == 0 {
		return "", kind.Invalid.Errorf("dbParameterGroupFamilySelector: RDS has no engine %q in the version %q: correct it, or give dbParameterGroupFamily",
			selector.Engine, cmp.Or(value(selector.EngineVersion), "default"))
	}
	return value(out.DBEngineVersions[0].DBParameterGroupFamily), nil
}

func (c groupClient[P, O]) Update(ctx context.Context, r kind.Request[P], have kind.Remote[P, O], delta kind.Delta[P]) (kind.Result, error) {
	set, remove := groupSpec(delta.Set), groupSpec(delta.Remove)
	if len(set.Parameters) > 0 && len(remove.Parameters) > 0 {
		// RDS refuses a reset while it spreads new values, so that waits for another pass.
		return kind.Result{Partial: true}, c.set(ctx, r.ID, set.Parameters)
	}
	if err := c.tagger(c.group.arn(have.Status)).Update(ctx, set.Tags, remove.Tags); err != nil {
		return kind.Result{}, err
	}
	if err := c.set(ctx, r.ID, set.Parameters); err != nil {
		return kind.Result{}, err
	}
	for _, chunk := range batches(remove.Parameters) {
		for i := range chunk {
			chunk[i].ParameterValue = nil
		}
		if err := c.group.reset(ctx, r.ID, chunk); err != nil {
			return kind.Result{}, aws.Wrap(err, "reset parameters of %s %q", c.group.noun(), r.ID)
		}
	}
	return kind.Result{}, nil
}

func (c groupClient[P, O]) set(ctx context.Context, id string, parameters []v1alpha1.Parameter) error {
	for _, chunk := range batches(parameters) {
		if err := c.group.modify(ctx, id, chunk); err != nil {
			return aws.Wrap(err, "set parameters of %s %q", c.group.noun(), id)
		}
	}
	return nil
}

func (c groupClient[P, O]) SetMark(ctx context.Context, have kind.Remote[P, O], m kind.Mark) (kind.Result, error) {
	return c.tagger(c.group.arn(have.Status)).SetMark(ctx, have.Mark, m)
}

func (c groupClient[P, O]) Delete(ctx context.Context, r kind.Request[P], have kind.Remote[P, O]) (kind.Result, error) {
	return c.group.noun().Deleted(r.ID, c.group.remove(ctx, have.ID))
}
