package document

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

func TestWhomAPolicyAdmits(t *testing.T) {
	const (
		account = `{"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}, "Action": "kms:*", "Resource": "*"}`
		anyone  = `"Principal": "*", "Action": "kms:*", "Resource": "*"`
	)
	with := func(old, text string) string { return strings.Replace(account, old, text, 1) }
	denied := func(rest string) string { return "[" + account + `, {"Effect": "Deny", ` + rest + "}]" }
	request := Request{
		Caller: arn.ARN{Partition: "aws", Service: "sts", AccountID: "111122223333", Resource: "assumed-role/deployer/session"},
		Action: "kms:PutKeyPolicy", Resource: "arn:aws:kms:us-east-1:111122223333:key/1",
	}
	for name, c := range map[string]struct {
		statements string
		want       Answer
	}{
		"the account":              {account, Yes},
		"the role, with its path":  {with(":root", ":role/ci/deployer"), Yes},
		"the action in other case": {with("kms:*", "KMS:put*"), Yes},
		"a denial of others":       {denied(anyone + `, "Condition": {"StringNotEquals": {"kms:CallerAccount": "111122223333"}}`), Yes},

		"another account":        {with("111122223333", "444455556666"), No},
		"another role":           {with(":root", ":role/admin"), No},
		"a service":              {with(`"AWS": "arn:aws:iam::111122223333:root"`, `"Service": "rds.amazonaws.com"`), No},
		"other actions":          {with("kms:*", "kms:Get*"), No},
		"all but the action":     {with(`"Action": "kms:*"`, `"NotAction": "kms:Put*"`), No},
		"another key":            {with(`"Resource": "*"`, `"Resource": "arn:aws:kms:*:*:key/2"`), No},
		"no resource":            {with(`, "Resource": "*"`, ""), No},
		"only through a service": {with(`"Effect"`, `"Condition": {"StringEquals": {"kms:ViaService": "rds.us-east-1.amazonaws.com"}}, "Effect"`), No},
		"a denial of everyone":   {denied(anyone), No},

		"a denial by address": {denied(anyone + `, "Condition": {"NotIpAddress": {"aws:SourceIp": "192.0.2.0/24"}}`), Maybe},
	} {
		if got, err := Admits(policyOf(c.statements), request); err != nil || got != c.want {
			t.Errorf("%s: got %d and %v, want %d", name, got, err, c.want)
		}
	}
}
