package embedded

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// ownKinds are the kinds of a plane's own CRDs, for the handlers that answer in the API server's place.
type ownKinds struct {
	store *state.Store
	kinds map[schema.GroupVersionResource]storedKind
}

func (p *Plane) ownKinds() ownKinds {
	o := ownKinds{p.store, map[schema.GroupVersionResource]storedKind{}}
	for _, crd := range p.options.CRDs {
		k := kindsOf(crd, p.options.Schemas)[0]
		o.kinds[k.resource.WithVersion(k.gvk.Version)] = k
	}
	return o
}

func (o ownKinds) askedFor(r *http.Request) (info *request.RequestInfo, k storedKind, ours bool) {
	info, _ = request.RequestInfoFrom(r.Context())
	k, ours = o.kinds[schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}]
	return info, k, ours
}

// wholeLists answers an informer's list of a custom resource with the stored JSON. The API server
// would decode and encode each object, which takes longer than planning it does.
type wholeLists struct{ ownKinds }

// before has to come after authentication, and leaves all other requests to next.
func (l wholeLists) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch info, k, ours := l.askedFor(r); {
		case !ours || info.Namespace != "" || !asksForAll(r):
			next.ServeHTTP(w, r)
		case streamsList(r, info):
			refuseStream(w)
		case info.Verb != "list" || !l.answer(w, k):
			next.ServeHTTP(w, r)
		}
	})
}

func streamsList(r *http.Request, info *request.RequestInfo) bool {
	return info.Verb == "watch" && r.URL.Query().Get("sendInitialEvents") == "true"
}

// refuseStream answers as a server that cannot stream a list. An informer then asks for a plain one.
func refuseStream(w http.ResponseWriter) {
	http.Error(w, "list the objects instead", http.StatusUnprocessableEntity)
}

func asksForLatest(r *http.Request) bool {
	query := r.URL.Query()
	version := query.Get("resourceVersion")
	return (version == "" || version == "0") && query.Get("continue") == ""
}

// asksForAll reports whether a request is for the whole of every object, as it is now.
func asksForAll(r *http.Request) bool {
	query, accept := r.URL.Query(), r.Header.Get("Accept")
	return strings.HasPrefix(accept, runtime.ContentTypeJSON) && !strings.Contains(accept, ";") && asksForLatest(r) &&
		query.Get("labelSelector")+query.Get("fieldSelector") == "" && (query.Get("resourceVersion") == "0" || !query.Has("limit"))
}

// answer writes nothing if it returns false. As Kubernetes' own cache does, it gives version 0 in one page.
func (l wholeLists) answer(w http.ResponseWriter, k storedKind) bool {
	page, _ := l.store.List(state.Prefix(k.directory("")), 0, 0) // The current revision is always there.
	crd, _ := l.store.Get(crdPrefix + k.resource.String())
	start := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{`, k.gvk.GroupVersion(), k.gvk.Kind)
	// An object that is older than its CRD may lack defaults.
	decoded := map[string][]byte{}
	for _, o := range page.Objects {
		if o.Revision > crd.Revision && bytes.HasPrefix(o.Value, start) {
			continue
		}
		u, err := k.decode(o)
		if err == nil {
			decoded[o.Key], err = json.Marshal(u.Object)
		}
		if err != nil {
			return false
		}
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	out := bufio.NewWriterSize(w, 1<<16)
	// A client that has left needs no answer, so no write is checked.
	_, _ = fmt.Fprintf(out, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"%d"},"items":[`, k.gvk.GroupVersion(), k.gvk.Kind, page.Revision)
	for i, o := range page.Objects {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		text, whole := decoded[o.Key]
		if !whole {
			_, _ = fmt.Fprintf(out, `%s"resourceVersion":"%d",`, start, o.Revision)
			text = o.Value[len(start):]
		}
		_, _ = out.Write(text)
	}
	_, _ = out.WriteString("]}")
	_ = out.Flush()
	return true
}
