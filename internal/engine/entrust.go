package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ErrOtherSecret says that a record already holds a password or key that differs from the one given.
var ErrOtherSecret = errors.New("another secret is on record")

func (k *typed[P, O]) takesSecret(mg common.Managed, remote kind.Remote[P, O]) bool {
	def := k.of(mg).def
	if def.Password == nil {
		return k.issues
	}
	replica := def.Seed != nil && def.Seed(remote.Have) == kind.Replica
	return !replica && !remote.PasswordByCloud && remote.Mark.PasswordID == "" && len(remote.Mark.Sends) == 0
}

func (k *typed[P, O]) Entrust(ctx context.Context, env *Env, found Found, at kind.Location, secret kind.Details, replace bool) error {
	mg, id := found.Object, meta.GetExternalName(found.Object)
	mark := &found.Mark
	if k.issues {
		mark = nil
	}
	kept, err := env.Publisher.Load(ctx, mg, k.owner(env, mg), keptName(k.keptAs(), at, id), mark, env.now())
	if err != nil {
		return err
	}
	if replace {
		kept.Record = kept.SetAsideGuess(secret[keyPassword], kind.RandomID())
	}
	r, holds := kept.WithFoundPassword(secret[keyPassword])
	if k.issues {
		r, holds = kept.WithFoundKey(secret)
	}
	if !holds {
		return ErrOtherSecret
	}
	r.Resource = fmt.Sprintf("%s %s in %s", k.info.Cluster.Kind, id, at)
	return kept.Save(ctx, r)
}
