package kms

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// call is an operation at work on a copy of its key.
type call struct {
	*Service
	request *sim.Request
	in      *input
	key     *key
	out     *output
}

// keyOperation is an operation on one key.
type keyOperation struct {
	run func(call) error
	// states are those in which the key takes it, by the guide's table of key states. Nil means all.
	states                []string
	byAlias, crossAccount bool
}

var (
	usable      = []string{enabled}
	switchable  = []string{enabled, disabled}
	notDeleting = []string{enabled, disabled, pendingImport}
)

var keyOperations = map[string]keyOperation{
	"DescribeKey":          {run: call.describe, byAlias: true, crossAccount: true},
	"UpdateKeyDescription": {run: call.setDescription, states: notDeleting},
	"EnableKey":            {run: call.switchKey, states: switchable},
	"DisableKey":           {run: call.switchKey, states: switchable},
	"GetKeyPolicy":         {run: call.getPolicy},
	"PutKeyPolicy":         {run: call.putPolicy},
	"GetKeyRotationStatus": {run: call.getRotation, crossAccount: true},
	"EnableKeyRotation":    {run: call.switchRotation, states: usable},
	"DisableKeyRotation":   {run: call.switchRotation, states: usable},
	"ListResourceTags":     {run: call.listTags},
	"TagResource":          {run: call.tag, states: notDeleting},
	"UntagResource":        {run: call.untag, states: notDeleting},
	"ScheduleKeyDeletion":  {run: call.scheduleDeletion, states: notDeleting},
	"CancelKeyDeletion":    {run: call.cancelDeletion},
	"CreateGrant":          {run: call.createGrant, states: usable, crossAccount: true},
	"ListGrants":           {run: call.listGrants, crossAccount: true},
	"RevokeGrant":          {run: call.revokeGrant, crossAccount: true},
	"Encrypt":              {run: call.encrypt, states: usable, byAlias: true, crossAccount: true},
}

func (c call) describe() error {
	c.out.KeyMetadata = c.key.describe()
	return nil
}

func (c call) setDescription() error {
	if c.key.Description = aws.ToString(c.in.Description); len(c.key.Description) > maxDescription {
		return invalid("A description has at most %d characters.", maxDescription)
	}
	return nil
}

func (c call) switchKey() error {
	if c.key.State = disabled; c.request.Operation == "EnableKey" {
		c.key.State = enabled
	}
	return nil
}

func (c call) checkPolicyName() error {
	if name := c.in.PolicyName; name != "" && name != "default" {
		return refused("NotFoundException", "No such policy exists")
	}
	return nil
}

func (c call) getPolicy() error {
	c.out.Policy, c.out.PolicyName = c.key.Policy, "default"
	return c.checkPolicyName()
}

func (c call) putPolicy() (err error) {
	text := aws.ToString(c.in.Policy)
	if len(text) > maxPolicy {
		return refused("LimitExceededException", "A key policy has at most %d bytes.", maxPolicy)
	}
	if c.key.Policy, err = c.policies.ResourcePolicy(c.request.Caller, text); err != nil {
		return refused("MalformedPolicyDocumentException", "%s", sim.AsError(err, "").Message)
	}
	if !c.in.BypassPolicyLockoutSafetyCheck && !c.admits(c.request.Caller, c.key, "PutKeyPolicy", nil) {
		return refused("MalformedPolicyDocumentException", "The new key policy will not allow you to update the key policy in the future.")
	}
	return c.checkPolicyName()
}

func (c call) getRotation() error {
	if c.key.Origin != ownMaterial {
		return c.cannotRotate()
	}
	if c.key.State != pendingDeletion {
		c.out.RotationPeriodInDays = c.key.RotationDays
	}
	c.out.KeyID, c.out.KeyRotationEnabled = c.key.arn(), new(c.out.RotationPeriodInDays > 0)
	return nil
}

func (c call) cannotRotate() error {
	return refused("UnsupportedOperationException", "%s has a key spec or an origin which is not valid for this operation.", c.key.arn())
}

