package rds

import (
	"cmp"
	"strings"
)

// spell returns a value as RDS stores it: a boolean as 1 or 0.
func (spec parameterSpec) spell(name, value string) (string, error) {
	if !spec.boolean {
		return value, nil
	}
	switch strings.ToLower(value) {
	case "1", "on", "true":
		return "1", nil
	case "0", "off", "false":
		return "0", nil
	}
	return "", invalidValue("Invalid parameter value: %s for: %s allowed values are: 0,1", value, name)
}

// checkDependencies refuses values that contradict each other. RDS checks after
// every call, so parameters that change together have to come in one.
func checkDependencies(values map[string]parameterValue) error {
	is := func(name string) string { return strings.ToLower(values[name].Value) }
	charset, collation := cmp.Or(is("character_set_server"), "utf8mb4"), is("collation_server")
	switch {
	case collation != "" && collation != charset && !strings.HasPrefix(collation, charset+"_"):
		return invalidValue("collation_server '%s' is not valid for character_set '%s'", collation, charset)
	case is("gtid-mode") == "on" && is("enforce_gtid_consistency") != "on":
		return invalidCombination("gtid-mode cannot be ON unless enforce_gtid_consistency is ON.")
	case is("aurora_enhanced_binlog") == "1" && (is("binlog_backup") != "0" || is("binlog_replication_globaldb") != "0"):
		return invalidCombination("aurora_enhanced_binlog needs binlog_backup and binlog_replication_globaldb to be 0.")
	case is("rds.accepted_password_auth_method") == "scram" && is("password_encryption") == "md5":
		return invalidCombination("rds.accepted_password_auth_method cannot be scram while password_encryption is md5.")
	}
	return nil
}
