package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// checkSafeguards refuses a request to leave the resource alone that would not
// be obeyed. Unlike the other checks, it also holds up a deletion.
func checkSafeguards(mg common.Managed) error {
	if legacy, is := mg.(resource.LegacyManaged); is && legacy.GetDeletionPolicy() == xpv2.DeletionOrphan && PolicyOf(mg).Delete {
		return errors.New("deletionPolicy is Orphan, but managementPolicies lists Delete, which would override it: remove one of the two")
	}
	if paused := annotation(mg, meta.AnnotationKeyReconciliationPaused); paused != "true" && !isOff(paused) {
		return fmt.Errorf(`the annotation %s is %q, which does not pause: use "true", in lower case, or remove it`, meta.AnnotationKeyReconciliationPaused, paused)
	}
	return nil
}

func isOff(value string) bool { return value == "" || strings.EqualFold(value, "false") }

// checkAnnotations refuses an annotation that would be ignored. No schema covers them.
func (k *typed[P, O]) checkAnnotations(mg common.Managed) error {
	for _, key := range slices.Sorted(maps.Keys(mg.GetAnnotations())) {
		if problem := k.annotationProblem(mg, key); problem != "" {
			return fmt.Errorf("the annotation %s %s", key, problem)
		}
	}
	return nil
}

func (k *typed[P, O]) annotationProblem(mg common.Managed, key string) string {
	value := annotation(mg, key)
	if verb := kind.Verb(strings.TrimPrefix(key, kind.MarkPrefix)); verb.Annotation() == key && slices.Contains(kind.Verbs(), verb) {
		return k.orderProblem(mg, verb)
	}
	switch key {
	case meta.AnnotationKeyPollInterval:
		if _, valid := meta.GetPollInterval(mg); !valid && value != "" {
			return fmt.Sprintf("is %q: use a duration above zero, such as 30s or 10m", value)
		}
	case common.AnnotationTakeOwnership, common.AnnotationAcknowledge:
		if !switchedOn(mg, key) && !isOff(value) {
			return fmt.Sprintf(`is %q: use "true", or remove it`, value)
		}
	case common.AnnotationPasswordRevision:
		if k.def.Password == nil && value != "" {
			return "does nothing here, since this kind has no password to set: remove it"
		}
		if !revisionSyntax.MatchString(value) {
			return "is kept in a tag: use up to 128 letters, digits and _.:/=+@-"
		}
	case common.AnnotationRecreate:
		if k.def.Seed == nil && value != "" {
			return "does nothing here, since this kind holds no data: remove it"
		}
	case common.AnnotationAllowNamespaces, common.AnnotationHandOverTo, common.AnnotationAddsToSets:
		return k.consentProblem(mg, key)
	case common.AnnotationPermit:
		if _, readable := PermitOf(mg); !readable {
			return "is written by commands, and cannot be read: remove it"
		}
	default:
		if strings.HasPrefix(key, kind.MarkPrefix) && !slices.Contains(common.ControllersAnnotations(), key) {
			return "is unknown: Trimtab reads " + strings.Join([]string{
				common.AnnotationPasswordRevision, common.AnnotationRecreate, common.AnnotationTakeOwnership, common.AnnotationAcknowledge,
				common.AnnotationAllowNamespaces, common.AnnotationHandOverTo, common.AnnotationAddsToSets,
				kind.FailOver.Annotation(), kind.Restart.Annotation(), kind.Promote.Annotation(), kind.TakeSnapshot.Annotation(),
			}, ", ")
		}
	}
	return ""
}
