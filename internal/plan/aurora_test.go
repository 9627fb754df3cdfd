package plan_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

func TestSharingAClusterUnderTheDefaultKeyDrawsAWarning(t *testing.T) {
	t.Parallel()
	const warning = "another account cannot clone"
	a := newAccount(t)
	for _, name := range []string{"quickstart", "share"} {
		ownKey := regexp.MustCompile(`kmsKeyIDRef:\s+name: \w+`).FindString(example(t, name))
		for encryption, warns := range map[string]bool{
			ownKey: false, "storageEncrypted: false": false, "kmsKeyID: alias/shared": false,
			"": true, "storageEncrypted: true": true, "kmsKeyID: alias/aws/rds": true,
		} {
			text := a.plan(t, strings.Replace(example(t, name), ownKey, encryption, 1)).Text(false)
			if strings.Contains(text, warning) != warns {
				t.Errorf("%s with %q:\n%s", name, encryption, text)
			}
		}
	}
}

func TestRetiredVersionIsBlockedAndNoExampleHasOne(t *testing.T) {
	t.Parallel()
	cloud, err := sandbox.New(sandbox.Options{Awkward: true})
	must(t, err)
	t.Cleanup(func() { must(t, cloud.Close()) })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	a := account{cloud, url}
	if p := a.plan(t, example(t, "aurora")); p.Summary[plan.Create] != len(p.Steps) {
		t.Error(p.Text(false))
	}
	p := a.plan(t, cluster("old", "", `autogeneratePassword: true, engineVersion: "15.4"`))
	if p.Summary[plan.Blocked] != 1 || !strings.Contains(p.Text(false), "has been retired") {
		t.Error(p.Text(false))
	}
}
