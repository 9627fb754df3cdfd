package catalog_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/publish"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

// storeTest is a Role that publishes to Secrets Manager, with a real and a read-only Publisher.
type storeTest struct {
	*testing.T

	cloud            *sandbox.Cloud
	api              *secretsmanager.Client
	acting, readOnly *publish.Publisher
	mg               common.Managed
	owner            kind.Owner
	details          kind.Details
}

func newStoreTest(t *testing.T) *storeTest {
	cloud, url := serve(t)
	held := holding(t, [3]string{"aws.crossplane.io/v1alpha1", "StoreConfig", "{type: SecretsManager, defaultScope: shop, secretsManager: {region: us-east-1}}"})
	clouds, acting := catalog.Connect(held, binding.CloudOptions{SandboxURL: url}, "kept")
	_, readOnly := catalog.Connect(held, binding.CloudOptions{SandboxURL: url, ReadOnly: true}, "kept")
	session, err := clouds.Connect(t.Context(), binding.Family{Cloud: "aws"}.Key(binding.KindProviderConfig, "", "default"), "us-east-1")
	must(t, err)

	mg := kindNamed(t, "role").New(false)
	mg.SetName("app")
	mg.SetUID("1")
	mg.GetPublishing().PublishConnectionDetailsTo = &common.StoreTarget{Name: "app"}
	return &storeTest{
		t, cloud, aws.Client(session.(*aws.Session), secretsmanager.NewFromConfig), acting, readOnly,
		mg, kind.NewOwner("test", "Role", "", "app"), kind.Details{"arn": "arn:aws:iam::111122223333:role/app"},
	}
}

// writes checks that a read-only run and then a real one report these targets, and that only the real one writes.
func (s *storeTest) writes(want ...string) {
	s.Helper()
	for _, p := range []*publish.Publisher{s.readOnly, s.acting} {
		mg, before := s.mg, s.cloud.Writes()
		if p == s.readOnly {
			mg = engine.Copy(mg)
		}
		written, err := p.Publish(s.Context(), mg, s.owner, s.details, unguarded())
		must(s.T, err)
		if wrote := s.cloud.Writes() > before; !slices.Equal(names(written), want) || wrote != (p == s.acting && len(want) > 0) {
			s.Fatalf("read-only %t: reported %q and wrote %t, want %q", p == s.readOnly, names(written), wrote, want)
		}
	}
}

func names(targets []publish.Target) (list []string) {
	for _, target := range targets {
		list = append(list, target.Name)
	}
	return list
}

func (s *storeTest) scheduleDeletion(name string) {
	_, err := s.api.DeleteSecret(s.Context(), &secretsmanager.DeleteSecretInput{SecretId: new("shop/" + name)})
	must(s.T, err)
}

func (s *storeTest) load(p *publish.Publisher) *publish.Kept {
	kept, err := p.Load(s.Context(), s.mg, s.owner, "record", &kind.Mark{}, time.Time{})
	must(s.T, err)
	return kept
}

func recordOf(password kind.Secret) credential.Record {
	return credential.Record{Held: "id", Passwords: []credential.Password{{ID: "id", Value: password}}}
}

func TestReadOnlyPublisherReportsWhatARealOneWrites(t *testing.T) {
	const entry = "app in StoreConfig/default"
	s := newStoreTest(t)
	s.writes(entry)
	s.writes()

	_, err := s.api.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: new("shop/app"), SecretString: new("not JSON")})
	must(t, err)
	s.writes(entry)

	s.mg.GetPublishing().PublishConnectionDetailsTo.Metadata = &common.StoreMetadata{Labels: map[string]string{"team": "shop"}}
	s.writes(entry)

	s.scheduleDeletion("app")
	s.writes(entry)

	s.mg.GetPublishing().PublishConnectionDetailsTo.Name = "next"
	s.writes("next in StoreConfig/default", entry)
	s.writes()
}

func TestPublishWritesEveryTargetOnce(t *testing.T) {
	s := newStoreTest(t)
	s.mg.(resource.ConnectionSecretWriterTo).SetWriteConnectionSecretToReference(&xpv2.SecretReference{Namespace: "shop", Name: "app"})
	s.mg.GetPublishing().PublishProviderConfigTo = &common.ProviderConfigTarget{}
	targets := publish.Targets(s.mg)
	if want := []string{"Secret/shop/app", "app in StoreConfig/default", "ProviderConfig/app"}; !slices.Equal(names(targets), want) {
		t.Errorf("got targets %q, want %q", names(targets), want)
	}
	for _, want := range [][]publish.Target{targets, nil} {
		if written, err := s.acting.Publish(t.Context(), s.mg, s.owner, s.details, unguarded()); err != nil || !slices.Equal(written, want) {
			t.Errorf("got %v, %v; want %v", written, err, want)
		}
	}
}

func TestNothingIsPublishedWhereTheStatusCouldNotLeadBack(t *testing.T) {
	s := newStoreTest(t)
	s.mg.GetPublishing().PublishProviderConfigTo = &common.ProviderConfigTarget{}
	refusal, guards := errors.New("the API server is down"), unguarded()
	guards.SaveTargets = func() error { return refusal }
	if written, err := s.acting.Publish(t.Context(), s.mg, s.owner, s.details, guards); !errors.Is(err, refusal) || len(written) > 0 || s.cloud.Writes() > 0 {
		t.Errorf("wrote %v, with %d cloud writes: %v", written, s.cloud.Writes(), err)
	}
}

func TestRecordThatAwaitsDeletionIsBroughtBackByASaveAlone(t *testing.T) {
	s := newStoreTest(t)
	must(t, s.load(s.acting).Save(t.Context(), recordOf("kept")))
	s.scheduleDeletion("record")
	before := s.cloud.Writes()
	if kept := s.load(s.readOnly); !kept.Misplaced || s.cloud.Writes() != before {
		t.Errorf("a plan's read says misplaced %t, and made %d writes", kept.Misplaced, s.cloud.Writes()-before)
	}
	kept := s.load(s.acting)
	must(t, kept.Save(t.Context(), kept.Record))
	if kept := s.load(s.readOnly); kept.Misplaced || !slices.Equal(kept.Passwords, recordOf("kept").Passwords) {
		t.Error("the record did not come back")
	}
}

func TestSecondOfTwoWritersOfARecordLoses(t *testing.T) {
	s := newStoreTest(t)
	for _, password := range []kind.Secret{"created", "replaced"} {
		first, second := s.load(s.acting), s.load(s.acting)
		must(t, first.Save(t.Context(), recordOf(password)))
		if err := second.Save(t.Context(), recordOf("too late")); !errors.Is(err, kind.ErrRaced) {
			t.Errorf("the second writer got %v", err)
		}
		if got := s.load(s.acting).Passwords; !slices.Equal(got, recordOf(password).Passwords) {
			t.Errorf("the record lost the password that was %s", string(password))
		}
	}
}

func unguarded() publish.Guards {
	allow := func() error { return nil }
	return publish.Guards{StillTrue: allow, SaveTargets: allow}
}
