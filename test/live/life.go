package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	manifests = "manifests.yaml"
	// graceTime is how long an interrupted command may take to store what it knows.
	graceTime = time.Minute
)

// life is one example's run in one cloud.
type life struct {
	example
	trimtab string
	// place is what messages call the cloud.
	place   string
	account Account
	out     *printer
	// prepare, if set, runs before each command.
	prepare func(ctx context.Context, command string) error
	// outwait, if set, lets the time pass for which Google holds a connection after its last instance has gone.
	outwait func() error
	// disposable says that the cloud ends with the run, so that nothing can be left in it.
	disposable bool
	// sweeper is who removes what a deletion leaves. By default that is account.
	sweeper *Account

	dir   string
	relay *relay
}

// run returns the cloud's answers so far, even with an error.
func (l *life) run(ctx context.Context) (given *answers, err error) {
	given = newAnswers()
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s in %s: %w", l.name, l.place, err)
		}
	}()
	if l.relay, err = startRelay(l.account, l.prefix, given); err != nil {
		return given, err
	}
	defer l.relay.close()
	if l.dir, err = os.MkdirTemp("", "trimtab-"+l.prefix); err != nil {
		return given, err
	}
	applied, err := l.live(ctx)
	if applied {
		first, failure := l.cleanUp(context.WithoutCancel(ctx))
		if err = errors.Join(err, first); l.disposable {
			err = errors.Join(err, failure)
		} else if failure != nil {
			return given, errors.Join(err, fmt.Errorf("clean up: %w\nWhat is left has %s in its name. To delete it, run this in %s, and then remove its snapshots and secrets:\n"+
				"  GOOGLE_CLOUD_PROJECT=%s trimtab delete -f %s", failure, l.prefix, l.dir, l.account.Project, manifests))
		}
	}
	if err == nil {
		l.out.say("%s in %s: passed", l.name, l.place)
	}
	return given, errors.Join(err, os.RemoveAll(l.dir))
}

// live goes up to the deletion. applied says that something may have been made.
func (l *life) live(ctx context.Context) (applied bool, err error) {
	if err := l.write(false); err != nil {
		return false, err
	}
	const changes, none = 2, 0
	if err := l.step(ctx, "plan", changes, "plan", "--detailed-exitcode"); err != nil {
		return false, err
	}
	if err := l.step(ctx, "apply", 0, "apply"); err != nil {
		return true, err
	}
	if err := l.step(ctx, "empty plan", none, "plan", "--detailed-exitcode"); err != nil {
		return true, err
	}
	if err := l.write(true); err != nil {
		return true, err
	}
	return true, l.step(ctx, "edit", 0, "apply", "--no-outage")
}

// cleanUp tries a failed deletion once more. first is the first try's failure, since
// one command has to be enough, unless it names a connection that Google has yet to let go of.
func (l *life) cleanUp(ctx context.Context) (first, err error) {
	if first = l.step(ctx, "delete", 0, "delete", "--yes"); first != nil {
		if text := first.Error(); strings.Contains(text, "Connection/"+l.prefix) && strings.Contains(text, "still using this connection") {
			l.out.say("%s in %s: Google still holds the connection", l.name, l.place)
			if first = nil; l.outwait != nil {
				first = l.outwait()
			}
		}
		if err := l.step(ctx, "delete again", 0, "delete", "--yes"); err != nil {
			return nil, err
		}
	}
	return first, l.relay.leftovers.sweep(ctx, cmp.Or(l.sweeper, &l.account).config())
}

func (l *life) write(edited bool) error {
	text, err := l.render(l.account.Inputs, edited)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(l.dir, manifests), text, 0o600)
}

func (l *life) step(ctx context.Context, title string, wantCode int, args ...string) error {
	l.out.say("%s in %s: %s", l.name, l.place, title)
	if l.prepare != nil {
		if err := l.prepare(ctx, args[0]); err != nil {
			return err
		}
	}
	if _, err := l.command(ctx, wantCode, args...); err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	return nil
}

// command runs trimtab on the manifests, and returns its standard output.
func (l *life) command(ctx context.Context, wantCode int, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, l.trimtab, append(args, "-f", manifests)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = l.dir, l.environ(), &stdout, &stderr
	// In a group of its own, a deletion is out of the reach of Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, graceTime
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted")
	case cmd.ProcessState == nil:
		return nil, err
	case cmd.ProcessState.ExitCode() != wantCode:
		return nil, fmt.Errorf("%s, want %d:\n%s%s", cmd.ProcessState, wantCode, &stdout, &stderr)
	}
	return stdout.Bytes(), nil
}

// environ leads every call to the relay, and drops the settings that would aim trimtab at a user's own state or cluster.
func (l *life) environ() []string {
	kept := slices.DeleteFunc(slices.Clone(l.account.Environ), func(v string) bool {
		return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, "TRIMTAB_")
	})
	return append(kept,
		"AWS_ENDPOINT_URL="+l.relay.url, "AWS_ACCESS_KEY_ID="+l.relay.keyID, "AWS_SECRET_ACCESS_KEY=unused", "AWS_REGION="+l.account.Region,
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE="+l.relay.url, "GOOGLE_CLOUD_PROJECT="+l.account.Project)
}
