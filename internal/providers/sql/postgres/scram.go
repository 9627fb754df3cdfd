package postgres

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/norm"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// checkPreparation refuses a password that libpq and other clients would each hash in another form.
func checkPreparation(password kind.Secret) error {
	text := string(password)
	invisible := func(r rune) bool {
		return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	}
	if norm.NFKC.String(text) != norm.NFC.String(text) || strings.ContainsFunc(text, invisible) {
		return errors.New("the password holds a character that clients read in different ways, such as a superscript, a ligature or an invisible one: choose another")
	}
	return nil
}

// scramVerifier is what the server stores of a password, by RFC 5802 and 7677. So no password reaches its log.
func scramVerifier(password kind.Secret) (string, error) {
	const iterations = 4096
	prepared, err := precis.OpaqueString.String(string(password))
	if err != nil {
		prepared = string(password) // As clients do with one that cannot be prepared.
	}
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // It never fails.
	salted, err := pbkdf2.Key(sha256.New, prepared, salt, iterations, sha256.Size)
	keyed := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	stored, text := sha256.Sum256(keyed("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, text(salt), text(stored[:]), text(keyed("Server Key"))), err
}
