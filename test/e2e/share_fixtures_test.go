package e2e

import (
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	simram "github.com/trimtab-cloud/trimtab/internal/sandbox/ram"
)

const (
	// Accounts. Tests put the insiders into the owner's organization.
	shareOutsider, shareInsider, shareOtherInsider = "210987654321", "333333333333", "444444444444"

	sharedPool    = "arn:aws:ec2:us-east-1:123456789012:ipam-pool/ipam-pool-1"
	sharedGateway = "arn:aws:ec2:us-east-1:123456789012:transit-gateway/tgw-1"
	sharedSubnet  = "arn:aws:ec2:us-east-1:123456789012:subnet/subnet-1"

	poolDefaultPermission = "arn:aws:ram::aws:permission/AWSRAMDefaultPermissionsIpamPool"
	poolImportPermission  = "arn:aws:ram::aws:permission/AWSRAMPermissionIpamPoolByoipCidrImport"

	shareRef, accepterRef = "ResourceShare/network", "ResourceShareAccepter/network"
)

func shareManifest(name, format string, args ...any) string {
	return fmt.Sprintf(`
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShare
metadata: {name: %[1]s}
spec:
  forProvider: {region: us-east-1, name: %[1]s, %s}
`, name, fmt.Sprintf(format, args...))
}

func receiverConfig(account string) string {
	return `
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: receiver}
spec:
  credentials: {source: InjectedIdentity}
  assumeRole: {roleARN: "arn:aws:iam::` + account + `:role/OrganizationAccountAccessRole"}
`
}

const accepterManifest = `
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShareAccepter
metadata: {name: network}
spec:
  forProvider: {region: us-east-1, resourceShareARNRef: {name: network}}
  providerConfigRef: {name: receiver}
`

func shareFixtures() []fixture {
	return []fixture{{
		Kind: "ResourceShare", CreateCall: "CreateResourceShare",
		Manifest: shareManifest("network", `allowExternalPrincipals: false, principals: [a.amazonaws.com], sources: [%q], resourceARNs: [%q],
    permissionARNs: [%q], tags: [{key: team, value: a}]`, shareInsider, sharedPool, poolDefaultPermission),
		Edits: []edit{
			{To: "name: renamed"},
			{To: "allowExternalPrincipals: true"},
			{To: fmt.Sprintf("principals: [%q, b.amazonaws.com]", shareOutsider)},
			{To: fmt.Sprintf("sources: [%q]", shareOtherInsider)},
			{To: fmt.Sprintf("resourceARNs: [%q, %q]", sharedGateway, sharedPool)},
			{To: fmt.Sprintf("permissionARNs: [%q]", poolImportPermission)},
			{To: "tags: [{key: team, value: b}]"},
		},
		Fixed: "region: eu-west-1",
		Count: func(e *env) int { return len(e.shares()) },
	}, {
		Kind: "ResourceShareAccepter", CreateCall: "AcceptResourceShareInvitation", Ownerless: true,
		Needs: receiverConfig(shareOutsider) +
			shareManifest("network", "allowExternalPrincipals: true, principals: [%q], resourceARNs: [%q]", shareOutsider, sharedGateway),
		Manifest: accepterManifest,
		Count:    func(e *env) int { return len(e.sharedWith(shareOutsider)) },
	}}
}

// refreshShares lets the shares that the subject needs record that it accepted them.
func (s *subject) refreshShares() {
	s.t.Helper()
	for _, obj := range s.inScope(s.Needs) {
		if obj.GetKind() == "ResourceShare" {
			s.Refresh(refOf(obj))
		}
	}
}

func (e *env) shares() []simram.Share {
	e.t.Helper()
	shares, err := e.Cloud.RAM.Shares()
	must(e.t, err)
	return shares
}

// ramAs is an account's own way into RAM, past the controller.
func (e *env) ramAs(account string) *ram.Client {
	e.t.Helper()
	key, err := e.Cloud.Mint(account)
	must(e.t, err)
	return ram.NewFromConfig(sdk.Config{
		Region: "us-east-1", BaseEndpoint: &e.URL, Credentials: credentials.NewStaticCredentialsProvider(key.AccessKeyID, key.SecretAccessKey, ""),
	})
}

// sharedWith asks RAM, as an account, which resources it has been given.
func (e *env) sharedWith(account string) []string {
	e.t.Helper()
	api := e.ramAs(account)
	var arns []string
	// Share by share, because tests make lists stale.
	for _, share := range e.shares() {
		out, err := api.ListResources(e.ctx, &ram.ListResourcesInput{ResourceOwner: types.ResourceOwnerOtherAccounts, ResourceShareArns: []string{share.ARN}})
		if aws.HasCode(err, "UnknownResourceException") {
			continue
		}
		must(e.t, err)
		for _, r := range out.Resources {
			arns = append(arns, *r.Arn)
		}
	}
	return slices.Sorted(slices.Values(arns))
}
