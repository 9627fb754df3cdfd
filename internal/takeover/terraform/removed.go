package terraform

import (
	"fmt"
	"strings"
)

// LetGo says how Terraform can forget resources without destroying them.
type LetGo struct {
	// Blocks are the `removed` blocks, as the text of a .tf file.
	Blocks string
	// ByHand are the addresses that need `terraform state rm`. A block covers every
	// instance of its resource, and would also forget those that did not move.
	ByHand []string
}

// Release returns the way to let go of the resources that have moved.
func Release(resources []Resource, moved func(Resource) bool) (l LetGo) {
	stays := map[string]bool{}
	for _, r := range resources {
		stays[r.Block] = stays[r.Block] || !moved(r)
	}
	var text strings.Builder
	written := map[string]bool{}
	for _, r := range resources {
		switch {
		case !moved(r) || written[r.Block]:
		case stays[r.Block]:
			l.ByHand = append(l.ByHand, r.Address)
		default:
			written[r.Block] = true
			fmt.Fprintf(&text, "\nremoved {\n  from = %s\n  lifecycle {\n    destroy = false\n  }\n}\n", r.Block)
		}
	}
	if text.Len() > 0 {
		l.Blocks = "# Trimtab manages these now. Delete their resource blocks, and check that the plan destroys nothing.\n" + text.String()
	}
	return l
}
