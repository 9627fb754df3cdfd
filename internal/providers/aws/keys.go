package aws

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Keys are an access key, and the default region that was written beside it.
type Keys struct {
	ID           string
	Secret       kind.Secret
	SessionToken kind.Secret
	Region       string
}

// PlaceholderKeys sign requests to an emulator that accepts any key.
func PlaceholderKeys() *Keys { return &Keys{ID: "trimtab", Secret: "trimtab"} }

// ParseKeys reads the default profile of a credentials file. Settings that would
// read a file, call a URL or run a command are refused, never followed.
func ParseKeys(text kind.Secret) (*Keys, error) {
	const form = "give a [default] section with aws_access_key_id and aws_secret_access_key"
	file, err := ini.LoadSources(ini.LoadOptions{Insensitive: true, SpaceBeforeInlineComment: true}, []byte(text))
	if err != nil {
		// The parser's message quotes the line, which may be the secret.
		return nil, errors.New("not an AWS credentials file: " + form)
	}
	profile := map[string]string{}
	for _, section := range file.Sections() {
		if strings.EqualFold(section.Name(), "default") {
			maps.Copy(profile, section.KeysHash())
		}
	}
	for _, name := range []string{
		"credential_process", "credential_source", "source_profile", "role_arn", "web_identity_token_file",
		"sso_session", "sso_start_url", "login_session", "ca_bundle", "endpoint_url", "services",
	} {
		if profile[name] != "" {
			return nil, fmt.Errorf("%s is not allowed in credentials: give only keys, and set roles and endpoints in the config's spec", name)
		}
	}
	keys := &Keys{
		ID:           profile["aws_access_key_id"],
		Secret:       kind.Secret(profile["aws_secret_access_key"]),
		SessionToken: kind.Secret(profile["aws_session_token"]),
		Region:       profile["region"],
	}
	if keys.ID == "" || keys.Secret == "" {
		return nil, errors.New("no access key found: " + form)
	}
	return keys, nil
}
