package blob

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

type s3Files struct {
	Address
	client *s3.Client
	// region is the bucket's own, once S3 has named it.
	region atomic.Pointer[string]
}

func openS3(ctx context.Context, a Address) (Files, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("read the AWS settings of the environment: %w", err)
	}
	// The SDK's message would blame the metadata service, or quote the output of a credential_process.
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New("no AWS credentials found: set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and check them with `aws sts get-caller-identity`"))
	}
	f := &s3Files{Address: a, client: s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Many stores that imitate S3 have neither a host name for each bucket nor its newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
	})}
	f.region.Store(new(cmp.Or(cfg.Region, "us-east-1")))
	return f, nil
}

func (f *s3Files) inRegion(o *s3.Options) { o.Region = *f.region.Load() }

func (f *s3Files) Get(ctx context.Context, name string) ([]byte, Tag, error) {
	out, err := f.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &f.Bucket, Key: new(f.key(name))}, f.inRegion)
	if err != nil {
		return nil, "", f.explain(err, "s3:GetObject and s3:ListBucket")
	}
	data, err := readAll(out.Body)
	return data, Tag(aws.ToString(out.ETag)), err
}

func (f *s3Files) Put(ctx context.Context, name string, data []byte, when Condition) (Tag, error) {
	digest := md5.Sum(data)
	in := &s3.PutObjectInput{Bucket: &f.Bucket, Key: new(f.key(name)), Body: bytes.NewReader(data), ContentMD5: new(base64.StdEncoding.EncodeToString(digest[:]))}
	if when.Absent {
		in.IfNoneMatch = new("*")
	} else if when.Tag != "" {
		in.IfMatch = new(string(when.Tag))
	}
	out, err := f.client.PutObject(ctx, in, f.inRegion)
	if err == nil {
		return Tag(aws.ToString(out.ETag)), nil
	}
	if err = f.explain(err, "s3:PutObject and s3:GetObject"); errors.Is(err, ErrNotFound) {
		err = ErrConflict // The file with the expected tag has been deleted.
	}
	return "", err
}

func (f *s3Files) HasUnder(ctx context.Context, prefix string) (bool, error) {
	out, err := f.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &f.Bucket, Prefix: new(f.key(prefix)), MaxKeys: new(int32(1))}, f.inRegion)
	if err != nil {
		return false, f.explain(err, "s3:ListBucket")
	}
	return len(out.Contents) > 0, nil
}

func (f *s3Files) explain(err error, needed string) error {
	status, code, region := 0, "", ""
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && answer.Response != nil && answer.Response.Response != nil {
		status, region, err = answer.HTTPStatusCode(), answer.Response.Header.Get("X-Amz-Bucket-Region"), answer.Err
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		code, err = answer.ErrorCode(), answer
	}
	switch {
	case code == "NoSuchKey":
		return ErrNotFound
	case code == "NoSuchBucket":
		return f.noBucket()
	case code == "RequestTimeout", region != "" && *f.region.Swap(&region) != region:
		return passing{err}
	case code == "AccessDenied":
		return fmt.Errorf("%w (it takes %s)", err, needed)
	case status == http.StatusNotImplemented:
		return fmt.Errorf("%w (the store must have conditional writes)", err)
	}
	return classify(status, err)
}
