package sim

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Check is one question that a service puts to its cloud's access control before it carries out a call.
type Check struct {
	Action, Resource string
	// Context holds the request's condition keys, in lower case.
	Context map[string]string
	// Refusal is the answer if the caller may not, where that is not the usual denial.
	Refusal *Refusal
}

// Checks returns the check of one action on each of some resources.
func Checks(action string, resources ...string) []Check {
	checks := make([]Check, len(resources))
	for i, resource := range resources {
		checks[i] = Check{Action: action, Resource: resource}
	}
	return checks
}

// Guard is one service's access control. Its functions run inside Do.
type Guard struct {
	// Checks lists what the real service checks for a call, dependent actions included.
	Checks func(Call) []Check
	// Refused returns the first of a call's checks that its caller fails, or nil.
	Refused func(Call) *Check
}

// Guard sets the access control of a service. Call it before serving.
func (w *World) Guard(service string, g Guard) { w.guards[service] = g }

// Enforce says whether calls depend on their callers' permissions. In the awkward mode they do from the start.
func (w *World) Enforce(on bool) { w.enforcing.Store(on) }

// authorize notes a call's checks in it, and says why the call is refused, if it is. It runs inside Do.
func (w *World) authorize(c *Call) *Refusal {
	guard, guarded := w.guards[c.Service]
	if !guarded || !w.enforcing.Load() {
		return nil
	}
	c.Checks = guard.Checks(*c)
	c.Refused = guard.Refused(*c)
	switch failed := c.Refused; {
	case failed == nil:
		return nil
	case failed.Refusal != nil:
		return failed.Refusal
	default:
		return &Refusal{Failure: Deny, Message: fmt.Sprintf("User: %s is not authorized to perform: %s on resource: %s", c.ARN, failed.Action, failed.Resource)}
	}
}

// KeyChecks returns the checks of some KMS actions on the key with an id, an alias or the ARN of
// either, as the service via makes them. The policy of a key that AWS manages lets its account use it.
func (c Caller) KeyChecks(key, via string, actions ...string) (checks []Check) {
	name, prefix := key, c.RegionalARN("kms", "")
	if i := strings.LastIndex(key, ":"); i >= 0 {
		name, prefix = key[i+1:], key[:i+1]
	}
	context := map[string]string{"kms:viaservice": via + "." + c.Region + ".amazonaws.com"}
	switch {
	case key == "" || strings.HasPrefix(name, "alias/aws/"):
		return nil
	case strings.HasPrefix(name, "alias/"):
		// KMS need not hold the alias, so its key gets a made-up id.
		context["kms:resourcealiases"], name = name, fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:32]
	}
	for _, action := range actions {
		checks = append(checks, Check{Action: "kms:" + action, Resource: prefix + "key/" + strings.TrimPrefix(name, "key/"), Context: context})
	}
	return checks
}
