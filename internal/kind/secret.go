package kind

import (
	"fmt"
	"io"
)

// Redacted stands for a secret value in any output.
const Redacted = "(sensitive)"

// Secret is a value that prints and marshals as Redacted. Convert it to a
// string where it has to be sent.
type Secret string

// Format implements fmt.Formatter for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Redacted) }

// MarshalText keeps the value out of JSON and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(Redacted), nil }

// Details are connection details, by Secret key.
type Details map[string]Secret

// PasswordUnset is the PasswordID in the mark of a resource that was restored and has yet to get its password.
const PasswordUnset = "unset"
