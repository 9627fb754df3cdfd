package kms

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	enabled         = "Enabled"
	disabled        = "Disabled"
	pendingImport   = "PendingImport"
	pendingDeletion = "PendingDeletion"

	symmetric     = "SYMMETRIC_DEFAULT"
	forEncrypting = "ENCRYPT_DECRYPT"
	ownMaterial   = "AWS_KMS"

	maxDescription = 8192
	maxPolicy      = 32768
	defaultPolicy  = `{"Version":"2012-10-17","Id":"key-default-1","Statement":[` +
		`{"Sid":"Enable IAM User Permissions","Effect":"Allow","Principal":{"AWS":%q},"Action":"kms:*","Resource":"*"}]}`
)

type tag struct{ TagKey, TagValue string }

// key is changed as a copy, so nothing that it points to is ever changed in place.
// Its row outlives it, so that RDS can tell a deleted key from a made-up one.
type key struct {
	// Owner holds only the account and the region.
	Owner                          sim.Caller
	ID, Description, Policy, State string
	Spec, Usage, Origin            string
	MultiRegion                    bool
	// RotationDays is zero while rotation is off.
	RotationDays      int
	Created, Deletion time.Time
	Tags              []tag
	Grants            []grant
	Material          []byte
}

func (k *key) arn() string { return k.Owner.RegionalARN("kms", "key/"+k.ID) }

type listedKey struct {
	KeyID  string `json:"KeyId"`
	KeyArn string
}

type regionalKey struct{ Arn, Region string }

type relatedKeys struct {
	MultiRegionKeyType string
	PrimaryKey         regionalKey
	ReplicaKeys        []regionalKey
}

type metadata struct {
	KeyID                                          string `json:"KeyId"`
	AWSAccountID                                   string `json:"AWSAccountId"`
	Arn, Description, KeyState, KeyManager, Origin string
	KeySpec, CustomerMasterKeySpec, KeyUsage       string
	Enabled, MultiRegion                           bool
	CreationDate, DeletionDate                     float64      `json:",omitempty"`
	EncryptionAlgorithms, MacAlgorithms            []string     `json:",omitempty"`
	MultiRegionConfiguration                       *relatedKeys `json:",omitempty"`
}

func (k *key) describe() *metadata {
	m := &metadata{
		KeyID: k.ID, AWSAccountID: k.Owner.Account, Arn: k.arn(), Description: k.Description, KeyState: k.State, KeyManager: "CUSTOMER", Origin: k.Origin,
		KeySpec: k.Spec, CustomerMasterKeySpec: k.Spec, KeyUsage: k.Usage, Enabled: k.State == enabled, MultiRegion: k.MultiRegion,
		CreationDate: epoch(k.Created), DeletionDate: epoch(k.Deletion),
	}
	switch bits, isMAC := strings.CutPrefix(k.Spec, "HMAC_"); {
	case k.Spec == symmetric:
		m.EncryptionAlgorithms = []string{symmetric}
	case k.Usage == forEncrypting && strings.HasPrefix(k.Spec, "RSA_"):
		m.EncryptionAlgorithms = []string{"RSAES_OAEP_SHA_1", "RSAES_OAEP_SHA_256"}
	case isMAC:
		m.MacAlgorithms = []string{"HMAC_SHA_" + bits}
	}
	if k.MultiRegion {
		m.MultiRegionConfiguration = &relatedKeys{"PRIMARY", regionalKey{k.arn(), k.Owner.Region}, []regionalKey{}}
	}
	return m
}

// locate splits an id, an alias or the ARN of either into its owner and the id or the alias.
func locate(c sim.Caller, name string) (owner sim.Caller, rest string) {
	if parsed, err := arn.Parse(name); err == nil {
		return sim.Caller{Account: parsed.AccountID, Region: parsed.Region}, strings.TrimPrefix(parsed.Resource, "key/")
	}
	return sim.Caller{Account: c.Account, Region: c.Region}, name
}

// row returns a key that exists or has existed, by any of its names.
func (s *Service) row(c sim.Caller, name string) *key {
	owner, id := locate(c, name)
	if a := s.aliases.Get(owner.Scope(), id); a != nil {
		id = a.Key
	}
	return s.keys.Get(owner.Scope(), id)
}

func (s *Service) exists(k *key) bool {
	return k != nil && (k.State != pendingDeletion || !s.world.Reached(k.Deletion))
}

func (s *Service) find(c sim.Caller, name string) *key {
	if k := s.row(c, name); s.exists(k) && k.Owner.Region == c.Region {
		return k
	}
	return nil
}

