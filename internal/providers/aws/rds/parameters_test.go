package rds

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestParametersThatDependOnEachOtherGoInOneCall(t *testing.T) {
	setting := func(name, value string) v1alpha1.Parameter {
		return v1alpha1.Parameter{ParameterName: name, ParameterValue: value, ApplyMethod: pendingReboot}
	}
	var others []v1alpha1.Parameter
	for i := range parametersPerWrite {
		others = append(others, setting(fmt.Sprint("other", i), "1"))
	}
	// Each of the first is refused without its partners among the last.
	first := []v1alpha1.Parameter{setting("collation_server", "latin1_bin"), setting("gtid-mode", "ON"), setting("aurora_enhanced_binlog", "1")}
	last := []v1alpha1.Parameter{
		setting("character_set_server", "latin1"), setting("enforce_gtid_consistency", "ON"), setting("binlog_backup", "0"), setting("binlog_replication_globaldb", "0"),
	}
	s, cloud := newSession(t)
	groups := NewClusterParameterGroupClient(s)
	r := kind.Request[groupSpec]{ID: "tuned", Want: groupSpec{Description: "settings", DBParameterGroupFamily: new("aurora-mysql8.0"), Parameters: slices.Concat(first, others, last)}}
	must(groups.Create(t.Context(), r))
	have := must(groups.Get(t.Context(), r.ID, groupSpec{}))
	equal(t, "set", len(have.Have.Parameters), len(r.Want.Parameters))
	equal(t, "calls", cloud.Calls("ModifyDBClusterParameterGroup"), 2)

	must(groups.Update(t.Context(), r, have, kind.Delta[groupSpec]{Remove: groupSpec{Parameters: slices.Concat(last, others, first)}}))
	equal(t, "left", len(must(groups.Get(t.Context(), r.ID, groupSpec{})).Have.Parameters), 0)
}

func TestOnlyABooleanParameterHasSeveralSpellings(t *testing.T) {
	for _, c := range []struct{ dataType, have, want, reads string }{
		{"boolean", "1", "ON", "ON"},
		{"boolean", "0", "false", "false"},
		{"boolean", "0", "ON", "0"},
		{"string", "1", "ON", "1"},
		{"integer", "0", "off", "0"},
	} {
		row := types.Parameter{ParameterName: new("p"), ParameterValue: &c.have, DataType: &c.dataType}
		equal(t, fmt.Sprint(c), parameterValue(row, []v1alpha1.Parameter{{ParameterName: "p", ParameterValue: c.want}}), c.reads)
	}
}
