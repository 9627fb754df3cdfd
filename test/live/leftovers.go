package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/smithy-go"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	// sweepTime allows for a final snapshot that is still being taken.
	sweepTime    = 30 * time.Minute
	firstRetry   = 100 * time.Millisecond
	longestRetry = 15 * time.Second
)

// leftovers are what a deletion keeps on purpose: final snapshots, their keys, and the secrets with their passwords.
// They are taken from the calls that made them, since lists lag and hold other people's too.
type leftovers struct {
	prefix string

	mu                       sync.Mutex
	snapshots, keys, secrets []string
}

func (l *leftovers) note(call sim.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if name := call.Params.Get("FinalDBSnapshotIdentifier"); strings.HasPrefix(name, l.prefix) {
		l.snapshots = append(l.snapshots, name)
	}
	var secret struct{ Name string }
	if call.Operation == "CreateSecret" && json.Unmarshal([]byte(call.Body), &secret) == nil && strings.HasPrefix(secret.Name, l.prefix) {
		l.secrets = append(l.secrets, secret.Name)
	}
}

// noteKey reads the answer, since KMS names a key. The relay carries the calls of one run only.
func (l *leftovers) noteKey(call sim.Call, answer sim.Response) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var made struct{ KeyMetadata struct{ Arn string } }
	if call.Operation == "CreateKey" && json.Unmarshal(answer.Body, &made) == nil && made.KeyMetadata.Arn != "" {
		l.keys = append(l.keys, made.KeyMetadata.Arn)
	}
}

func (l *leftovers) sweep(ctx context.Context, config aws.Config) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, sweepTime)
	defer cancel()
	var errs []error
	for _, name := range l.snapshots {
		if err := deleteSnapshot(ctx, rds.NewFromConfig(config), name); err != nil {
			errs = append(errs, fmt.Errorf("delete the snapshot %s: %w", name, err))
		}
	}
	for _, key := range l.keys {
		// The state of a key that the deletion has scheduled is invalid for this.
		if _, err := kms.NewFromConfig(config).ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: &key}); err != nil && codeOf(err) != "KMSInvalidStateException" {
			errs = append(errs, fmt.Errorf("schedule the deletion of the key %s: %w", key, err))
		}
	}
	for _, name := range l.secrets {
		in := &secretsmanager.DeleteSecretInput{SecretId: &name, ForceDeleteWithoutRecovery: new(true)}
		if _, err := secretsmanager.NewFromConfig(config).DeleteSecret(ctx, in); err != nil && codeOf(err) != "ResourceNotFoundException" {
			errs = append(errs, fmt.Errorf("delete the secret %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func deleteSnapshot(ctx context.Context, api *rds.Client, name string) error {
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		_, err := api.DeleteDBClusterSnapshot(ctx, &rds.DeleteDBClusterSnapshotInput{DBClusterSnapshotIdentifier: &name})
		if code := codeOf(err); code == "DBClusterSnapshotNotFoundFault" {
			return nil
		} else if code != "InvalidDBClusterSnapshotStateFault" {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func codeOf(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}
