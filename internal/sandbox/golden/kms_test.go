package golden

import (
	"github.com/trimtab-cloud/trimtab/apis/aws/kms/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/kms"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

type (
	keySpec   = v1alpha1.KeyParameters
	keyStatus = v1alpha1.KeyObservation
)

func admitting(principals string) *string {
	return new(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":[` + principals + `]},"Action":"kms:*","Resource":"*"}]}`)
}

func newKey(r *recorder, want keySpec) *resource[keySpec, keyStatus] {
	want.Region, want.Enabled = region, new(true)
	return newResource(r, kms.Key(), kms.NewKeyClient(r.aws(sandbox.DefaultAccount)), "", want)
}

func key(r *recorder) {
	const own = `"` + sandbox.DefaultAccount + `"`
	s := newKey(r, keySpec{
		Description: new("Orders"), Policy: admitting(own), KeySpec: new("SYMMETRIC_DEFAULT"), KeyUsage: new("ENCRYPT_DECRYPT"), Origin: new("AWS_KMS"),
		MultiRegion: new(false), PendingWindowInDays: new(int32(7)), Tags: []v1alpha1.Tag{{Key: "old", Value: "1"}, {Key: "team", Value: "shop"}},
	}).start()
	s.edit("update", func(p *keySpec) {
		p.Description, p.EnableKeyRotation, p.Policy = new("Orders and invoices"), new(true), admitting(own+`,"444455556666"`)
		p.Tags = []v1alpha1.Tag{{Key: "team", Value: "payments"}}
	})
	r.record("look up by tags", func() {
		found, err := s.client.(kind.Seeker[keySpec, keyStatus]).Seek(r.Context(), keySpec{Lookup: &common.Lookup{Tags: map[string]string{"team": "payments"}}})
		if r.ok(err); len(found) != 1 {
			r.Fatalf("found %d keys", len(found))
		}
	})
	s.edit("stop rotating, and disable", func(p *keySpec) { p.EnableKeyRotation, p.Enabled = new(false), new(false) })
	have := s.get()
	r.record("see what needs it", func() {
		guardian := s.client.(kind.Guardian[keySpec, keyStatus])
		dependants, err := guardian.Dependants(r.Context(), have)
		r.ok(err)
		_, err = guardian.Backups(r.Context(), have, dependants)
		r.ok(err)
	})
	r.record("delete", func() { s.finish(s.client.Delete(r.Context(), s.next(), have)) })
	if phase := s.get().Phase; phase != kind.Scheduled {
		r.Fatalf("after the delete, the key is %s", phase)
	}
	s.edit("declare it again", func(p *keySpec) { p.Enabled = new(true) })
}

func alias(r *recorder) {
	first := newKey(r, keySpec{}).provision().request.ID
	s := newResource(r, kms.Alias(), kms.NewAliasClient(r.aws(sandbox.DefaultAccount)), "orders", v1alpha1.AliasParameters{Region: region, TargetKeyID: first}).start()
	second := newKey(r, keySpec{}).provision().get().Status.ARN
	s.edit("move it to another key", func(p *v1alpha1.AliasParameters) { p.TargetKeyID = second })
	s.delete("delete")
}
