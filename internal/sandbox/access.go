package sandbox

import (
	"github.com/trimtab-cloud/trimtab/internal/sandbox/autoscaling"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/ram"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/tagging"
)

// guard tells the world what each service checks, and who decides.
func (c *Cloud) guard() {
	for service, checks := range map[string]func(sim.Call) []sim.Check{
		"iam": c.IAM.Checks, "sts": c.IAM.SessionChecks, "rds": c.RDS.Checks, "ram": ram.Checks, "secretsmanager": c.Secrets.Checks,
		"kms": c.KMS.Checks, "ec2": c.EC2.Checks, autoscaling.SigningName: c.Scaling.Checks, tagging.SigningName: tagging.Checks,
	} {
		c.Guard(service, sim.Guard{Checks: checks, Refused: c.IAM.Refused})
	}
	for _, api := range []string{"compute", "servicenetworking", "sqladmin", "cloudresourcemanager", "iamcredentials"} {
		c.Guard(api, sim.Guard{Checks: c.Google.Checks, Refused: c.Google.Refused})
	}
	c.Enforce(c.Awkward())
}
