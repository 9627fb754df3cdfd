// Command schemas writes what `trimtab schema --out DIR` does. A release uses it because
// the binaries that it builds may be for other machines.
package main

import (
	"log"
	"os"

	"github.com/trimtab-cloud/trimtab/internal/jsonschema"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemas DIR")
	}
	if _, err := jsonschema.WriteDir(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
