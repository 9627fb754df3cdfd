package aws

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestKeysAreReadAsUsersSaveThem(t *testing.T) {
	for name, text := range map[string]kind.Secret{
		"plain":         "[default]\naws_access_key_id = AKIA1\naws_secret_access_key = a/b+c=\n",
		"BOM and CRLF":  "\ufeff[default]\r\naws_access_key_id=AKIA1\r\naws_secret_access_key=a/b+c=\r\n",
		"capitals":      "[DEFAULT]\nAWS_ACCESS_KEY_ID=AKIA1\nAWS_SECRET_ACCESS_KEY=a/b+c=",
		"no section":    "aws_access_key_id = \"AKIA1\"\naws_secret_access_key = a/b+c= # rotated\n",
		"more profiles": "[other]\ncredential_process = x\n; ours\n[default]\naws_access_key_id = AKIA1\naws_secret_access_key = a/b+c=\n",
	} {
		if got, err := ParseKeys(text); err != nil || *got != (Keys{ID: "AKIA1", Secret: "a/b+c="}) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadKeysAreRefusedWithoutQuotingThem(t *testing.T) {
	const good = "[default]\naws_access_key_id = AKIA1\naws_secret_access_key = hunter2\n"
	for text, want := range map[kind.Secret]string{
		"hunter2": "not an AWS credentials file",
		"[prod]\naws_access_key_id = AKIA1\naws_secret_access_key = hunter2": "give a [default] section",
		good + "credential_process = echo hunter2":                           "credential_process is not allowed",
		good + "web_identity_token_file = hunter2":                           "web_identity_token_file is not allowed",
		good + "endpoint_url = hunter2":                                      "endpoint_url is not allowed",
	} {
		if _, err := ParseKeys(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
