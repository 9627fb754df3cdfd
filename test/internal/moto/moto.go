// Package moto runs moto, an independent emulator of AWS, for the interop tests.
package moto

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

var (
	listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)
	readOnly  = regexp.MustCompile(`(?i)^(describe|get|list|assume)`)
)

// Server is a running moto.
type Server struct {
	// URL is for the program under test. Calls to it are recorded.
	URL string
	// Config is for the test's own clients. Their calls are not.
	Config aws.Config

	mu    sync.Mutex
	calls []Call
}

// Call is one request.
type Call struct {
	Operation string
	// AccessKey is the id of the key that signed it.
	AccessKey string
	// Form holds the parameters of RDS, IAM and STS calls.
	Form url.Values
}

// Start runs moto_server, which must be on PATH, until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	process := binary.NewUser(t).StartProgram("moto_server", "-H", "127.0.0.1", "-p", "0").Await("Press CTRL+C")
	found := listening.FindStringSubmatch(process.Output())
	if found == nil {
		t.Fatalf("moto gave no address:\n%s", process.Output())
	}
	target, err := url.Parse(found[1])
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Config: aws.Config{
		Region: "us-east-1", BaseEndpoint: &found[1], Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	}}
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if call := s.record(r); call.Operation == "DescribeDBParameterGroups" && call.Form.Has("DBParameterGroupName") {
			describeGroup(w, r, proxy)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s.URL = front.URL
	return s
}

// describeGroup answers for a missing DB parameter group as RDS does. moto answers with an empty list.
func describeGroup(w http.ResponseWriter, r *http.Request, moto http.Handler) {
	answer := httptest.NewRecorder()
	moto.ServeHTTP(answer, r)
	status, body := answer.Code, answer.Body.String()
	if status == http.StatusOK && !strings.Contains(body, "<DBParameterGroupName>") {
		status = http.StatusNotFound
		body = "<ErrorResponse><Error><Type>Sender</Type><Code>DBParameterGroupNotFound</Code><Message>DBParameterGroup not found.</Message></Error></ErrorResponse>"
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // A caller that has left needs no answer.
}

func (s *Server) record(r *http.Request) Call {
	body, _ := io.ReadAll(r.Body) // A broken request fails at moto.
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	call := Call{Operation: form.Get("Action"), Form: form}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	call.AccessKey, _, _ = strings.Cut(credential, "/")
	if _, operation, ok := strings.Cut(r.Header.Get("X-Amz-Target"), "."); ok {
		call.Operation = operation
	} else if call.Operation == "" {
		call.Operation = strings.TrimPrefix(r.URL.Path, "/")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	return call
}

// TakeWrites returns the calls that could change something, and forgets all calls.
func (s *Server) TakeWrites() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := slices.DeleteFunc(s.calls, func(c Call) bool { return readOnly.MatchString(c.Operation) })
	s.calls = nil
	return writes
}

// Count counts the calls of an operation since the last TakeWrites.
func (s *Server) Count(operation string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Operation != operation }))
}
