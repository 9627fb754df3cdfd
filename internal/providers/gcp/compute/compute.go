// Package compute holds the Compute Engine kinds: GlobalAddress, Network and Subnetwork.
package compute

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

// operations follows the operations of the session's region, or else the global ones. Each kind embeds it.
type operations struct{ *gcp.Session }

// Follow implements kind.Follower.
func (o operations) Follow(ctx context.Context, operation string) (bool, error) {
	read := o.Compute.GlobalOperations.Get(o.Project, operation).Context(ctx).Do
	if o.Region != "" {
		read = o.Compute.RegionOperations.Get(o.Project, o.Region, operation).Context(ctx).Do
	}
	op, err := read()
	if gcp.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the operation: %w", err)
	}
	return op.Status == "DONE", failure(op)
}

// failure is the error of an operation that has failed.
func failure(op *compute.Operation) error {
	if op.Status != "DONE" || (op.Error == nil && op.HttpErrorStatusCode < http.StatusBadRequest) {
		return nil
	}
	var (
		code     string
		messages []string
	)
	if op.Error != nil {
		for _, e := range op.Error.Errors {
			code = cmp.Or(code, e.Code)
			messages = append(messages, e.Message)
		}
	}
	return gcp.OperationError(int(op.HttpErrorStatusCode), code, cmp.Or(strings.Join(messages, "; "), op.HttpErrorMessage))
}

// started turns the answer to a write into a result. Even an operation that has
// already failed is handed on, so that its failure takes the same route as any
// other and its request id is not used again.
func started(action string, op *compute.Operation, err error) (kind.Result, error) {
	if err != nil {
		return kind.Result{}, fmt.Errorf("%s: %w", action, err)
	}
	return kind.Result{Operation: op.Name}, nil
}

// deleted is started for a deletion, for which absence is success.
func deleted(action string, op *compute.Operation, err error) (kind.Result, error) {
	if gcp.IsNotFound(err) {
		return kind.Result{}, nil
	}
	return started(action, op, err)
}

func checkID(id string) error {
	return gcp.CheckName("metadata.name or crossplane.io/external-name", id)
}

func value[T any](p *T) T { return *cmp.Or(p, new(T)) }
