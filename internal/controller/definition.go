package controller

import (
	"context"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// definitionLifetime is how long the uid of a kind's CRD is taken to stay the same.
const definitionLifetime = time.Minute

// knownDefinition is the uid that a kind's CRD had when it was last read.
type knownDefinition struct {
	mu   sync.Mutex
	uid  string
	read time.Time
}

func (r *reconciler) readDefinition(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	return binding.Definition(ctx, r.mgr.GetAPIReader(), r.mgr.GetRESTMapper(), r.gvk.GroupKind())
}

// noteDefinition records in a live object's status which CRD it lives under.
func (r *reconciler) noteDefinition(ctx context.Context, mg common.Managed) {
	known, report := &r.definition, &mg.GetStatus().Trimtab
	known.mu.Lock()
	defer known.mu.Unlock()
	// An object that is new to us may have come with a new CRD, so it takes a fresher read.
	lifetime := definitionLifetime
	if report.Definition != known.uid {
		lifetime = r.env.Timing.Retry
	}
	if time.Since(known.read) > lifetime {
		crd, err := r.readDefinition(ctx)
		if err != nil || crd == nil {
			return // The next pass tries again.
		}
		known.uid, known.read = string(crd.UID), time.Now()
	}
	report.Definition = known.uid
}

// Uninstalling implements engine.Store. A CRD that is forced out leaves its
// deleted objects in etcd, and the next CRD of that name shows them again.
func (r *run) Uninstalling(ctx context.Context) (bool, error) {
	crd, err := r.readDefinition(ctx)
	permit, _ := engine.PermitOf(r.mg)
	switch seenUnder := r.mg.GetStatus().Trimtab.Definition; {
	case err != nil:
		return false, err
	case crd == nil || meta.WasDeleted(crd):
		return true, nil
	case permit.Deleting:
		return false, nil // A command deleted it.
	case seenUnder != "":
		return seenUnder != string(crd.UID), nil
	default:
		// Another provider had the object. It is left over if it was last written before this CRD was made.
		return crd.Generation == 1 && newer(crd.ResourceVersion, r.mg.GetResourceVersion()), nil
	}
}
