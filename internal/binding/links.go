package binding

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Link is a field, at any depth, that can take its
// value from other objects. It is declared by the tag `ref:"Kind.group[,option...]"`,
// where the kind "*" takes ObjectReferences. The options are:
//
//	from=PATH    where the target holds the value; by default its external name
//	via=PREFIX   starts the Go names of the sibling fields Ref, Refs and Selector
//	short=START  a given value that begins with START may leave out what precedes it in the target's
//	id=NAME      for "*": the value is the target's status field NAME or <Kind>NAME, else its external name
//	later        the resource can be made without the entry that holds it, so two objects may refer to each other
//	origin       the target is needed only to make the resource, and may be deleted before it
//	prefix=TEXT  for "*": only a value that begins with TEXT counts
type Link struct {
	// Path is the dotted JSON path of the field that takes the value, with [] after each list.
	Path string
	// Target is the kind referred to, in its cluster-scoped group.
	Target kschema.GroupKind
	// From is the path of the value in the target, or empty for its external name.
	From string
	// Later and Origin are the options of those names.
	Later, Origin bool

	short, id, prefix string
	// many says that the field is a list.
	many bool
	// lists lead, each from an entry of the one before, to the lists that hold the field.
	lists [][]int
	// value, ref and selector lead to the field and its siblings, from the parameter type or the innermost entry.
	value, ref, selector []int
	// refPath and selectorPath are the siblings' dotted JSON paths.
	refPath, selectorPath string
}

// Links reads the ref tags of a parameter type. A wrong tag is a programming error, so it panics.
func Links(t reflect.Type) []Link { return linksIn(t, "", nil, nil) }

// linksIn reads the ref tags of the struct at index, whose members' paths start with lead.
func linksIn(t reflect.Type, lead string, lists [][]int, index []int) []Link {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice {
		return linksIn(t.Elem(), strings.TrimSuffix(lead, ".")+"[].", append(slices.Clone(lists), index), nil)
	}
	if t.Kind() == reflect.Map && len(Links(t.Elem())) > 0 {
		panic(fmt.Sprintf("%s has a ref tag, which the entries of a map cannot have", t.Elem()))
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var links []Link
	for _, sf := range reflect.VisibleFields(t) {
		if _, tagged := sf.Tag.Lookup("ref"); tagged {
			links = append(links, parseLink(t, sf, lead, lists, index))
		} else if sf.IsExported() && !sf.Anonymous {
			links = append(links, linksIn(sf.Type, lead+schema.JSONName(sf)+".", lists, slices.Concat(index, sf.Index))...)
		}
	}
	return links
}

func parseLink(t reflect.Type, sf reflect.StructField, lead string, lists [][]int, index []int) Link {
	words := strings.Split(sf.Tag.Get("ref"), ",")
	link := Link{
		Path: lead + schema.JSONName(sf), Target: kschema.ParseGroupKind(words[0]),
		many: sf.Type.Kind() == reflect.Slice, lists: lists, value: slices.Concat(index, sf.Index),
	}
	via, refName := sf.Name, "Ref"
	if link.many {
		via, refName = strings.TrimSuffix(via, "s"), "Refs"
	}
	options := map[string]*string{"from": &link.From, "via": &via, "short": &link.short, "id": &link.id, "prefix": &link.prefix}
	for _, word := range words[1:] {
		if flag := map[string]*bool{"later": &link.Later, "origin": &link.Origin}[word]; flag != nil {
			*flag = true
			continue
		}
		key, value, _ := strings.Cut(word, "=")
		option, known := options[key]
		if !known {
			panic(fmt.Sprintf("%s.%s has the unknown ref option %q", t, sf.Name, key))
		}
		*option = value
	}
	if inEntry := len(lists) > 0; (inEntry && link.many) || (link.Later && !inEntry) {
		panic(fmt.Sprintf("%s.%s: in a list's entry a reference fills a single value, and only there can it be later", t, sf.Name))
	}
	ref, found := t.FieldByName(via + refName)
	if !found {
		panic(fmt.Sprintf("%s.%s has a ref tag but no sibling %s", t, sf.Name, via+refName))
	}
	link.ref, link.refPath = slices.Concat(index, ref.Index), lead+schema.JSONName(ref)
	if selector, found := t.FieldByName(via + "Selector"); found {
		link.selector, link.selectorPath = slices.Concat(index, selector.Index), lead+schema.JSONName(selector)
	}
	return link
}
