package binding

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// A site is one place of a link in a spec. A link within a list has one in each entry.
type site struct {
	Link
	// in is the struct that the link's indices start from.
	in reflect.Value
	// drop takes the entry out of its list.
	drop func()
}

// sites yields the places of links, for reading.
func sites(links []Link, params reflect.Value) iter.Seq[site] { return walk(links, params, false) }

// writableSites is sites for a shallow copy of a spec. It gives that its own copy of each list on the way.
func writableSites(links []Link, params reflect.Value) iter.Seq[site] {
	return walk(links, params, true)
}

func walk(links []Link, params reflect.Value, writable bool) iter.Seq[site] {
	return func(yield func(site) bool) {
		for _, link := range links {
			if !(site{Link: link, in: params}).descend(link.lists, writable, yield) {
				return
			}
		}
	}
}

func (s site) descend(lists [][]int, writable bool, yield func(site) bool) bool {
	if len(lists) == 0 {
		return yield(s.named())
	}
	list := schema.ValueAt(s.in, lists[0])
	if list.Len() == 0 {
		return true
	}
	kept := reflect.MakeSlice(list.Type(), 0, list.Len())
	for i := range list.Len() {
		entry := list.Index(i)
		inner, dropped := site{Link: s.Link, in: entry}, false
		if writable {
			inner.in, inner.drop = reflect.New(entry.Type()).Elem(), func() { dropped = true }
			inner.in.Set(entry)
		}
		if !inner.descend(lists[1:], writable, yield) {
			return false
		}
		if writable && !dropped {
			kept = reflect.Append(kept, inner.in)
		}
	}
	if writable {
		schema.WritableAt(s.in, lists[0]).Set(kept)
	}
	return true
}

// named puts what an entry refers to into the site's Path, as in routes[gateway].gatewayId. What the
// status records under that path then stays with its reference, wherever the entry moves in its list.
func (s site) named() site {
	if s.InEntry() {
		at := strings.LastIndex(s.Path, "[]") + 1
		s.Path = s.Path[:at] + s.entryName() + s.Path[at:]
	}
	return s
}

func (s site) entryName() string {
	if ref, _ := reflect.TypeAssert[*xpv2.Reference](schema.ValueAt(s.in, s.ref)); ref != nil {
		return ref.Name
	}
	if selector := s.givenSelector(s.in); selector != nil {
		return "{" + labels.Set(selector.MatchLabels).String() + "}"
	}
	return ""
}

// InEntry reports whether the link is a member of a list's entries.
func (l Link) InEntry() bool { return len(l.lists) > 0 }

// field is the path of the outermost list that holds the link, or else of the link itself.
func (l Link) field() string {
	path, _, _ := strings.Cut(l.Path, "[")
	return path
}

// Fills reports whether a path in the status is one of the link's.
func (l Link) Fills(recorded string) bool {
	if !l.InEntry() {
		return recorded == l.Path
	}
	at := strings.LastIndex(l.Path, "[]") + 1
	return strings.HasPrefix(recorded, l.Path[:at]) && strings.HasSuffix(recorded, l.Path[at:])
}

// forgetReference leaves an entry as the cloud would show it, so that the two can be compared whole.
func (s site) forgetReference() {
	if !s.InEntry() {
		return
	}
	for _, sibling := range [][]int{s.ref, s.selector} {
		if sibling != nil && !schema.ValueAt(s.in, sibling).IsZero() {
			schema.WritableAt(s.in, sibling).SetZero()
		}
	}
}

// placeholder is Unknown, and in an entry also says of what, so that two entries do not pass for one.
func (s site) placeholder() string {
	if !s.InEntry() {
		return Unknown
	}
	return Unknown + " " + s.Target.Kind + "/" + s.entryName()
}

// AssumeEntries is Assume for the links within lists.
func AssumeEntries[P any](links []Link, want *P) {
	Assume(slices.DeleteFunc(slices.Clone(links), func(l Link) bool { return !l.InEntry() }), want)
}
