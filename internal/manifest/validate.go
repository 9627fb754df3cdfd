package manifest

import (
	"context"
	"encoding/base64"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Defaulted returns a copy of the object as the API server would store it.
func (o Object) Defaulted() *unstructured.Unstructured {
	u := o.DeepCopy()
	u.SetNamespace(o.Key().Namespace)
	defaulting.Default(u.Object, o.schema.stored)
	return u
}

// BrokenRules checks the object against its kind's rules, and words those that it breaks. It is
// for an object that is more than its manifest, which Load has checked.
func (o Object) BrokenRules() (broken []string) {
	if o.schema.stored == nil {
		return nil
	}
	errs, _ := o.schema.rules().Validate(context.Background(), nil, o.schema.stored, o.Defaulted().Object, nil, celconfig.RuntimeCELCostBudget)
	for _, e := range errs {
		broken = append(broken, Problem{Field: pathOf(e), Message: e.Detail}.String())
	}
	return broken
}

// validate leaves its result in the draft. Offline, it keeps no typed form.
func (d *draft) validate(offline bool) {
	u := d.content()
	u.SetNamespace(d.key.Namespace)
	defaulting.Default(u.Object, d.schema.stored)
	if d.checkSchema(u); len(d.found.errors)+len(d.refused) == 0 {
		d.checkManaged(u)
	}
	if d.relate(u, offline); offline {
		d.checkCreate()
		d.managed = nil
	}
}

func (d *draft) checkSchema(u *unstructured.Unstructured) {
	validName := metavalidation.NameIsDNSSubdomain
	if u.GetKind() == "Namespace" {
		validName = metavalidation.ValidateNamespaceName
	}
	errs := metavalidation.ValidateObjectMetaAccessor(u, d.schema.namespaced, validName, field.NewPath("metadata"))
	if d.schema.secret {
		d.checkSecret()
	}
	if s := d.schema; s.stored != nil {
		errs = append(errs, validation.ValidateCustomResource(nil, u.Object, s.values)...)
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.stored, u.Object)...)
		broken, _ := s.rules().Validate(context.Background(), nil, s.stored, u.Object, nil, celconfig.RuntimeCELCostBudget)
		for _, e := range broken {
			// A rule cannot be evaluated without a required field, which has its own error.
			if len(errs)+len(d.refused) == 0 || !strings.Contains(e.Detail, "no such key") {
				d.found.fail(d.problem(pathOf(e), "%s", e.Detail))
			}
		}
	}
	for _, e := range errs {
		if d.secret {
			e.BadValue = field.OmitValueType{}
		}
		if !d.found.moreErrors && !d.wasRefused(e.Field) {
			d.found.fail(d.problem(pathOf(e), "%s", explain(e)))
		}
	}
}

func pathOf(e *field.Error) string { return strings.TrimPrefix(e.Field, "<nil>") }

var (
	repeatedPath = regexp.MustCompile(`^\S+ in body `)
	regexNote    = regexp.MustCompile(` \(e\.g\. .*regex used for validation.*\)$`)
)

// explain shortens the API server's wording.
func explain(e *field.Error) string {
	switch {
	case e.Type == field.ErrorTypeRequired && strings.HasSuffix(e.Field, ".namespace"):
		return "is required, because a cluster-scoped object has no namespace of its own: add it"
	case e.Type == field.ErrorTypeRequired:
		return "is required: add it"
	}
	e.Detail = regexNote.ReplaceAllString(repeatedPath.ReplaceAllString(e.Detail, ""), "")
	return strings.TrimPrefix(e.ErrorBody(), "Invalid value: ")
}

// checkSecret names an entry by its line, and never by its key or its value.
func (d *draft) checkSecret() {
	size := 0
	plain, _ := d.root.member("stringData").content.(mapping)
	for _, entry := range plain {
		size += len(entry.text())
	}
	encoded, _ := d.root.member("data").content.(mapping)
	for _, entry := range encoded {
		decoded, err := base64.StdEncoding.DecodeString(entry.text())
		if size += len(decoded); err != nil {
			d.found.fail(Problem{File: d.file, Line: entry.line, Field: "data", Message: "not base64: fill in any placeholder, and encode the value or put it under stringData"})
		}
	}
	if size > corev1.MaxSecretSize {
		d.found.fail(d.problem("data", "a Secret holds at most %d bytes", corev1.MaxSecretSize))
	}
}
