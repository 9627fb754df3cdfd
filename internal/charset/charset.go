// Package charset turns the bytes of users' files into text.
package charset

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns r as UTF-8. It obeys and drops a byte order mark, since
// Windows editors add one and PowerShell writes UTF-16. Input without one passes unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
