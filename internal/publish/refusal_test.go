package publish_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-cloud/trimtab/internal/publish"
)

func TestRefusalOfASecretKeepsItsReasonAndNoneOfItsWords(t *testing.T) {
	secrets := schema.GroupResource{Resource: "secrets"}
	for want, refusal := range map[string]error{
		"refuses its data":  apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "db", field.ErrorList{field.Invalid(field.NewPath("data").Key("hunter"), "hunter", "no")}),
		"400 BadRequest":    apierrors.NewBadRequest(`admission webhook "policy" denied the request: hunter is too short`),
		"403 Forbidden":     apierrors.NewForbidden(secrets, "db", errors.New("ValidatingAdmissionPolicy denied request: hunter")),
		"500 InternalError": fmt.Errorf("patch: %w", apierrors.NewInternalError(errors.New("expected string, got hunter"))),
		`User "ci" cannot patch`: apierrors.NewForbidden(secrets, "db",
			errors.New(`User "ci" cannot patch resource "secrets" in API group "" in the namespace "shop"`)),
	} {
		got := publish.WithholdSecret(refusal)
		if text := got.Error(); strings.Contains(text, "hunter") || !strings.Contains(text, want) || apierrors.ReasonForError(got) != apierrors.ReasonForError(refusal) {
			t.Errorf("got %q, want %q", text, want)
		}
	}
}
