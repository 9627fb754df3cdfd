package binary

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// User runs programs in a directory of their own, with none of the machine's
// credentials or settings.
type User struct {
	t testing.TB
	// Dir is the working directory, so the state is in Dir/.trimtab.
	Dir string
	// Env is the whole environment. Later entries win.
	Env []string
	// Stdin is the input of the programs started from now on.
	Stdin string
}

// NewUser returns a user with an empty directory, and env on top of a bare environment.
func NewUser(t testing.TB, env ...string) *User {
	t.Helper()
	bare := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	if _, measures := t.(*testing.B); !measures {
		bare = append(bare, LessGC)
	}
	return &User{t: t, Dir: t.TempDir(), Env: append(bare, env...)}
}

// LessGC is a variable that saves a short command a fifth of its CPU time. It is not for benchmarks.
const LessGC = "GOGC=800"

// AWSEnv points the AWS SDKs at an endpoint, with dummy keys.
func AWSEnv(endpoint string) []string {
	if endpoint == "" {
		panic("with no endpoint, the SDKs would call AWS itself")
	}
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing", "AWS_REGION=us-east-1"}
}

// With returns the same user, with more variables.
func (u *User) With(env ...string) *User {
	other := *u
	other.Env = slices.Concat(u.Env, env)
	return &other
}

// Write saves a file in the user's directory and returns its name.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	if err := os.WriteFile(filepath.Join(u.Dir, name), []byte(content), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return name
}

// Run runs trimtab to its end.
func (u *User) Run(args ...string) Result {
	u.t.Helper()
	return u.Start(args...).Wait()
}

// OK runs trimtab, and fails the test unless it succeeds.
func (u *User) OK(args ...string) Result {
	u.t.Helper()
	return u.Run(args...).Exits(0)
}

// Start starts trimtab. It is killed when the test ends.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	return u.StartProgram(Path(u.t), args...)
}

// StartProgram is Start for any program.
func (u *User) StartProgram(program string, args ...string) *Process {
	u.t.Helper()
	return u.start(nil, program, args)
}

// StartOnTerminal is Start with a terminal as standard input and standard error.
// What is written to keyboard is typed on it.
func (u *User) StartOnTerminal(args ...string) (p *Process, keyboard io.Writer) {
	u.t.Helper()
	outside, inside, err := pty.Open()
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _, _ = inside.Close(), outside.Close() })
	p = u.start(inside, Path(u.t), args)
	go func() { _, _ = io.Copy(&p.stderr, outside) }()
	return p, outside
}

func (u *User) start(terminal *os.File, program string, args []string) *Process {
	u.t.Helper()
	ctx, kill := context.WithCancel(context.Background())
	p := &Process{t: u.t, cmd: exec.CommandContext(ctx, program, args...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = u.Dir, u.Env
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(u.Stdin), &p.stdout, &p.stderr
	if terminal != nil {
		p.cmd.Stdin, p.cmd.Stderr = terminal, terminal
	}
	u.t.Cleanup(kill)
	start := time.Now()
	if err := p.cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // Result has the exit code.
		p.elapsed = time.Since(start)
	}()
	u.t.Cleanup(func() { kill(); <-p.done })
	return p
}

// Process is a running program.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
	elapsed        time.Duration
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Output returns all output so far.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// FirstLine waits for the first line of standard output, which can arrive after
// what the program wrote later to standard error.
func (p *Process) FirstLine() string {
	p.t.Helper()
	line, _, _ := strings.Cut(p.await(p.Stdout, "\n").Stdout(), "\n")
	return line
}

// Await waits until the program has printed text, on either stream.
func (p *Process) Await(text string) *Process {
	p.t.Helper()
	return p.await(p.Output, text)
}

func (p *Process) await(output func() string, text string) *Process {
	p.t.Helper()
	deadline := time.After(Patience)
	for ended := false; !strings.Contains(output(), text); {
		if ended {
			p.t.Fatalf("%v never printed %q:\n%s", p.cmd.Args[1:], text, p.Output())
		}
		select {
		case <-p.done:
			ended = true
		case <-deadline:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
	return p
}

// Stop sends a signal and waits for the end.
func (p *Process) Stop(signal os.Signal) Result {
	p.t.Helper()
	p.Signal(signal)
	return p.Wait()
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
}

// Kill ends the process at once, and returns when it is gone. Unlike Stop, any goroutine may call it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.done
}

// Ended is closed once the process has ended.
func (p *Process) Ended() <-chan struct{} { return p.done }

// Wait waits for the end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%v did not end:\n%s", p.cmd.Args[1:], p.Output())
	}
	state := p.cmd.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return Result{
		t: p.t, args: p.cmd.Args[1:], Stdout: p.stdout.String(), Stderr: p.stderr.String(),
		Code: state.ExitCode(), Elapsed: p.elapsed, CPU: state.UserTime() + state.SystemTime(), PeakBytes: peak,
	}
}

// Result is how a program ended.
type Result struct {
	t              testing.TB
	args           []string
	Stdout, Stderr string
	Code           int
	Elapsed, CPU   time.Duration
	PeakBytes      int64
}

// Exits ends the test unless the exit code is code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("%v: exit code %d, want %d:\n%s%s", r.args, r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// Prints fails the test unless each text is in the output, on either stream.
func (r Result) Prints(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Errorf("%v did not print %q:\n%s%s", r.args, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// Omits fails the test if any of the texts is in the output.
func (r Result) Omits(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Errorf("%v printed %q:\n%s%s", r.args, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
