package publish

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// Vault answers 403 both to a dead token and to a missing right. A denial therefore
	// leads to a new sign-in, after a pause that doubles while the denials go on.
	firstSignInPause = 5 * time.Second
	lastSignInPause  = 15 * time.Minute
	// lastingToken stands in for the lease of a token that has none, or that cannot be renewed.
	lastingToken = 24 * time.Hour
	// renewalRetry is the wait after Vault has not said how long a given token lasts.
	renewalRetry = time.Minute
)

// vaultToken is what is known of the token in use.
type vaultToken struct {
	// signedIn is zero before the first sign-in, and for a token that the config gives.
	signedIn time.Time
	// lease is what the sign-in granted.
	lease     time.Duration
	renewable bool
	renewAt   time.Time
	// denied says that Vault has answered 403 since the sign-in.
	denied bool
	pause  time.Duration
}

// freshenToken signs in or renews, if either is due. The caller holds the lock.
func (v *vault) freshenToken(ctx context.Context) error {
	t, now := &v.token, v.now()
	switch {
	case v.spec.Auth.Kubernetes == nil:
		if !v.readOnly && !now.Before(t.renewAt) {
			t.renewAt = now.Add(v.renewGivenToken(ctx))
		}
		return nil
	case t.denied && now.Sub(t.signedIn) >= t.pause:
		return v.signIn(ctx)
	case now.Before(t.renewAt):
		return nil
	case t.renewable:
		// The leases shrink as the token nears its maximum lifetime, and then it is replaced.
		if lease := v.renew(ctx); lease > t.lease/2 {
			t.renewAt = now.Add(lease * 2 / 3)
			return nil
		}
	}
	return v.signIn(ctx)
}

func (v *vault) signIn(ctx context.Context) error {
	auth := v.spec.Auth.Kubernetes
	answer, err := v.api.Logical().WriteWithContext(ctx, path.Join("auth", cmp.Or(auth.MountPath, "kubernetes"), "login"),
		map[string]any{"role": auth.Role, "jwt": string(v.jwt)})
	if err == nil && (answer == nil || answer.Auth == nil) {
		err = kind.Blocked.Errorf("Vault gave no token")
	}
	if err != nil {
		return v.remember(fmt.Errorf("sign in as role %q: %w", auth.Role, v.failed(ctx, err)))
	}
	v.api.SetToken(answer.Auth.ClientToken)
	last, now := v.token, v.now()
	lease := cmp.Or(time.Duration(answer.Auth.LeaseDuration)*time.Second, lastingToken)
	v.token = vaultToken{signedIn: now, lease: lease, renewable: answer.Auth.Renewable, renewAt: now.Add(lease * 2 / 3), pause: firstSignInPause}
	if last.denied && now.Sub(last.signedIn) < 2*lastSignInPause {
		v.token.pause = min(2*last.pause, lastSignInPause)
	}
	return nil
}

// renew returns the token's new lease, or zero if Vault grants none.
func (v *vault) renew(ctx context.Context) time.Duration {
	answer, err := v.api.Auth().Token().RenewSelfWithContext(ctx, 0)
	if err != nil || answer == nil || answer.Auth == nil {
		return 0
	}
	return time.Duration(answer.Auth.LeaseDuration) * time.Second
}

// renewGivenToken keeps alive a token that the config gives, and returns the time until
// the next renewal. It reports no failure: the request that follows says what is wrong.
func (v *vault) renewGivenToken(ctx context.Context) time.Duration {
	if !v.token.renewable {
		self, err := v.api.Auth().Token().LookupSelfWithContext(ctx)
		if err != nil {
			return renewalRetry
		}
		if v.token.renewable, _ = self.TokenIsRenewable(); !v.token.renewable {
			return lastingToken
		}
	}
	return cmp.Or(v.renew(ctx)/2, renewalRetry)
}