func (c call) switchRotation() error {
	days := *cmp.Or(c.in.RotationPeriodInDays, new(365))
	switch {
	case c.key.Spec != symmetric || c.key.Origin != ownMaterial:
		return c.cannotRotate()
	case c.request.Operation == "DisableKeyRotation":
		days = 0
	case days < 90 || days > 2560:
		return invalid("RotationPeriodInDays must be from 90 to 2560.")
	}
	c.key.RotationDays = days
	return nil
}

func (c call) listTags() (err error) {
	c.out.Tags, err = page(c.request, c.in, c.out, c.key.Tags, func(t tag) string { return t.TagKey }, sim.MaxTags, sim.MaxTags)
	return err
}

func (c call) tagsWithout(keys ...string) []tag {
	return slices.DeleteFunc(slices.Clone(c.key.Tags), func(t tag) bool { return slices.Contains(keys, t.TagKey) })
}

func (c call) tag() error {
	for _, t := range c.in.Tags {
		if !sim.ValidTag(t.TagKey, t.TagValue) {
			return refused("TagException", "The tag %q is not valid.", t.TagKey)
		}
		c.key.Tags = append(c.tagsWithout(t.TagKey), t)
		slices.SortFunc(c.key.Tags, func(a, b tag) int { return strings.Compare(a.TagKey, b.TagKey) })
	}
	if len(c.key.Tags) > sim.MaxTags {
		return refused("TagException", "A key can have at most %d tags.", sim.MaxTags)
	}
	return nil
}

func (c call) untag() error {
	c.key.Tags = c.tagsWithout(c.in.TagKeys...)
	return nil
}

func (c call) scheduleDeletion() error {
	days := *cmp.Or(c.in.PendingWindowInDays, new(30))
	if days < 7 || days > 30 {
		return invalid("PendingWindowInDays must be between 7 and 30")
	}
	c.key.State, c.key.Deletion = pendingDeletion, c.world.Now().AddDate(0, 0, days)
	*c.out = output{KeyID: c.key.arn(), KeyState: pendingDeletion, DeletionDate: epoch(c.key.Deletion), PendingWindowInDays: days}
	return nil
}

func (c call) cancelDeletion() error {
	if c.key.State != pendingDeletion {
		return refused("KMSInvalidStateException", "%s is not pending deletion.", c.key.arn())
	}
	c.key.State, c.key.Deletion, c.out.KeyID = disabled, time.Time{}, c.key.arn()
	if c.key.Origin != ownMaterial {
		c.key.State = pendingImport // The sandbox cannot import material.
	}
	return nil
}

// grant is recorded and listed, and allows nothing.
type grant struct {
	GrantID                          string `json:"GrantId"`
	KeyID                            string `json:"KeyId"`
	GranteePrincipal, IssuingAccount string
	Operations                       []string
}

func (c call) createGrant() error {
	if c.in.GranteePrincipal == "" || len(c.in.Operations) == 0 {
		return invalid("A grant needs a GranteePrincipal and Operations.")
	}
	c.out.GrantID = strings.ReplaceAll(sim.UUID()+sim.UUID(), "-", "")
	c.key.Grants = append(slices.Clone(c.key.Grants), grant{c.out.GrantID, c.key.arn(), c.in.GranteePrincipal, c.request.GlobalARN("iam", "root"), c.in.Operations})
	slices.SortFunc(c.key.Grants, func(a, b grant) int { return strings.Compare(a.GrantID, b.GrantID) })
	return nil
}

func (c call) listGrants() (err error) {
	c.out.Grants, err = page(c.request, c.in, c.out, c.key.Grants, func(g grant) string { return g.GrantID }, 50, 100)
	return err
}

func (c call) revokeGrant() error {
	i := slices.IndexFunc(c.key.Grants, func(g grant) bool { return g.GrantID == c.in.GrantID })
	if i < 0 {
		return refused("NotFoundException", "Grant ID %s not found", c.in.GrantID)
	}
	c.key.Grants = slices.Delete(slices.Clone(c.key.Grants), i, i+1)
	return nil
}
