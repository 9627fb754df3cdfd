package ec2

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// resources gives a client its reads and its marks.
type resources[Row, P, O any] struct {
	*api
	class    class
	describe describer[Row]
	// translate takes from a row what that alone shows.
	translate func(Row) kind.Remote[P, O]
	// complete, which may be nil, adds what depends on the spec or takes further calls.
	complete func(ctx context.Context, row Row, have *kind.Remote[P, O], want P) error
	// listed reports whether an unmarked row belongs in List. What AWS made or another account shares does not.
	listed func(Row) bool
}

// Get implements kind.Client.
func (k resources[Row, P, O]) Get(ctx context.Context, id string, want P) (kind.Remote[P, O], error) {
	if err := k.class.checkID(id); err != nil {
		return kind.Remote[P, O]{}, err
	}
	row, err := aws.One(k.class.Noun, id, k.describe.rows(ctx, query{ids: []string{id}}))
	if err != nil {
		return kind.Remote[P, O]{}, err
	}
	return k.read(ctx, row, want)
}

func (k resources[Row, P, O]) read(ctx context.Context, row Row, want P) (kind.Remote[P, O], error) {
	have := k.translate(row)
	if have.Covers = nil; k.complete == nil {
		return have, nil
	}
	err := k.complete(ctx, row, &have, want)
	return have, aws.Wrap(err, "read %s %q", k.class, have.ID)
}

// List implements kind.Client.
func (k resources[Row, P, O]) List(ctx context.Context) iter.Seq2[kind.Remote[P, O], error] {
	return func(yield func(kind.Remote[P, O], error) bool) {
		for row, err := range k.describe.rows(ctx, query{}) {
			if err != nil {
				yield(kind.Remote[P, O]{}, aws.Wrap(err, "list %ss", k.class))
				return
			}
			if have := k.translate(row); (have.Mark.Marked() || k.listed(row)) && !yield(have, nil) {
				return
			}
		}
	}
}

// find searches by mark, and then among the rows that pass near, if that is given.
// It returns the object's own resource, or else one that clashes with it.
func (k resources[Row, P, O]) find(ctx context.Context, r kind.Request[P], clashes func(kind.Remote[P, O]) bool, near ...types.Filter) (kind.Remote[P, O], error) {
	// The installation is left out, so that a run under the wrong one meets what it would double.
	searches := [][]types.Filter{tagFilters(kind.Mark{Owner: kind.Owner{Object: r.Mark.Object}}.Tags())}
	if near != nil {
		searches = append(searches, near)
	}
	if !r.CreateStarted.IsZero() {
		// A miss would now lead to a twin, so one answer is not enough.
		searches = append(searches, nil)
	}
	var clashing []string
	for _, filters := range searches {
		rows, err := k.describe.where(ctx, filters...)
		if err != nil {
			return kind.Remote[P, O]{}, aws.Wrap(err, "search for the %s", k.class)
		}
		var ours, fitting []string
		for _, row := range rows {
			have := k.translate(row)
			switch own := have.Mark.Marked() && have.Mark.Owner == r.Mark.Owner; {
			case own && clashes(have):
				fitting = append(fitting, have.ID)
			case own:
				ours = append(ours, have.ID)
			case clashes(have):
				clashing = append(clashing, have.ID)
			}
		}
		// Of twins, the one in the wanted VPC or group keeps a network of one piece.
		if fitting != nil {
			ours = fitting
		}
		if ours != nil {
			return k.confirm(ctx, slices.Min(ours), r.Want)
		}
	}
	if clashing == nil {
		return kind.Remote[P, O]{}, kind.ErrNotFound
	}
	return k.confirm(ctx, slices.Min(clashing), r.Want)
}

// confirm reads what a search has found. If that read misses it, the resource is
// either very new or just gone, and only time tells which.
func (k resources[Row, P, O]) confirm(ctx context.Context, id string, want P) (kind.Remote[P, O], error) {
	have, err := k.Get(ctx, id, want)
	if errors.Is(err, kind.ErrNotFound) {
		return have, kind.ErrUnderway
	}
	return have, err
}

// seek returns what has the tags of a look-up and passes the filters, in the order of the ids.
func (k resources[Row, P, O]) seek(ctx context.Context, want P, tags map[string]string, tagsOf func(Row) []types.Tag, filters ...types.Filter) ([]kind.Remote[P, O], error) {
	rows, err := k.describe.where(ctx, append(tagFilters(tags), filters...)...)
	if err != nil {
		return nil, aws.Wrap(err, "look up %ss", k.class)
	}
	var found []kind.Remote[P, O]
	for _, row := range rows {
		// A filter's name cannot be escaped, so the tags are checked here too.
		if !hasTags(tagType.Map(tagsOf(row)), tags) {
			continue
		}
		have, err := k.read(ctx, row, want)
		if err != nil {
			return nil, err
		}
		found = append(found, have)
	}
	slices.SortFunc(found, func(a, b kind.Remote[P, O]) int { return strings.Compare(a.ID, b.ID) })
	return found, nil
}

func hasTags(have, want map[string]string) bool {
	for key, text := range want {
		if held, has := have[key]; !has || held != text {
			return false
		}
	}
	return true
}

// withNameTag returns the tags that a look-up asks of a resource whose only name is a tag.
func withNameTag(l *common.Lookup) map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, l.Tags)
	if l.Name != "" {
		tags[nameTag] = l.Name
	}
	return tags
}

// SetMark implements kind.Marker.
func (k resources[Row, P, O]) SetMark(ctx context.Context, have kind.Remote[P, O], m kind.Mark) (kind.Result, error) {
	return k.tagger(have.ID).SetMark(ctx, have.Mark, m)
}

// nameTag is what the console shows as a resource's name.
const nameTag = "Name"

var tagType = aws.TagType[types.Tag]{
	New:    func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} },
	Fields: func(t types.Tag) (key, value *string) { return t.Key, t.Value },
}

func tagFilters(tags map[string]string) (filters []types.Filter) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		filters = append(filters, filter("tag:"+key, tags[key]))
	}
	return filters
}

func (a *api) tagger(id string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			return a.createTags.send(ctx, &sdk.CreateTagsInput{Resources: []string{id}, Tags: tagType.List(tags)})
		},
		Remove: func(ctx context.Context, keys []string) error {
			in := &sdk.DeleteTagsInput{Resources: []string{id}}
			for _, key := range keys {
				in.Tags = append(in.Tags, types.Tag{Key: &key})
			}
			return a.deleteTags.send(ctx, in)
		},
	}
}

// step makes a call of an update, whose error says what it was to do.
func step(summary string, send func(context.Context) error, outages ...kind.Outage) aws.Call {
	return aws.Call{
		Step: kind.Step{Summary: summary, Outages: outages},
		Send: func(ctx context.Context) error { return aws.Wrap(send(ctx), "%s", summary) },
	}
}

// stepsOf turns a kind's list of calls into its Definition.Steps.
func stepsOf[P, O any](calls func(*api, P, kind.Remote[P, O], kind.Delta[P]) []aws.Call) func(P, kind.Remote[P, O], kind.Delta[P], bool) []kind.Step {
	return func(want P, have kind.Remote[P, O], delta kind.Delta[P], _ bool) []kind.Step {
		return aws.Steps(calls(nil, want, have, delta))
	}
}
