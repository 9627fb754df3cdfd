// Command profiled is trimtab with profiles of its CPU and its allocations, in
// files whose names start with $PROFILE_PREFIX.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"runtime/pprof"

	"github.com/trimtab-cloud/trimtab/internal/cli"
)

func main() {
	var cpu, heap bytes.Buffer
	if err := pprof.StartCPUProfile(&cpu); err != nil {
		log.Fatal(err)
	}
	code := cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	pprof.StopCPUProfile()
	prefix := os.Getenv("PROFILE_PREFIX")
	if err := errors.Join(pprof.WriteHeapProfile(&heap), os.WriteFile(prefix+"cpu.pprof", cpu.Bytes(), 0o600), os.WriteFile(prefix+"heap.pprof", heap.Bytes(), 0o600)); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}
