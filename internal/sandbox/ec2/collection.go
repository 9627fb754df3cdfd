package ec2

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
}

// serve gives a collection its table and its Describe call.
func serve[T any](s *Service, describe string, c collection[T]) collection[T] {
	c.Table, c.service = sim.NewTable[T](s.world, "ec2/"+c.resourceType+"s").Lagging(), s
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

func (c collection[T]) describe(r request) (answer, error) {
	ids := r.list(c.idParam)
	if ids != nil && r.has("MaxResults") {
		return nil, refused("InvalidParameterCombination", "The parameter %s cannot be used with the parameter maxResults", c.setName)
	}
	if ids == nil {
		ids = c.IDs(r.Scope())
	}
	if c.service.world.Awkward() {
		c.service.reads++
	}
	var rows []*T
	for _, id := range ids {
		row, err := c.find(r.Scope(), id)
		if err != nil {
			return nil, err
		}
		shown := c.show(r.Scope(), *row)
		_, tags := c.identify(&shown)
		*tags = anyOrder(c.service, *tags)
		rows = append(rows, &shown)
	}
	return listed(r, c.setName, c.maxPage, rows, c.idOf, func(row *T) fields {
		all := c.fields(row)
		_, tags := c.identify(row)
		all["tag-key"] = nil
		for _, t := range *tags {
			all["tag:"+t.Key], all["tag-key"] = []string{t.Value}, append(all["tag-key"], t.Key)
		}
		return all
	})
}

// listed answers with one page of the rows that pass the request's filters.
func listed[T any](r request, setName string, maxPage int, rows []*T, id func(*T) string, fieldsOf func(*T) fields) (answer, error) {
	const minPage = 5
	for _, f := range r.members("Filter") {
		name, wanted := f.get("Name"), pattern(f.list("Value"))
		if _, known := fieldsOf(new(T))[name]; !known && !strings.HasPrefix(name, "tag:") {
			return nil, invalidValue("The filter '%s' is invalid, or the sandbox does not simulate it", name)
		}
		rows = slices.DeleteFunc(rows, func(row *T) bool { return !slices.ContainsFunc(fieldsOf(row)[name], wanted.MatchString) })
	}
	size := len(rows)
	if r.has("MaxResults") {
		if size, _ = strconv.Atoi(r.get("MaxResults")); size < minPage || size > maxPage {
			return nil, invalidValue("Value ( %s ) for parameter maxResults is invalid. Expecting a value from %d to %d.", r.get("MaxResults"), minPage, maxPage)
		}
	}
	page, next, err := sim.Page(r.Request, rows, id, r.get("NextToken"), size)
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
