package state

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
)

// ErrNoState means that a place does not exist or was never initialised.
var ErrNoState = errors.New("no state")

// ErrDamaged means that a place has lost or changed some of what was stored in it.
var ErrDamaged = errors.New("damaged")

// damaged names a fault and the ways to recover, in one line.
func (d Directory) damaged(fault error) error {
	info, _ := d.readInfo()
	return fmt.Errorf("the state directory %s is %w (%w): copy it again or restore a backup; with neither, "+
		"save what is left with `trimtab export --salvage`, and apply that and your files to a new --state with --installation %s",
		d.Path, ErrDamaged, fault, cmp.Or(info.Installation, "NAME, the one in your resources' marks"))
}

// unwritable explains a failed write.
func unwritable(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return fmt.Errorf("the state directory has run out of disk space (%w): nothing in it is lost, so make room and run the command again", err)
	}
	return fmt.Errorf("write to the state directory: %w", err)
}
