package blob

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

type cloudStorageFiles struct {
	Address
	objects *storage.ObjectsService
}

func openCloudStorage(ctx context.Context, a Address) (Files, error) {
	// Tokens are refreshed long after this call has ended.
	ctx = context.WithoutCancel(ctx)
	var options []option.ClientOption
	// Google's own libraries read this variable, and send no credentials to that host.
	if host := os.Getenv("STORAGE_EMULATOR_HOST"); host != "" {
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		options = append(options, option.WithHTTPClient(&http.Client{}), option.WithEndpoint(strings.TrimSuffix(host, "/")+"/storage/v1/"))
	} else {
		creds, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
		if err != nil {
			return nil, fmt.Errorf("find Google's application default credentials: %w", err)
		}
		options = append(options, option.WithHTTPClient(oauth2.NewClient(ctx, creds.TokenSource)))
		if endpoint := os.Getenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE"); endpoint != "" {
			options = append(options, option.WithEndpoint(endpoint))
		}
	}
	service, err := storage.NewService(ctx, options...)
	if err != nil {
		return nil, err
	}
	return cloudStorageFiles{a, service.Objects}, nil
}

func (f cloudStorageFiles) Get(ctx context.Context, name string) ([]byte, Tag, error) {
	answer, err := f.objects.Get(f.Bucket, f.key(name)).Context(ctx).Download() //nolint:bodyclose // readAll closes it.
	if err != nil {
		return nil, "", f.explain(err, ErrNotFound) // Only the wording tells a missing bucket from a missing file.
	}
	data, err := readAll(answer.Body)
	return data, Tag(answer.Header.Get("X-Goog-Generation")), err
}

func (f cloudStorageFiles) Put(ctx context.Context, name string, data []byte, when Condition) (Tag, error) {
	digest := md5.Sum(data)
	// A cached copy would hide a lease.
	object := &storage.Object{Name: f.key(name), CacheControl: "no-store", Md5Hash: base64.StdEncoding.EncodeToString(digest[:])}
	call := f.objects.Insert(f.Bucket, object).Context(ctx).Media(bytes.NewReader(data), googleapi.ChunkSize(0), googleapi.ContentType("application/octet-stream"))
	if when.Absent {
		call.IfGenerationMatch(0)
	} else if when.Tag != "" {
		generation, err := strconv.ParseInt(string(when.Tag), 10, 64)
		if err != nil {
			return "", fmt.Errorf("the store gave the file the generation %.40q", when.Tag)
		}
		call.IfGenerationMatch(generation)
	}
	stored, err := call.Do()
	if err != nil {
		return "", f.explain(err, f.noBucket())
	}
	return Tag(strconv.FormatInt(stored.Generation, 10)), nil
}

func (f cloudStorageFiles) HasUnder(ctx context.Context, prefix string) (found bool, err error) {
	errFound := errors.New("found")
	err = f.objects.List(f.Bucket).Prefix(f.key(prefix)).MaxResults(1).Pages(ctx, func(page *storage.Objects) error {
		if len(page.Items) > 0 {
			return errFound
		}
		return nil
	})
	if err == nil || errors.Is(err, errFound) {
		return err != nil, nil
	}
	return false, f.explain(err, f.noBucket())
}

func (cloudStorageFiles) explain(err, notFound error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response != nil {
		return classify(refusal.Response.StatusCode, fmt.Errorf("sign in to Google: %w", refusal))
	}
	answer, ok := errors.AsType[*googleapi.Error](err)
	switch {
	case !ok:
		return passing{err}
	case answer.Code == http.StatusNotFound:
		return notFound
	}
	return classify(answer.Code, err)
}
