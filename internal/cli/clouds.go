package cli

import (
	"context"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// cloudOptions says how this session reaches the clouds. For a sandbox state it
// serves the simulated cloud until the session ends.
func (s *session) cloudOptions(ctx context.Context) (binding.CloudOptions, error) {
	if s.plane == nil || s.plane.Mode != state.Sandbox {
		o := binding.CloudOptions{Ambient: s.plane != nil, Untrusted: s.distrustsConfigs()}
		if s.bucket != nil {
			o.Gate = s.bucket
		}
		return o, nil
	}
	url, stop, err := serveSandbox(ctx, sandbox.Options{Dir: s.directory().SandboxDir(), ReadOnly: s.purpose.OnlyReads()}, "127.0.0.1:0")
	if err != nil {
		return binding.CloudOptions{}, err
	}
	s.onClose(stop)
	return binding.CloudOptions{Ambient: true, SandboxURL: url}, nil
}

func (a *app) distrustsConfigs() bool { return a.inCluster() && !a.trustCluster }
