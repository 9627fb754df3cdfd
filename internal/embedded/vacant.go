package embedded

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

const metadataJSON = runtime.ContentTypeJSON + ";as=PartialObjectMetadata"

// vacantKinds answers those who only wait for a kind's first object: the controllers and the garbage
// collector. The first request that the API server sees for a kind makes it compile that kind's
// schema and rules, which for all of them takes seconds.
type vacantKinds struct{ ownKinds }

// before has to come after authentication, and leaves all other requests to next.
func (v vacantKinds) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, k, ours := v.askedFor(r)
		if !ours || !strings.Contains(r.Header.Get("Accept"), metadataJSON) || !v.answer(w, r, info, k) {
			next.ServeHTTP(w, r)
		}
	})
}

// answer writes nothing if it returns false.
func (v vacantKinds) answer(w http.ResponseWriter, r *http.Request, info *request.RequestInfo, k storedKind) bool {
	keys := state.Prefix(k.directory(""))
	page, _ := v.store.List(keys, 0, 1) // The current revision is always there.
	_, defined := v.store.Get(crdPrefix + k.resource.String())
	switch {
	case !defined || len(page.Objects) > 0:
		return false
	case streamsList(r, info):
		refuseStream(w)
		return true
	case info.Verb == "watch":
		return !v.awaitChange(w, r, keys)
	case info.Verb != "list" || !asksForLatest(r):
		return false
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	// A client that has left needs no answer.
	_ = json.NewEncoder(w).Encode(metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "PartialObjectMetadataList"},
		ListMeta: metav1.ListMeta{ResourceVersion: strconv.FormatInt(page.Revision, 10)},
		Items:    []metav1.PartialObjectMetadata{},
	})
	return true
}

// awaitChange holds a watch back until it has something to tell. It returns false if the client leaves first.
func (v vacantKinds) awaitChange(w http.ResponseWriter, r *http.Request, keys state.Range) bool {
	query := r.URL.Query()
	after, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64)
	if after <= 0 {
		return true
	}
	watch, err := v.store.Watch(keys, after)
	if err != nil {
		return true // The API server says what is wrong with the version.
	}
	defer watch.Stop()
	// The stream begins now, or a client that stops would report a request that failed. That settles its encoding.
	r.Header.Set("Accept", metadataJSON+";g=meta.k8s.io;v=v1")
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if http.NewResponseController(w).Flush() != nil {
		return false
	}
	select {
	case <-r.Context().Done():
		return false
	case <-watch.Ready():
	}
	// The client's own version may have been compacted away meanwhile.
	changes, _ := watch.Take()
	query.Set("resourceVersion", strconv.FormatInt(changes[0].New.Revision-1, 10))
	r.URL.RawQuery = query.Encode()
	return true
}
