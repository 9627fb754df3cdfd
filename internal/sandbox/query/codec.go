package query

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// node is one level of dotted parameter names, such as Tags.Tag.1.Key.
type node struct {
	value    string
	children map[string]*node
}

// Decode reads the parameters that T has fields for.
func Decode[T any](params url.Values) (*T, error) {
	root := &node{}
	for name := range params {
		n := root
		for part := range strings.SplitSeq(name, ".") {
			if n.children == nil {
				n.children = map[string]*node{}
			}
			if n.children[part] == nil {
				n.children[part] = &node{}
			}
			n = n.children[part]
		}
		n.value = params.Get(name)
	}
	out := new(T)
	return out, root.decode(reflect.ValueOf(out).Elem())
}

func (n *node) decode(v reflect.Value) error {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return n.decode(v.Elem())
	case reflect.Struct:
		return n.decodeStruct(v)
	case reflect.Slice:
		return n.decodeList(v)
	case reflect.String:
		v.SetString(n.value)
		return nil
	case reflect.Bool:
		b, err := strconv.ParseBool(n.value)
		v.SetBool(b)
		return err
	case reflect.Int32, reflect.Int64:
		i, err := strconv.ParseInt(n.value, 10, v.Type().Bits())
		v.SetInt(i)
		return err
	case reflect.Float64:
		f, err := strconv.ParseFloat(n.value, 64)
		v.SetFloat(f)
		return err
	default:
		return fmt.Errorf("the sandbox cannot read a %s", v.Type())
	}
}

func (n *node) decodeStruct(v reflect.Value) error {
	if t, ok := v.Addr().Interface().(*time.Time); ok {
		return t.UnmarshalText([]byte(n.value))
	}
	for name, child := range n.children {
		if field := v.FieldByName(name); field.CanSet() {
			if err := child.decode(field); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// decodeList reads LIST.ITEM.1, LIST.ITEM.2 and so on. A bare LIST is an empty one.
func (n *node) decodeList(v reflect.Value) error {
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for _, items := range n.children {
		for i := 1; i <= len(items.children); i++ {
			child := items.children[strconv.Itoa(i)]
			if child == nil {
				return fmt.Errorf("item %d is missing", i)
			}
			item := reflect.New(v.Type().Elem()).Elem()
			if err := child.decode(item); err != nil {
				return err
			}
			v.Set(reflect.Append(v, item))
		}
	}
	return nil
}

// encoder writes the SDK's types, which have no XML tags, under their field names.
type encoder struct {
	bytes.Buffer
	itemName func(field string, item reflect.Type) string
}

func (e *encoder) element(name string, v reflect.Value) {
	if (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice) && v.IsNil() {
		return
	}
	e.WriteString("<" + name + ">")
	e.content(name, reflect.Indirect(v))
	e.WriteString("</" + name + ">")
}

func (e *encoder) content(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		e.fields(v)
	case reflect.Slice:
		item := "member"
		if e.itemName != nil {
			item = e.itemName(name, v.Type().Elem())
		}
		for i := range v.Len() {
			e.element(item, v.Index(i))
		}
	case reflect.String:
		_ = xml.EscapeText(e, []byte(v.String())) // A buffer cannot fail.
	default:
		fmt.Fprint(e, v)
	}
}

func (e *encoder) fields(v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		e.WriteString(v.Interface().(time.Time).UTC().Format("2006-01-02T15:04:05.000Z"))
		return
	}
	for i := range v.NumField() {
		// A zero value is an unset pointer, list or enum. Only a plain bool is always sent.
		if f := v.Field(i); f.CanInterface() && (f.Kind() == reflect.Bool || !f.IsZero()) {
			e.element(v.Type().Field(i).Name, f)
		}
	}
}
