package ec2

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// signature starts the digits of every id that the sandbox issues. It tells a
// resource that has gone from one whose id was copied from a real account or made up.
const signature = "05a4d"

func newID(prefix string) string {
	return fmt.Sprintf("%s-%s%012x", prefix, signature, rand.Uint64()>>16)
}

func issued(id string) bool { return strings.Contains(id, "-"+signature) }

// fields are the values that a resource has for each filter.
type fields map[string][]string

// collection is one type of resource.
type collection[T any] struct {
	*sim.Table[T]
	service *Service
	// resourceType is as in ARNs, and prefix starts the ids.
	resourceType, prefix string
	// idParam names the ids in Describe, setName its list, and code starts the codes for a wrong id.
	idParam, setName, code string
	maxPage                int
	identify               func(*T) (id string, tags *[]tag)
	// show returns a row as Describe gives it.
	show   func(scope string, row T) T
	fields func(*T) fields
	// index files each row under its values, as NAME=VALUE.
	index *sim.Index[T]
}

// serve gives a collection its table and its Describe call.
func serve[T any](s *Service, describe string, c collection[T]) collection[T] {
	c.Table, c.service = sim.NewTable[T](s.world, "ec2/"+c.resourceType+"s").Lagging(), s
	c.index = c.Index(func(row *T) (keys []string) {
		for name, values := range c.fieldsAndTags(row) {
			keys = append(keys, each(values, func(value string) string { return name + "=" + value })...)
		}
		return keys
	})
	s.operations[describe], s.tagged[c.prefix] = c.describe, c
	return c
}

func (c collection[T]) idOf(row *T) string {
	id, _ := c.identify(row)
	return id
}

func (c collection[T]) store(scope string, row *T) { c.Put(scope, c.idOf(row), row) }

func (c collection[T]) find(scope, id string) (*T, error) {
	if !strings.HasPrefix(id, c.prefix+"-") {
		return nil, refused(c.code+".Malformed", "Invalid id: %q (expecting \"%s-...\")", id, c.prefix)
	}
	if row := c.Get(scope, id); row != nil {
		return row, nil
	}
	return nil, refused(c.code+".NotFound", "The %s ID '%s' does not exist", c.resourceType, id)
}

// refer is find for a resource that a call only names. Outside the awkward mode,
// a well-formed id that the sandbox did not issue is taken on trust, and gives no row.
func (c collection[T]) refer(scope, id string) (*T, error) {
	if strings.HasPrefix(id, c.prefix+"-") && !issued(id) && !c.service.world.Awkward() {
		return nil, nil
	}
	return c.find(scope, id)
}

func (c collection[T]) where(scope string, keep func(*T) bool) []*T {
	return slices.DeleteFunc(c.All(scope), func(row *T) bool { return !keep(row) })
}

// with returns the rows that have a value for a filter.
func (c collection[T]) with(scope, filter, value string) []*T {
	return c.index.Rows(scope, filter+"="+value)
}

func (c collection[T]) fieldsAndTags(row *T) fields {
	all := c.fields(row)
	_, tags := c.identify(row)
	all["tag-key"] = nil
	for _, t := range *tags {
		all["tag:"+t.Key], all["tag-key"] = []string{t.Value}, append(all["tag-key"], t.Key)
	}
	return all
}

// exactly returns the one value that a filter admits, if it has no other and no wildcard.
func exactly(filter params) (value string, is bool) {
	value = filter.get("Value.1")
	return value, len(filter.list("Value")) == 1 && !strings.ContainsAny(value, `*?\`) && utf8.ValidString(value)
}

// candidates returns the ids of all rows that can pass the request's filters, and of few others.
func (c collection[T]) candidates(r request) []string {
	var choices [][]string
	for _, f := range r.members("Filter") {
		// These are worked out as a row is shown, so the index lacks them.
		name := f.get("Name")
		derived := name == "state" || strings.Contains(name, "ip-permission.")
		if value, is := exactly(f); is && !derived {
			choices = append(choices, c.index.IDs(r.Scope(), name+"="+value))
		}
	}
	if choices == nil {
		return c.IDs(r.Scope())
	}
	return slices.MinFunc(choices, func(a, b []string) int { return len(a) - len(b) })
}

func (c collection[T]) describe(r request) (answer, error) {
	ids := r.list(c.idParam)
	if ids != nil && r.has("MaxResults") {
		return nil, refused("InvalidParameterCombination", "The parameter %s cannot be used with the parameter maxResults", c.setName)
	}
	if ids == nil {
		ids = c.candidates(r)
	}
	if c.service.world.Awkward() {
		c.service.reads++
	}
	rows := make([]*T, len(ids))
	for i, id := range ids {
		var err error
		if rows[i], err = c.find(r.Scope(), id); err != nil {
			return nil, err
		}
	}
	return listed(r, c.setName, c.maxPage, rows, c.idOf, c.fieldsAndTags, func(row *T) *T {
		shown := c.show(r.Scope(), *row)
		_, tags := c.identify(&shown)
		*tags = anyOrder(c.service, *tags)
		return &shown
	})
}

// listed answers with one page of the rows that, as they are shown, pass the request's filters.
func listed[T any](r request, setName string, maxPage int, rows []*T, id func(*T) string, fieldsOf func(*T) fields, show func(*T) *T) (answer, error) {
	const minPage = 5
	for _, f := range r.members("Filter") {
		name, wanted := f.get("Name"), pattern(f.list("Value"))
		if _, known := fieldsOf(new(T))[name]; !known && !strings.HasPrefix(name, "tag:") {
			return nil, invalidValue("The filter '%s' is invalid, or the sandbox does not simulate it", name)
		}
		rows = slices.DeleteFunc(rows, func(row *T) bool { return !slices.ContainsFunc(fieldsOf(show(row))[name], wanted.MatchString) })
	}
	size := len(rows)
	if r.has("MaxResults") {
		if size, _ = strconv.Atoi(r.get("MaxResults")); size < minPage || size > maxPage {
			return nil, invalidValue("Value ( %s ) for parameter maxResults is invalid. Expecting a value from %d to %d.", r.get("MaxResults"), minPage, maxPage)
		}
	}
	page, next, err := sim.Page(r.Request, rows, id, r.get("NextToken"), size)
	for i, row := range page {
		page[i] = show(row)
	}
	out := answer{setName: set[*T]{page}}
	if next != "" {
		out["nextToken"] = next
	}
	if err != nil {
		return nil, refused("InvalidPaginationToken", "The token is invalid.")
	}
	return out, nil
}

var patternPart = regexp.MustCompile(`(?s)\\.|.`)

// pattern matches any of a filter's values, in which * and ? are wildcards unless a backslash precedes them.
func pattern(values []string) *regexp.Regexp {
	choices := make([]string, len(values))
	for i, text := range values {
		choices[i] = patternPart.ReplaceAllStringFunc(strings.ToValidUTF8(text, "?"), func(part string) string {
			switch part {
			case "*":
				return ".*"
			case "?":
				return ".?"
			}
			return regexp.QuoteMeta(cmp.Or(strings.TrimPrefix(part, `\`), part))
		})
	}
	return regexp.MustCompile(`(?s)^(` + strings.Join(choices, "|") + `)$`)
}

// each returns what get gives of every item.
func each[T any](items []T, get func(T) string) []string {
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = get(item)
	}
	return values
}
