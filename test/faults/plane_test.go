//go:build unix

package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

const (
	fillDisk = syscall.SIGUSR1

	pause = 200 * time.Millisecond
)

// plane is the API server, in a process of its own. All trials share it, so its
// outages strike them all.
type plane struct {
	rig.Upstream
	t      *testing.T
	dir    string
	client client.Client

	mu      sync.Mutex
	process *rig.Process
}

func startPlane(t *testing.T) *plane {
	p := &plane{t: t, dir: t.TempDir()}
	if err := p.start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.process.Kill() })
	front := rig.NewFront(p)
	t.Cleanup(front.Close)
	var err error
	if p.client, err = client.New(front.Config, client.Options{Scheme: apis.NewScheme()}); err != nil {
		t.Fatal(err)
	}

	// Each controller sends its calls to its own sandbox, whatever these say.
	shared := []*unstructured.Unstructured{rig.AWSCredentials("default")}
	for _, config := range [][2]string{{"crossplane.io", "ProviderConfig"}, {"m.crossplane.io", "ClusterProviderConfig"}} {
		shared = append(shared,
			rig.Object(`{apiVersion: aws.%s/v1beta1, kind: %s, metadata: {name: default},
				spec: {credentials: {source: Secret, secretRef: {namespace: default, name: aws, key: credentials}}}}`, config[0], config[1]),
			rig.Object(`{apiVersion: gcp.%s/v1beta1, kind: %s, metadata: {name: default},
				spec: {projectID: %s, credentials: {source: None}, clientOptions: {withoutAuthentication: true}}}`, config[0], config[1], project))
	}
	for _, o := range shared {
		if err := p.client.Create(t.Context(), o); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func (p *plane) start() error {
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }()
	var log bytes.Buffer
	process, err := role{StateDir: p.dir}.start(p.t, in, &log)
	if err = errors.Join(err, in.Close()); err != nil {
		return err
	}
	p.process = process
	var at address
	if err := json.NewDecoder(out).Decode(&at); err != nil {
		process.Kill()
		return fmt.Errorf("the API server did not start: %w\n%s", err, &log)
	}
	return p.Point(at.config())
}

// restart sends the API server a signal, and starts it again on the same data.
func (p *plane) restart(signal syscall.Signal) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.process.Process.Signal(signal); err != nil {
		return err
	}
	select {
	case <-p.process.Ended:
	case <-time.After(3 * time.Second): // A full disk stops it only at its next write.
		p.process.Kill()
	}
	return p.start()
}

// insist makes a write of the test's own, across any outage.
func insist(t *testing.T, write func() error) {
	t.Helper()
	var refusal error
	err := rig.Eventually(t.Context(), binary.Patience, pause, func() error {
		err := client.IgnoreAlreadyExists(write())
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			refusal, err = err, nil
		}
		return err
	})
	if err = errors.Join(refusal, err); err != nil {
		t.Fatal(err)
	}
}
