//go:build unix

package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// The fates that only a command's write has.
const (
	// deny refuses the write, and each later one that the ambush matches.
	deny fate = "access denied from"
	// A stalled job lets its rival overtake it.
	stallBefore fate = "stall before"
	stallAfter  fate = "stall after"
)

func (f fate) stalls() bool { return f == stallBefore || f == stallAfter }

// longestStall is well within the time after which a command gives up on a call.
const longestStall = 8 * time.Second

// ambush is the fate of a job's nth write among those that mention a text.
type ambush struct {
	fate    fate
	mention string
	nth     int32
}

func (a ambush) String() string {
	if a.fate == spared {
		return ""
	}
	return fmt.Sprintf(": %s write %d of %q", a.fate, a.nth, a.mention)
}

// A phase lists where a command can be struck. Each entry has the highest nth that is worth drawing.
type phase []ambush

// toStore is in the name of each write to a store.
const toStore = "store:"

var (
	creation = phase{{mention: "CreateDBCluster", nth: 2}, {mention: "CreateAccessKey", nth: 1}, {mention: "TagUser", nth: 2}, {mention: toStore, nth: 9}, {nth: 14}}
	change   = phase{{mention: "ModifyDBCluster", nth: 1}, {mention: "ModifyDBCluster", nth: 1}, {mention: "Tags", nth: 3}, {mention: toStore, nth: 3}, {nth: 6}}
	deletion = phase{{mention: "DeleteDBCluster orders", nth: 1}, {mention: "DeleteAccessKey", nth: 1}, {mention: toStore, nth: 7}, {nth: 10}}
)

func (tm *team) drawAmbush(during phase, fates ...fate) ambush {
	a := pick(tm.dice, during...)
	if tm.store == noStore && (a.mention == toStore || a.mention == "") {
		a = ambush{nth: 4}
	}
	if tm.scheme != "" && tm.dice.IntN(3) == 0 {
		a = ambush{mention: toBucket, nth: 10}
	}
	a.fate, a.nth = pick(tm.dice, fates...), 1+tm.dice.Int32N(a.nth)
	return a
}

// fateOf counts a write, and returns what is to happen to it.
func (j *job) fateOf(write string) fate {
	a := j.ambush
	if !strings.Contains(write, a.mention) || strings.HasPrefix(write, toBucket) != (a.mention == toBucket) {
		return spared
	}
	if n := j.matches.Add(1); n == a.nth || (n > a.nth && a.fate == deny) {
		return a.fate
	}
	return spared
}

// request is what the front needs to know of a call to the cloud or to Vault.
type request struct {
	credential string
	// write names the operation and its subject. It is empty for a read.
	write string
	// public is all of the request that is no place for a secret.
	public string
	// password is the master password that it sends.
	password string
}

// front stands between a team's commands and its cloud and store.
type front struct {
	team               *team
	cloudURL, vaultURL string
	jobs               sync.Map // by credential
	inFlight           atomic.Int32

	mu       sync.Mutex
	requests []request
}

// deniedHeader has the server behind the front refuse a call in its own words.
const deniedHeader = "X-Denied"

func newFront(tm *team) *front {
	f := &front{team: tm}
	f.cloudURL = f.serve(parseAWS, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, toGoogle := r.BasicAuth(); toGoogle && r.Header.Get(deniedHeader) != "" {
			r.Header.Set("Authorization", "Bearer denied-token")
		} else if r.Header.Get(deniedHeader) != "" {
			r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), "Credential=", "Credential=denied-", 1))
		}
		tm.cloud.ServeHTTP(w, r)
	}))
	tm.cloud.Inject(sim.Fault{Failure: sim.Deny, Match: func(c sim.Call) bool { return strings.HasPrefix(c.AccessKey, "denied-") }})
	if tm.store.isVault() {
		target, err := url.Parse(tm.vault.root.Address())
		tm.must(err)
		f.vaultURL = f.serve(parseVault, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if r.In.Header.Get(deniedHeader) == "" {
				r.Out.Header.Set("X-Vault-Token", tm.vault.token)
			}
		}})
	}
	return f
}

