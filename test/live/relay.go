package live

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// relay passes trimtab's calls from loopback to a cloud, and notes the answers. An AWS
// signature covers the host, so it signs each call again.
type relay struct {
	url string
	// keyID stands for the account's credentials. It is random, so that no other process can have calls signed.
	keyID     string
	leftovers leftovers

	account Account
	given   *answers
	server  *httptest.Server
	// parser names calls, and serves none.
	parser *sandbox.Cloud
	// keys holds an aws.CredentialsProvider by key id: the account's, and each that an answer issued.
	keys sync.Map
}

func startRelay(account Account, prefix string, given *answers) (*relay, error) {
	parser, err := sandbox.New(sandbox.Options{})
	if err != nil {
		return nil, err
	}
	r := &relay{keyID: "LIVE" + rand.Text(), account: account, given: given, parser: parser, leftovers: leftovers{prefix: prefix}}
	r.keys.Store(r.keyID, account.Credentials)
	r.server = httptest.NewServer(r)
	r.url = r.server.URL
	return r, nil
}

func (r *relay) close() {
	r.server.Close()
	_ = r.parser.Close() // It has no state directory.
}

func (r *relay) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	answer, err := r.forward(in)
	if err != nil {
		http.Error(w, "relay: "+err.Error(), http.StatusBadGateway)
		return
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // A caller that has left needs no answer.
}

func (r *relay) forward(in *http.Request) (answer sim.Response, err error) {
	sent, err := io.ReadAll(in.Body)
	if err != nil {
		return answer, err
	}
	call := r.parser.Describe(in, sent)
	out, err := r.outbound(in, call, sent)
	if err != nil {
		return answer, err
	}
	// The call may take effect even if its answer never comes.
	r.leftovers.note(call)
	response, err := http.DefaultTransport.RoundTrip(out)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, err
	}
	answer = sim.Response{Status: response.StatusCode, Header: response.Header, Body: body}
	r.learnKeys(body)
	r.leftovers.noteKey(call, answer)
	r.given.add(call, answer)
	return answer, nil
}

func (r *relay) outbound(in *http.Request, call sim.Call, body []byte) (*http.Request, error) {
	signature, signed := sim.ParseSignature(in)
	host, region, err := hostOf(call.Service, signature.Region)
	if err != nil {
		return nil, err
	}
	root := strings.TrimSuffix(cmp.Or(r.account.Endpoint, "https://"+host), "/")
	out, err := http.NewRequestWithContext(in.Context(), in.Method, root+in.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header = in.Header.Clone()
	out.Header.Del("Accept-Encoding") // The transport then unpacks the answer.
	if !signed {
		return out, nil
	}
	provider, known := r.keys.Load(signature.AccessKey)
	if !known {
		return nil, errors.New("the call is signed with a key that is not this run's")
	}
	key, err := provider.(aws.CredentialsProvider).Retrieve(in.Context())
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Authorization", "X-Amz-Date", "X-Amz-Security-Token"} {
		out.Header.Del(name)
	}
	sum := sha256.Sum256(body)
	return out, v4.NewSigner().SignHTTP(in.Context(), key, out, hex.EncodeToString(sum[:]), signature.Service, region, time.Now())
}

// hostOf returns a real service's host, and the region to sign for. It knows only AWS's commercial partition.
func hostOf(service, region string) (host, signingRegion string, err error) {
	switch service {
	case "compute", "servicenetworking", "sqladmin", "cloudresourcemanager":
		return service + ".googleapis.com", "", nil
	case "iam":
		return "iam.amazonaws.com", "us-east-1", nil
	case "sts", "rds", "ram", "secretsmanager", "kms", "ec2":
		if region != "" && strings.Trim(region, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			return service + "." + region + ".amazonaws.com", region, nil
		}
	}
	return "", "", fmt.Errorf("no host is known for the service %q in the region %q", service, region)
}

// learnKeys keeps the credentials that an answer issues, in memory, to sign the calls that trimtab makes with them.
func (r *relay) learnKeys(body []byte) {
	type key struct {
		ID                            string `xml:"AccessKeyId"`
		SecretAccessKey, SessionToken string
	}
	var issued struct {
		Session key `xml:"AssumeRoleResult>Credentials"`
		Lasting key `xml:"CreateAccessKeyResult>AccessKey"`
	}
	_ = xml.Unmarshal(body, &issued) // Most answers are something else.
	if k := cmp.Or(issued.Session, issued.Lasting); k.ID != "" {
		r.keys.Store(k.ID, credentials.NewStaticCredentialsProvider(k.ID, k.SecretAccessKey, k.SessionToken))
	}
}
