package rds

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
)

// parametersPerWrite is RDS's limit for one call.
const parametersPerWrite = 20

// checkedWith names a parameter's set, among those that RDS checks against each other in
// every call. Any other parameter is a set by itself. AWS's CloudFormation providers list them.
func checkedWith(name string) string {
	switch name = strings.ToLower(name); name {
	case "collation_server":
		return "character_set_server"
	case "enforce_gtid_consistency":
		return "gtid-mode"
	case "rds.accepted_password_auth_method":
		return "password_encryption"
	case "ssl_max_protocol_version":
		return "ssl_min_protocol_version"
	case "rds.change_data_capture_streaming":
		return "binlog_format"
	case "binlog_backup", "binlog_replication_globaldb":
		return "aurora_enhanced_binlog"
	}
	return name
}

// batches divides parameters among calls, and never divides a set.
func batches(parameters []v1alpha1.Parameter) (calls [][]types.Parameter) {
	var order []string
	sets := map[string][]types.Parameter{}
	for _, p := range parameters {
		set := checkedWith(p.ParameterName)
		if sets[set] == nil {
			order = append(order, set)
		}
		sets[set] = append(sets[set], types.Parameter{ParameterName: &p.ParameterName, ParameterValue: &p.ParameterValue, ApplyMethod: types.ApplyMethod(p.ApplyMethod)})
	}
	for _, set := range order {
		if len(calls) == 0 || len(calls[len(calls)-1])+len(sets[set]) > parametersPerWrite {
			calls = append(calls, nil)
		}
		calls[len(calls)-1] = append(calls[len(calls)-1], sets[set]...)
	}
	return calls
}

// parameterValue is a row's value, in the wanted spelling if that means the same.
// RDS answers 1 or 0 for a boolean, however it was written.
func parameterValue(row types.Parameter, wanted []v1alpha1.Parameter) string {
	have := value(row.ParameterValue)
	if !strings.EqualFold(value(row.DataType), "boolean") {
		return have
	}
	i := slices.IndexFunc(wanted, func(p v1alpha1.Parameter) bool { return p.ParameterName == value(row.ParameterName) })
	if i >= 0 && spellBoolean(wanted[i].ParameterValue) == spellBoolean(have) {
		return wanted[i].ParameterValue
	}
	return have
}

// spellBoolean leaves any other text, such as a formula, as it is.
func spellBoolean(text string) string {
	switch strings.ToLower(text) {
	case "on", "true", "yes":
		return "1"
	case "off", "false", "no":
		return "0"
	}
	return text
}
