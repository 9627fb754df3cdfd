package cloudsql

import "github.com/trimtab-cloud/trimtab/internal/kind"

func permissions() kind.Permissions[spec] {
	project := kind.Everything[spec]
	backups := func(s kind.Subject[spec]) []string { return []string{s.ID + finalInfix + kind.AnyText} }
	return kind.Permissions[spec]{Snapshots: backups, Rules: []kind.Rule[spec]{
		{For: kind.ToPlan, Actions: []string{"cloudsql.instances.get"}, On: project},
		{For: kind.ToPlan | kind.ToList, Actions: []string{"cloudsql.instances.list"}, On: project},
		{
			For: kind.ToPlan, Actions: []string{"compute.networks.get"}, When: "With `privateNetwork` or `masterInstanceName`",
			On: kind.If(func(p spec) bool { return privateNetwork(p) != "" || isReplica(p) }, project),
		},
		{
			For: kind.ToPlan, Actions: []string{"resourcemanager.projects.get", "servicenetworking.services.get"}, When: "With `allocatedIpRange`",
			On: kind.If(func(p spec) bool { return value(p.Settings.IPConfiguration).AllocatedIPRange != nil }, project),
		},
		{
			For: kind.ToPlan, Actions: []string{"cloudsql.backupRuns.list"}, When: "With a password",
			On: kind.If(func(p spec) bool { return password(p).Managed() }, project),
		},
		{For: kind.ToCreate, Actions: []string{"cloudsql.instances.create"}, On: project},
		{For: kind.ToWrite, Actions: []string{"cloudsql.instances.update"}, On: project},
		{
			For: kind.ToUpdate, Actions: []string{"cloudsql.users.update"}, When: "With a password",
			On: kind.If(func(p spec) bool { return password(p).Managed() }, project),
		},
		{For: kind.ToDelete, Actions: []string{"cloudsql.instances.delete"}, On: project},
	}}
}
