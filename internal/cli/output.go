package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// output is standard output. It remembers a write that failed, so that no command
// can lose its result and exit with 0, and none has to stop halfway because of it.
type output struct {
	stream io.Writer

	mu     sync.Mutex
	failed error
}

func (o *output) Write(p []byte) (n int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.failed != nil {
		return 0, o.failed // What got through has no gap.
	}
	if n, err = o.stream.Write(p); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		o.failed = fmt.Errorf("write to standard output: %w", err)
	}
	return n, o.failed
}

func (o *output) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failed
}

// outcome returns what a command that ended with err has come to.
func (o *output) outcome(err error) error {
	switch failed := o.failure(); {
	case failed == nil || errors.Is(err, failed):
		return err
	case errors.Is(err, errChanges):
		return failed
	default:
		return errors.Join(err, failed)
	}
}

func (o *output) isTerminal() bool { return isTerminal(o.stream) }

// makePrivate keeps other users out of a file that the shell has made for the output.
func (o *output) makePrivate() error {
	file, is := o.stream.(*os.File)
	if !is {
		return nil
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
		err = file.Chmod(info.Mode().Perm() &^ 0o077)
	}
	if err != nil {
		return fmt.Errorf("keep other users from reading the output: %w: write to a file of your own, or to a pipe", err)
	}
	return nil
}
