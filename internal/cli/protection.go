package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// checkProtection refuses to begin a deletion that takes in a protected resource.
// The cloud would keep the cluster and let its members go, which ends its service,
// and the cluster would follow whenever someone lifted the protection.
func checkProtection(targets []object) error {
	doomed := slices.DeleteFunc(slices.Clone(targets), func(o object) bool { return !o.resource.managed() || o.orphans() })
	at := slices.IndexFunc(doomed, object.protected)
	if at < 0 || !slices.ContainsFunc(doomed, func(o object) bool { return !meta.WasDeleted(o) }) {
		return nil
	}
	return fmt.Errorf("nothing was deleted, because %s has deletion protection: apply it with deletionProtection: false first", doomed[at])
}

// checkNotPaused refuses a deletion that would lie in wait for the end of a pause.
func checkNotPaused(targets []object) error {
	for _, o := range targets {
		if remedy, paused := o.paused(); paused && o.resource.managed() && len(o.GetFinalizers()) > 0 {
			return fmt.Errorf("nothing was deleted, because %s is paused: %s first", o, remedy)
		}
	}
	return nil
}

// stayOrphaned keeps an apply from destroying a resource whose object was deleted on the understanding that it stays.
func (c *change) stayOrphaned() error {
	live := object{c.live, c.want.resource}
	if live.resource.managed() && meta.WasDeleted(live) && !live.released() && live.orphans() && !(object{c.source.Defaulted(), live.resource}).orphans() {
		return errors.New("it is being deleted, leaving its cloud resource, and this manifest would delete that too: " +
			"first apply it with managementPolicies: [Observe], which lets the object go")
	}
	return nil
}

// checkApplied refuses to delete by a stored spec that destroys more than the manifest in hand would.
func checkApplied(m manifest.Object, stored object) error {
	if !stored.resource.managed() || stored.orphans() {
		return nil
	}
	written := object{m.Defaulted(), stored.resource}
	var safeguard string
	switch {
	case written.orphans():
		safeguard = "leaves the cloud resource"
	case written.protected() && !stored.protected():
		safeguard = "has deletion protection"
	case stored.skipsSnapshot() && !written.skipsSnapshot():
		safeguard = "takes a final snapshot"
	default:
		return nil
	}
	return fmt.Errorf("nothing was deleted: %s:%d: %s %s in this file, but not as it was last applied: apply the file first", m.File, m.Line, stored, safeguard)
}

// protected goes by the spec, or by the cloud where the spec leaves it open.
func (o object) protected() bool {
	on, declared, _ := unstructured.NestedBool(o.Object, "spec", "forProvider", "deletionProtection")
	if !declared {
		on, _, _ = unstructured.NestedBool(o.Object, "status", "atProvider", "deletionProtection")
	}
	return on
}

func (o object) skipsSnapshot() bool {
	skips, _, _ := unstructured.NestedBool(o.Object, "spec", "forProvider", "skipFinalSnapshot")
	return skips
}
