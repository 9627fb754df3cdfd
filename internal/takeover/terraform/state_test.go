package terraform

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

// block returns a resource block of a state file, with an instance for each set of attributes.
func block(address string, attributes ...string) string {
	words := strings.Split(address, " ")
	typ, name, _ := strings.Cut(words[0], ".")
	var instances []string
	for n, a := range attributes {
		key := ""
		if len(attributes) > 1 {
			key = fmt.Sprintf(`"index_key": %d, `, n)
		}
		instances = append(instances, fmt.Sprintf(`{%s"attributes": {%s}}`, key, a))
	}
	return fmt.Sprintf(`{"module": %q, "mode": "managed", "type": %q, "name": %q, "instances": [%s]}`, strings.Join(words[1:], " "), typ, name, strings.Join(instances, ", "))
}

func stateOf(blocks ...string) string {
	return "{\n\"version\": 4,\n\"resources\": [\n" + strings.Join(blocks, ",\n") + "\n]}\n"
}

func read(t *testing.T, text string) []Resource {
	t.Helper()
	resources, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return resources
}

func summary(resources []Resource) (lines []string) {
	for _, r := range resources {
		line := r.Address + ":"
		for _, t := range r.Targets {
			line += fmt.Sprintf(" %s %s in %s", t.Kind.Kind, t.ID, t.At)
		}
		lines = append(lines, strings.Join(strings.Fields(line+" "+string(r.Secret)+" "+r.Unserved), " "))
	}
	return lines
}

const orders = `"cluster_identifier": "orders", "arn": "arn:aws:rds:eu-west-1:111122223333:cluster:orders", "master_password": "swordfish"`

