package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// everCreated reports whether the resource is known to have existed.
func everCreated(mg common.Managed) bool {
	return mg.GetStatus().Trimtab.ResourceID != "" || !meta.GetExternalCreateSucceeded(mg).IsZero()
}

// placed reports whether the object is tied to a location. A first create that
// the cloud refused ties it to nothing, so that a wrong region can be corrected.
func placed(mg common.Managed) bool {
	return annotation(mg, common.AnnotationLocation) != "" && (everCreated(mg) || meta.GetExternalCreateFailed(mg).IsZero())
}

func (p *pass[P, O]) everCreated() bool { return everCreated(p.mg) }
func (p *pass[P, O]) placed() bool      { return placed(p.mg) }

// TiedName returns the name of the resource that an object has seen or asked
// for. An external name that never led to one is no tie, and may be a slip.
func TiedName(mg common.Managed) (name string, tied bool) {
	report := mg.GetStatus().Trimtab
	return cmp.Or(report.ExternalName, meta.GetExternalName(mg)), report.ResourceID != "" || placed(mg)
}

func recordedLocation(mg common.Managed) kind.Location {
	account, region, _ := strings.Cut(annotation(mg, common.AnnotationLocation), "/")
	return kind.Location{Account: account, Region: region}
}

// connect goes where the resource was first seen, whatever the spec says now:
// anywhere else its absence would prove nothing.
func (p *pass[P, O]) connect(ctx context.Context) error {
	if !p.placed() {
		p.forgetDefaultedName()
	}
	p.id, p.named = p.nameOf(p.mg, p.want)
	if p.def.Name != nil && len(p.unknown) > 0 && meta.GetExternalName(p.mg) == "" {
		p.id = "" // It would be derived from a placeholder.
	}
	if p.def.Qualify != nil {
		if p.externalName, p.id = p.id, p.def.Qualify(p.id, p.want); strings.Contains(p.id, binding.Unknown) {
			p.id = ""
		}
	}
	if err := checkSafeguards(p.mg); err != nil {
		return kind.Invalid.Wrap(err)
	}
	if !p.deleting {
		if err := p.validateKnown(); err != nil {
			return kind.Invalid.Wrap(err)
		}
		if err := p.checkFirstPassword(ctx); err != nil {
			return err
		}
	}
	region, recorded := p.schema.Region(p.want), recordedLocation(p.mg)
	if p.placed() {
		region = recorded.Region
	}
	var err error
	if p.cloud, err = p.typed.connect(ctx, p.env, p.mg, cmp.Or(p.memory.gateway, region)); err != nil {
		return p.classify(err)
	}
	if p.memory.gateway != "" {
		p.cloud.location.Region = region
	}
	if p.placed() && recorded.Account != p.cloud.location.Account {
		return kind.Blocked.Errorf("the resource is in %s, but the provider config now leads to %s: restore the config",
			recorded.Account, p.cloud.location.Account)
	}
	return nil
}

// validateKnown checks the resolved spec or, while that holds placeholders, the spec as it is written.
func (p *pass[P, O]) validateKnown() error {
	if len(p.unknown) > 0 {
		return p.validate(p.mg, p.id, *p.mg.GetForProvider())
	}
	return p.validate(p.mg, p.id, p.want)
}

// stayWithResource refuses an external name that would leave a live resource
// with no object. One that is gone, as after a rename in the cloud, can be left.
func (p *pass[P, O]) stayWithResource(ctx context.Context) error {
	last := p.report.ExternalName
	if p.id == "" {
		p.id = last
	}
	if last == "" || strings.EqualFold(last, p.id) || p.policy.OnlyObserves() {
		return nil
	}
	left, err := p.cloud.Get(ctx, last, p.want)
	switch {
	case errors.Is(err, kind.ErrNotFound):
		return nil
	case err != nil:
		return p.classify(err)
	case left.Phase == kind.Deleting || left.Phase == kind.Scheduled || (p.marked && left.Mark.Marked() && left.Mark.Owner != p.owner):
		return nil
	case p.def.Qualify != nil && strings.EqualFold(p.def.Qualify(p.externalName, left.Have), last):
		p.id = last // It is the parent that was edited, and the comparison refuses that by name.
		return nil
	}
	return kind.Invalid.Errorf("%s cannot change from %q to %q while the first exists: restore the annotation, "+
		"or orphan and delete this object and apply it anew", meta.AnnotationKeyExternalName, last, p.id)
}

