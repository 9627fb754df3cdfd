package cli

import (
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// checkProtection refuses to delete other resources along with a protected one.
// The cloud would keep a protected cluster and let its members go, which ends
// its service.
func checkProtection(targets []object) error {
	doomed := slices.DeleteFunc(slices.Clone(targets), func(o object) bool { return !o.resource.managed() || o.orphans() })
	at := slices.IndexFunc(doomed, object.protected)
	if at < 0 || !slices.ContainsFunc(doomed, func(o object) bool { return !o.protected() && !meta.WasDeleted(o) }) {
		return nil
	}
	return fmt.Errorf("nothing was deleted, because %s has deletion protection: apply it with deletionProtection: false first", doomed[at])
}

// protected goes by the spec, or by the cloud where the spec leaves it open.
func (o object) protected() bool {
	on, declared, _ := unstructured.NestedBool(o.Object, "spec", "forProvider", "deletionProtection")
	if !declared {
		on, _, _ = unstructured.NestedBool(o.Object, "status", "atProvider", "deletionProtection")
	}
	return on
}
