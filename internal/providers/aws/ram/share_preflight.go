package ram

import (
	"context"
	"fmt"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var _ kind.Preflighter[shareSpec, shareStatus] = shareClient{}

// Preflight implements kind.Preflighter. It warns of the plan's clusters that RAM
// shares and no receiver can clone, and makes no call.
func (shareClient) Preflight(_ context.Context, w kind.Proposal[shareSpec, shareStatus]) (notes []string, _ error) {
	if w.Peers == nil {
		return nil, nil
	}
	var clusters []string
	for _, arn := range w.Want.ResourceARNs {
		clusters = append(clusters, strings.ToLower(aws.ToDBCluster.Tie("resourceARNs", kind.Shares, arn).ID))
	}
	// A cluster that is yet to be made has no ARN. Its name defaults to its object's.
	for _, ref := range w.Want.ResourceRefs {
		if ref.Kind == "DBCluster" && len(w.Unknown) > 0 {
			clusters = append(clusters, ref.Name)
		}
	}
	for _, id := range distinct(clusters) {
		if _, is := kind.Peer[aws.UnderDefaultKey](w.Peers, id); is {
			notes = append(notes, fmt.Sprintf("the DB cluster %q is encrypted and names no key of yours, and another account cannot clone a cluster "+
				"under RDS's default key: make it with a kmsKeyID whose policy admits that account", id))
		}
	}
	return notes, nil
}
