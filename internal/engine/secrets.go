package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// secrets is what a pass knows of a resource's password or issued secret.
type secrets struct {
	// managed says that the spec asks us to set the password; generated that we also choose it.
	managed, generated bool
	// afterCreate says that the create call takes no password.
	afterCreate bool
	plan        decide.PasswordPlan
	// issued are the details that the cloud gave once, on create.
	issued kind.Details
	// onlyPublishedCopy says that the only copy of issued is the one that another provider published.
	onlyPublishedCopy bool
	// lost says that issued was lost with the answer to our own create.
	lost bool
	// problem keeps a password from being set, though what is known is still published.
	problem error
	// examined says that the rest is complete, so that publishing loses nothing.
	examined bool
}

var revisionSyntax = regexp.MustCompile(`^[A-Za-z0-9_.:/=+@-]{0,128}$`)

func (k *typed[P, O]) MakesSecret(mg common.Managed) bool {
	return k.def.IssuesSecret || (k.def.Password != nil && k.def.Password(*k.own(mg).GetForProvider()).Generate)
}

func (p *pass[P, O]) examineSecrets(ctx context.Context) error {
	var err error
	switch {
	case p.def.IssuesSecret:
		err = p.examineIssued(ctx)
	case p.def.Password != nil:
		err = p.examinePassword(ctx)
	}
	p.secrets.examined = err == nil
	return err
}

func (p *pass[P, O]) examinePassword(ctx context.Context) error {
	source, s := p.def.Password(p.want), &p.secrets
	s.managed = source.Managed()
	facts := decide.PasswordFacts{Generate: source.Generate, Revision: annotation(p.mg, common.AnnotationPasswordRevision)}
	if facts.User, s.problem = p.userPassword(ctx, source); s.problem != nil {
		facts.Generate = false
	}
	if !s.managed && facts.Revision != "" && (p.remote == nil || p.remote.Mark.Revision != facts.Revision) {
		s.problem = kind.Invalid.Errorf("the annotation %s does nothing, since the spec gives Trimtab no password to set: "+
			"remove it, or have the password generated or read from a Secret", common.AnnotationPasswordRevision)
	}
	s.generated = facts.Generate && facts.User == ""
	s.afterCreate = s.managed && source.AfterCreate
	// A password that the spec no longer mentions is still published, if we set it.
	if !s.managed && !p.hasOurPassword() {
		return nil
	}
	// Loading also shows, before a create, that the store can be reached.
	stored, err := p.loadPasswords(ctx)
	if err != nil {
		return err
	}
	// 26 letters and digits suit every engine, and hold 130 bits.
	facts.Stored, facts.Fresh = stored, decide.Password{ID: strings.ToLower(rand.Text()[:12]), Value: kind.Secret(rand.Text())}

	switch {
	case p.remote != nil:
		if err := p.planNextPassword(ctx, source, facts); err != nil {
			return err
		}
	case !s.afterCreate && s.problem == nil:
		s.plan = decide.FirstPassword(facts)
	}
	if s.plan.Send != nil {
		s.problem = cmp.Or(checkPassword(source, s.plan.Send.Value), s.problem)
	}
	return nil
}

// hasOurPassword reports whether the resource holds a password that we set, whatever the spec says now.
func (p *pass[P, O]) hasOurPassword() bool {
	return p.remote != nil && p.remote.Mark.PasswordID != "" && !p.remote.PasswordByCloud
}

// checkFirstPassword refuses an illegal password before any cloud call. An
// adopted resource may have one that the cloud would no longer take.
func (p *pass[P, O]) checkFirstPassword(ctx context.Context) error {
	if p.def.Password == nil || p.placed() || p.named || !p.policy.Create {
		return nil
	}
	source := p.def.Password(p.want)
	// examinePassword reports a Secret that cannot be read.
	password, _ := p.userPassword(ctx, source)
	return checkPassword(source, password)
}

func checkPassword(source kind.PasswordSource, password kind.Secret) error {
	if password == "" || source.Check == nil {
		return nil
	}
	if err := source.Check(password); err != nil {
		return kind.Invalid.Errorf("%s: %w", source.Field, err)
	}
	return nil
}

