package servicenetworking

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/gcp/servicenetworking/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type (
	spec   = v1beta1.ConnectionParameters
	status = v1beta1.ConnectionObservation
	remote = kind.Remote[spec, status]
)

const servicePrefix = "services/"

var serviceName = regexp.MustCompile(`^[a-z0-9][-a-z0-9.]*$`)

// Connection defines the kind. Its external name is NETWORK:SERVICE.
func Connection() kind.Definition[spec, status] {
	return kind.Definition[spec, status]{
		UngroupedMark: true,
		Name:          func(want spec) string { return endsOf(want).String() },
		Validate:      validate,
		CheckNewID:    checkNewID,
		CheckCreate:   checkCreate,
		Ties:          ties,
		Provides:      provides,
		Respell: func(want, have spec) spec {
			have.Network = gcp.RespellNetwork(want.Network, have.Network)
			return have
		},
		CheckUpdate: func(want spec, have remote, _ kind.Delta[spec]) error {
			if len(want.ReservedPeeringRanges) == 0 {
				return kind.Invalid.Errorf("reservedPeeringRanges: a connection needs at least one range: list one, or delete the connection")
			}
			return checkRangesKept(want, have)
		},
		CheckDelete: func(want spec, have remote) error {
			if err := checkRangesKept(want, have); err != nil {
				return fmt.Errorf("%w; to keep the connection, orphan this object", err)
			}
			return nil
		},
		Permissions: permissions(),
	}
}

// ends are what a connection joins.
type ends struct{ network, service string }

func (e ends) String() string {
	if e.network == "" {
		return ""
	}
	return e.network + ":" + e.service
}

func endsOf(want spec) ends {
	e := ends{service: strings.TrimPrefix(want.Parent, servicePrefix)}
	if want.Network != nil {
		network, _ := gcp.ParseNetwork(*want.Network) // validate reports a bad one.
		e.network = network.Name
	}
	return e
}

// identify prefers the external name, so that an edited spec shows as a
// difference and makes no twin. provider-gcp left the object's own name there,
// which says nothing.
func identify(id string, want spec) (ends, error) {
	e := endsOf(want)
	if network, service, ours := strings.Cut(id, ":"); ours {
		e = ends{network, service}
	}
	if e.network == "" || e.service == "" {
		return e, kind.Invalid.Errorf("network: set network, networkRef or networkSelector, or name the connection as NETWORK:SERVICE")
	}
	if !serviceName.MatchString(e.service) {
		return e, kind.Invalid.Errorf("%q is not a service's name, such as servicenetworking.googleapis.com", e.service)
	}
	return e, gcp.CheckName("network", e.network)
}

func validate(id string, want spec) error {
	if want.Network != nil {
		if _, err := gcp.ParseNetwork(*want.Network); err != nil {
			return err
		}
	}
	if awaited := want.NetworkRef != nil || want.NetworkSelector != nil; !awaited || strings.Contains(id, ":") {
		if _, err := identify(id, want); err != nil {
			return err
		}
	}
	for _, name := range want.ReservedPeeringRanges {
		if err := gcp.CheckName("reservedPeeringRanges (names of global addresses)", name); err != nil {
			return err
		}
	}
	return nil
}

// checkNewID refuses to make another connection than the spec gives.
func checkNewID(id string, want spec) error {
	if wanted := endsOf(want).String(); strings.Contains(id, ":") && wanted != "" && wanted != id {
		return kind.Invalid.Errorf("the connection cannot change from %q to %q: restore the old values or create a new object", id, wanted)
	}
	return nil
}

func checkCreate(want spec) error {
	if len(want.ReservedPeeringRanges) == 0 && len(want.ReservedPeeringRangeRefs) == 0 && want.ReservedPeeringRangeSelector == nil {
		return kind.Invalid.Errorf("reservedPeeringRanges: a connection needs at least one range, by name, reference or selector")
	}
	return nil
}

// ties counts a further range as an addition to the network too.
func ties(want spec, have *remote, _ kind.Delta[spec]) []kind.Tie {
	switch {
	case have == nil:
		return []kind.Tie{gcp.NetworkTie(endsOf(want).network)}
	case slices.ContainsFunc(want.ReservedPeeringRanges, func(name string) bool { return !slices.Contains(have.Have.ReservedPeeringRanges, name) }):
		return []kind.Tie{gcp.NetworkTie(endsOf(have.Have).network)}
	}
	return nil
}

// provides lets an instance with a private address, which names only the network, keep its connection.
func provides(want spec, at kind.Location) string {
	if want.Network == nil || endsOf(want).service != gcp.Services {
		return ""
	}
	return gcp.PrivateAccess(*want.Network, at)
}

// dropped returns the connection's ranges that the spec does not list.
func dropped(want spec, have remote) []string {
	return slices.DeleteFunc(slices.Clone(have.Status.ReservedPeeringRanges), func(name string) bool {
		return slices.Contains(want.ReservedPeeringRanges, name)
	})
}

func removalAllowed(want spec) bool { return want.AllowRangeRemoval != nil && *want.AllowRangeRemoval }

func checkRangesKept(want spec, have remote) error {
	if names := dropped(want, have); len(names) > 0 && !removalAllowed(want) {
		return kind.Blocked.Errorf("the connection has ranges that the spec does not list (%s), and the producer may have instances in them: "+
			"list them, or set allowRangeRemoval: true", strings.Join(names, ", "))
	}
	return nil
}
