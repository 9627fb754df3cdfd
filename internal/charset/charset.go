// Package charset turns the bytes of users' files into text.
package charset

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns r as UTF-8. It obeys and drops a byte order mark, since
// Windows editors add one and PowerShell writes UTF-16. Input without one passes unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// String is NewReader for bytes that are in memory.
func String(raw string) string {
	text, _ := io.ReadAll(NewReader(strings.NewReader(raw))) // The decoders replace what is invalid, and never fail.
	return string(text)
}
