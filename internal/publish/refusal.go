package publish

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// missingRight is how the API server words a denial that it makes before it reads the request's body.
var missingRight = regexp.MustCompile(`^secrets( "[a-z0-9.-]+")? is forbidden: User "[^"]*" cannot \w+ resource "secrets" in API group "" in the namespace "[a-z0-9-]+"`)

// WithholdSecret rewords an API server's refusal of a Secret, and keeps its reason. The
// server's own validation quotes keys, and an admission webhook may quote anything.
func WithholdSecret(err error) error {
	refusal, is := errors.AsType[*apierrors.StatusError](err)
	if !is || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || apierrors.IsUnauthorized(err) {
		return err
	}
	status := refusal.Status()
	switch fields := refusedFields(status); {
	case missingRight.MatchString(status.Message):
		status.Message = missingRight.FindString(status.Message)
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		status.Message = "its namespace is being deleted"
	case len(fields) > 0:
		status.Message = "the API server refuses its " + strings.Join(fields, " and ") + ": a Secret's type and an immutable Secret's data " +
			"cannot change, and some types need certain keys (the server's words are withheld, since they may quote a value)"
	default:
		status.Message = fmt.Sprintf("the API server answers %d %s: check its admission policies and quotas, or see its words "+
			"with `kubectl apply --dry-run=server` (they are withheld, since they may quote a value)", status.Code, status.Reason)
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// refusedFields names the top-level fields that the causes lie in.
func refusedFields(status metav1.Status) []string {
	return slices.DeleteFunc([]string{"metadata", "type", "immutable", "data"}, func(field string) bool {
		return status.Details == nil || !slices.ContainsFunc(status.Details.Causes, func(c metav1.StatusCause) bool { return strings.HasPrefix(c.Field, field) })
	})
}
