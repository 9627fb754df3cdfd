package golden

import (
	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/ram"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const (
	receiver   = "444455556666"
	clusterARN = "arn:aws:rds:" + region + ":" + sandbox.DefaultAccount + ":cluster:orders"
	poolARN    = "arn:aws:ec2:" + region + ":" + sandbox.DefaultAccount + ":ipam-pool/ipam-pool-1"
	permission = "arn:aws:ram::aws:permission/"
)

type shareSpec = v1alpha1.ResourceShareParameters

func newShare(r *recorder, want shareSpec) *resource[shareSpec, v1alpha1.ResourceShareObservation] {
	want.Region, want.Name, want.AllowExternalPrincipals, want.Principals = region, "orders", new(true), []string{receiver}
	return newResource(r, ram.Share(), ram.NewShareClient(r.aws(sandbox.DefaultAccount)), "", want)
}

func share(r *recorder) {
	s := newShare(r, shareSpec{
		ResourceARNs: []string{clusterARN, poolARN}, Sources: []string{"111122223333"},
		PermissionARNs: []string{permission + "AWSRAMDefaultPermissionsIpamPool"}, Tags: tagsBefore,
	}).start()
	s.edit("update", func(p *shareSpec) {
		p.Name, p.Principals, p.Sources, p.Tags = "shop", []string{"777788889999"}, []string{}, tagsAfter
		p.PermissionARNs = []string{permission + "AWSRAMPermissionIpamPoolByoipCidrImport"}
	})
	s.edit("withdraw a resource and its permission", func(p *shareSpec) { p.ResourceARNs, p.PermissionARNs = []string{clusterARN}, []string{} })
	s.delete("delete")
}

func accepter(r *recorder) {
	offered := newShare(r, shareSpec{ResourceARNs: []string{clusterARN}}).provision()
	newResource(r, ram.Accepter(), ram.NewAccepterClient(r.aws(receiver)), "",
		v1alpha1.ResourceShareAccepterParameters{Region: region, ResourceShareARN: &offered.request.ID}).start().delete("delete")
}