func parseAWS(r *http.Request, body []byte) request {
	signature, _ := sim.ParseSignature(r)
	if user, _, toGoogle := r.BasicAuth(); toGoogle || signature.Service == "s3" {
		return parseBucket(r, user+signature.AccessKey)
	}
	c := request{credential: signature.AccessKey}
	var operation, subject string
	if target := r.Header.Get("X-Amz-Target"); target != "" {
		var in struct {
			Name, SecretID, ClientRequestToken, Description string
			Tags                                            []struct{ Key, Value string }
		}
		_ = json.Unmarshal(body, &in) // The sandbox refuses what is malformed.
		operation, subject, c.public = strings.TrimPrefix(target, "secretsmanager."), toStore+path.Base(in.Name+in.SecretID), fmt.Sprint(in)
	} else {
		params, _ := url.ParseQuery(string(body))
		c.password = params.Get("MasterUserPassword")
		params.Del("MasterUserPassword")
		resource := params.Get("ResourceName")
		operation, c.public = params.Get("Action"), fmt.Sprint(params)
		subject = params.Get("DBClusterIdentifier") + resource[strings.LastIndex(resource, ":")+1:] + params.Get("AccessKeyId")
	}
	if !strings.HasPrefix(operation, "Describe") && !strings.HasPrefix(operation, "Get") && !strings.HasPrefix(operation, "List") {
		c.write = operation + " " + subject
	}
	return c
}

func parseVault(r *http.Request, body []byte) request {
	c := request{credential: r.Header.Get("X-Vault-Token"), public: r.URL.String()}
	metadata := strings.Contains(r.URL.Path, "/metadata/")
	if metadata {
		c.public += string(body)
	}
	if r.Method != http.MethodGet {
		c.write = r.Method + " " + toStore + path.Base(r.URL.Path)
		if metadata {
			c.write += " (metadata)"
		}
	}
	return c
}

// serve returns the URL of a server that gives each call its fate.
func (f *front) serve(parse func(*http.Request, []byte) request, next http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.inFlight.Add(1)
		defer f.inFlight.Add(-1)
		body, err := io.ReadAll(r.Body)
		c := parse(r, body)
		known, _ := f.jobs.Load(c.credential)
		j, ok := known.(*job)
		if err != nil || !ok || j.hasEnded() {
			panic(http.ErrAbortHandler)
		}
		f.mu.Lock()
		f.requests = append(f.requests, c)
		f.mu.Unlock()

		// Once it is here, a call takes effect whatever becomes of its sender.
		r = r.WithContext(f.team.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		status := f.pass(j, c, r, func() int {
			next.ServeHTTP(answer, r)
			return answer.Code
		})
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(status)
		_, _ = answer.Body.WriteTo(w) // A caller that has left needs no answer.
	}))
	f.team.Cleanup(server.Close)
	return server.URL
}

// pass lets a call take effect, or not. It panics to drop the connection.
func (f *front) pass(j *job, c request, r *http.Request, send func() int) (status int) {
	// Rivals start level, however long each process took to get going.
	if j.calls.Add(1); j.rival != nil {
		j.await(func() bool { return j.rival.calls.Load() > 0 })
	}
	if c.write == "" {
		return send()
	}
	fate := j.fateOf(c.write)
	if fate != spared {
		f.team.note("%s: %s %s", j.name, fate, c.write)
	} else if strings.HasPrefix(c.write, toBucket) {
		fate = j.weather(j.files.scope)
	}
	if fate.stalls() && f.team.scheme != "" {
		defer j.freeze()()
	}
	switch fate {
	case killBefore:
		j.process.Kill()
		panic(http.ErrAbortHandler)
	case stallBefore:
		j.stall()
	case failWrite:
		f.team.note("\t%s: %s %s", j.name, fate, c.write)
		return http.StatusServiceUnavailable
	case deny:
		r.Header.Set(deniedHeader, "true")
	}
	status = send()
	f.team.note("\t%s: %d %s %s", j.name, status, c.write, c.password)
	switch fate {
	case killAfter:
		j.process.Kill()
		panic(http.ErrAbortHandler)
	case loseAnswer:
		panic(http.ErrAbortHandler)
	case stallAfter:
		j.stall()
	}
	return status
}

// stall waits until the rival has ended, or stalls in its turn.
func (j *job) stall() {
	if j.rival == nil {
		return
	}
	rivals := j.rival.stalls.Load()
	j.stalls.Add(1)
	j.await(func() bool { return j.rival.stalls.Load() > rivals })
}

func (j *job) await(holds func() bool) {
	for began := time.Now(); !holds() && !j.hasEnded() && !j.rival.hasEnded() && time.Since(began) < longestStall; {
		time.Sleep(10 * time.Millisecond)
	}
}

// drain waits for the calls that ended jobs left under way.
func (f *front) drain() {
	for f.inFlight.Load() > 0 {
		time.Sleep(10 * time.Millisecond)
	}
}
