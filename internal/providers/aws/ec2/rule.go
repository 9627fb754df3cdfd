package ec2

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// This file says what a rule means, however it is spelt.

// direction is a rule's type, and the field of a group that holds such rules.
type direction string

const (
	ingress direction = "ingress"
	egress  direction = "egress"
)

var directions = []direction{ingress, egress}

// The protocols that have ports, or types and codes, and the one that stands for all.
const (
	tcp, udp, icmp, icmpv6 = "tcp", "udp", "icmp", "icmpv6"
	allProtocols           = "-1"
	// anyPort is EC2's port of a protocol that has none, and ICMP's wildcard.
	anyPort = -1
	maxPort = 65535
	// maxByte bounds a protocol's number, and ICMP's types and codes.
	maxByte = 255
)

var protocolNames = map[string]string{"6": tcp, "17": udp, "1": icmp, "58": icmpv6, "all": allProtocols}

// traffic is a protocol and its ports, in one spelling.
type traffic struct {
	protocol string
	from, to int32
}

func trafficOf(protocol string, from, to *int32) traffic {
	protocol = strings.ToLower(protocol)
	if n, err := strconv.Atoi(protocol); err == nil {
		protocol = strconv.Itoa(n)
	}
	t := traffic{cmp.Or(protocolNames[protocol], protocol), anyPort, anyPort}
	if t.hasPorts() || t.isICMP() {
		t.from, t.to = *cmp.Or(from, &t.from), *cmp.Or(to, &t.to)
	}
	return t
}

func (t traffic) hasPorts() bool { return t.protocol == tcp || t.protocol == udp }
func (t traffic) isICMP() bool   { return t.protocol == icmp || t.protocol == icmpv6 }

// ports returns nil for a protocol that has none.
func (t traffic) ports() (from, to *int32) {
	if !t.hasPorts() && !t.isICMP() {
		return nil, nil
	}
	return &t.from, &t.to
}

func (t traffic) check() error {
	number, err := strconv.Atoi(t.protocol)
	switch {
	case t.hasPorts():
		if t.from < 0 || t.from > t.to || t.to > maxPort {
			return fmt.Errorf("%s needs a fromPort and a toPort from 0 to %d, the lower first", t.protocol, maxPort)
		}
	case t.isICMP():
		if min(t.from, t.to) < anyPort || max(t.from, t.to) > maxByte || (t.from == anyPort && t.to != anyPort) {
			return fmt.Errorf("%s takes a type in fromPort and a code in toPort, up to %d or -1 for all, and all types need all codes", t.protocol, maxByte)
		}
	case err != nil || number < -1 || number > maxByte:
		return fmt.Errorf(`%q is not a protocol: write tcp, udp, icmp, icmpv6, a number up to %d, or "-1" for all`, t.protocol, maxByte)
	}
	return nil
}

// portWarnings tells of ports that seem to narrow a rule, and that EC2 ignores.
func portWarnings(protocol string, from, to *int32) []string {
	t := trafficOf(protocol, from, to)
	if t.hasPorts() || t.isICMP() || (value(from) <= 0 && (value(to) <= 0 || value(to) == maxPort)) {
		return nil
	}
	return []string{fmt.Sprintf("protocol %q has no ports, so the rule for ports %d to %d allows them all: write tcp or udp to limit it", protocol, value(from), value(to))}
}

func (t traffic) String() string {
	switch {
	case t.protocol == allProtocols:
		return "all traffic"
	case t.hasPorts() && t.from == t.to:
		return fmt.Sprintf("%s %d", t.protocol, t.from)
	case t.hasPorts():
		return fmt.Sprintf("%s %d-%d", t.protocol, t.from, t.to)
	case !t.isICMP():
		return "protocol " + t.protocol
	case t.from == anyPort:
		return t.protocol
	case t.to == anyPort:
		return fmt.Sprintf("%s type %d", t.protocol, t.from)
	}
	return fmt.Sprintf("%s type %d code %d", t.protocol, t.from, t.to)
}

func (t traffic) includes(o traffic) bool {
	switch {
	case t.protocol != o.protocol:
		return t.protocol == allProtocols
	case t.hasPorts():
		return t.from <= o.from && o.to <= t.to
	}
	return (t.from == anyPort || t.from == o.from) && (t.to == anyPort || t.to == o.to)
}

// peerSort is one of the four ways to name the other end.
type peerSort string

const (
	byIPv4       peerSort = "an IPv4 range"
	byIPv6       peerSort = "an IPv6 range"
	byPrefixList peerSort = "a prefix list"
	byGroup      peerSort = "a security group"
)

type peer struct {
	sort peerSort
	id   string
}

// peersOf returns a peer for each argument that is set.
func peersOf(v4, v6, prefixList, group string) (peers []peer) {
	for _, p := range []peer{{byIPv4, canonicalRange(v4)}, {byIPv6, canonicalRange(v6)}, {byPrefixList, prefixList}, {byGroup, group}} {
		if p.id != "" {
			peers = append(peers, p)
		}
	}
	return peers
}

// as returns the peer's id if it is of a sort.
func (p peer) as(sort peerSort) *string {
	if p.sort != sort {
		return nil
	}
	return &p.id
}

func (p peer) isRange() bool { return p.sort == byIPv4 || p.sort == byIPv6 }

func (p peer) check(path string) error {
	switch {
	case p.id == "" && p.sort != byGroup: // A reference may yet supply a group.
		return fmt.Errorf("%s has an empty value in place of %s", path, p.sort)
	case p.sort == byIPv4:
		return ipv4.check(path, p.id)
	case p.sort == byIPv6:
		return ipv6.check(path, p.id)
	case p.sort == byGroup:
		return groupClass.checkField(path, &p.id)
	}
	return aws.CheckExpanded(path, p.id)
}

func (p peer) includes(o peer) bool {
	wide, err := netip.ParsePrefix(p.id)
	narrow, otherErr := netip.ParsePrefix(o.id)
	return p == o || (errors.Join(err, otherErr) == nil && wide.Bits() <= narrow.Bits() && wide.Contains(narrow.Addr()))
}

// rule is comparable: EC2 takes two rules for the same if these are equal.
type rule struct {
	direction direction
	traffic   traffic
	peer      peer
}

func (r rule) String() string {
	if r.direction == egress {
		return fmt.Sprintf("%s to %s", r.traffic, r.peer.id)
	}
	return fmt.Sprintf("%s from %s", r.traffic, r.peer.id)
}

// includes reports whether r allows all that o does.
func (r rule) includes(o rule) bool {
	return r.direction == o.direction && r.traffic.includes(o.traffic) && r.peer.includes(o.peer)
}

var plainText = regexp.MustCompile(`^[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]*$`)

// checkText refuses a name or a description that EC2 would.
func checkText(path, text string) error {
	if !plainText.MatchString(text) {
		return fmt.Errorf("%s: EC2 refuses %q: use only a-z, A-Z, 0-9, spaces and ._-:/()#,@[]+=&;{}!$*", path, text)
	}
	return nil
}
