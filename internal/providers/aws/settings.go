package aws

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Settings say whom to act as, and where. The first identity is WebIdentity,
// else Keys, else whatever the SDK finds in the environment.
type Settings struct {
	// Config identifies the ProviderConfig.
	Config string
	// Keys are long-lived credentials.
	Keys *Keys
	// WebIdentity exchanges a token for a role.
	WebIdentity *WebIdentity
	// Roles are assumed in order, each with the credentials of the one before.
	Roles []Role
	// Endpoint replaces AWS's own.
	Endpoint *Endpoint

	// local says that the first identity is this machine's.
	local bool
	// published says that a key or role on the way is one of our own objects, which may be only seconds old.
	published bool
}

// WebIdentity is a role to assume with an OpenID Connect token.
type WebIdentity struct {
	RoleARN     string
	SessionName string
	Token       kind.Secret
}

// Role is a role to assume.
type Role struct {
	ARN               string
	ExternalID        string
	Tags              map[string]string
	TransitiveTagKeys []string
	// MarkedBy, if set, is the object whose mark the role has to bear.
	MarkedBy string
}

// Endpoint is either one URL for all services, or a Protocol and a Host under
// which each service and region has its name.
type Endpoint struct {
	URL               string
	Protocol, Host    string
	HostnameImmutable bool
	Custom            bool
	Partition         string
	SigningName       string
	SigningRegion     string
}

// fingerprint changes with any setting. It stays in memory.
func (s Settings) fingerprint() string {
	h := sha256.New()
	// Secrets marshal as a constant, so they are added by hand.
	_ = json.NewEncoder(h).Encode(s)
	if s.Keys != nil {
		h.Write([]byte(s.Keys.Secret + "\x00" + s.Keys.SessionToken))
	}
	if s.WebIdentity != nil {
		h.Write([]byte(s.WebIdentity.Token))
	}
	return hex.EncodeToString(h.Sum(nil))
}

// lastRole returns the ARN of the role that calls are made as, if there is one.
func (s Settings) lastRole() string {
	switch {
	case len(s.Roles) > 0:
		return s.Roles[len(s.Roles)-1].ARN
	case s.WebIdentity != nil:
		return s.WebIdentity.RoleARN
	}
	return ""
}

// defaultRegion is the region for calls that name none. It has to lie in the
// credentials' partition, which a role or the endpoint may tell.
func (s Settings) defaultRegion(ambient string) string {
	if s.Keys != nil {
		ambient = cmp.Or(s.Keys.Region, ambient)
	}
	role, _ := arn.Parse(s.lastRole())
	partition := role.Partition
	if s.Endpoint != nil {
		partition = cmp.Or(s.Endpoint.Partition, partition)
	}
	if ambient != "" && (partition == "" || partition == partitionOf(ambient).id) {
		return ambient
	}
	for _, p := range partitions() {
		if p.id == partition {
			return p.home
		}
	}
	return cmp.Or(ambient, partitionOf("").home)
}

// A partition's home region signs the calls to its global services.
type partition struct{ id, regionPrefix, home string }

func partitions() []partition {
	return []partition{
		{"aws-cn", "cn-", "cn-north-1"},
		{"aws-us-gov", "us-gov-", "us-gov-west-1"},
		{"aws-iso", "us-iso-", "us-iso-east-1"},
		{"aws-iso-b", "us-isob-", "us-isob-east-1"},
		{"aws-iso-e", "eu-isoe-", "eu-isoe-west-1"},
		{"aws-iso-f", "us-isof-", "us-isof-south-1"},
		{"aws-eusc", "eusc-", "eusc-de-east-1"},
	}
}

func partitionOf(region string) partition {
	for _, p := range partitions() {
		if strings.HasPrefix(region, p.regionPrefix) {
			return p
		}
	}
	return partition{id: "aws", home: "us-east-1"}
}

// ResolveEndpoint implements the SDK's older resolver, the only one that takes
// the signing options which a ProviderConfig offers.
//
//nolint:staticcheck // See above.
func (e *Endpoint) ResolveEndpoint(service, region string, _ ...any) (sdk.Endpoint, error) {
	host := strings.ToLower(strings.ReplaceAll(service, " ", ""))
	if service == tagging.ServiceID {
		host = "tagging"
	}
	switch p := partitionOf(region); {
	case host != "iam":
		host += "." + region
	case p.id == "aws":
		region = p.home
	case p.id == "aws-us-gov":
		host, region = "iam.us-gov", p.home
	default:
		host, region = "iam."+p.home, p.home
	}
	resolved := sdk.Endpoint{
		URL:               cmp.Or(e.URL, fmt.Sprintf("%s://%s.%s", e.Protocol, host, e.Host)),
		HostnameImmutable: e.HostnameImmutable,
		PartitionID:       e.Partition,
		SigningName:       e.SigningName,
		SigningRegion:     cmp.Or(e.SigningRegion, region),
	}
	if e.Custom {
		resolved.Source = sdk.EndpointSourceCustom
	}
	return resolved, nil
}
