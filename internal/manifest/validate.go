package manifest

import (
	"context"
	"encoding/base64"
	"fmt"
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

func (o *Object) validate() (f findings) {
	u := o.Defaulted()
	validName := metavalidation.NameIsDNSSubdomain
	if u.GetKind() == "Namespace" {
		validName = metavalidation.ValidateNamespaceName
	}
	errs := metavalidation.ValidateObjectMetaAccessor(u, o.schema.namespaced, validName, field.NewPath("metadata"))
	if o.schema.secret {
		errs = append(errs, validateSecret(u)...)
	}
	if s := o.schema; s.stored != nil {
		errs = append(errs, validation.ValidateCustomResource(nil, u.Object, s.values)...)
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.stored, u.Object)...)
		broken, _ := s.rules().Validate(context.Background(), nil, s.stored, u.Object, nil, celconfig.RuntimeCELCostBudget)
		for _, e := range broken {
			// A rule cannot be evaluated without a required field, which has its own error.
			if len(errs)+len(o.refused) == 0 || !strings.Contains(e.Detail, "no such key") {
				f.fail(o.problem(pathOf(e), "%s", e.Detail))
			}
		}
	}
	for _, e := range errs {
		if !o.wasRefused(e.Field) {
			f.fail(o.problem(pathOf(e), "%s", explain(e)))
		}
	}
	if len(f.errors)+len(o.refused) == 0 {
		o.checkManaged(u, &f)
	}
	return f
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

// validateSecret never quotes a value.
func validateSecret(u *unstructured.Unstructured) (errs field.ErrorList) {
	size := 0
	for _, member := range []string{"data", "stringData"} {
		values, _, _ := unstructured.NestedStringMap(u.Object, member)
		for key, value := range values {
			path := field.NewPath(member, key)
			if member == "data" {
				decoded, err := base64.StdEncoding.DecodeString(value)
				if err != nil {
					errs = append(errs, field.Invalid(path, field.OmitValueType{}, "not base64: fill in any placeholder, and encode the value or put it under stringData"))
				}
				value = string(decoded)
			}
			size += len(value)
		}
	}
	if size > corev1.MaxSecretSize {
		errs = append(errs, field.Forbidden(field.NewPath("data"), fmt.Sprintf("a Secret holds at most %d bytes", corev1.MaxSecretSize)))
	}
	return errs
}
