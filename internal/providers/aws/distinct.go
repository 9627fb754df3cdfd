package aws

import (
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// CheckDistinct refuses two entries of a list that the service takes for the same, although they
// are spelt differently. meaning returns the same text for such entries.
func CheckDistinct[T any](path string, entries []T, spelling func(T) string, meaning func(string) string) error {
	first := make(map[string]string, len(entries))
	for _, entry := range entries {
		text := spelling(entry)
		meant := meaning(text)
		if other, seen := first[meant]; seen && other != text {
			return kind.Invalid.Errorf("%s holds %q and %q, which AWS takes for the same: keep one", path, other, text)
		}
		first[meant] = text
	}
	return nil
}

// SameEntity returns one text for all ARNs of an IAM role or user, whose name is unique in its
// account whatever its path or letter case. It returns any other value as it is.
func SameEntity(arn string) string {
	head, _, isEntity := strings.Cut(arn, "/")
	if !isEntity || !strings.Contains(head, ":iam::") {
		return arn
	}
	return head + strings.ToLower(arn[strings.LastIndex(arn, "/"):])
}
