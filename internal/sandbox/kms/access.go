package kms

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// admits puts a call to the key's own policy. That counts in every mode, since the lockout check rests on it.
func (s *Service) admits(c sim.Caller, k *key, operation string, more map[string]string) bool {
	context := map[string]string{"kms:calleraccount": c.Account}
	maps.Copy(context, more)
	return s.policies.Admits(c, k.Policy, sim.Check{Action: "kms:" + operation, Resource: k.arn(), Context: context})
}

// Checks is KMS's sim.Guard function. It asks IAM also where the key's policy names the caller itself.
func (s *Service) Checks(c sim.Call) []sim.Check {
	var in input
	_ = json.Unmarshal([]byte(c.Body), &in) // Run reports a malformed body.
	action, anyKey := "kms:"+c.Operation, c.RegionalARN("kms", "key/*")
	switch c.Operation {
	case "ListKeys", "ListAliases":
		return sim.Checks(action, "*")
	case "CreateKey":
		checks := sim.Checks(action, "*")
		if len(in.Tags) > 0 {
			checks = append(checks, sim.Checks("kms:TagResource", anyKey)...)
		}
		return checks
	case "CreateAlias", "UpdateAlias", "DeleteAlias":
		checks := sim.Checks(action, c.RegionalARN("kms", in.AliasName))
		for _, name := range []string{in.AliasName, in.TargetKeyID} {
			if k := s.find(c.Caller, name); k != nil {
				checks = append(checks, sim.Checks(action, k.arn())...)
			}
		}
		return checks
	}
	sealedWith, _, _ := bytes.Cut(in.CiphertextBlob, []byte(afterARN))
	name := cmp.Or(in.KeyID, string(sealedWith))
	check := sim.Check{Action: action, Resource: anyKey}
	if _, rest := locate(c.Caller, name); strings.HasPrefix(rest, aliasPrefix) {
		check.Context = map[string]string{"kms:resourcealiases": rest}
	} else if rest != "" {
		check.Resource = c.RegionalARN("kms", "key/"+rest)
	}
	if k := s.find(c.Caller, name); k != nil {
		check.Resource = k.arn()
	}
	return []sim.Check{check}
}

// Lend is how another service takes up a key on a caller's behalf. It returns the key's
// ARN, or "" for a key that is taken on trust. Call it inside World.Do.
//
// A key that KMS never issued is trusted, so that manifests for real accounts work. In the
// awkward mode that ends once the account has made a key in the region.
func (s *Service) Lend(c sim.Caller, name, service string) (keyARN string, lent bool) {
	if s.row(c, name) == nil {
		strict := s.world.Awkward() && len(s.keys.IDs(c.Scope())) > 0
		return "", !strict || strings.Contains(name, awsAliases)
	}
	k := s.find(c, name)
	through := map[string]string{"kms:viaservice": service + "." + c.Region + ".amazonaws.com", "kms:grantisforawsresource": "true"}
	if k == nil || k.State != enabled || k.Spec != symmetric || !s.admits(c, k, "DescribeKey", through) || !s.admits(c, k, "CreateGrant", through) {
		return "", false
	}
	return k.arn(), true
}

// Withholds reports whether KMS has issued a key, and it is disabled or deleted. Call it inside World.Do.
func (s *Service) Withholds(c sim.Caller, keyARN string) bool {
	k := s.row(c, keyARN)
	return k != nil && k.State != enabled
}

// assumedKey stands for the key behind an alias that was taken on trust.
func (s *Service) assumedKey(c sim.Caller, name string) *key {
	if _, rest := locate(c, name); !strings.HasPrefix(rest, aliasPrefix) || s.row(c, name) != nil {
		return nil
	}
	owner, id := locate(c, s.Assumed(c, name))
	if id == "" {
		return nil
	}
	return &key{Owner: owner, ID: id, State: enabled, Spec: symmetric, Usage: forEncrypting, Origin: ownMaterial}
}
