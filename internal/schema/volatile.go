package schema

import "reflect"

// KeepVolatile copies into next the fields of last that are tagged
// `field:"volatile"`: status values that move by themselves.
func KeepVolatile[O any](next *O, last O) {
	from := reflect.ValueOf(last)
	for sf, member := range reflect.ValueOf(next).Elem().Fields() {
		if sf.Tag.Get("field") == "volatile" {
			member.Set(from.FieldByIndex(sf.Index))
		}
	}
}
