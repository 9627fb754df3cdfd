package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/google/uuid"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	codeNoSecret     = "ResourceNotFoundException"
	codeSecretExists = "ResourceExistsException"
)

// secretsManager holds each set of details as one JSON object.
type secretsManager struct {
	api    *secretsmanager.Client
	kmsKey string
}

// Store implements kind.StoreSession.
func (s *Session) Store(spec *config.StoreSpec) kind.Store {
	return secretsManager{Client(s, secretsmanager.NewFromConfig), spec.SecretsManager.KMSKeyID}
}

func (m secretsManager) Describe(ctx context.Context, id string) (tags map[string]string, scheduled bool, err error) {
	out, err := m.api.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
	if HasCode(err, codeNoSecret) {
		return nil, false, kind.ErrNotFound
	} else if err != nil {
		return nil, false, secretError("describe", id, err)
	}
	return secretTagType.Map(out.Tags), out.DeletedDate != nil, nil
}

// List leaves out the secrets that are scheduled for deletion.
func (m secretsManager) List(ctx context.Context, prefix string) iter.Seq2[kind.ListedSecret, error] {
	in := &secretsmanager.ListSecretsInput{MaxResults: new(int32(100)), Filters: []types.Filter{{Key: types.FilterNameStringTypeName, Values: []string{prefix}}}}
	return func(yield func(kind.ListedSecret, error) bool) {
		for row, err := range Rows(ctx, secretsmanager.NewListSecretsPaginator(m.api, in), func(p *secretsmanager.ListSecretsOutput) []types.SecretListEntry { return p.SecretList }) {
			listed := kind.ListedSecret{ID: sdk.ToString(row.Name), Tags: secretTagType.Map(row.Tags)}
			for version, stages := range row.SecretVersionsToStages {
				if slices.Contains(stages, "AWSCURRENT") {
					listed.Version = version
				}
			}
			if !yield(listed, secretError("list", prefix+"*", err)) {
				return
			}
		}
	}
}

func (m secretsManager) Read(ctx context.Context, id string) (d kind.Details, version string, err error) {
	out, err := m.api.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id})
	if HasCode(err, codeNoSecret) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", secretError("read", id, err)
	}
	var values kind.Details
	if json.Unmarshal([]byte(sdk.ToString(out.SecretString)), &values) == nil {
		d = values
	}
	return d, sdk.ToString(out.VersionId), nil
}

func (m secretsManager) Create(ctx context.Context, id string, d kind.Details, tags map[string]string) error {
	in := &secretsmanager.CreateSecretInput{Name: &id, SecretString: secretString(d), Tags: secretTagType.List(tags)}
	if m.kmsKey != "" {
		in.KmsKeyId = &m.kmsKey
	}
	out, err := m.api.CreateSecret(ctx, in)
	if err == nil {
		m.await(ctx, id, func(s *description) bool { return s != nil && sdk.ToString(s.ARN) == sdk.ToString(out.ARN) })
	}
	return secretError("create", id, err)
}

// Write derives the new version's id from that of the one that was read. Secrets
// Manager refuses a second value for one id, so only one writer can follow it.
func (m secretsManager) Write(ctx context.Context, id string, d kind.Details, after string) error {
	next := versionAfter(after)
	_, err := m.api.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &id, SecretString: secretString(d), ClientRequestToken: &next})
	if HasCode(err, codeSecretExists) && m.rolledBack(ctx, id, next, after) {
		next = versionAfter(next)
		_, err = m.api.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &id, SecretString: secretString(d), ClientRequestToken: &next})
	}
	if err == nil {
		m.await(ctx, id, func(s *description) bool {
			return s == nil || !slices.Contains(s.VersionIdsToStages[after], "AWSCURRENT")
		})
	}
	return secretError("write", id, err)
}

func versionAfter(version string) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(kind.MarkPrefix+version)).String()
}

// rolledBack reports whether someone has made an earlier version the current one again.
func (m secretsManager) rolledBack(ctx context.Context, id, from, to string) bool {
	out, err := m.api.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
	return err == nil && slices.Contains(out.VersionIdsToStages[to], "AWSCURRENT") && slices.Contains(out.VersionIdsToStages[from], "AWSPREVIOUS")
}

func (m secretsManager) Tag(ctx context.Context, id string, tags map[string]string) error {
	_, err := m.api.TagResource(ctx, &secretsmanager.TagResourceInput{SecretId: &id, Tags: secretTagType.List(tags)})
	if err == nil {
		m.await(ctx, id, func(s *description) bool { return s == nil || hasTags(s, tags) })
	}
	return secretError("tag", id, err)
}

func (m secretsManager) Restore(ctx context.Context, id string) error {
	_, err := m.api.RestoreSecret(ctx, &secretsmanager.RestoreSecretInput{SecretId: &id})
	if err == nil {
		m.await(ctx, id, func(s *description) bool { return s == nil || s.DeletedDate == nil })
	}
	return secretError("restore", id, err)
}

// Delete leaves no recovery window, which would keep the name taken for a week.
func (m secretsManager) Delete(ctx context.Context, id string) error {
	out, err := m.api.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: &id, ForceDeleteWithoutRecovery: new(true)})
	if HasCode(err, codeNoSecret) {
		return nil
	}
	if err == nil {
		m.await(ctx, id, func(s *description) bool {
			return s == nil || s.DeletedDate != nil || sdk.ToString(s.ARN) != sdk.ToString(out.ARN)
		})
	}
	return secretError("delete", id, err)
}

type description = secretsmanager.DescribeSecretOutput

// await waits until reads show a write, so that the next pass does not take a
// password for lost, or write again. shows gets nil for a secret that is not found.
func (m secretsManager) await(ctx context.Context, id string, shows func(*description) bool) {
	// The write stands whatever comes of this.
	_, _ = AwaitRead(ctx, func() (bool, error) {
		out, err := m.api.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
		if err != nil && !HasCode(err, codeNoSecret) {
			return false, err
		}
		return shows(out), nil
	})
}

func hasTags(s *description, tags map[string]string) bool {
	missing := maps.Clone(tags)
	for _, tag := range s.Tags {
		if key := sdk.ToString(tag.Key); missing[key] == sdk.ToString(tag.Value) {
			delete(missing, key)
		}
	}
	return len(missing) == 0
}

// secretString copies the values into plain strings first, since a Secret marshals as redacted.
func secretString(d kind.Details) *string {
	values := make(map[string]string, len(d))
	for key, value := range d {
		values[key] = string(value)
	}
	text, _ := json.Marshal(values) // A map of strings always marshals.
	return new(string(text))
}

var secretTagType = TagType[types.Tag]{
	New:    func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} },
	Fields: func(t types.Tag) (key, value *string) { return t.Key, t.Value },
}

func secretError(action, id string, err error) error {
	if err == nil {
		return nil
	}
	if HasCode(err, codeSecretExists) {
		err = kind.ErrRaced
	}
	return Classify(fmt.Errorf("%s secret %s: %w", action, id, err))
}
