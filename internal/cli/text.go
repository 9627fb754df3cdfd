package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// say writes a line of progress.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.errOut, printable(fmt.Sprintf(format, args...)))
}

// result writes a line of the command's result.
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
func oneLine(s string) string { return printable(strings.Join(strings.Fields(s), " ")) }

// shellQuote makes s one word in any POSIX shell.
func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

func isTerminal[Stream any](stream Stream) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// confirm returns nil only if the user passed --yes or answers yes.
func (a *app) confirm(ctx context.Context, question string, yes bool) error {
	if yes {
		return nil
	}
	if !isTerminal(a.in) {
		return errors.New("nothing was deleted: there is no terminal to ask on, so pass --yes")
	}
	_, _ = fmt.Fprintf(a.errOut, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() { // A read cannot be interrupted: after Ctrl-C it ends with the process.
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errors.New("nothing was deleted")
		}
		return nil
	}
}
