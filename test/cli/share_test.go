package cli_test

import (
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestApplyNotesNoInvitationThatItAccepted(t *testing.T) {
	t.Parallel()
	binary.NewUser(t).OK("apply", "--sandbox", "-f", binary.Root("examples/share")).Prints("4 resources Ready").Omits("yet to accept")
}

func TestEachMalformedListOfAShareIsRefusedAtItsLine(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	u.Run("validate", "-f", u.Write("share.yaml", `apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShare
metadata: {name: a}
spec:
  forProvider:
    region: us-east-1
    name: a
    principals:
      - "444455556666"
      - 4444-5555-6666
    resourceARNs:
      - tgw-123
`)).Exits(1).Prints("share.yaml:10: ResourceShare/a: principals[1]", "share.yaml:12: ResourceShare/a: resourceARNs[0]")
}
