package catalog_test

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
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
		written, err := p.Publish(s.Context(), mg, s.owner, s.details)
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

func (s *storeTest) keeper(p *publish.Publisher) publish.Keeper {
	keeper, err := p.Keeper(s.Context(), s.mg, s.owner)
	must(s.T, err)
	return keeper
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
	s.writes(entry, "next in StoreConfig/default")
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
		if written, err := s.acting.Publish(t.Context(), s.mg, s.owner, s.details); err != nil || !slices.Equal(written, want) {
			t.Errorf("got %v, %v; want %v", written, err, want)
		}
	}
}

func TestReadOnlyKeeperReportsARecordThatItLeavesAlone(t *testing.T) {
	for want, disturb := range map[string]func(*storeTest){
		"record in StoreConfig/default": func(s *storeTest) { s.scheduleDeletion("record") },
		"Secret/kept/record": func(s *storeTest) {
			s.mg.(resource.ConnectionSecretWriterTo).SetWriteConnectionSecretToReference(&xpv2.SecretReference{Namespace: "shop", Name: "app"})
		},
	} {
		s := newStoreTest(t)
		must(t, s.keeper(s.acting).Save(t.Context(), "record", kind.Details{"password": "kept"}))
		disturb(s)

		before := s.cloud.Writes()
		_, err := s.keeper(s.readOnly).Load(t.Context(), "record")
		must(t, err)
		written, err := s.readOnly.Publish(t.Context(), s.mg, s.owner, nil)
		if err != nil || !slices.Equal(written, []publish.Target{{Type: publish.TargetRecord, Name: want}}) || s.cloud.Writes() != before {
			t.Errorf("got %v, %v and %d writes; want %s", written, err, s.cloud.Writes()-before, want)
		}
		if d, err := s.keeper(s.acting).Load(t.Context(), "record"); err != nil || d["password"] != "kept" || s.cloud.Writes() == before {
			t.Errorf("%s: a real run did not bring the record back: %v", want, err)
		}
	}
}