func TestEachResourceLandsWhereAKindHoldsIt(t *testing.T) {
	const scaled = `"resource_id": "cluster:orders", "scalable_dimension": "rds:cluster:ReadReplicaCount"`
	got := summary(read(t, stateOf(
		block(`aws_rds_cluster.this module.db["a.b[0]"]`, orders),
		block("aws_rds_cluster_role_association.s3", `"db_cluster_identifier": "orders"`, `"db_cluster_identifier": "other"`),
		block("aws_appautoscaling_target.t", scaled, `"resource_id": "service/a/b", "scalable_dimension": "ecs:service:DesiredCount"`),
		block("aws_appautoscaling_policy.p", scaled+`, "target_tracking_scaling_policy_configuration": [{"predefined_metric_specification": [{}]}]`, scaled),
		block("aws_security_group.db", `"id": "sg-1"`),
		block("aws_security_group_rule.r", `"security_group_id": "sg-1"`, `"security_group_id": "sg-2", "security_group_rule_id": "sgr-1"`, `"security_group_id": "sg-2"`),
		block("aws_iam_policy_attachment.a", `"policy_arn": "arn:p", "roles": ["r"], "users": ["u"]`, `"policy_arn": "arn:p", "roles": ["r"], "groups": ["g"]`),
		block("aws_s3_bucket.logs", `"name": {"of": "another shape"}`),
		`{"mode": "data", "type": "aws_vpc", "name": "main", "instances": [{"attributes": {"id": "vpc-1"}}]}`,
		`{"mode": "managed", "type": "aws_vpc", "name": "old", "instances": [{"deposed": "0a1b", "attributes": {"id": "vpc-2"}}]}`,
		block("google_sql_database_instance.i", `"name": "i", "project": "shop", "database_version": "POSTGRES_16", "root_password": "first"`),
		block("google_sql_user.u", `"name": "postgres", "instance": "i", "password": "second"`, `"name": "app", "instance": "i", "password": "third"`),
		block("google_service_networking_connection.c", `"network": "projects/host/global/networks/main", "service": "s.example"`),
	)))
	const at = " in 111122223333/eu-west-1"
	want := []string{
		`module.db["a.b[0]"].aws_rds_cluster.this: DBCluster orders` + at + " swordfish",
		"aws_rds_cluster_role_association.s3[0]: DBCluster orders" + at,
		`aws_rds_cluster_role_association.s3[1]: it is a part of the DBCluster "other", which is not in this state`,
		"aws_appautoscaling_target.t[0]: DBClusterAutoscaler orders" + at,
		"aws_appautoscaling_target.t[1]: it scales something other than a DB cluster",
		"aws_appautoscaling_policy.p[0]: DBClusterAutoscaler orders" + at,
		"aws_appautoscaling_policy.p[1]: a DBClusterAutoscaler holds only policies that track a predefined metric of a DB cluster",
		"aws_security_group.db: SecurityGroup sg-1" + at,
		"aws_security_group_rule.r[0]: SecurityGroup sg-1" + at,
		"aws_security_group_rule.r[1]: SecurityGroupRule sgr-1" + at,
		"aws_security_group_rule.r[2]: it stands for several rules of the group sg-2, which is not in this state: import them by their ids",
		"aws_iam_policy_attachment.a[0]: RolePolicyAttachment r/arn:p" + at + " UserPolicyAttachment u/arn:p" + at,
		"aws_iam_policy_attachment.a[1]: Trimtab attaches policies only to roles and users",
		"aws_s3_bucket.logs: " + NoKind,
		"aws_vpc.old: it has been replaced and is yet to be destroyed: apply with Terraform first",
		"google_sql_database_instance.i: CloudSQLInstance i in shop second",
		"google_sql_user.u[0]: CloudSQLInstance i in shop",
		"google_sql_user.u[1]: it is not the administrator of an instance in this state: import it as a SQL kind",
		"google_service_networking_connection.c: Connection main:s.example in host",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAStateReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := stateOf(block(`aws_rds_cluster.this module.db[0]`, orders))
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       string(wide),
		"50 MB":        strings.Replace(clean, `"version"`, `"outputs": {"a": {"value": "`+strings.Repeat("x", 50<<20)+`"}}, "version"`, 1),
		"show -json": `{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"address": "module.db[0]", "resources": [
			{"mode": "managed", "type": "aws_rds_cluster", "name": "this", "values": {` + orders + `}}]}]}}}`,
	} {
		if got, want := summary(read(t, text)), summary(read(t, clean)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestOtherFilesAreRefusedByTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		" \r\n":                     "it is empty",
		stateOf():                   "holds no resources",
		`{"format_version": "1.0"}`: "holds no resources",
		`{"serial": 1, "encrypted_data": "swordfish", "encryption_version": "v0"}`: "encrypted OpenTofu state",
		`{"format_version": "1.2", "planned_values": {}}`:                          "a plan, not a state",
		`{"version": 3, "backend": {"type": "s3"}}`:                                "which backend",
		`{"version": 3, "modules": []}`:                                            "version 3",
		`["swordfish"]`:                                                            "not a Terraform state",
		`{"name": "swordfish"}`:                                                    "not a Terraform state",
		"\npassword = swordfish":                                                   "line 2: it is not JSON",
		stateOf(block("aws_rds_cluster.a", orders))[:120]:                          "cut short",
		stateOf(block("aws_rds_cluster.a", `"master_password": ["swordfish"]`)):    "aws_rds_cluster.a: its attributes",
		stateOf(block("aws_rds_cluster.a", `"master_password": "swordfish"`)):      "does not give its id",
		stateOf(block("aws_vpc.a}\nresource", `"id": "vpc-1"`)):                    "no address",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAStatePastTheLimitIsRefused(t *testing.T) {
	if _, err := Read(endless{}); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestABlockIsRemovedOnlyIfAllItsInstancesMoved(t *testing.T) {
	resources := read(t, stateOf(
		block(`aws_vpc.main module.net["a"]`, `"id": "vpc-1"`),
		block(`aws_vpc.main module.net["b"]`, `"id": "vpc-2"`),
		block("aws_security_group_rule.r", `"security_group_rule_id": "sgr-1"`, `"security_group_id": "sg-2"`),
		block("aws_s3_bucket.logs", ""),
	))
	got := Release(resources, func(r Resource) bool { return r.Unserved == "" })
	if strings.Count(got.Blocks, "removed {") != 1 || !strings.Contains(got.Blocks, "from = module.net.aws_vpc.main\n  lifecycle {\n    destroy = false") {
		t.Errorf("got the blocks:\n%s", got.Blocks)
	}
	if !slices.Equal(got.ByHand, []string{"aws_security_group_rule.r[0]"}) {
		t.Errorf("left to `state rm`: %q", got.ByHand)
	}
}

func TestARolesPoliciesWithNoResourceAreNamed(t *testing.T) {
	role := read(t, stateOf(
		block("aws_iam_role.r", `"name": "r", "inline_policy": [{"name": "a"}, {"name": "b"}], "managed_policy_arns": ["arn:p"]`),
		block("aws_iam_role_policy.a", `"role": "r", "name": "a"`),
	))[0]
	if !strings.HasSuffix(role.Note, "rolepolicyattachment r:b r/arn:p") {
		t.Errorf("got %q", role.Note)
	}
}

func TestAnAttachmentIsNeverGuessedIntoAnAccount(t *testing.T) {
	role := func(account string) string {
		return `"name": "deploy", "arn": "arn:aws:iam::` + account + `:role/deploy"`
	}
	const attachment = `"role": "deploy", "policy_arn": "arn:p"`
	got := summary(read(t, stateOf(
		block("aws_iam_role.r", role("1"), role("2")), block("aws_iam_role_policy_attachment.a", attachment),
		block("aws_iam_role.r module.prod", role("2")), block("aws_iam_role_policy_attachment.a module.prod", attachment),
	)))
	if !strings.Contains(got[2], "state pull") || !strings.HasSuffix(got[4], "deploy/arn:p in 2") {
		t.Errorf("got %q", got)
	}
}

func TestAWriteOnlyPasswordOutdatesTheFirstOne(t *testing.T) {
	got := read(t, stateOf(
		block("google_sql_database_instance.i", `"name": "i", "database_version": "MYSQL_8_0", "root_password": "first"`),
		block("google_sql_user.u", `"name": "root", "instance": "i", "password": null`),
	))
	if got[0].Secret != "" || got[1].Note == "" {
		t.Errorf("carried %q, with the note %q", string(got[0].Secret), got[1].Note)
	}
}
