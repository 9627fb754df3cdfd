package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// awaitGarbage returns once the collectors may have work, or ctx has ended. Most commands
// delete nothing, and the collectors would read every object, and then every write.
func awaitGarbage(ctx context.Context, store *state.Store) {
	watch, err := store.Watch(state.Prefix(keyPrefix), 0)
	if err != nil {
		return
	}
	defer watch.Stop()
	if holdsGarbage(store.Under(keyPrefix)) {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-watch.Ready():
		}
		changes, _ := watch.Take()
		if slices.ContainsFunc(changes, func(c state.Change) bool { return !isInert(c.New) && lineageOf(c.New).going }) {
			return
		}
	}
}

// holdsGarbage reports whether any object is being deleted, or has outlived an owner.
func holdsGarbage(objects []state.Object) bool {
	present, owners := sets.New[types.UID](), sets.New[types.UID]()
	for _, o := range slices.DeleteFunc(objects, isInert) {
		l := lineageOf(o)
		if l.going {
			return true
		}
		present.Insert(l.uid)
		for _, owner := range l.owners {
			owners.Insert(owner.UID)
		}
	}
	return !present.IsSuperset(owners)
}

// isInert is true of what the garbage collector leaves alone: events expire, and a CRD has a controller of its own.
func isInert(o state.Object) bool {
	return strings.HasPrefix(o.Key, keyPrefix+"/events/") || strings.HasPrefix(o.Key, crdPrefix)
}

// lineage is what the collectors go by.
type lineage struct {
	uid    types.UID
	owners []metav1.OwnerReference
	// going is also true of an object that has gone or cannot be read.
	going bool
}

// lineageOf reads a custom resource's JSON, or a built-in object's protobuf.
func lineageOf(o state.Object) lineage {
	if bytes.HasPrefix(o.Value, []byte("{")) {
		var custom struct {
			Metadata struct {
				UID               types.UID
				OwnerReferences   []metav1.OwnerReference
				DeletionTimestamp *string
			}
		}
		err := json.Unmarshal(o.Value, &custom)
		return lineage{custom.Metadata.UID, custom.Metadata.OwnerReferences, err != nil || custom.Metadata.DeletionTimestamp != nil}
	}
	if !o.Deleted() {
		decoded, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), o.Value)
		if builtIn, is := decoded.(metav1.Object); is && err == nil {
			return lineage{builtIn.GetUID(), builtIn.GetOwnerReferences(), builtIn.GetDeletionTimestamp() != nil}
		}
	}
	return lineage{going: true}
}
