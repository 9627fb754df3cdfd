// Command provider is Trimtab's controller alone, for the container image.
package main

import (
	"os"

	"github.com/trimtab-cloud/trimtab/internal/provider"
)

func main() {
	os.Exit(provider.Main(os.Args[1:], os.Stderr))
}
