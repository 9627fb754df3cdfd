package ram

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// format is the shape of one sort of value.
type format struct {
	pattern *regexp.Regexp
	wanted  string
}

const (
	partition = `arn:aws[a-z-]*`
	maxTags   = 50
)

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

// invitable matches the principals that lie in one account. No others get invitations.
var invitable = regexp.MustCompile(`^(\d{12}$|` + partition + `:iam:)`)

// ownerOf returns the account in an ARN, if it is one and has one.
func ownerOf(value string) string {
	parsed, _ := arn.Parse(value)
	return parsed.AccountID
}

func (f format) check(field, value string) error {
	if err := aws.CheckExpanded(field, value); err != nil || f.pattern.MatchString(value) {
		return err
	}
	return fmt.Errorf("%s: %q is not %s", field, value, f.wanted)
}

func (f format) checkAll(field string, values []string) error {
	for i, value := range values {
		if err := f.check(fmt.Sprintf("%s[%d]", field, i), value); err != nil {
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
		return fmt.Errorf("region: the share in %s is in %q, not %q, and cannot change from one region to another", field, parsed.Region, region)
	}
	return nil
}

func validateShare(id string, want shareSpec) error {
	errs := []error{
		principalID.checkAll("principals", want.Principals),
		resourceARN.checkAll("resourceARNs", want.ResourceARNs),
		sourceID.checkAll("sources", want.Sources),
		permissionARN.checkAll("permissionARNs", want.PermissionARNs),
		aws.CheckDistinct("principals", want.Principals, asWritten, aws.SameEntity),
		aws.CheckDistinct("resourceARNs", want.ResourceARNs, asWritten, sameResource),
		aws.CheckDistinct("sources", want.Sources, asWritten, aws.SameEntity),
	}
	if strings.TrimSpace(want.Name) == "" || strings.ContainsFunc(want.Name, unicode.IsControl) {
		errs = append(errs, fmt.Errorf("name: %q is blank or holds a control character", want.Name))
	}
	if id != "" {
		errs = append(errs, checkShareARN("the external name", id, want.Region))
	}
	return errors.Join(errs...)
}

func asWritten(value string) string { return value }

// sameResource goes by RDS's ids, whose letter case does not count.
func sameResource(value string) string {
	if parsed, _ := arn.Parse(value); parsed.Service == "rds" {
		return strings.ToLower(value)
	}
	return value
}

// checkNewAccepter refuses to accept another share than the spec gives.
func checkNewAccepter(id string, want accepterSpec) error {
	if given := want.ResourceShareARN; given != nil && *given != id {
		return fmt.Errorf("the external name is %q and resourceShareARN is %q: make them the same, or remove the annotation", id, *given)
	}
	return nil
}

func validateAccepter(id string, want accepterSpec) error {
	if want.ResourceShareARN != nil {
		if err := checkShareARN("resourceShareARN", *want.ResourceShareARN, want.Region); err != nil {
			return err
		}
	}
	if id == "" {
		return nil // A reference has yet to supply it.
	}
	return checkShareARN("the external name", id, want.Region)
}

// checkOwners refuses to share a resource of an account that cannot exist.
func checkOwners(resources []string) error {
	for _, value := range resources {
		if owner := ownerOf(value); owner != "" && len(owner) != 12 {
			return fmt.Errorf("resourceARNs: the account id in %q does not have 12 digits", value)
		}
	}
	return nil
}

var shareSchema = schema.For[shareSpec]()

// entries counts the fields and list entries that the mark has to remember.
func entries(want shareSpec) int { return len(shareSchema.Declared(want)) }

// checkRoomForMark refuses tags that would leave none for the ownership mark,
// which grows with the lists.
func checkRoomForMark(want shareSpec) error {
	fullest := kind.Mark{
		Owner: kind.Owner{Installation: "-", Object: "-"}, Set: "-", Orphan: true,
		Declared: slices.Repeat([]string{kind.Fingerprint()}, entries(want)),
	}
	if room := maxTags - len(fullest.Tags()); len(want.Tags) > room {
		return fmt.Errorf("tags: a share has at most %d, and the ownership mark of this one leaves room for %d: remove some", maxTags, room)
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
		warnings = append(warnings, fmt.Sprintf("resourceARNs: %q is outside %s, and a share holds only resources of its own region", want.ResourceARNs[i], want.Region))
	}
	return warnings
}
