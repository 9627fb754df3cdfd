package ram

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// format is the shape of one sort of value.
type format struct {
	pattern *regexp.Regexp
	wanted  string
}

const partition = `arn:aws[a-z-]*`

var (
	shareARN = format{
		regexp.MustCompile(`^` + partition + `:ram:[a-z0-9-]+:\d{12}:resource-share/[\w-]+$`),
		"a share's ARN, such as arn:aws:ram:us-east-1:111122223333:resource-share/ID",
	}
	principalID = format{
		regexp.MustCompile(`^(\d{12}|` + partition + `:iam::\d{12}:(role|user)/\S+|` +
			partition + `:organizations::\d{12}:(organization/o-[a-z0-9]+|ou/o-[a-z0-9]+/ou-[a-z0-9-]+)|[a-z0-9.-]+\.amazonaws\.com(\.cn)?)$`),
		"a 12-digit account id, the ARN of an organization, unit, role or user, or a service principal",
	}
	resourceARN = format{
		regexp.MustCompile(`^` + partition + `:[a-z0-9-]+:[a-z0-9-]*:\d*:\S+$`),
		"an ARN, such as arn:aws:rds:us-east-1:111122223333:cluster:NAME",
	}
	sourceID = format{
		regexp.MustCompile(`^(\d{12}|` + partition + `:[a-z0-9-]+:[a-z0-9-]*:\d*:\S+|o-[a-z0-9]+(/\S*)?)$`),
		"a 12-digit account id, an ARN, an organization's id or a path in one",
	}
	permissionARN = format{
		regexp.MustCompile(`^` + partition + `:ram:[a-z0-9-]*:(aws|\d{12}):permission/\S+$`),
		"a permission's ARN, such as arn:aws:ram::aws:permission/NAME",
	}
)

func (f format) check(field, value string) error {
	if f.pattern.MatchString(value) {
		return nil
	}
	return fmt.Errorf("%s: %q is not %s", field, value, f.wanted)
}

func (f format) checkAll(field string, values []string) error {
	for i, value := range values {
		if err := f.check(fmt.Sprintf("spec.forProvider.%s[%d]", field, i), value); err != nil {
			return err
		}
	}
	return nil
}

// checkShareARN refuses an ARN that a look-up in this region could only miss,
// since that miss would pass for proof of absence.
func checkShareARN(field, value, region string) error {
	if err := shareARN.check(field, value); err != nil {
		return err
	}
	if parsed, _ := arn.Parse(value); region != "" && parsed.Region != region {
		return fmt.Errorf("%s: the share is in %s, but spec.forProvider.region is %s", field, parsed.Region, region)
	}
	return nil
}

func validateShare(id string, want shareSpec) error {
	errs := []error{
		principalID.checkAll("principals", want.Principals),
		resourceARN.checkAll("resourceARNs", want.ResourceARNs),
		sourceID.checkAll("sources", want.Sources),
		permissionARN.checkAll("permissionARNs", want.PermissionARNs),
	}
	if strings.TrimSpace(want.Name) == "" || strings.ContainsFunc(want.Name, unicode.IsControl) {
		errs = append(errs, fmt.Errorf("spec.forProvider.name: %q is blank or holds a control character", want.Name))
	}
	if id != "" {
		errs = append(errs, checkShareARN("the external name", id, want.Region))
	}
	return errors.Join(errs...)
}

// checkOwners refuses to share a resource of an account that cannot exist.
func checkOwners(resources []string) error {
	for _, value := range resources {
		if parsed, _ := arn.Parse(value); parsed.AccountID != "" && len(parsed.AccountID) != 12 {
			return fmt.Errorf("spec.forProvider.resourceARNs: the account id in %q does not have 12 digits", value)
		}
	}
	return nil
}

func shareWarnings(want shareSpec) []string {
	var warnings []string
	if err := checkOwners(want.ResourceARNs); err != nil {
		warnings = append(warnings, err.Error())
	}
	if i := slices.IndexFunc(want.ResourceARNs, func(value string) bool {
		parsed, _ := arn.Parse(value)
		return parsed.Region != "" && parsed.Region != want.Region
	}); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("spec.forProvider.resourceARNs: %q is outside %s, and a share holds only resources of its own region", want.ResourceARNs[i], want.Region))
	}
	return warnings
}
