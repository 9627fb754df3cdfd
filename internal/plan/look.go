package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// A failed read is repeated after firstDelay, and then after twice as long each time.
	firstDelay = 250 * time.Millisecond
	// Throttling is outwaited for about 16 s, and a passing error for about 2 s.
	lastThrottledDelay, lastPassingDelay = 8 * time.Second, time.Second
	// silentAfter is how long a failed read must have taken to show that the cloud does not answer.
	silentAfter = 10 * time.Second
)

// lane stands for an account and region.
type lane struct {
	config binding.ConfigKey
	region string
}

// look examines a copy of an object, and tries again where that may help. Once
// a cloud has not answered one object, the others of its lane do not wait for it too.
func (p *planner) look(ctx context.Context, k engine.Kind, object common.Managed) (common.Managed, engine.Findings) {
	in := lane{binding.ProviderConfigOf(string(k.Info().Cloud), object), k.Traits(object).Region}
	for delay := firstDelay; ; delay *= 2 {
		mg := engine.Copy(object)
		if cause := p.silence(in); cause != nil {
			return mg, engine.Findings{Decision: decide.Blocking(cause), Unread: true}
		}
		began := p.Clock.Now()
		f := k.Examine(ctx, p.state.Env, mg)
		if f.Cause == nil || !kind.ClassOf(f.Cause).Transient() {
			return mg, f
		}
		last := lastThrottledDelay
		if kind.ClassOf(f.Cause) == kind.Passing {
			last = lastPassingDelay
			if f.Unread && ctx.Err() == nil && p.Clock.Since(began) > silentAfter {
				p.fallSilent(in, f.Cause)
				return mg, f
			}
		}
		if delay > last && ctx.Err() == nil {
			return mg, f
		}
		select {
		case <-ctx.Done():
			p.noteCutShort(graph.KeyOf(object), f.Cause)
			return mg, f
		case <-p.Clock.After(delay):
		}
	}
}

func (p *planner) silence(in lane) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.silent[in]
}

func (p *planner) fallSilent(in lane, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silent[in] = fmt.Errorf("not read, since another read failed: %w", cause)
}

func (p *planner) noteCutShort(key graph.Key, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(cause, context.Canceled) {
		cause = errors.New("the cloud has not answered")
	}
	if p.cutShort == nil {
		p.cutShort = fmt.Errorf("%s: %w", key, cause)
	}
}

// defers reports whether an object that this process cannot examine is left to
// the controller, which has credentials and a network of its own.
func (p *planner) defers(f engine.Findings) bool {
	if !p.MayDefer || f.Cause == nil || f.Unresolved || kind.ClassOf(f.Cause) == kind.Invalid {
		return false
	}
	return f.Unread || errors.Is(f.Cause, binding.ErrControllersCredentials) || errors.Is(f.Cause, binding.ErrUntrusted) || apierrors.IsForbidden(f.Cause)
}

const reasonDeferred = "not compared with the cloud from here: the controller does that, with its own credentials"
