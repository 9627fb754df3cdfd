package publish

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const codeNoSecret = "ResourceNotFoundException"

// secretsManager holds each entry as one JSON object, with its metadata in tags.
type secretsManager struct {
	api      *secretsmanager.Client
	scope    string
	kmsKey   string
	readOnly bool
}

func (s *Stores) connectSecretsManager(ctx context.Context, key binding.ConfigKey, cfg config.Store, scope string) (backend, error) {
	spec := cfg.GetSpec().SecretsManager
	base, _ := binding.BaseOf(key, cfg)
	if key.Namespace != base.Namespace {
		return nil, kind.Invalid.Errorf("%s is refused: a namespaced store acts only with a ProviderConfig of its own namespace", base)
	}
	session, err := s.clouds.AWSWith(ctx, base, spec.Region)
	if err != nil {
		return nil, err
	}
	return secretsManager{aws.Client(session, secretsmanager.NewFromConfig), scope, spec.KMSKeyID, s.clouds.Options().ReadOnly}, nil
}

type secretsManagerSlot struct {
	secretsManager

	id     string
	exists bool
	have   entry
}

func (m secretsManager) open(ctx context.Context, name string) (slot, error) {
	s := &secretsManagerSlot{secretsManager: m, id: m.scope + "/" + name}
	described, err := m.api.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &s.id})
	if aws.HasCode(err, codeNoSecret) {
		return s, nil
	} else if err != nil {
		return nil, s.failed("describe", err)
	}
	tags := map[string]string{}
	for _, tag := range described.Tags {
		tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
	}
	s.exists, s.have = true, entryFromTags(tags)
	s.have.scheduled = described.DeletedDate != nil
	if s.have.scheduled && isRecord(s.have) && !m.readOnly {
		// It may be the last copy of a password, so it must not pass for absent.
		return s, s.restore(ctx)
	}
	if s.have.scheduled || (!isRecord(s.have) && s.have.owner == kind.Owner{} && tags[labelOwnerUID] == "") {
		return s, nil // A stranger's value is not read.
	}
	return s, s.read(ctx)
}

func (s *secretsManagerSlot) read(ctx context.Context) error {
	out, err := s.api.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.id})
	if aws.HasCode(err, codeNoSecret) {
		return nil
	} else if err != nil {
		return s.failed("read", err)
	}
	var values map[string]string
	if json.Unmarshal([]byte(sdk.ToString(out.SecretString)), &values) == nil {
		s.have.details = detailsOf(values)
	}
	return nil
}

func (s *secretsManagerSlot) restore(ctx context.Context) error {
	if _, err := s.api.RestoreSecret(ctx, &secretsmanager.RestoreSecretInput{SecretId: &s.id}); err != nil {
		return s.failed("restore", err)
	}
	s.have.scheduled = false
	return s.read(ctx)
}

func (s *secretsManagerSlot) entry() (entry, bool) { return s.have, s.exists }

func (s *secretsManagerSlot) holds(want entry) (bool, error) { return s.have.holds(want) }

func (s *secretsManagerSlot) put(ctx context.Context, want entry) error {
	value, err := json.Marshal(reveal[string](want.details))
	if err != nil {
		return err
	}
	wantTags := want.tags()
	var tags []types.Tag
	for _, key := range slices.Sorted(maps.Keys(wantTags)) {
		tags = append(tags, types.Tag{Key: &key, Value: new(wantTags[key])})
	}
	if !s.exists {
		in := &secretsmanager.CreateSecretInput{Name: &s.id, SecretString: new(string(value)), Tags: tags}
		if s.kmsKey != "" {
			in.KmsKeyId = &s.kmsKey
		}
		_, err := s.api.CreateSecret(ctx, in)
		return s.failed("create", err)
	}
	if s.have.scheduled {
		if err := s.restore(ctx); err != nil {
			return err
		}
	}
	if s.have.details == nil || !maps.Equal(s.have.details, want.details) {
		if _, err := s.api.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &s.id, SecretString: new(string(value))}); err != nil {
			return s.failed("write", err)
		}
	}
	if !covers(s.have.labels, wantTags) {
		_, err = s.api.TagResource(ctx, &secretsmanager.TagResourceInput{SecretId: &s.id, Tags: tags})
	}
	return s.failed("tag", err)
}

// remove leaves no recovery window, which would keep the name taken for a week.
func (s *secretsManagerSlot) remove(ctx context.Context) error {
	_, err := s.api.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: &s.id, ForceDeleteWithoutRecovery: new(true)})
	if aws.HasCode(err, codeNoSecret) {
		return nil
	}
	return s.failed("delete", err)
}

func (s *secretsManagerSlot) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	// A name stays taken for some seconds after its secret was deleted, and reads lag behind writes.
	if aws.HasCode(err, "InvalidRequestException", "ResourceExistsException", codeNoSecret) {
		err = kind.NotYet.Wrap(err)
	}
	return aws.Classify(fmt.Errorf("%s secret %s: %w", action, s.id, err))
}
