package aws

import (
	"regexp"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

var variable = regexp.MustCompile(`\$\{[^}]*\}|\$\([^)]*\)|^\$\w+$`)

// CheckExpanded refuses a template's variable, such as ${KMS_ARN}, that was left
// in a field which holds ids, names or ARNs.
func CheckExpanded(path string, values ...string) error {
	for _, value := range values {
		if strings.Contains(value, "$") && variable.MatchString(value) {
			return kind.Invalid.Errorf("%s holds %s, and Trimtab expands no variables: put in the value, or pipe the file through envsubst", path, variable.FindString(value))
		}
	}
	return nil
}
