package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Resource is one instance of a resource block.
type Resource struct {
	// Address is as `terraform state list` prints it, and Block the same with no keys.
	Address, Block string
	// Targets are the resources whose manifests stand for it. An association or a rule has the one that holds it.
	Targets []Target
	// Unserved says why it has no Targets.
	Unserved string
	// Secret is the password or secret key of its target, if the state has one.
	Secret kind.Secret
	// Note is something about it that no manifest carries.
	Note string
}

// Target names a resource as `trimtab import` does.
type Target struct {
	Kind schema.GroupKind
	ID   string
	// At has no account or region where the state does not say.
	At kind.Location
}

// GenerateField is the field of a database's spec that has its password kept in Trimtab's record.
const GenerateField = "autogeneratePassword"

// NoKind is the reason for a type of resource that none of Trimtab's kinds stands for.
const NoKind = "Trimtab has no such kind"

// attributes are those that some served type needs. Types that share a name give it the same shape.
type attributes struct {
	ID      string `json:"id"`
	ARN     string `json:"arn"`
	Name    string `json:"name"`
	Region  string `json:"region"`
	Project string `json:"project"`

	Identifier         string      `json:"identifier"`
	ClusterID          string      `json:"cluster_identifier"`
	DBClusterID        string      `json:"db_cluster_identifier"`
	SnapshotARN        string      `json:"db_cluster_snapshot_arn"`
	MasterPassword     kind.Secret `json:"master_password"`
	Password           kind.Secret `json:"password"`
	RootPassword       kind.Secret `json:"root_password"`
	SecretKey          kind.Secret `json:"secret"`
	ScaledResource     string      `json:"resource_id"`
	ScaledDimension    string      `json:"scalable_dimension"`
	DeletionProtection bool        `json:"deletion_protection"`
	Tracking           []struct {
		Predefined []struct{} `json:"predefined_metric_specification"`
	} `json:"target_tracking_scaling_policy_configuration"`

	Role            string   `json:"role"`
	User            string   `json:"user"`
	Roles           []string `json:"roles"`
	Users           []string `json:"users"`
	Groups          []string `json:"groups"`
	PolicyARN       string   `json:"policy_arn"`
	ManagedPolicies []string `json:"managed_policy_arns"`
	InlinePolicies  []struct {
		Name string `json:"name"`
	} `json:"inline_policy"`
	KeyID string `json:"key_id"`

	RouteTableID    string `json:"route_table_id"`
	PrefixList      string `json:"destination_prefix_list_id"`
	SubnetID        string `json:"subnet_id"`
	GatewayID       string `json:"internet_gateway_id"`
	GroupID         string `json:"security_group_id"`
	RuleID          string `json:"security_group_rule_id"`
	ShareARN        string `json:"resource_share_arn"`
	AcceptedARN     string `json:"share_arn"`
	ReceiverAccount string `json:"receiver_account_id"`

	Network  string `json:"network"`
	Service  string `json:"service"`
	Instance string `json:"instance"`
	Host     string `json:"host"`
	Version  string `json:"database_version"`
}

// location is where the attributes themselves place the resource.
func (a attributes) location() kind.Location {
	arn := append(strings.Split(cmp.Or(a.ARN, a.SnapshotARN), ":"), "", "", "", "", "")
	return kind.Location{Account: cmp.Or(a.Project, a.ReceiverAccount, arn[4]), Region: cmp.Or(a.Region, arn[3])}
}

// entry is an instance of a served type.
type entry struct {
	*Resource
	attributes
	instance instance
	at       kind.Location
	// adrift says that it may be in any of several accounts.
	adrift bool
}

func (e entry) target(k schema.GroupKind, id string) Target { return Target{k, id, e.at} }

// estate holds the entries that are whole resources, for their parts to find.
type estate map[wholeKey][]entry

type wholeKey struct {
	kind schema.GroupKind
	id   string
}

// find returns the whole that a part names, in the part's own place.
func (s estate) find(part entry, k schema.GroupKind, id string) (entry, bool) {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	for _, e := range s[wholeKey{k, id}] {
		if agree(e.at.Account, part.at.Account) && agree(e.at.Region, part.at.Region) {
			return e, true
		}
	}
	return entry{}, false
}

func translate(instances []instance) ([]Resource, error) {
	resources := make([]Resource, len(instances))
	var entries []entry
	for n, i := range instances {
		r := &resources[n]
		r.Address, r.Block = i.address(), i.block()
		if !traversal.MatchString(r.Block) {
			return nil, fmt.Errorf("%q is no address of a resource: the state is damaged", r.Address)
		}
		switch e := (entry{Resource: r, instance: i}); {
		case wholes[i.typ] == nil && parts[i.typ] == nil:
			r.Unserved = NoKind
		case i.deposed:
			r.Unserved = "it has been replaced and is yet to be destroyed: apply with Terraform first"
		case json.Unmarshal(i.attributes, &e.attributes) != nil:
			return nil, fmt.Errorf("%s: its attributes are not those of a %s: %s", r.Address, i.typ, howToShow)
		default:
			entries = append(entries, e)
		}
	}
	locate(entries)
	s := estate{}
	for _, e := range entries {
		if whole := wholes[e.instance.typ]; whole != nil {
			if whole(e); slices.ContainsFunc(e.Targets, func(t Target) bool { return e.adrift && t.At.Account == "" }) {
				e.Targets, e.Unserved = nil, "this input does not say which of its accounts it is in: give the output of `terraform state pull`"
			}
			for _, t := range e.Targets {
				s[wholeKey{t.Kind, t.ID}] = append(s[wholeKey{t.Kind, t.ID}], e)
			}
		}
	}
	for _, e := range entries {
		if part := parts[e.instance.typ]; part != nil {
			part(e, s)
		}
		if slices.ContainsFunc(e.Targets, func(t Target) bool { return t.ID == "" }) {
			return nil, fmt.Errorf("%s: the state does not give its id: refresh the state, and %s", e.Address, howToShow)
		}
	}
	return resources, nil
}

// several stands for an account or a region on which the entries differ.
const several = "*"

// locate gives an entry with no place of its own, such as an attachment, the account and
// region that the others of its provider's configuration share, or else those of its module.
func locate(entries []entry) {
	merge := func(known, seen string) string {
		if known != "" && seen != "" && known != seen {
			return several
		}
		return cmp.Or(known, seen)
	}
	circles := func(e entry) [2]string {
		cloud, _, _ := strings.Cut(e.instance.typ, "_")
		return [2]string{cloud + e.instance.provider, cloud + e.instance.provider + " " + e.instance.module}
	}
	shared := map[string]kind.Location{}
	for _, e := range entries {
		for _, circle := range circles(e) {
			known, own := shared[circle], e.location()
			shared[circle] = kind.Location{Account: merge(known.Account, own.Account), Region: merge(known.Region, own.Region)}
		}
	}
	for n, e := range entries {
		own, wide, near := e.location(), shared[circles(e)[0]], shared[circles(e)[1]]
		account := cmp.Or(own.Account, near.Account, wide.Account)
		entries[n].at = kind.Location{Account: strings.Trim(account, several), Region: strings.Trim(cmp.Or(own.Region, near.Region, wide.Region), several)}
		entries[n].adrift = account == several
	}
}
