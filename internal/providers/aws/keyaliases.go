package aws

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// AliasPrefix starts the name of a KMS alias.
	AliasPrefix = "alias/"
	// aliasMemory is how long an alias is taken to lead where it did, or to be unreadable.
	aliasMemory = 10 * time.Minute
)

// The KMS kinds that others lead to.
var (
	ToKey   = Target{schema.GroupKind{Group: "kms.aws.crossplane.io", Kind: "Key"}, "kms", "key/"}
	toAlias = schema.GroupKind{Group: "kms.aws.crossplane.io", Kind: "Alias"}
)

// IsKeyAlias reports whether a KMS key is named by an alias or an alias's ARN.
func IsKeyAlias(name string) bool {
	return strings.HasPrefix(name, AliasPrefix) || strings.Contains(name, ":"+AliasPrefix)
}

// SameKey reports whether two ids or ARNs name one KMS key.
func SameKey(a, b string) bool {
	return a == b || strings.HasSuffix(a, ":key/"+b) || strings.HasSuffix(b, ":key/"+a)
}

// KeyField is a field of a spec that names a KMS key, with the key that the resource has.
type KeyField struct {
	Path       string
	Want, Have *string
}

// AliasesIn is a Definition.Awaits for the fields that name a key by an alias.
func AliasesIn(fields ...KeyField) (aliases []kind.Tie) {
	for _, f := range fields {
		if name, is := strings.CutPrefix(sdk.ToString(f.Want), AliasPrefix); is && !strings.HasPrefix(name, "aws/") {
			aliases = append(aliases, kind.Tie{Field: f.Path, Kind: toAlias, ID: name})
		}
	}
	return aliases
}

// AliasedKeys returns, for a permission, the keys that fields name by an alias. Unlike
// KMSKeys it includes those that AWS manages, since reading one takes an IAM policy.
func AliasedKeys(at kind.Location, fields ...KeyField) (all []kind.Resource) {
	for _, f := range fields {
		where, name := at, sdk.ToString(f.Want)
		if parsed, err := arn.Parse(name); err == nil {
			where, name = kind.Location{Account: parsed.AccountID, Region: parsed.Region}, parsed.Resource
		}
		if IsKeyAlias(name) {
			all = append(all, keyWithAlias(where, name))
		}
	}
	return all
}

// keyWithAlias uses a condition, since a policy cannot name a key by the ARN of its alias.
func keyWithAlias(at kind.Location, alias string) kind.Resource {
	return kind.Resource{
		Name: ARN(at, "kms", "key/"+kind.AnyText),
		Only: kind.Condition{Operator: "ForAnyValue:StringEquals", Key: "kms:ResourceAliases", Value: alias},
	}
}

// KeyAliases follows KMS aliases, and remembers the answers for all resources of a session.
type KeyAliases struct {
	api *kms.Client

	// mu is held during a call, so that many resources with one alias make one.
	mu      sync.Mutex
	answers map[string]aliasAnswer
}

type aliasAnswer struct {
	// key is an ARN, or empty if the alias does not exist.
	key string
	// unreadable is why KMS cannot be asked.
	unreadable error
	at         time.Time
}

// KeyAliases returns the session's own.
func (s *Session) KeyAliases() *KeyAliases {
	return Client(s, func(cfg sdk.Config, _ ...func(*kms.Options)) *KeyAliases {
		return &KeyAliases{api: kms.NewFromConfig(cfg), answers: map[string]aliasAnswer{}}
	})
}

// Verify is a kind.Verifier for the fields that name a key by an alias. An identity
// that may not read KMS, or a network that does not reach it, leads only to a notice.
func (k *KeyAliases) Verify(ctx context.Context, fields ...KeyField) (v kind.Verification, err error) {
	for _, f := range fields {
		alias, have := sdk.ToString(f.Want), sdk.ToString(f.Have)
		if !IsKeyAlias(alias) || have == "" || IsKeyAlias(have) {
			continue
		}
		switch answer, err := k.follow(ctx, alias, have); {
		case err != nil:
			return v, Wrap(err, "%s: find the key of %s", f.Path, alias)
		case answer.unreadable != nil:
			v.Notices = append(v.Notices, fmt.Sprintf("%s is not checked, so %s may name another key than %s: allow kms:DescribeKey, or give that ARN (%v)",
				f.Path, alias, have, answer.unreadable))
		case answer.key == "":
			v.Differ, v.Notices = append(v.Differ, f.Path), append(v.Notices, fmt.Sprintf("%s: %s does not exist", f.Path, alias))
		case !SameKey(answer.key, have):
			v.Differ, v.Notices = append(v.Differ, f.Path), append(v.Notices, fmt.Sprintf("%s: %s names the key %s", f.Path, alias, answer.key))
		}
	}
	return v, nil
}

// follow lets a remembered answer confirm the expected key, but never contradict it.
func (k *KeyAliases) follow(ctx context.Context, alias, expected string) (aliasAnswer, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if last := k.answers[alias]; time.Since(last.at) < aliasMemory && (last.unreadable != nil || SameKey(last.key, expected)) {
		return last, nil
	}
	answer := aliasAnswer{at: time.Now()}
	switch out, err := k.api.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &alias}); {
	case err == nil:
		answer.key = sdk.ToString(out.KeyMetadata.Arn)
	case HasCode(err, "NotFoundException"):
	case ctx.Err() == nil && (unreachable(err) || !kind.ClassOf(Classify(err)).Transient()):
		answer.unreadable = Classify(err)
	default:
		return answer, err
	}
	k.answers[alias] = answer
	return answer, nil
}
