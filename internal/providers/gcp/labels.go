package gcp

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// MaxLabels is how many labels a resource takes, those of its mark included.
const MaxLabels = 64

// The length is checked apart: a counted repeat of these classes compiles to megabytes.
var (
	labelKey   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]*$`)
	labelValue = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]*$`)
)

// CheckLabels refuses what Google does not take as a label, and the keys of the mark.
func CheckLabels(field string, labels map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if strings.HasPrefix(key, markLabel) {
			return kind.Invalid.Errorf("%s: the key %q is reserved for the ownership mark: choose another", field, key)
		}
		long := max(utf8.RuneCountInString(key), utf8.RuneCountInString(labels[key])) > maxLabelValue
		if long || !labelKey.MatchString(key) || !labelValue.MatchString(labels[key]) {
			return kind.Invalid.Errorf("%s: %q=%q is not a Google label: use up to 63 lower-case letters, digits, '_' and '-', "+
				"and start the key with a letter", field, key, labels[key])
		}
	}
	return nil
}
