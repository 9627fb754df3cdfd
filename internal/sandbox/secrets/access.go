package secrets

import (
	"cmp"
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Checks is Secrets Manager's sim.Guard function.
func (s *Service) Checks(c sim.Call) []sim.Check {
	var in input
	_ = json.Unmarshal([]byte(c.Body), &in) // Run reports a malformed body.
	action, name := "secretsmanager:"+c.Operation, cmp.Or(in.SecretID, in.Name)
	if name == "" {
		return sim.Checks(action, "*")
	}
	// A name that no secret has is checked with a suffix like any other's.
	sec := cmp.Or(s.find(c.Caller, name), s.newSecret(c.Caller, name))
	checks, key := sim.Checks(action, sec.ARN), aws.ToString(cmp.Or(in.KmsKeyID, sec.KmsKeyID))
	switch c.Operation {
	case "GetSecretValue":
		checks = append(checks, c.KeyChecks(key, "secretsmanager", "Decrypt")...)
	case "CreateSecret", "PutSecretValue", "UpdateSecret":
		checks = append(checks, c.KeyChecks(key, "secretsmanager", "GenerateDataKey", "Decrypt")...)
	}
	if c.Operation == "CreateSecret" && len(in.Tags) > 0 {
		checks = append(checks, sim.Checks("secretsmanager:TagResource", sec.ARN)...)
	}
	return checks
}
