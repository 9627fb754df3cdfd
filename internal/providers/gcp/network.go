package gcp

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/api/servicenetworking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Services is the peering service of Cloud SQL and Google's other managed services.
const Services = "servicenetworking.googleapis.com"

const namePattern = `[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?`

var (
	name        = regexp.MustCompile(`^` + namePattern + `$`)
	networkLink = regexp.MustCompile(`^(?:(?:(?:(?:https:)?//[^/]+)?/?(?:compute/[^/]+/)?projects/([-a-z0-9.:]+)/)?global/networks/)?(` + namePattern + `)$`)
)

// CheckName refuses what Compute Engine does not take as a resource's name.
func CheckName(field, value string) error {
	if !name.MatchString(value) {
		return kind.Invalid.Errorf("%s: %q is not a Compute Engine name: use up to 63 lower-case letters, digits and hyphens, "+
			"with a letter first and no hyphen last", field, value)
	}
	return nil
}

// Network identifies a VPC network.
type Network struct {
	// Project is an id or a number, or empty for the session's own.
	Project string
	Name    string
}

// ParseNetwork reads a network's name, or its URL in full or in part.
func ParseNetwork(link string) (Network, error) {
	m := networkLink.FindStringSubmatch(link)
	if m == nil {
		return Network{}, kind.Invalid.Errorf("network: %q is neither a network's name nor its URL, such as projects/PROJECT/global/networks/NAME", link)
	}
	return Network{Project: m[1], Name: m[2]}, nil
}

func (n Network) String() string { return "projects/" + n.Project + "/global/networks/" + n.Name }

// SelfLink is the URL that Compute Engine gives the network.
func (n Network) SelfLink() string { return "https://www.googleapis.com/" + computePath + n.String() }

func (n Network) byNumber() bool {
	return n.Project != "" && strings.Trim(n.Project, "0123456789") == ""
}

// NamesProjectByNumber reports whether a link needs SpellNetwork, since RespellNetwork cannot compare it.
func NamesProjectByNumber(link *string) bool {
	if link == nil {
		return false
	}
	n, _ := ParseNetwork(*link) // A bad link names no project.
	return n.byNumber()
}

// RespellNetwork returns want if it names the same network as have, and otherwise have.
func RespellNetwork(want, have *string) *string {
	if want == nil || have == nil {
		return have
	}
	w, wantErr := ParseNetwork(*want)
	h, haveErr := ParseNetwork(*have)
	if wantErr == nil && haveErr == nil && w.Name == h.Name && (w.Project == "" || w.Project == h.Project) {
		return want
	}
	return have
}

// OwnNetwork reads a link to a network of the session's project, and spells the project by its id.
func (s *Session) OwnNetwork(ctx context.Context, link string) (Network, error) {
	n, err := ParseNetwork(link)
	if err != nil {
		return Network{}, err
	}
	own := n.Project == "" || n.Project == s.Project
	if n.byNumber() {
		number, err := s.ProjectNumber(ctx)
		if err != nil {
			return Network{}, err
		}
		own = n.Project == number
	}
	if !own {
		return Network{}, kind.Invalid.Errorf("network: %s is not in project %s: use a ProviderConfig for the network's project", n, s.Project)
	}
	return Network{Project: s.Project, Name: n.Name}, nil
}

// SpellNetwork is RespellNetwork for a network of the session's project. It
// also knows that project by its number.
func (s *Session) SpellNetwork(ctx context.Context, want, have *string) (*string, error) {
	if want == nil {
		return have, nil
	}
	n, err := s.OwnNetwork(ctx, *want)
	if err != nil && kind.ClassOf(err) != kind.Invalid {
		return nil, err
	}
	if link := new(n.String()); err == nil && RespellNetwork(link, have) == link {
		return want, nil
	}
	return have, nil
}

// ConsumerNetwork spells a network as Service Networking wants it, by project number.
func (s *Session) ConsumerNetwork(ctx context.Context, network string) (string, error) {
	number, err := s.ProjectNumber(ctx)
	return Network{Project: number, Name: network}.String(), err
}

// Connections lists a network's private connections to a service, or to all for "-".
func (s *Session) Connections(ctx context.Context, service, network string) ([]*servicenetworking.Connection, error) {
	consumer, err := s.ConsumerNetwork(ctx, network)
	if err != nil {
		return nil, err
	}
	out, err := s.ServiceNetworking.Services.Connections.List("services/" + service).Network(consumer).Context(ctx).Do()
	if err != nil {
		return nil, fmt.Errorf("list the connections of network %q: %w", network, err)
	}
	return out.Connections, nil
}

// PeeringName is the name of the peering that a connection to service adds to the network.
func PeeringName(service string) string { return strings.ReplaceAll(service, ".", "-") }

// PrivateAccess names, for the graph, a network's connection to Services. It is empty for a link that is no network's.
func PrivateAccess(link string, at kind.Location) string {
	n, err := ParseNetwork(link)
	if err != nil {
		return ""
	}
	if n.Project == "" || n.byNumber() {
		n.Project = at.Account
	}
	return n.String()
}

// NetworkTie is the tie of a resource that is added to the named network.
func NetworkTie(name string) kind.Tie {
	return kind.Tie{Field: "network", Relation: kind.AddsTo, Kind: schema.GroupKind{Group: "compute.gcp.crossplane.io", Kind: "Network"}, ID: name}
}
