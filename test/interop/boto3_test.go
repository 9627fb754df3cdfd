//go:build interop

package interop

import (
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// The script uses another SDK than ours, so it shows that the sandbox speaks
// the services' protocols and not one client's dialect.
func TestBoto3ReadsAndChangesWhatTrimtabMade(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	u.OK("apply", "--sandbox", "-f", binary.Root("examples/share"))
	served := u.Start("sandbox", "--sandbox", "--listen", "127.0.0.1:0", "--transition", "0s")
	python := binary.NewUser(t, binary.AWSEnv(served.FirstLine())...)
	script := binary.Root("test/interop/testdata/boto3_client.py")
	python.StartProgram("python", script, "meddle").Wait().Exits(0)
	u.OK("apply", "--sandbox", "-f", binary.Root("examples/share"))
	python.StartProgram("python", script, "inspect").Wait().Exits(0)
}
