package sim

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// MaxTags is how many tags an AWS resource can have.
const MaxTags = 50

var tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

// ValidTag reports whether AWS takes a tag.
func ValidTag(key, value string) bool {
	return key != "" && utf8.RuneCountInString(key) <= 128 && utf8.RuneCountInString(value) <= 256 &&
		!strings.HasPrefix(strings.ToLower(key), "aws:") && tagText.MatchString(key+value)
}
