//go:build !linux

package postgres

import "syscall"

func notAsRoot() *syscall.SysProcAttr { return nil }
