package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// Managed returns the object's kind and its typed form with defaults, which must
// not be changed. Both are nil unless it stands for a cloud resource.
func (o Object) Managed() (engine.Kind, common.Managed) {
	if o.managed == nil {
		return nil, nil
	}
	k, _ := catalog.For(o.Key().GroupKind)
	return k, o.managed
}

// checkManaged runs the checks that the reconciler makes before any cloud call.
func (o *Object) checkManaged(defaulted *unstructured.Unstructured, f *findings) {
	k, managed := catalog.For(o.Key().GroupKind)
	if !managed {
		return
	}
	mg := k.New(o.schema.namespaced)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(defaulted.Object, mg); err != nil {
		f.fail(o.problem("spec", "%s", err))
		return
	}
	o.managed = mg
	if err := engine.Policies(mg).Validate(); err != nil {
		f.fail(o.problem("spec.managementPolicies", `%v is not a combination that Crossplane supports: start from ["*"], [Observe] or [Observe, Create, Update, LateInitialize]`, mg.GetManagementPolicies()))
	}
	warnings, err := k.Check(mg)
	if err != nil {
		// A kind joins its errors, one to a line.
		for message := range strings.SplitSeq(err.Error(), "\n") {
			f.fail(o.placeMessage(message))
		}
	}
	for _, warning := range warnings {
		f.warn(o.placeMessage(warning))
	}
}

// checkCreate runs the checks that the reconciler makes once it has found the resource absent.
func (o Object) checkCreate(f *findings) {
	k, mg := o.Managed()
	if mg == nil || meta.GetExternalName(mg) != "" || !engine.PolicyOf(mg).Create {
		return
	}
	if err := k.CheckCreate(mg); err != nil {
		f.warnings = slices.DeleteFunc(f.warnings, func(p Problem) bool { return p.Message == err.Error() })
		f.fail(o.placeMessage(err.Error() + " (if the resource exists, name it in the annotation " + meta.AnnotationKeyExternalName + ")"))
	}
}

// placeMessage puts a kind's own message at the first field that it names.
func (o Object) placeMessage(message string) Problem {
	p := o.problem("", "%s", message)
	message = strings.ReplaceAll(message, "spec.forProvider.", "")
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" :,.", r) }) {
		field, _, _ := strings.Cut(word, "[")
		if line, written := o.lines["spec.forProvider."+field]; written {
			p.Line = cmp.Or(o.lines["spec.forProvider."+word], line)
			break
		}
	}
	return p
}
