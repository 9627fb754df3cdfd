package servicenetworking

import "github.com/trimtab-cloud/trimtab/internal/kind"

func permissions() kind.Permissions[spec] {
	project := kind.Everything[spec]
	return kind.Permissions[spec]{Rules: []kind.Rule[spec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"resourcemanager.projects.get", "servicenetworking.services.get"}, On: project},
		{For: kind.ToPlan, Actions: []string{"compute.networks.get", "compute.globalAddresses.get", "servicenetworking.operations.get"}, On: project},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"compute.networks.list"}, On: project},
		{For: kind.ToCreate | kind.ToUpdate, Actions: []string{"servicenetworking.services.addPeering"}, On: project},
		{For: kind.ToDelete, Actions: []string{"servicenetworking.services.deleteConnection"}, On: project},
	}}
}
