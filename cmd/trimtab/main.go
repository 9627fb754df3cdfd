// Command trimtab keeps cloud resources equal to the YAML that declares them.
package main

import (
	"os"

	"github.com/trimtab-cloud/trimtab/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
