package ram

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// shareTies has the resources that a write adds to the share, and all that stay
// in it if the write gives anyone more access to them.
func shareTies(want shareSpec, have *shareRemote, delta kind.Delta[shareSpec]) (ties []kind.Tie) {
	shared := want.ResourceARNs
	if set := delta.Set; have != nil {
		shared = set.ResourceARNs
		if len(set.Principals)+len(set.Sources)+len(set.PermissionARNs) > 0 {
			leaving := setOf(delta.Remove.ResourceARNs)
			shared = slices.DeleteFunc(slices.Concat(shared, have.Have.ResourceARNs), func(arn string) bool { return leaving[arn] })
		}
	}
	for _, arn := range distinct(shared) {
		// Of the types that RAM shares, only this one has a kind, and so can have an owner.
		ties = append(ties, aws.ToDBCluster.Tie("resourceARNs", kind.Shares, arn))
	}
	return ties
}
