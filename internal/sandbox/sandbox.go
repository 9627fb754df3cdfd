// Package sandbox is a stateful simulation of AWS and Google Cloud, served over
// HTTP on one port to any client of theirs.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/autoscaling"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/buckets"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/ec2"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/iam"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/kms"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/ram"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/rds"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/secrets"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/tagging"
)

// DefaultAccount owns every access key that the sandbox did not issue.
const DefaultAccount = sim.DefaultAccount

// StatsPath answers GET with sim.Stats as JSON. DELETE does so too, and resets them.
const StatsPath = "/_sandbox/stats"

// AvailabilityPath is followed by a cluster's id, and answers GET with its rds.Availability as JSON.
const AvailabilityPath = "/_sandbox/availability/"

// Options configure a Cloud.
type Options = sim.Options

// Cloud is the simulated cloud. Its World has the clock, the call log and the
// faults, and each service has the controls that are particular to it.
type Cloud struct {
	*sim.World
	EC2    *ec2.Service
	IAM    *iam.Service
	Google *google.Service
	KMS    *kms.Service
	RAM    *ram.Service
	RDS    *rds.Service
	// Scaling is Application Auto Scaling.
	Scaling *autoscaling.Service
	// Secrets is Secrets Manager.
	Secrets *secrets.Service
	S3      *buckets.S3
	Storage *buckets.CloudStorage

	aws    map[string]sim.Service // by signing name
	server *http.Server
	sql    *sqlServers
}

// New makes a cloud, with the state in Options.Dir if there is any.
func New(o Options) (*Cloud, error) {
	w, err := sim.New(o)
	if err != nil {
		return nil, err
	}
	c := &Cloud{World: w, aws: map[string]sim.Service{}}
	c.IAM = iam.New(w)
	c.aws["iam"], c.aws["sts"] = c.IAM, &c.IAM.STS
	c.Secrets = secrets.New(w)
	c.KMS = kms.New(w, c.IAM)
	c.RDS = rds.New(w, c.Secrets, c.IAM, c.KMS)
	c.aws["kms"], c.KMS.Assumed = c.KMS, c.RDS.AssumedKey
	c.aws["rds"], c.aws["secretsmanager"] = c.RDS, c.Secrets
	c.sql = newSQLServers(o)
	c.RDS.Ending = c.sql.end
	c.Scaling = autoscaling.New(w, c.RDS)
	c.aws[autoscaling.SigningName] = c.Scaling
	c.aws[tagging.SigningName] = tagging.Service{"rds": c.RDS.Tagged, "kms": c.KMS.Tagged}
	c.EC2 = ec2.New(w)
	c.aws["ec2"], c.EC2.Tenants, c.RDS.Network = c.EC2, c.RDS.Interfaces, c.EC2
	c.RAM = ram.New(w)
	c.aws["ram"] = c.RAM
	c.Google = google.New(w)
	c.S3, c.Storage = buckets.NewS3(w), buckets.NewCloudStorage(w)
	c.aws["s3"] = c.S3
	c.guard()
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: time.Minute}

	// Load the state now, so that a damaged directory is reported here.
	if err := w.Do(func() {}); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return c, nil
}

// Listen serves the cloud on a TCP address, such as 127.0.0.1:0, until Close. It returns the URL.
func (c *Cloud) Listen(ctx context.Context, address string) (string, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", fmt.Errorf("serve the sandbox: %w", err)
	}
	go func() { _ = c.server.Serve(l) }() // Serve always ends in an error, at Close.
	return "http://" + l.Addr().String(), nil
}

// Close stops serving and releases the state directory.
func (c *Cloud) Close() error { return errors.Join(c.server.Close(), c.sql.close(), c.World.Close()) }

// ServeHTTP routes AWS calls by their signature's scope, and the rest by path.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == StatsPath {
		c.serveStats(w, r)
		return
	}
	if id, asked := strings.CutPrefix(r.URL.Path, AvailabilityPath); asked {
		serveJSON(w, c.RDS.Availability(id))
		return
	}
	if host, asked := strings.CutPrefix(r.URL.Path, SQLPath); asked {
		c.serveSQL(w, r, host)
		return
	}
	service := c.serviceOf(r)
	if service == nil {
		http.Error(w, "the sandbox does not simulate this service", http.StatusNotImplemented)
		return
	}
	c.Serve(w, r, service)
}

func (c *Cloud) serviceOf(r *http.Request) sim.Service {
	if sig, ok := sim.ParseSignature(r); ok {
		return c.aws[sig.Service]
	} else if strings.Trim(r.URL.Path, "/") == "" {
		return c.aws["sts"] // AssumeRoleWithWebIdentity is not signed.
	} else if c.Storage.Serves(r) {
		return c.Storage
	}
	return c.Google
}

// Describe says what a request asks for, without carrying it out. It is zero for a service that is not simulated.
func (c *Cloud) Describe(r *http.Request, body []byte) (call sim.Call) {
	if service := c.serviceOf(r); service != nil {
		call = service.Parse(r, body).Call
	}
	return call
}

func (c *Cloud) serveStats(w http.ResponseWriter, r *http.Request) {
	stats := c.Stats()
	if r.Method == http.MethodDelete {
		c.ResetCalls()
	}
	serveJSON(w, stats)
}

func serveJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // A caller that has left needs no answer.
}
