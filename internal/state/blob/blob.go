// Package blob reads and writes the files under one prefix of an S3 or Cloud Storage bucket.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The errors that a caller acts on.
var (
	ErrNotFound = errors.New("no such file")
	// ErrConflict means that a write's condition did not hold.
	ErrConflict = errors.New("the file has been changed by someone else")
	// ErrTooOften is passing. Cloud Storage and some other stores take one write a second of one file.
	ErrTooOften = errors.New("too many requests")
)

// maxSize is far above any file of a state.
const maxSize = 1 << 30

// Tag stands for one write of one file: an ETag, or a generation.
type Tag string

// Condition is what a write expects to find. The zero Condition always holds.
type Condition struct {
	Absent bool
	Tag    Tag
}

// Files is a prefix of a bucket. Each method makes one attempt.
type Files interface {
	Get(ctx context.Context, name string) ([]byte, Tag, error)
	Put(ctx context.Context, name string, data []byte, when Condition) (Tag, error)
	// HasUnder reports whether any name has a prefix. It fails if the bucket does not exist.
	HasUnder(ctx context.Context, prefix string) (bool, error)
}

// passing is an error that another attempt may not get. A write may have taken effect.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// IsPassing reports whether a request is worth repeating.
func IsPassing(err error) bool {
	_, ok := errors.AsType[passing](err)
	return ok
}

// classify sorts an error by its HTTP status, which is 0 if there was no whole answer.
func classify(status int, err error) error {
	switch {
	case status == http.StatusPreconditionFailed:
		return ErrConflict
	case status == http.StatusTooManyRequests:
		return passing{fmt.Errorf("%w: %w", ErrTooOften, err)}
	// S3 answers with 409 while another conditional write of the file is under way.
	case status < http.StatusMultipleChoices, status == http.StatusRequestTimeout, status == http.StatusConflict,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return passing{err}
	}
	return err
}

func readAll(body io.ReadCloser) ([]byte, error) {
	defer body.Close() //nolint:errcheck // All that matters has been read.
	data, err := io.ReadAll(io.LimitReader(body, maxSize+1))
	switch {
	case err != nil:
		return nil, passing{err}
	case len(data) > maxSize:
		return nil, fmt.Errorf("the file is larger than %d MiB", maxSize>>20)
	}
	return data, nil
}

// Address is s3://BUCKET/PREFIX or gs://BUCKET/PREFIX.
type Address struct{ Scheme, Bucket, Prefix string }

var (
	// A scheme has two letters or more, unlike a Windows drive.
	looksLikeURL = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]+:/|^(?i:s3|gs)(:|//)`)
	bucketName   = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]$`)
	prefixText   = regexp.MustCompile(`^[^\p{C}\s\\?#*]{0,800}$`)
)

// IsAddress reports whether text is meant as a URL, and not as a directory.
func IsAddress(text string) bool { return looksLikeURL.MatchString(text) }

// ParseAddress reads an address. Slashes at the end make no difference.
func ParseAddress(text string) (Address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	bucket, prefix, _ := strings.Cut(strings.TrimRight(rest, "/"), "/")
	a := Address{strings.ToLower(scheme), bucket, prefix}
	isOdd := func(part string) bool { return part == "" || part == "." || part == ".." }
	switch {
	case a.Scheme != "s3" && a.Scheme != "gs":
		return a, errors.New("give a directory, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX")
	case !bucketName.MatchString(bucket):
		return a, errors.New("a bucket's name has three or more lower-case letters, digits, dots and hyphens")
	case !prefixText.MatchString(prefix) || (prefix != "" && slices.ContainsFunc(strings.Split(prefix, "/"), isOdd)):
		return a, errors.New(`a prefix has up to 800 characters, with no space, \, ?, # or *, and no part that is empty, . or .. (is a variable unset?)`)
	}
	return a, nil
}

func (a Address) String() string {
	return strings.TrimSuffix(a.Scheme+"://"+a.Bucket+"/"+a.Prefix, "/")
}

func (a Address) key(name string) string { return strings.TrimPrefix(a.Prefix+"/"+name, "/") }

func (a Address) noBucket() error {
	return fmt.Errorf("the bucket %s does not exist: check its name, or make it first", a.Bucket)
}

// Open returns the files at an address, reached with the credentials of the environment. It sends no request.
func Open(ctx context.Context, a Address) (Files, error) {
	if a.Scheme == "gs" {
		return openCloudStorage(ctx, a)
	}
	return openS3(ctx, a)
}
