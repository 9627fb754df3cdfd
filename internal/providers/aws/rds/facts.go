package rds

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// This file holds what `describe` says of each kind.

func withPort(host string, port *int32) string {
	if host == "" || value(port) == 0 {
		return host
	}
	return fmt.Sprintf("%s:%d", host, *port)
}

// pendingText lists the values that RDS has accepted and not yet applied.
func pendingText[T any](pending *T) string {
	if pending == nil {
		return ""
	}
	text, _ := json.Marshal(pending) // It came from JSON.
	return strings.NewReplacer(`"`, "", ":", ": ", ",", ", ").Replace(string(text[1 : len(text)-1]))
}

func clusterFacts(s clusterStatus) []kind.Fact {
	facts := []kind.Fact{
		{Label: "Status", Value: s.Status},
		{Label: "Version", Value: s.EngineVersion},
		{Label: "Queued", Value: pendingText(s.PendingModifiedValues)},
		{Label: "Endpoint", Value: withPort(s.Endpoint, s.Port)},
		{Label: "Reader endpoint", Value: withPort(s.ReaderEndpoint, s.Port)},
		{Label: "Global database", Value: s.GlobalClusterIdentifier},
		{Label: "Replicates", Value: s.ReplicationSourceIdentifier},
	}
	for _, m := range s.DBClusterMembers {
		fact := kind.Fact{Label: "Reader", Value: fmt.Sprintf("%s, promotion tier %d", m.DBInstanceIdentifier, tierOf(m.PromotionTier))}
		if value(m.IsClusterWriter) {
			fact.Label = "Writer"
		}
		if m.DBClusterParameterGroupStatus == pendingReboot {
			fact.Value += ", parameters wait for a restart"
		}
		facts = append(facts, fact)
	}
	return facts
}

func instanceFacts(s instanceStatus) []kind.Fact {
	pending, at := value(s.PendingModifiedValues), value(s.Endpoint)
	pending.MasterUserPassword = ""
	return []kind.Fact{
		{Label: "Status", Value: s.DBInstanceStatus},
		{Label: "Class", Value: s.DBInstanceClass},
		{Label: "Version", Value: s.EngineVersion},
		{Label: "Queued", Value: pendingText(nonEmpty(&pending))},
		{Label: "Endpoint", Value: withPort(at.Address, at.Port)},
		{Label: "Cluster", Value: s.DBClusterIdentifier},
		{Label: "Replicates", Value: s.ReadReplicaSourceDBInstanceIdentifier},
	}
}

func globalFacts(s globalStatus) []kind.Fact {
	facts := []kind.Fact{{Label: "Status", Value: s.Status}, {Label: "Version", Value: s.EngineVersion}, {Label: "Endpoint", Value: s.Endpoint}}
	for _, member := range clustersOf(s) {
		fact := kind.Fact{Label: "Secondary", Value: describeCluster(member)}
		if clusterNamed(member).At.Region == s.PrimaryRegion {
			fact.Label = "Primary"
		}
		facts = append(facts, fact)
	}
	return facts
}

func snapshotFacts(s snapshotStatus) []kind.Fact {
	return []kind.Fact{
		{Label: "Status", Value: s.Status},
		{Label: "Cluster", Value: s.DBClusterIdentifier},
		{Label: "Taken", Value: s.SnapshotCreateTime},
		{Label: "Version", Value: s.EngineVersion},
	}
}
