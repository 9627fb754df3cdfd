package ec2

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	codeHeld = "DependencyViolation"
	// releaseTime is how long a service such as RDS may keep a network interface after
	// its resource has gone. terraform-provider-aws waits as long for a subnet.
	releaseTime = 20 * time.Minute
	// mostNamed is how many things a message names.
	mostNamed = 10
)

// holders are what keeps a resource from being deleted.
type holders struct {
	names []string
	// byService says that one of them belongs to an AWS service, which removes it in its own time.
	byService bool
}

func (h *holders) add(c class, id *string, name string) {
	h.names = append(h.names, labelled(c.Name+" "+value(id), name))
}

func labelled(what, name string) string {
	if name == "" {
		return what
	}
	return fmt.Sprintf("%s (%q)", what, name)
}

// nameIn returns what a person knows a resource by: its tag Name, or its object's name.
func nameIn(tags []types.Tag) string {
	all := tagType.Map(tags)
	_, _, object := kind.MarkFromTags(all).Split()
	return cmp.Or(all[nameTag], object)
}

// interfacesWith returns the network interfaces that pass a filter and a test, which may be nil.
func (a *api) interfacesWith(ctx context.Context, f types.Filter, holds func(types.NetworkInterface) bool) (h holders, err error) {
	rows, err := a.interfaces.where(ctx, f)
	for _, row := range rows {
		if holds == nil || holds(row) {
			h.names = append(h.names, labelled("network interface "+value(row.NetworkInterfaceId), value(row.Description)))
			h.byService = h.byService || value(row.RequesterManaged)
		}
	}
	return h, aws.Wrap(err, "list network interfaces")
}

// explain replaces EC2's refusal, which names nothing, with the holders, if any were found.
func (h holders) explain(refusal error) error {
	if h.names == nil {
		return refusal
	}
	patience := aws.Lag
	if h.byService {
		patience = releaseTime
	}
	return kind.Blocked.For(patience).Errorf("waiting for what still holds it to go: %s", listOf(slices.Compact(slices.Sorted(slices.Values(h.names)))))
}

func listOf(names []string) string {
	if len(names) > mostNamed {
		names = append(names[:mostNamed:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return strings.Join(names, ", ")
}

// inVPC returns what has to go before a VPC can. It only serves a message, so a list that fails adds nothing.
func (a *api) inVPC(ctx context.Context, id string) holders {
	within := filter("vpc-id", id)
	h, _ := a.interfacesWith(ctx, within, nil)
	subnets, _ := a.subnets.where(ctx, within)
	for _, row := range subnets {
		h.add(subnetClass, row.SubnetId, nameIn(row.Tags))
	}
	gateways, _ := a.gateways.where(ctx, filter("attachment.vpc-id", id))
	for _, row := range gateways {
		h.add(gatewayClass, row.InternetGatewayId, nameIn(row.Tags))
	}
	tables, _ := a.tables.where(ctx, within)
	for _, row := range slices.DeleteFunc(tables, isMain) {
		h.add(tableClass, row.RouteTableId, nameIn(row.Tags))
	}
	groups, _ := a.groups.where(ctx, within)
	for _, row := range groups {
		if name := value(row.GroupName); name != defaultGroup {
			h.add(groupClass, row.GroupId, name)
		}
	}
	return h
}
