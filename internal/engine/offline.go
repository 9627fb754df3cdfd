package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Traits is what an object's spec says of it, with no look at the cloud.
type Traits struct {
	// ID is the external name, if it is known already.
	ID     string
	Region string
	// Password is the Secret that the password is read from, and PasswordField the field that names it.
	Password      *common.SecretKeySelector
	PasswordField string
	// HasSecret says that Trimtab keeps a record of a password or key for the resource.
	// SetsPassword says that it is a password.
	HasSecret, SetsPassword bool
	// Grants names the identity that the resource gives rights to, and ActsAs
	// the one that a config published by the object signs in as.
	Grants, ActsAs string
	// Provides and ReliesOn are as in kind.Definition.
	Provides, ReliesOn string
	// Protects says that the spec asks the cloud to refuse a deletion.
	Protects bool
	// DestroysData says that a deletion would take data along, and keep no snapshot.
	DestroysData bool
}

func (k *typed[P, O]) Traits(mg common.Managed) Traits {
	k = k.of(mg)
	want := *k.own(mg).GetForProvider()
	binding.Recall(mg, k.info.Links, &want)
	t := Traits{Region: k.schema.Region(want), HasSecret: k.issues}
	t.ID, _ = k.nameOf(mg, want)
	if k.def.Password != nil {
		source := k.def.Password(want)
		t.Password, t.PasswordField, t.HasSecret = source.Secret, source.Field, source.Managed() || source.Inherits
		t.SetsPassword = source.Managed()
	}
	if k.def.Grants != nil {
		t.Grants = k.def.Grants(t.ID, want)
	}
	if k.def.ActsAs != nil {
		t.ActsAs = k.def.ActsAs(t.ID, want)
	}
	t.Provides, t.ReliesOn = k.implied(mg, k.def.Provides), k.implied(mg, k.def.ReliesOn)
	t.Protects = k.def.Protects != nil && k.def.Protects(want)
	t.DestroysData = k.def.FinalSnapshot != nil && !k.takesSnapshot(want)
	return t
}

func (k *typed[P, O]) Facts(mg common.Managed) []kind.Fact {
	if k = k.of(mg); k.def.Facts == nil {
		return nil
	}
	return slices.DeleteFunc(k.def.Facts(*k.own(mg).GetAtProvider()), func(f kind.Fact) bool { return f.Value == "" })
}

// implied also works before the references are resolved, for objects that refer to the same target.
func (k *typed[P, O]) implied(mg common.Managed, name func(P, kind.Location) string) string {
	if name == nil {
		return ""
	}
	want := *k.own(mg).GetForProvider()
	binding.StandIn(mg, k.info.Links, &want)
	at := recordedLocation(mg)
	at.Account = cmp.Or(at.Account, binding.ProviderConfigOf(string(k.info.Cloud), mg).String())
	return name(want, at)
}

func (k *typed[P, O]) Declared(stored common.Managed) string {
	k = k.of(stored)
	recorded := annotation(stored, common.AnnotationDeclared)
	prints := kind.SplitFingerprints(recorded)
	if Claim(stored) == "" || slices.ContainsFunc(prints, schema.IsFieldPrint) {
		return recorded
	}
	want := *k.own(stored).GetForProvider()
	binding.Recall(stored, k.info.Links, &want)
	for _, entry := range k.schema.Declared(want) {
		if schema.IsFieldPrint(entry) {
			prints = append(prints, entry)
		}
	}
	slices.Sort(prints)
	return strings.Join(prints, "")
}

func (k *typed[P, O]) Check(mg common.Managed) (warnings []string, err error) {
	k = k.of(mg)
	want := *k.own(mg).GetForProvider()
	if k.def.Warnings != nil {
		warnings = k.def.Warnings(want)
	}
	id, _ := k.nameOf(mg, want)
	return warnings, k.validate(mg, id, want)
}

func (k *typed[P, O]) CheckCreate(mg common.Managed) error {
	k = k.of(mg)
	want := *k.own(mg).GetForProvider()
	refers := binding.Assume(k.info.Links, &want)
	if id, _ := k.nameOf(mg, want); k.def.CheckNewID != nil {
		if err := k.def.CheckNewID(id, want); err != nil {
			return err
		}
	}
	if k.def.CheckCreate == nil {
		return nil
	}
	if k.def.Defaults != nil {
		want = k.def.Defaults(want)
	}
	err := k.def.CheckCreate(want)
	if refers && kind.ClassOf(err) == kind.Blocked {
		return nil // The references may supply what is missing.
	}
	return err
}

func (k *typed[P, O]) validate(mg common.Managed, id string, want P) error {
	entries := want
	binding.AssumeEntries(k.info.Links, &entries) // Entries that differ only in what they refer to are no twins.
	if err := k.schema.Check(entries); err != nil {
		return err
	}
	if err := cmp.Or(checkSafeguards(mg), k.checkAnnotations(mg), k.checkPublishedConfig(mg), k.checkLookup(mg, want)); err != nil {
		return err
	}
	if err := binding.CheckConfigReferences(mg); err != nil {
		return err
	}
	if k.def.Validate == nil {
		return nil
	}
	return k.def.Validate(id, want)
}
