package engine

import (
	"cmp"
	"context"
	"iter"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Surveyor reads a kind's resources where no object stands for them.
type Surveyor interface {
	// Read returns one resource. like gives the scope, namespace and provider config.
	Read(ctx context.Context, env *Env, like common.Managed, region, id string) (Found, error)
	// Survey returns all resources of this kind, as Read would.
	Survey(ctx context.Context, env *Env, like common.Managed, region string) iter.Seq2[Found, error]
	// Regions returns the default region of like's config, and every region of its
	// account, sorted. home is set even if only the list fails. A kind that is not
	// regional has neither.
	Regions(ctx context.Context, env *Env, like common.Managed) (home string, all []string, err error)
	// Locate returns where Read and Survey would look.
	Locate(ctx context.Context, env *Env, like common.Managed, region string) (kind.Location, error)

	// Entrust stores a resource's password or key that was found elsewhere, so that the object which adopts the resource
	// publishes it. at is what Locate returns. If the record has another, that is set aside with
	// replace, and otherwise Entrust fails with ErrOtherSecret.
	Entrust(ctx context.Context, env *Env, found Found, at kind.Location, secret kind.Details, replace bool) error

	// ParameterType is the type of spec.forProvider.
	ParameterType() reflect.Type
	// Database says which database an object's connection details lead to. It
	// reports false for a kind that is no database.
	Database(mg common.Managed) (kind.Database, bool)
}

// Found is a resource that exists, as an object.
type Found struct {
	// Object is a copy of the one that was given, with the cloud's values in
	// spec.forProvider and status.atProvider, and the external name.
	Object   common.Managed
	Mark     kind.Mark
	Location kind.Location
	Phase    kind.Phase
	// Partial says that the object came from a list that leaves fields out; Read has them all.
	Partial bool
	// TakesSecret says that Entrust applies: the resource has a password or key of its own, which
	// neither the cloud manages nor Trimtab has set.
	TakesSecret bool
	// SecretIsOurs says that Trimtab has set its password.
	SecretIsOurs bool
}

func (k *typed[P, O]) Read(ctx context.Context, env *Env, like common.Managed, region, id string) (Found, error) {
	cloud, err := k.connect(ctx, env, like, region)
	if err != nil {
		return Found{}, k.classify(err)
	}
	var want P
	k.schema.SetRegion(&want, cloud.location.Region)
	remote, err := cloud.Get(ctx, id, want)
	if err != nil {
		return Found{}, k.classify(err)
	}
	return k.toFound(like, cloud.location, remote), nil
}

func (k *typed[P, O]) Survey(ctx context.Context, env *Env, like common.Managed, region string) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		cloud, err := k.connect(ctx, env, like, region)
		if err != nil {
			yield(Found{}, k.classify(err))
			return
		}
		for remote, err := range cloud.List(ctx) {
			if err != nil {
				yield(Found{}, k.classify(err))
				return
			}
			if !yield(k.toFound(like, cloud.location, remote), nil) {
				return
			}
		}
	}
}

func (k *typed[P, O]) Regions(ctx context.Context, env *Env, like common.Managed) (home string, all []string, err error) {
	if !k.info.Regional {
		return "", nil, nil
	}
	cloud, err := k.connect(ctx, env, like, "")
	if err != nil {
		return "", nil, k.classify(err)
	}
	all, err = cloud.regions(ctx)
	return cloud.location.Region, all, k.classify(err)
}

func (k *typed[P, O]) Locate(ctx context.Context, env *Env, like common.Managed, region string) (kind.Location, error) {
	cloud, err := k.connect(ctx, env, like, region)
	return cloud.location, k.classify(err)
}

func (k *typed[P, O]) ParameterType() reflect.Type { return reflect.TypeFor[P]() }

func (k *typed[P, O]) Database(mg common.Managed) (kind.Database, bool) {
	if k.def.Database == nil {
		return kind.Database{}, false
	}
	own := k.own(mg)
	return k.def.Database(*own.GetForProvider(), *own.GetAtProvider()), true
}

func (k *typed[P, O]) toFound(like common.Managed, at kind.Location, remote kind.Remote[P, O]) Found {
	mg := Copy(k.own(like))
	*mg.GetForProvider(), *mg.GetAtProvider() = remote.Have, remote.Status
	at.Region = cmp.Or(at.Region, k.schema.Region(remote.Have))
	k.schema.SetRegion(mg.GetForProvider(), at.Region)
	meta.SetExternalName(mg, remote.ID)
	return Found{
		Object: mg, Mark: remote.Mark, Location: at, Phase: remote.Phase, Partial: remote.Covers != nil,
		TakesSecret: k.takesSecret(mg, remote), SecretIsOurs: remote.Mark.PasswordID != "" && !remote.PasswordByCloud,
	}
}
