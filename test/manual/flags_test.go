package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var (
	// invocation finds trimtab where a command can start, and its arguments up to the next command or comment.
	invocation  = regexp.MustCompile(`(?:^|[|;&(]|\bgo run \./cmd/|\brun:|^ *-) *(?:\w+=\S* +)*trimtab +([^|;&<>()#]*)`)
	quoted      = regexp.MustCompile(`'[^']*'`)
	word        = regexp.MustCompile(`^[a-z-]+$`)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z-]+) `)
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)`)
)

// TestCommandsAndFlagsExist also covers what does not run: marked blocks, CI jobs, and commands within sentences.
func TestCommandsAndFlagsExist(t *testing.T) {
	t.Parallel()
	h := helps{user: binary.NewUser(t), known: map[string]help{}}
	checked := 0
	for _, p := range handWritten(t) {
		for _, l := range p.code() {
			for _, match := range invocation.FindAllStringSubmatch(quoted.ReplaceAllString(l.text, "''"), -1) {
				checked++
				for _, name := range h.unknown(strings.Fields(match[1])) {
					t.Errorf("%s:%d: the help does not know %q in: %s", p.name, l.number, name, l.text)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no command to check")
	}
	for command, want := range map[string]string{"aply -f x": "aply", "get --prune": "--prune", "state lg": "lg", "--state x state log -z": "-z"} {
		if got := h.unknown(strings.Fields(command)); !slices.Equal(got, []string{want}) {
			t.Errorf("the check finds %q in %q, want %q", got, command, want)
		}
	}
}

// code returns the page's code spans, and the lines of its shell and YAML blocks with continued ones joined.
func (p page) code() []line {
	var code []line
	for _, l := range p.prose {
		for _, span := range codeSpan.FindAllStringSubmatch(l.text, -1) {
			code = append(code, line{l.number, span[1]})
		}
	}
	for _, b := range p.blocks {
		lines := b.commands()
		if b.language == "yaml" {
			lines = b.lines
		}
		continued := false
		for _, l := range lines {
			text, continues := strings.CutSuffix(l.text, `\`)
			if continued {
				code[len(code)-1].text += text
			} else {
				code = append(code, line{l.number, text})
			}
			continued = continues
		}
	}
	return code
}

// help is what one command's --help lists.
type help struct{ commands, flags []string }

// helps asks the binary for each command's help once.
type helps struct {
	user  *binary.User
	known map[string]help
}

func (h helps) of(command []string) help {
	key := strings.Join(command, " ")
	if found, ok := h.known[key]; ok {
		return found
	}
	text := h.user.OK(slices.Concat(command, []string{"--help"})...).Stdout
	var found help
	_, commands, _ := strings.Cut(text, "Available Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for _, match := range helpCommand.FindAllStringSubmatch(commands, -1) {
		found.commands = append(found.commands, match[1])
	}
	_, flags, _ := strings.Cut(text, "\nFlags:\n")
	for _, match := range helpFlag.FindAllStringSubmatch(flags, -1) {
		found.flags = append(found.flags, match[1:]...)
	}
	h.known[key] = found
	return found
}

// unknown returns the subcommands and flags among the arguments that trimtab does not have.
func (h helps) unknown(args []string) []string {
	var command, flags []string
	for i, arg := range args {
		switch commands := h.of(command).commands; {
		case strings.HasPrefix(arg, "-") && arg != "-":
			name, _, _ := strings.Cut(arg, "=")
			flags = append(flags, name)
		case slices.Contains(commands, arg):
			command = append(command, arg)
		case len(commands) > 0 && word.MatchString(arg) && (i == 0 || !strings.HasPrefix(args[i-1], "-")):
			return []string{arg}
		}
	}
	return slices.DeleteFunc(flags, func(flag string) bool { return slices.Contains(h.of(command).flags, flag) })
}
