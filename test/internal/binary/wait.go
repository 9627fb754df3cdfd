package binary

import (
	"testing"
	"time"
)

// Patience bounds a wait. It only turns a hang into a message, so it is far more than the slowest wait takes on two busy cores.
const Patience = 10 * time.Minute

// Eventually waits until holds is true. It looks less often as the wait goes on.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(min(10*time.Millisecond+time.Since(began)/10, time.Second)) {
		if time.Since(began) > Patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
