package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/trimtab-cloud/trimtab/internal/apply"
)

// say writes a line of progress.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.errOut, printable(fmt.Sprintf(format, args...)))
}

// result writes a line of the command's result. If that fails, the command exits with 1.
func (a *app) result(format string, args ...any) {
	_, _ = fmt.Fprintln(a.out, printable(fmt.Sprintf(format, args...)))
}

// printable spells out what a terminal would obey or hide: control characters
// and direction overrides. It keeps newlines and tabs.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// oneLine is printable for text from a user or a cloud that must not pass for
// further lines or cells of ours.
func oneLine(s string) string { return printable(apply.OneLine(s)) }

// shellQuote makes s one word in any POSIX shell.
func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func count(n int, noun string) string { return apply.Count(n, noun) }

func isTerminal[Stream any](stream Stream) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