// open finds a key whose policy and state allow the call.
func (s *Service) open(r *sim.Request, name string, op keyOperation) (*key, error) {
	k := s.find(r.Caller, name)
	_, rest := locate(r.Caller, name)
	switch {
	case strings.HasPrefix(rest, aliasPrefix) && !op.byAlias:
		return nil, refused("InvalidArnException", "Key Aliases are not supported for this operation.")
	case k == nil:
		return nil, refused("NotFoundException", "Key '%s' does not exist", name)
	case (k.Owner.Account != r.Account && !op.crossAccount) || !s.admits(r.Caller, k, r.Operation, nil):
		return nil, refused("AccessDeniedException", "User: %s is not authorized to perform: kms:%s on resource: %s because no resource-based policy allows the kms:%[2]s action",
			r.ARN, r.Operation, k.arn())
	case op.states == nil || slices.Contains(op.states, k.State):
		return k, nil
	case k.State == disabled:
		return nil, refused("DisabledException", "%s is disabled.", k.arn())
	case k.State == pendingImport:
		return nil, refused("KMSInvalidStateException", "%s is pending import.", k.arn())
	}
	return nil, refused("KMSInvalidStateException", "%s is pending deletion.", k.arn())
}

// usages lists what a type of key can be for. It is empty for an unknown type.
func usages(spec string) []string {
	switch family, _, _ := strings.Cut(spec, "_"); {
	case !slices.Contains(types.KeySpec("").Values(), types.KeySpec(spec)):
		return nil
	case spec == symmetric:
		return []string{forEncrypting}
	case family == "HMAC":
		return []string{"GENERATE_VERIFY_MAC"}
	case family == "RSA" || family == "SM2":
		return []string{forEncrypting, "SIGN_VERIFY"}
	case strings.HasPrefix(spec, "ML_KEM"):
		return []string{"ENCAPSULATE_DECAPSULATE"}
	case strings.HasPrefix(spec, "ECC_NIST_P"):
		return []string{"SIGN_VERIFY", "KEY_AGREEMENT"}
	}
	return []string{"SIGN_VERIFY"}
}

func (s *Service) createKey(r *sim.Request, in *input) (output, error) {
	k := &key{
		Owner: sim.Caller{Account: r.Account, Region: r.Region}, ID: sim.UUID(), State: enabled, Created: s.world.Now(), MultiRegion: in.MultiRegion,
		Spec: cmp.Or(in.KeySpec, in.CustomerMasterKeySpec, symmetric), Usage: in.KeyUsage, Origin: cmp.Or(in.Origin, ownMaterial), Material: make([]byte, 32),
	}
	rand.Read(k.Material)
	if k.MultiRegion {
		k.ID = "mrk-" + strings.ReplaceAll(k.ID, "-", "")
	}
	if k.Spec == symmetric {
		k.Usage = cmp.Or(k.Usage, forEncrypting)
	}
	switch inStore := k.Origin == "AWS_CLOUDHSM" || k.Origin == "EXTERNAL_KEY_STORE"; {
	case in.KeySpec != "" && in.CustomerMasterKeySpec != "":
		return output{}, invalid("Give KeySpec or CustomerMasterKeySpec, but not both.")
	case !slices.Contains(usages(k.Spec), k.Usage):
		return output{}, invalid("KeyUsage %q is not compatible with KeySpec %s.", k.Usage, k.Spec)
	case inStore != (in.CustomKeyStoreID != ""), (k.Origin == "EXTERNAL_KEY_STORE") != (in.XksKeyID != ""):
		return output{}, invalid("CustomKeyStoreId and XksKeyId do not go with the origin %s as given.", k.Origin)
	case inStore:
		return output{}, refused("CustomKeyStoreNotFoundException", "The custom key store %s does not exist.", in.CustomKeyStoreID)
	case k.Origin == "EXTERNAL":
		k.State = pendingImport
	case k.Origin != ownMaterial:
		return output{}, invalid("%q is no origin.", k.Origin)
	}
	in.Policy = cmp.Or(in.Policy, aws.String(fmt.Sprintf(defaultPolicy, r.GlobalARN("iam", "root"))))
	c := call{s, r, in, k, &output{}}
	if err := cmp.Or(c.setDescription(), c.putPolicy(), c.tag()); err != nil {
		return output{}, err
	}
	s.keys.Put(r.Scope(), k.ID, k)
	return output{KeyMetadata: k.describe()}, nil
}

func (s *Service) listKeys(r *sim.Request, in *input) (out output, err error) {
	var all []listedKey
	for _, k := range s.keys.All(r.Scope()) {
		if s.exists(k) {
			all = append(all, listedKey{k.ID, k.arn()})
		}
	}
	out.Keys, err = page(r, in, &out, all, func(k listedKey) string { return k.KeyID }, 100, 1000)
	return out, err
}
