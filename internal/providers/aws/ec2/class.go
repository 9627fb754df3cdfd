package ec2

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// class is one type of resource, under each of its names.
type class struct {
	aws.Noun
	kind string
	// resourceType is as in ARNs and tag specifications, and prefix starts every id.
	resourceType types.ResourceType
	prefix       string
}

func newClass(noun, kindName string, resourceType types.ResourceType, prefix, notFound string) class {
	return class{aws.Noun{Name: noun, NotFound: []string{notFound}}, kindName, resourceType, prefix}
}

var (
	vpcClass     = newClass("VPC", "VPC", types.ResourceTypeVpc, "vpc-", "InvalidVpcID.NotFound")
	subnetClass  = newClass("subnet", "Subnet", types.ResourceTypeSubnet, "subnet-", "InvalidSubnetID.NotFound")
	gatewayClass = newClass("internet gateway", "InternetGateway", types.ResourceTypeInternetGateway, "igw-", "InvalidInternetGatewayID.NotFound")
	tableClass   = newClass("route table", "RouteTable", types.ResourceTypeRouteTable, "rtb-", "InvalidRouteTableID.NotFound")
	groupClass   = newClass("security group", "SecurityGroup", types.ResourceTypeSecurityGroup, "sg-", "InvalidGroup.NotFound")
	ruleClass    = newClass("security group rule", "SecurityGroupRule", types.ResourceTypeSecurityGroupRule, "sgr-", "InvalidSecurityGroupRuleId.NotFound")
)

var idSuffix = regexp.MustCompile(`^[0-9a-z]+$`)

// isID is false for the placeholder that a plan has for an id to come.
func (c class) isID(id string) bool {
	suffix, has := strings.CutPrefix(id, c.prefix)
	return has && idSuffix.MatchString(suffix)
}

// checkID passes the empty id of a resource that EC2 has yet to name.
func (c class) checkID(id string) error {
	if id == "" || c.isID(id) {
		return nil
	}
	return kind.Invalid.Errorf("%q is not the id of any %s: EC2 chooses that, and it looks like %s0123456789abcdef0", id, c, c.prefix)
}

// checkField refuses a field's value that is not an id of this class.
func (c class) checkField(path string, id *string) error {
	if err := aws.CheckExpanded(path, value(id)); err != nil {
		return err
	}
	return aws.Wrap(c.checkID(value(id)), "%s", path)
}

// marked returns the tags of a create.
func (c class) marked(tags []common.Tag, mark kind.Mark) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: c.resourceType, Tags: tagType.Marked(tags, mark)}}
}

// created is the result of a create call.
func (c class) created(id *string, err error) (kind.Result, error) {
	if err == nil && value(id) == "" {
		err = errors.New("the answer holds no id")
	}
	return kind.Result{ID: value(id)}, aws.Wrap(err, "create the %s", c)
}

// addsTo returns the tie of a write that adds to the resource in a field, if the field is set.
func (c class) addsTo(field string, id *string) []kind.Tie {
	if id == nil {
		return nil
	}
	return []kind.Tie{{Field: field, Relation: kind.AddsTo, Kind: schema.GroupKind{Group: "ec2.aws.crossplane.io", Kind: c.kind}, ID: *id}}
}

// needed is Blocked and not Invalid, because a reference may yet supply the value.
func needed(path string, id *string) error {
	if value(id) == "" {
		return kind.Blocked.Errorf("%s is needed to create it: give it, or a reference or selector for it", path)
	}
	return nil
}

func required(path, text string) error {
	if text == "" {
		return fmt.Errorf("%s is needed to create it", path)
	}
	return nil
}

// checkName refuses a look-up that gives the tag Name two values.
func checkName(l *common.Lookup) error {
	if tag, has := value(l).Tags[nameTag]; has && l.Name != "" && l.Name != tag {
		return errors.New("lookup.name means the tag Name, which lookup.tags gives another value: keep one")
	}
	return nil
}

// canonicalRange spells a range as EC2 does, with the host's bits cleared. It returns anything else as it is.
func canonicalRange(text string) string {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String()
	}
	return text
}

func canonicalOrNil(text *string) *string { return nonEmpty(canonicalRange(value(text))) }

// family is a version of IP.
type family struct{ name, example string }

var (
	ipv4 = family{"IPv4", "10.0.0.0/16"}
	ipv6 = family{"IPv6", "2001:db8::/56"}
)

// check refuses text that is neither empty nor a range of this family.
func (f family) check(path, text string) error {
	if err := aws.CheckExpanded(path, text); err != nil || text == "" {
		return err
	}
	if prefix, err := netip.ParsePrefix(text); err != nil || prefix.Addr().Is4() != (f == ipv4) {
		return fmt.Errorf("%s: %q is not an %s range: write it like %s", path, text, f.name, f.example)
	}
	return nil
}

// checkBlock refuses an IPv4 range that no VPC or subnet can have.
func checkBlock(text string) error {
	const largest, smallest = 16, 28
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() && (prefix.Bits() < largest || prefix.Bits() > smallest) {
		return fmt.Errorf("cidrBlock is a /%d, and EC2 allows /%d to /%d", prefix.Bits(), largest, smallest)
	}
	return ipv4.check("cidrBlock", text)
}

// within returns the filter for what belongs to a resource of this class, or none while its id is not known.
func (c class) within(name string, id *string) []types.Filter {
	if !c.isID(value(id)) {
		return nil
	}
	return []types.Filter{filter(name, *id)}
}

// narrowedTo returns the filter that keeps a look-up to the spec's VPC, if it has one.
func narrowedTo(vpcID *string) []types.Filter {
	if value(vpcID) == "" {
		return nil
	}
	return []types.Filter{filter("vpc-id", *vpcID)}
}
