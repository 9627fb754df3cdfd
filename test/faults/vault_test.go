//go:build unix && interop

package faults

import (
	"fmt"
	"testing"
)

// These are the first seeds of TestCommandsLoseNothingUnderFaults that need -vault: one for each engine.
func TestTeamOnVaultLosesNothingUnderFaults(t *testing.T) {
	t.Parallel()
	vault := startVault(t)
	for _, seed := range []int{5, 6} {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			newTeam(t, seed, setups[seed-1], vault).play()
		})
	}
}
