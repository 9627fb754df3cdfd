package buckets

import (
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// S3 takes requests in the path style.
type S3 struct{ Store }

// NewS3 adds S3 to a world.
func NewS3(w *sim.World) *S3 { return &S3{newStore(w, "s3")} }

// Parse implements sim.Service.
func (s *S3) Parse(r *http.Request, body []byte) sim.Exchange {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	query := r.URL.Query()
	query.Del("x-id") // The Go SDK's name for the operation.
	operation := "Unknown"
	switch {
	case r.Method == http.MethodGet && key == "" && query.Get("list-type") == "2" && query.Get("delimiter") == "":
		operation = "ListObjectsV2"
	case len(query) > 0 || bucket == "":
	case r.Method == http.MethodPut && key == "":
		operation = "CreateBucket"
	case r.Method == http.MethodPut && r.Header.Get("X-Amz-Copy-Source") == "" && r.Header.Get("X-Amz-Decoded-Content-Length") == "":
		operation = "PutObject"
	case r.Method == http.MethodGet && key != "" && r.Header.Get("Range") == "":
		operation = "GetObject"
	}
	return sim.Exchange{
		Call:   sim.Call{Service: "s3", Operation: operation, Write: r.Method != http.MethodGet, List: operation == "ListObjectsV2", Params: query},
		Run:    func(req *sim.Request) sim.Response { return s.run(req, r.Header, bucket, key, body) },
		Refuse: refuseS3,
	}
}

func (s *S3) run(r *sim.Request, header http.Header, name, key string, body []byte) sim.Response {
	switch b := s.buckets.Get("", name); {
	case r.Operation == "Unknown":
		return s3Error(http.StatusNotImplemented, "NotImplemented", "The sandbox does not simulate this request.")
	case r.Operation == "CreateBucket":
		// Only the oldest region lets an owner make a bucket twice.
		if !s.make(name, r.Region) && r.Region != "us-east-1" {
			return s3Error(http.StatusConflict, "BucketAlreadyOwnedByYou", "You own this bucket already.")
		}
		return sim.Response{Status: http.StatusOK}
	case b == nil:
		return s3Error(http.StatusNotFound, "NoSuchBucket", "There is no such bucket.")
	case b.Region != r.Region:
		moved := s3Error(http.StatusMovedPermanently, "PermanentRedirect", "The bucket is in another region.")
		moved.Header.Set("X-Amz-Bucket-Region", b.Region)
		return moved
	case r.Operation == "ListObjectsV2":
		return s.listObjects(r, name)
	}
	o, expected := s.objects.Get(name, key), header.Get("If-Match")
	switch digest := header.Get("Content-Md5"); {
	case o == nil && (!r.Write || expected != ""):
		return s3Error(http.StatusNotFound, "NoSuchKey", "There is no such key.")
	case expected != "" && strings.Trim(expected, `"`) != strings.Trim(etag(o), `"`), r.Write && o != nil && header.Get("If-None-Match") == "*":
		return s3Error(http.StatusPreconditionFailed, "PreconditionFailed", "A condition did not hold.")
	case !r.Write:
		return sim.Response{Status: http.StatusOK, Header: http.Header{"Etag": {etag(o)}}, Body: o.Data}
	case digest != "" && digest != (&object{Data: body}).md5():
		return s3Error(http.StatusBadRequest, "BadDigest", "The body does not match Content-MD5.")
	}
	return sim.Response{Status: http.StatusOK, Header: http.Header{"Etag": {etag(s.put(name, key, body))}}}
}

func etag(o *object) string { return fmt.Sprintf(`"%x"`, md5.Sum(o.Data)) }

func (s *S3) listObjects(r *sim.Request, bucket string) sim.Response {
	type entry struct {
		Key, ETag string
		Size      int
	}
	var out struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		KeyCount              int
		IsTruncated           bool
		NextContinuationToken string `xml:",omitempty"`
		Contents              []entry
	}
	size, _ := strconv.Atoi(r.Params.Get("max-keys")) // None is the most.
	keys, next, err := s.list(r, bucket, r.Params.Get("prefix"), r.Params.Get("continuation-token"), size)
	if err != nil {
		return s3Error(http.StatusBadRequest, "InvalidArgument", "The continuation token is not valid.")
	}
	for _, key := range keys {
		o := s.objects.Get(bucket, key)
		out.Contents = append(out.Contents, entry{key, etag(o), len(o.Data)})
	}
	out.KeyCount, out.IsTruncated, out.NextContinuationToken = len(keys), next != "", next
	return inXML(http.StatusOK, out)
}

func refuseS3(r sim.Refusal) sim.Response {
	switch r.Failure {
	case sim.Throttle:
		r.Status, r.Code = http.StatusServiceUnavailable, "SlowDown"
	case sim.ServerError:
		r.Status, r.Code = http.StatusInternalServerError, "InternalError"
	case sim.Deny:
		r.Status, r.Code = http.StatusForbidden, "AccessDenied"
	case sim.BadCredentials:
		r.Status, r.Code = http.StatusForbidden, "InvalidAccessKeyId"
	case sim.ExpiredCredentials:
		r.Status, r.Code = http.StatusBadRequest, "ExpiredToken"
	}
	return s3Error(r.Status, r.Code, r.Message)
}

func s3Error(status int, code, message string) sim.Response {
	return inXML(status, struct {
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
	}{Code: code, Message: message})
}

func inXML[Body any](status int, body Body) sim.Response {
	text, _ := xml.Marshal(body) // Strings and numbers always encode.
	return sim.Response{Status: status, Header: http.Header{"Content-Type": {"application/xml"}}, Body: text}
}
