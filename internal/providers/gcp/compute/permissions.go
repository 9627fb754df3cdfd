package compute

import (
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

func networkPermissions() kind.Permissions[networkSpec] {
	project := kind.Everything[networkSpec]
	return kind.Permissions[networkSpec]{Rules: []kind.Rule[networkSpec]{
		{For: kind.ToPlan, Actions: []string{"compute.networks.get", "compute.globalOperations.get"}, On: project},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"compute.networks.list"}, On: project},
		{For: kind.ToCreate, Actions: []string{"compute.networks.create"}, On: project},
		{
			For: kind.ToUpdate, Actions: []string{"compute.networks.update"}, When: "With `routingConfig` or `mtu`",
			On: kind.If(func(p networkSpec) bool { return p.RoutingConfig != nil || p.MTU != nil }, project),
		},
		{
			For: kind.ToUpdate, Actions: []string{"compute.networks.switchToCustomMode"}, When: "With `autoCreateSubnetworks: false`",
			On: kind.If(func(p networkSpec) bool { return p.AutoCreateSubnetworks != nil && !*p.AutoCreateSubnetworks }, project),
		},
		{For: kind.ToDelete, Actions: []string{"compute.networks.delete"}, On: project},
	}}
}

func addressPermissions() kind.Permissions[addressSpec] {
	const whenInternal, whenExternal = "With `addressType: INTERNAL`", "Without `addressType: INTERNAL`"
	project := kind.Everything[addressSpec]
	isInternal := func(p addressSpec) bool { return value(p.AddressType) == internal }
	isExternal := func(p addressSpec) bool { return !isInternal(p) }
	inNetwork := kind.If(func(p addressSpec) bool { return p.Network != nil }, project)
	return kind.Permissions[addressSpec]{Rules: []kind.Rule[addressSpec]{
		{For: kind.ToPlan, Actions: []string{"compute.globalAddresses.get", "compute.globalOperations.get"}, On: project},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"compute.globalAddresses.list"}, On: project},
		{For: kind.ToPlan, Actions: []string{"compute.networks.get"}, When: "With `network`", On: inNetwork},
		{
			For: kind.ToPlan, Actions: []string{"resourcemanager.projects.get"}, When: "With a `network` that names its project by number",
			On: kind.If(func(p addressSpec) bool { return gcp.NamesProjectByNumber(p.Network) }, project),
		},
		{For: kind.ToCreate, Actions: []string{"compute.globalAddresses.create"}, When: whenExternal, On: kind.If(isExternal, project)},
		{For: kind.ToCreate, Actions: []string{"compute.globalAddresses.createInternal"}, When: whenInternal, On: kind.If(isInternal, project)},
		{For: kind.ToCreate, Actions: []string{"compute.networks.use"}, When: "With `network`", On: inNetwork},
		{
			For: kind.ToCreate, Actions: []string{"compute.subnetworks.use"}, When: "With `subnetwork`",
			On: kind.If(func(p addressSpec) bool { return p.Subnetwork != nil }, project),
		},
		{For: kind.ToDelete, Actions: []string{"compute.globalAddresses.delete"}, When: whenExternal, On: kind.If(isExternal, project)},
		{For: kind.ToDelete, Actions: []string{"compute.globalAddresses.deleteInternal"}, When: whenInternal, On: kind.If(isInternal, project)},
		{
			For: kind.ToDelete, Actions: []string{"resourcemanager.projects.get", "servicenetworking.services.get"}, When: "With `purpose: VPC_PEERING`",
			On: kind.If(func(p addressSpec) bool { return value(p.Purpose) == ForPeering }, project),
		},
		{For: kind.ToWrite, Actions: []string{"compute.globalAddresses.setLabels"}, On: project},
	}}
}

func subnetPermissions() kind.Permissions[subnetSpec] {
	project := kind.Everything[subnetSpec]
	return kind.Permissions[subnetSpec]{Rules: []kind.Rule[subnetSpec]{
		{For: kind.ToPlan, Actions: []string{"compute.subnetworks.get", "compute.regionOperations.get", "compute.networks.get"}, On: project},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"compute.subnetworks.list"}, On: project},
		{
			For: kind.ToPlan, Actions: []string{"resourcemanager.projects.get"}, When: "With a `network` that names its project by number",
			On: kind.If(func(p subnetSpec) bool { return gcp.NamesProjectByNumber(p.Network) }, project),
		},
		{For: kind.ToCreate, Actions: []string{"compute.subnetworks.create", "compute.networks.updatePolicy"}, On: project},
		{For: kind.ToUpdate, Actions: []string{"compute.subnetworks.expandIpCidrRange"}, On: project},
		{
			For: kind.ToUpdate, Actions: []string{"compute.subnetworks.update"}, When: "With `secondaryIpRanges` or `enableFlowLogs`",
			On: kind.If(func(p subnetSpec) bool { return p.SecondaryIPRanges != nil || p.EnableFlowLogs != nil }, project),
		},
		{
			For: kind.ToUpdate, Actions: []string{"compute.subnetworks.setPrivateIpGoogleAccess"}, When: "With `privateIpGoogleAccess`",
			On: kind.If(func(p subnetSpec) bool { return p.PrivateIPGoogleAccess != nil }, project),
		},
		{For: kind.ToDelete, Actions: []string{"compute.subnetworks.delete"}, On: project},
	}}
}