// nameOf returns the external name, and whether the user gave it.
func (k *typed[P, O]) nameOf(mg common.Managed, want P) (id string, named bool) {
	id = meta.GetExternalName(mg)
	switch {
	case k.cloudNamed && id == mg.GetName():
		// Crossplane's default, on a kind whose real name only the cloud knows.
		return "", false
	case id != "":
		return id, id != annotation(mg, common.AnnotationDefaultedName)
	case k.cloudNamed:
		return "", false
	case k.def.Name != nil:
		return k.def.Name(want), false
	default:
		return mg.GetName(), false
	}
}

// forgetDefaultedName takes back a name that we wrote, so that the user can give it to adopt.
func (p *pass[P, O]) forgetDefaultedName() {
	if name := meta.GetExternalName(p.mg); !p.cloudNamed && name == annotation(p.mg, common.AnnotationDefaultedName) {
		meta.RemoveAnnotations(p.mg, meta.AnnotationKeyExternalName, common.AnnotationDefaultedName)
	}
}

// movedRegion is the one difference that an absent resource can have.
func (p *pass[P, O]) movedRegion() []schema.Change {
	want, have := p.schema.Region(p.want), p.cloud.location.Region
	if want == "" || want == have {
		return nil
	}
	return []schema.Change{{Field: schema.Field{Path: "region", Class: schema.Region}, Path: "region", Have: strconv.Quote(have), Want: strconv.Quote(want)}}
}

// claim ties the object to its resource.
func (p *pass[P, O]) claim() {
	if name := cmp.Or(p.externalName, p.id); name != "" && meta.GetExternalName(p.mg) != name {
		meta.SetExternalName(p.mg, name)
		annotate(p.mg, common.AnnotationDefaultedName, name)
	}
	if p.policy.OnlyObserves() {
		return
	}
	p.report.ExternalName, p.report.Returned = p.id, false
	annotate(p.mg, common.AnnotationInstallation, p.owner.Installation)
	annotate(p.mg, common.AnnotationLocation, p.cloud.location.String())
	annotate(p.mg, common.AnnotationDeclared, strings.Join(p.comparison.Declared, ""))
}

// remember records on the object what a pass learnt of a resource that is ours.
func (p *pass[P, O]) remember() {
	if p.remote.Unconfirmed || (p.held() && len(p.comparison.Changes) > 0) {
		return
	}
	p.claim()
	p.report.MarkedToKeep = p.remote.Mark.Orphan && (p.report.MarkedToKeep || !p.policy.Delete)
	p.report.MarkedToSnapshot = p.remote.Mark.Snapshot && (p.report.MarkedToSnapshot || p.takesSnapshot(p.want))
	p.report.ResourceID, p.report.Replaces = cmp.Or(p.remote.UID, p.remote.ID), ""
	if p.secrets.managed {
		p.report.PasswordID = credential.Token(p.remote.Mark)
	}
	if pending := meta.GetExternalCreatePending(p.mg); !pending.IsZero() && meta.GetExternalCreateSucceeded(p.mg).Before(pending) {
		meta.SetExternalCreateSucceeded(p.mg, p.afterCreateBegan())
		meta.RemoveAnnotations(p.mg, meta.AnnotationKeyExternalCreateFailed)
	}
	if annotation(p.mg, common.AnnotationCreatedWith) == "" && len(p.createOnlyEdits()) == 0 {
		p.recordCreateOnly()
	}
	if p.policy.LateInitialize && p.lookup(p.want) == nil {
		p.schema.LateInit(p.mg.GetForProvider(), p.remote.Have)
	}
}

// createdWith is a create-only field, as it was when the resource came to us.
type createdWith struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

func (p *pass[P, O]) recordCreateOnly() {
	if !slices.ContainsFunc(p.info.Fields, func(f schema.Field) bool { return f.Class == schema.CreateOnly }) {
		return
	}
	fields := []createdWith{}
	for _, c := range p.schema.CreateOnly(p.want) {
		fields = append(fields, createdWith{Path: c.Path, Value: c.Want})
	}
	// A list of strings always encodes.
	text, _ := json.Marshal(fields)
	annotate(p.mg, common.AnnotationCreatedWith, string(text))
}

// createOnlyEdits finds create-only fields that were set or changed too late to take effect.
func (p *pass[P, O]) createOnlyEdits() []schema.Change {
	var fields []createdWith
	if json.Unmarshal([]byte(annotation(p.mg, common.AnnotationCreatedWith)), &fields) != nil {
		return p.schema.NotCreatedWith(p.want, p.markedCreatedWith())
	}
	var edits []schema.Change
	for _, c := range p.schema.CreateOnly(p.want) {
		c.Have = ""
		if i := slices.IndexFunc(fields, func(f createdWith) bool { return f.Path == c.Path }); i >= 0 {
			c.Have = fields[i].Value
		}
		if c.Have != c.Want {
			edits = append(edits, c)
		}
	}
	return edits
}
