package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// Process is a child process that has been started.
type Process struct {
	*exec.Cmd
	// Ended is closed once the process has ended and its output has been copied.
	Ended chan struct{}
}

// Command is exec.CommandContext with an environment that holds no cloud
// credentials and leads no SDK to a metadata server.
func Command(ctx context.Context, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "AWS_EC2_METADATA_DISABLED=true"}
	return cmd
}

// Start starts cmd. Its ProcessState tells how it ended.
func Start(cmd *exec.Cmd) (*Process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Cmd: cmd, Ended: make(chan struct{})}
	go func() {
		defer close(p.Ended)
		_ = cmd.Wait() // Most of these are killed.
	}()
	return p, nil
}

// Kill ends the process at once, and returns when it is gone.
func (p *Process) Kill() {
	_ = p.Process.Kill() // It may have ended already.
	<-p.Ended
}

// Eventually tries f until it succeeds, and returns its last error if limit passes first.
func Eventually(ctx context.Context, limit, pause time.Duration, f func() error) error {
	deadline := time.Now().Add(limit)
	for {
		err := f()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", limit, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
