package ram

import (
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const defaultPrefix = "AWSRAMDefaultPermission"

// managedPermissions gives the resource type of each permission that can be
// named: a few of those that AWS manages.
func managedPermissions() map[string]string {
	return map[string]string{
		defaultPrefix + "RDSCluster":     "rds:Cluster",
		defaultPrefix + "Subnet":         "ec2:Subnet",
		defaultPrefix + "TransitGateway": "ec2:TransitGateway",
		defaultPrefix + "PrefixList":     "ec2:PrefixList",
		defaultPrefix + "ResolverRule":   "route53resolver:ResolverRule",
		defaultPrefix + "sIpamPool":      "ec2:IpamPool",

		"AWSRAMPermissionIpamPoolByoipCidrImport": "ec2:IpamPool",
	}
}

func permissionARN(partition, name string) string {
	return "arn:" + partition + ":ram::aws:permission/" + name
}

func permissionName(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

func defaultPermission(partition, typ string) string {
	for name, t := range managedPermissions() {
		if t == typ && strings.HasPrefix(name, defaultPrefix) {
			return permissionARN(partition, name)
		}
	}
	_, noun, _ := strings.Cut(typ, ":")
	return permissionARN(partition, defaultPrefix+noun)
}

func (sh *share) attach(arn string, replace bool) error {
	if a, ok := parseARN(arn); !ok || a.service != "ram" {
		return fail("MalformedArnException", "The permission ARN %s is malformed.", arn)
	}
	typ, known := managedPermissions()[permissionName(arn)]
	if !known {
		return fail("UnknownResourceException", "Permission %s could not be found.", arn)
	}
	if sh.Permissions[typ] != "" && !replace {
		return fail("InvalidParameterException", "The resource share already has a permission for %s.", typ)
	}
	sh.Permissions[typ] = arn
	return nil
}

type permissionInput struct {
	paging
	ResourceShareArn, PermissionArn, ResourceType string
	Replace                                       bool
	PermissionVersion                             *int
}

func (s *Service) attachPermission(r *sim.Request, in permissionInput) (out returnValue, err error) {
	sh, err := s.changeable(r, in.ResourceShareArn)
	if err != nil {
		return out, err
	}
	if v := in.PermissionVersion; v != nil && *v != 1 {
		return out, fail("InvalidParameterException", "Only the default version of a permission, 1, can be attached.")
	}
	if err := sh.attach(in.PermissionArn, in.Replace); err != nil {
		return out, err
	}
	s.save(sh)
	return returnValue{true}, nil
}

func (s *Service) detachPermission(r *sim.Request, in permissionInput) (out returnValue, err error) {
	sh, err := s.changeable(r, in.ResourceShareArn)
	if err != nil {
		return out, err
	}
	for typ, arn := range sh.Permissions {
		if arn != in.PermissionArn {
			continue
		}
		for _, a := range sh.Associations {
			if a.Type == resource && (a.held() || a.Status == disassociating) && resourceType(a.Entity) == typ {
				return out, fail("OperationNotPermittedException", "The resource share still holds resources of type %s.", typ)
			}
		}
		delete(sh.Permissions, typ)
		s.save(sh)
		return returnValue{true}, nil
	}
	return out, fail("UnknownResourceException", "Permission %s is not associated with the resource share.", in.PermissionArn)
}

type permissionView struct {
	Arn                   string `json:"arn"`
	ResourceType          string `json:"resourceType"`
	DefaultVersion        bool   `json:"defaultVersion"`
	Name                  string `json:"name,omitempty"`
	IsResourceTypeDefault bool   `json:"isResourceTypeDefault,omitempty"`
	ResourceShareArn      string `json:"resourceShareArn,omitempty"`
}

func describePermission(arn, typ string) permissionView {
	name := permissionName(arn)
	return permissionView{Arn: arn, ResourceType: typ, DefaultVersion: true, Name: name, IsResourceTypeDefault: strings.HasPrefix(name, defaultPrefix)}
}

type permissionsOutput struct {
	Permissions []permissionView `json:"permissions"`
	NextToken   string           `json:"nextToken,omitempty"`
}

func permissionPage(r *sim.Request, in permissionInput, views []permissionView) (out permissionsOutput, err error) {
	views = slices.DeleteFunc(views, func(v permissionView) bool {
		return !passes(in.PermissionArn, v.Arn) || in.ResourceType != "" && !strings.EqualFold(in.ResourceType, v.ResourceType)
	})
	key := func(v permissionView) string { return v.ResourceShareArn + v.Arn }
	out.Permissions, out.NextToken, err = page(r, in.paging, sortedBy(views, key), key)
	return out, err
}

func listPermissions(r *sim.Request, in permissionInput) (permissionsOutput, error) {
	var views []permissionView
	for name, typ := range managedPermissions() {
		views = append(views, describePermission(permissionARN(r.Partition(), name), typ))
	}
	return permissionPage(r, in, views)
}

func (s *Service) listSharePermissions(r *sim.Request, in permissionInput) (permissionsOutput, error) {
	sh, err := s.lookUp(r, in.ResourceShareArn)
	if err != nil {
		return permissionsOutput{}, err
	}
	var views []permissionView
	for typ, arn := range sh.Permissions {
		// It gives no name, and does not say which is its type's default.
		views = append(views, permissionView{Arn: arn, ResourceType: typ, DefaultVersion: true})
	}
	return permissionPage(r, in, views)
}

func (s *Service) listPermissionAssociations(r *sim.Request, in permissionInput) (permissionsOutput, error) {
	shares, err := s.selected(r, "SELF", nil)
	if err != nil {
		return permissionsOutput{}, err
	}
	var views []permissionView
	for _, sh := range shares {
		for typ, arn := range sh.Permissions {
			if sh.live() {
				views = append(views, permissionView{Arn: arn, ResourceType: typ, DefaultVersion: true, ResourceShareArn: sh.ARN})
			}
		}
	}
	return permissionPage(r, in, views)
}

func (sh *share) permissionARNs() []string { return slices.Sorted(maps.Values(sh.Permissions)) }
