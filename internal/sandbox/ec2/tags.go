package ec2

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

// taggable is a collection, whatever it holds.
type taggable interface {
	// retag replaces a resource's tags with what change makes of them.
	retag(scope, id string, change func([]tag) ([]tag, error)) error
	typeName() string
}

func (c collection[T]) typeName() string { return c.resourceType }

func (c collection[T]) retag(scope, id string, change func([]tag) ([]tag, error)) error {
	row, err := c.find(scope, id)
	if err != nil {
		return err
	}
	_, tags := c.identify(row)
	changed, err := change(slices.Clone(*tags))
	if err == nil {
		*tags = changed
		c.store(scope, row)
	}
	return err
}

// withTags adds tags. Unlike the other services, EC2 takes any character in them.
func withTags(tags []tag, given []params) ([]tag, error) {
	const maxKey, maxValue = 128, 256
	for _, p := range given {
		t := tag{p.get("Key"), p.get("Value")}
		if t.Key == "" || strings.HasPrefix(t.Key, "aws:") || utf8.RuneCountInString(t.Key) > maxKey || utf8.RuneCountInString(t.Value) > maxValue {
			return nil, invalidValue("The tag '%s' is invalid.", t.Key)
		}
		tags = append(slices.DeleteFunc(tags, func(old tag) bool { return old.Key == t.Key }), t)
	}
	if len(tags) > sim.MaxTags {
		return nil, refused("TagLimitExceeded", "A resource can have at most %d tags.", sim.MaxTags)
	}
	return tags, nil
}

// newTags returns the tags that a create call gives.
func (c collection[T]) newTags(r request) (tags []tag, err error) {
	for _, specification := range r.members("TagSpecification") {
		if given := specification.get("ResourceType"); given != c.resourceType {
			return nil, invalidValue("'%s' is not a valid taggable resource type for this operation.", given)
		}
		if tags, err = withTags(tags, specification.members("Tag")); err != nil {
			return nil, err
		}
	}
	return tags, nil
}

func (s *Service) collectionOf(id string) (taggable, bool) {
	prefix, _, _ := strings.Cut(id, "-")
	c, known := s.tagged[prefix]
	return c, known
}

// changeTags serves CreateTags and DeleteTags.
func (s *Service) changeTags(r request) (answer, error) {
	given := r.members("Tag")
	change := func(tags []tag) ([]tag, error) { return withTags(tags, given) }
	if r.Operation == "DeleteTags" {
		// With no tags given, all go. With a value given, a tag goes only if it has that.
		change = func(tags []tag) ([]tag, error) {
			return slices.DeleteFunc(tags, func(t tag) bool {
				return given == nil || slices.ContainsFunc(given, func(p params) bool { return p.get("Key") == t.Key && (!p.has("Value") || p.get("Value") == t.Value) })
			}), nil
		}
	}
	for _, id := range r.list("ResourceId") {
		c, known := s.collectionOf(id)
		if !known {
			return nil, refused("InvalidID", "The ID '%s' is not valid", id)
		}
		if err := c.retag(r.Scope(), id, change); err != nil {
			return nil, err
		}
	}
	return done(r.need("ResourceId.1"))
}
