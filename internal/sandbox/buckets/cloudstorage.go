package buckets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// storagePath finds "upload" or "download", the bucket, "/o" and the object.
var storagePath = regexp.MustCompile(`^(?:/(upload|download))?/storage/v1/b(?:/([^/]+)(/o)(?:/(.+))?)?$`)

// CloudStorage is its JSON API.
type CloudStorage struct{ Store }

// NewCloudStorage adds Cloud Storage to a world.
func NewCloudStorage(w *sim.World) *CloudStorage { return &CloudStorage{newStore(w, "storage")} }

// Serves reports whether a request is for Cloud Storage.
func (*CloudStorage) Serves(r *http.Request) bool { return storagePath.MatchString(r.URL.Path) }

// metadata is an object, or a bucket, as the API shows it.
type metadata struct {
	Name       string `json:"name"`
	Generation int64  `json:"generation,omitempty,string"`
	Size       int    `json:"size,omitempty,string"`
	MD5        string `json:"md5Hash,omitempty"`
}

func describe(name string, o *object) metadata {
	return metadata{name, o.Generation, len(o.Data), o.md5()}
}

// Parse implements sim.Service.
func (s *CloudStorage) Parse(r *http.Request, body []byte) sim.Exchange {
	path := storagePath.FindStringSubmatch(r.URL.Path)
	via, bucket, name, query := path[1], path[2], path[4], r.URL.Query()
	operation, run := "unknown", func(*sim.Request) sim.Response {
		return storageError(http.StatusNotImplemented, "notImplemented", "The sandbox does not simulate this request.")
	}
	switch post, get := r.Method == http.MethodPost, r.Method == http.MethodGet && bucket != ""; {
	case post && bucket == "":
		operation, run = "buckets.insert", func(*sim.Request) sim.Response { return s.insertBucket(body) }
	case post && via == "upload" && name == "" && query.Get("uploadType") == "multipart":
		operation, run = "objects.insert", func(req *sim.Request) sim.Response { return s.insert(req, bucket, r.Header.Get("Content-Type"), body) }
	case get && name == "" && query.Get("delimiter") == "":
		operation, run = "objects.list", func(req *sim.Request) sim.Response { return s.listObjects(req, bucket) }
	case get && name != "":
		operation, run = "objects.get", func(req *sim.Request) sim.Response { return s.get(req, bucket, name) }
	}
	return sim.Exchange{
		Call: sim.Call{Service: "storage", Operation: operation, Write: r.Method != http.MethodGet, List: operation == "objects.list", Params: query},
		Run: func(req *sim.Request) sim.Response {
			if bucket != "" && s.buckets.Get("", bucket) == nil {
				return storageError(http.StatusNotFound, "notFound", "The specified bucket does not exist.")
			}
			return run(req)
		},
		Refuse: refuseStorage,
	}
}

func (s *CloudStorage) insertBucket(body []byte) sim.Response {
	var in metadata
	if json.Unmarshal(body, &in) != nil || in.Name == "" {
		return storageError(http.StatusBadRequest, "required", "A bucket needs a name.")
	}
	if !s.make(in.Name, "") {
		return storageError(http.StatusConflict, "conflict", "You own this bucket already.")
	}
	return sim.JSON(http.StatusOK, in)
}

func (s *CloudStorage) get(r *sim.Request, bucket, name string) sim.Response {
	switch o := s.objects.Get(bucket, name); {
	case o == nil:
		return storageError(http.StatusNotFound, "notFound", "No such object: "+bucket+"/"+name)
	case r.Params.Get("alt") == "media":
		return sim.Response{Status: http.StatusOK, Header: http.Header{"X-Goog-Generation": {strconv.FormatInt(o.Generation, 10)}}, Body: o.Data}
	default:
		return sim.JSON(http.StatusOK, describe(name, o))
	}
}

func (s *CloudStorage) insert(r *sim.Request, bucket, contentType string, body []byte) sim.Response {
	in, data, err := readUpload(contentType, body)
	if in.Name = cmp.Or(r.Params.Get("name"), in.Name); err != nil || in.Name == "" {
		return storageError(http.StatusBadRequest, "invalid", "An upload has the metadata, with a name, and then the data.")
	}
	old := cmp.Or(s.objects.Get(bucket, in.Name), &object{})
	switch expected := r.Params.Get("ifGenerationMatch"); {
	case expected != "" && expected != strconv.FormatInt(old.Generation, 10):
		return storageError(http.StatusPreconditionFailed, "conditionNotMet", "A condition did not hold.")
	case in.MD5 != "" && in.MD5 != (&object{Data: data}).md5():
		return storageError(http.StatusBadRequest, "invalid", "The data does not match md5Hash.")
	// Google's quota is one write a second of one name. Like other times, it shrinks with the transition.
	case !s.world.Reached(old.Written.Add(min(s.world.Lag(), time.Second))):
		return storageError(http.StatusTooManyRequests, "rateLimitExceeded", "This object is being changed too often.")
	}
	return sim.JSON(http.StatusOK, describe(in.Name, s.put(bucket, in.Name, data)))
}

func readUpload(contentType string, body []byte) (in metadata, data []byte, err error) {
	_, params, _ := mime.ParseMediaType(contentType) // With no boundary, no part is found.
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	first, err := parts.NextPart()
	if err != nil {
		return in, nil, err
	}
	malformed := json.NewDecoder(first).Decode(&in)
	second, err := parts.NextPart()
	if err == nil {
		data, err = io.ReadAll(second)
	}
	return in, data, errors.Join(malformed, err)
}

func (s *CloudStorage) listObjects(r *sim.Request, bucket string) sim.Response {
	size, _ := strconv.Atoi(r.Params.Get("maxResults")) // None is the most.
	names, next, err := s.list(r, bucket, r.Params.Get("prefix"), r.Params.Get("pageToken"), size)
	if err != nil {
		return storageError(http.StatusBadRequest, "invalid", "The page token is not valid.")
	}
	out := struct {
		Items []metadata `json:"items,omitempty"`
		Next  string     `json:"nextPageToken,omitempty"`
	}{Next: next}
	for _, name := range names {
		out.Items = append(out.Items, describe(name, s.objects.Get(bucket, name)))
	}
	return sim.JSON(http.StatusOK, out)
}

func refuseStorage(r sim.Refusal) sim.Response {
	switch r.Failure {
	case sim.Throttle:
		r.Status, r.Code = http.StatusTooManyRequests, "rateLimitExceeded"
	case sim.ServerError:
		r.Status, r.Code = http.StatusServiceUnavailable, "backendError"
	case sim.Deny:
		r.Status, r.Code = http.StatusForbidden, "forbidden"
	case sim.BadCredentials, sim.ExpiredCredentials:
		r.Status, r.Code = http.StatusUnauthorized, "authError"
	}
	return storageError(r.Status, r.Code, r.Message)
}

func storageError(status int, reason, message string) sim.Response {
	type cause struct {
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	type problem struct {
		Code    int     `json:"code"`
		Message string  `json:"message"`
		Errors  []cause `json:"errors"`
	}
	return sim.JSON(status, map[string]problem{"error": {status, message, []cause{{reason, message}}}})
}