func (p *pass[P, O]) planNextPassword(ctx context.Context, source kind.PasswordSource, facts decide.PasswordFacts) error {
	s := &p.secrets
	facts.Mark, facts.Pending = p.remote.Mark, p.remote.PasswordPending
	if source.Needed != nil {
		var paths []string
		for _, c := range p.comparison.Changes {
			paths = append(paths, c.Path)
		}
		facts.Needed = source.Needed(paths)
	}
	if p.remote.PasswordByCloud && !facts.Needed {
		return nil
	}
	if facts.Stored == nil {
		var err error
		if facts.Recovered, err = p.recoverPassword(ctx, facts); err != nil {
			return err
		}
	}
	s.plan = decide.NextPassword(facts)
	if facts.User == "" && !facts.Generate {
		s.plan = decide.PasswordPlan{Held: s.plan.Held}
	}
	if s.plan.Send != nil {
		field := schema.Field{Path: source.Path, Class: schema.Mutable, Secret: true}
		p.comparison.Changes = append(p.comparison.Changes, schema.Change{Field: field, Path: field.Path, Have: kind.Redacted, Want: kind.Redacted})
	}
	return nil
}

// userPassword returns the password in the user's Secret, or "" if it is ours to generate.
func (p *pass[P, O]) userPassword(ctx context.Context, source kind.PasswordSource) (kind.Secret, error) {
	if source.Secret == nil || (source.Generate && p.publishesTo(*source.Secret)) {
		return "", nil
	}
	value, err := binding.Secret(ctx, p.env.Reader, p.mg.GetNamespace(), *source.Secret)
	switch {
	case source.Generate && errors.Is(err, binding.ErrNoSecret):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("%s: %w", source.Field, err)
	case value == "" && !source.Generate:
		return "", kind.Invalid.Errorf("%s: the Secret's key %q is empty", source.Field, source.Secret.Key)
	default:
		return value, nil
	}
}

// publishesTo reports whether sel is the object's own published password, which is an output and no source.
func (p *pass[P, O]) publishesTo(sel common.SecretKeySelector) bool {
	if sel.Key != xpv2.CredentialsSecretPasswordKey {
		return false
	}
	switch mg := p.mg.(type) {
	case resource.LegacyManaged:
		to := mg.GetWriteConnectionSecretToReference()
		return to != nil && to.Name == sel.Name && to.Namespace == sel.Namespace
	case resource.ModernManaged:
		to := mg.GetWriteConnectionSecretToReference()
		return to != nil && to.Name == sel.Name
	default:
		return false
	}
}

// recoverPassword looks for a copy of the cloud's password when none is stored:
// in the cache of the provider that came before, and then in what the object has published.
func (p *pass[P, O]) recoverPassword(ctx context.Context, facts decide.PasswordFacts) (kind.Secret, error) {
	if cache, has := takeover.PasswordCache(p.mg, p.info.Cluster.Kind, p.env.Namespace); has && facts.Mark.PasswordID == "" {
		if value, err := binding.Secret(ctx, p.env.Reader, "", cache); value != "" || (err != nil && !errors.Is(err, binding.ErrNoSecret)) {
			return value, err
		}
	}
	// An adopted database must not have its password reset because an old Secret disagrees with the user's.
	if facts.User != "" && facts.Mark.PasswordID == "" {
		return "", nil
	}
	published, err := p.env.Publisher.Published(ctx, p.mg, p.owner)
	return published[xpv2.CredentialsSecretPasswordKey], err
}

func (p *pass[P, O]) examineIssued(ctx context.Context) error {
	if p.remote == nil && p.inherited && meta.ExternalCreateIncomplete(p.mg) && !switchedOn(p.mg, common.AnnotationAcknowledge) {
		p.secrets.problem = kind.Invalid.Errorf("taken over from another provider, which began a create at %s and never recorded its outcome: "+
			"delete anything that it made then, since that secret is lost, and annotate with %s=true for a new one",
			annotation(p.mg, meta.AnnotationKeyExternalCreatePending), common.AnnotationAcknowledge)
	}
	kept, err := p.load(ctx)
	if err != nil || p.remote == nil {
		return err
	}
	if kept == nil {
		if kept, err = p.env.Publisher.Published(ctx, p.mg, p.owner); err != nil {
			return err
		}
		// What was published counts only if it is about this very resource.
		if user := xpv2.CredentialsSecretUserKey; string(kept[user]) != p.remote.Details[user] || kept[xpv2.CredentialsSecretPasswordKey] == "" {
			kept = nil
		}
		p.secrets.onlyPublishedCopy = kept != nil
	}
	p.secrets.issued = kept
	p.secrets.lost = kept == nil && p.found && p.remote.Claimed
	return nil
}

// scrub removes any password that the cloud has quoted back in an error.
func (s secrets) scrub(err error) error {
	if err == nil || s.plan.Send == nil || !strings.Contains(err.Error(), string(s.plan.Send.Value)) {
		return err
	}
	return kind.ClassOf(err).Errorf("%s", strings.ReplaceAll(err.Error(), string(s.plan.Send.Value), kind.Redacted))
}
