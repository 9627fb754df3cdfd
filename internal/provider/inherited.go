package provider

import (
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// addInheritedFlags accepts the arguments of the providers that Trimtab replaces.
// Call the result once the flags are parsed.
func (o *Options) addInheritedFlags(flags *pflag.FlagSet) (apply func()) {
	debug := flags.BoolP("debug", "d", false, "the same as --log-level=debug")
	for _, arg := range takeover.NeedlessArguments() {
		if arg.Switch {
			flags.BoolP(arg.Name, arg.Shorthand, false, arg.Why)
		} else {
			flags.StringP(arg.Name, arg.Shorthand, "", arg.Why)
		}
		flags.Lookup(arg.Name).Hidden = true
	}
	return func() {
		if *debug && !flags.Changed("log-level") {
			o.LogLevel = slog.LevelDebug
		}
		for _, arg := range takeover.NeedlessArguments() {
			if flags.Changed(arg.Name) {
				o.needless = append(o.needless, arg)
			}
		}
	}
}
