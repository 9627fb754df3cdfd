package manifest

import (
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
func (d *draft) checkManaged(defaulted *unstructured.Unstructured) {
	k, managed := catalog.For(d.key.GroupKind)
	if !managed {
		return
	}
	mg := k.New(d.schema.namespaced)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(defaulted.Object, mg); err != nil {
		d.found.fail(d.problem("spec", "%s", err))
		return
	}
	d.managed = mg
	if err := engine.Policies(mg).Validate(); err != nil {
		d.found.fail(d.problem("spec.managementPolicies", `%v is not a combination that Crossplane supports: start from ["*"], [Observe] or [Observe, Create, Update, LateInitialize]`, mg.GetManagementPolicies()))
	}
	warnings, err := k.Check(mg)
	if err != nil {
		// A kind joins its errors, one to a line.
		for message := range strings.SplitSeq(err.Error(), "\n") {
			d.found.fail(d.placeMessage(message))
		}
	}
	for _, warning := range warnings {
		d.found.warn(d.placeMessage(warning))
	}
}

// checkCreate runs the checks that the reconciler makes once it has found the resource absent.
func (d *draft) checkCreate() {
	mg := d.managed
	if mg == nil || len(d.found.errors) > 0 || meta.GetExternalName(mg) != "" || !engine.PolicyOf(mg).Create {
		return
	}
	k, _ := catalog.For(d.key.GroupKind)
	if err := k.CheckCreate(mg); err != nil {
		d.found.warnings = slices.DeleteFunc(d.found.warnings, func(p Problem) bool { return p.Message == err.Error() })
		d.found.fail(d.placeMessage(err.Error() + " (if the resource exists, name it in the annotation " + meta.AnnotationKeyExternalName + ")"))
	}
}

// placeMessage puts a kind's own message at the first field that it names.
func (d *draft) placeMessage(message string) Problem {
	p := d.problem("", "%s", message)
	parameters := d.root.member("spec").member("forProvider")
	message = strings.ReplaceAll(message, "spec.forProvider.", "")
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" :,.", r) }) {
		if field, _, _ := strings.Cut(word, "["); parameters.member(field).line > 0 {
			p.Line = parameters.lineOf(word)
			break
		}
	}
	return p
}
