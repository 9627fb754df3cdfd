package cli_test

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	// Commands spend much of their time waiting, so more of them can run than there are cores.
	_ = flag.Set("test.parallel", "4")
	m.Run()
}
