package rds

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	maxIdentifier = 63
	maxGroupName  = 255
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z](-?[A-Za-z0-9])*$`)
	// keyText also matches the placeholder of a reference, which has spaces and parentheses.
	keyText         = regexp.MustCompile(`^[\w:/ ()-]*$`)
	keyARN          = regexp.MustCompile(`^arn:[\w-]+:kms:[^:]*:[^:]*:(key|alias)/.`)
	subnetGroupName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._ -]*$`)
)

func illegalName(noun aws.Noun, id, rule string) error {
	return kind.Invalid.Errorf("%q cannot name a %s: use %s; rename the object or set the annotation crossplane.io/external-name", id, noun, rule)
}

func checkIdentifier(noun aws.Noun, id string, longest int) error {
	if len(id) > longest || !identifier.MatchString(id) {
		return illegalName(noun, id, fmt.Sprintf("up to %d letters, digits and single hyphens, with a letter first and no hyphen last", longest))
	}
	return nil
}

// checkKey refuses only what is sure to be no KMS key's id, ARN or alias.
func checkKey(path string, key *string) error {
	text := value(key)
	if err := aws.CheckExpanded(path, text); err != nil {
		return err
	}
	otherARN := strings.HasPrefix(text, "arn:") && !keyARN.MatchString(text)
	if otherARN || !keyText.MatchString(text) {
		return kind.Invalid.Errorf("%s: %q is no KMS key: give the key's id, its ARN, or an alias such as alias/orders", path, text)
	}
	return nil
}

func checkPassword(engine string, password kind.Secret) error {
	const shortest = 8
	longest := 41
	if isPostgres(engine) {
		longest = 99
	}
	text := string(password)
	switch {
	case strings.TrimRight(text, "\r\n") != text:
		return errors.New("the password ends in a line break: write the Secret with stringData or echo -n")
	case strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`/"@'`, r) }):
		return errors.New(`RDS takes a password of printable ASCII, without spaces or any of / " @ '`)
	case len(text) < shortest || len(text) > longest:
		return fmt.Errorf("RDS takes a password of %d to %d characters for %s", shortest, longest, engine)
	}
	return nil
}
