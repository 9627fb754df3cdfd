package ram

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Linger is how long a deleted share stays listed.
const Linger = time.Hour

// InvitationLife is how long an invitation can be accepted.
const InvitationLife = 12 * time.Hour

// Statuses of shares, associations and invitations.
const (
	pending  = "PENDING"
	active   = "ACTIVE"
	failed   = "FAILED"
	deleting = "DELETING"
	deleted  = "DELETED"

	associating    = "ASSOCIATING"
	associated     = "ASSOCIATED"
	disassociating = "DISASSOCIATING"
	disassociated  = "DISASSOCIATED"
	suspended      = "SUSPENDED"

	accepted = "ACCEPTED"
	rejected = "REJECTED"
	expired  = "EXPIRED"
)

// Types of association.
const (
	principal = "PRINCIPAL"
	resource  = "RESOURCE"
	source    = "SOURCE"
)

type share struct {
	ARN, Name, Owner, Scope   string
	AllowExternal, FromPolicy bool
	Status, Message           string
	Created, Updated, Due     time.Time
	Tags                      map[string]string
	Permissions               map[string]string // ARNs, by resource type
	Associations              []*association
	Invitations               []*invitation
}

type association struct {
	Type, Entity          string
	Status, Message       string
	Failure               string // what ASSOCIATING will end in, if it is to fail
	External, Invited     bool
	Created, Updated, Due time.Time
}

type invitation struct {
	ARN, Principal, Receiver, Status string
	Sent, Visible                    time.Time
}

type member struct{ Organization string }

func (sh *share) live() bool { return sh.Status != deleting && sh.Status != deleted }

func (sh *share) find(typ, entity string) *association {
	for _, a := range sh.Associations {
		if a.Type == typ && a.Entity == entity {
			return a
		}
	}
	return nil
}

func (a *association) held() bool { return a.Status == associating || a.Status == associated }

// load returns a share with every change applied that is due, or nil.
func (s *Service) load(scope, arn string) *share {
	sh := s.shares.Get(scope, arn)
	if sh == nil {
		return nil
	}
	if s.settle(sh) {
		s.save(sh)
	}
	if sh.Status == deleted && s.world.Reached(sh.Due.Add(Linger)) {
		s.shares.Delete(scope, arn)
		return nil
	}
	return sh
}

func (s *Service) save(sh *share) { s.shares.Put(sh.Scope, sh.ARN, sh) }

// loadAll returns the shares of the scopes that match, in the order of their ARNs.
func (s *Service) loadAll(match func(account, region string) bool) []*share {
	var all []*share
	for _, scope := range s.shares.Scopes() {
		if account, region, _ := strings.Cut(scope, "/"); match(account, region) {
			for _, arn := range s.shares.IDs(scope) {
				if sh := s.load(scope, arn); sh != nil {
					all = append(all, sh)
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b *share) int { return strings.Compare(a.ARN, b.ARN) })
	return all
}

// byARN returns a share whoever owns it, or nil.
func (s *Service) byARN(arn string) *share {
	a, _ := parseARN(arn)
	return s.load(a.account+"/"+a.region, arn)
}

func (s *Service) settle(sh *share) (changed bool) {
	if next := map[string]string{pending: active, deleting: deleted}[sh.Status]; next != "" && s.world.Reached(sh.Due) {
		sh.Status, changed = next, true
	}
	for _, inv := range sh.Invitations {
		if lapse := inv.Sent.Add(InvitationLife); inv.Status == pending && s.world.Reached(lapse) {
			a := sh.find(principal, inv.Principal)
			inv.Status, a.Status, a.Invited, a.Updated, changed = expired, disassociated, false, lapse, true
		}
	}
	for _, a := range sh.Associations {
		if a.Invited || !s.world.Reached(a.Due) {
			continue
		}
		switch {
		case a.Status == associating && a.Failure != "":
			a.Status, a.Message = failed, a.Failure
		case a.Status == associating:
			a.Status = associated
		case a.Status == disassociating:
			a.Status = disassociated
		default:
			continue
		}
		a.Updated, changed = a.Due, true
	}
	return changed
}

func (s *Service) organization(account string) string {
	if m := s.members.Get("", account); m != nil {
		return m.Organization
	}
	return ""
}

// together reports whether two accounts are one, or in one organization.
func (s *Service) together(a, b string) bool {
	return a == b || s.organization(a) != "" && s.organization(a) == s.organization(b)
}

// reaches reports whether an account can use a share. The sandbox keeps no
// tree of units, so a unit stands for its whole organization.
func (s *Service) reaches(sh *share, account string) bool {
	return sh.Status == active && sh.Owner != account && slices.ContainsFunc(sh.Associations, func(a *association) bool {
		if a.Type != principal || a.Status != associated {
			return false
		}
		p, _ := parsePrincipal(a.Entity)
		return p.account == account || p.organization != "" && p.organization == s.organization(account)
	})
}

type arnParts struct{ service, region, account, resource string }

func parseARN(text string) (arnParts, bool) {
	p := strings.SplitN(text, ":", 6)
	if len(p) != 6 || p[0] != "arn" || !strings.HasPrefix(p[1], "aws") || p[2] == "" || p[5] == "" {
		return arnParts{}, false
	}
	return arnParts{service: p[2], region: p[3], account: p[4], resource: p[5]}, true
}

// resourceType turns the ARN of a transit-gateway into ec2:TransitGateway.
func resourceType(arn string) string {
	a, _ := parseARN(arn)
	noun, _, _ := strings.Cut(strings.ReplaceAll(a.resource, ":", "/"), "/")
	typ := a.service + ":"
	for word := range strings.FieldsFuncSeq(noun, func(r rune) bool { return r == '-' }) {
		typ += strings.ToUpper(word[:1]) + word[1:]
	}
	return typ
}

var (
	accountPrincipal      = regexp.MustCompile(`^(?:(\d{12})|arn:aws[a-z-]*:iam::(\d{12}):(?:role|user)/.+)$`)
	organizationPrincipal = regexp.MustCompile(`^arn:aws[a-z-]*:organizations::\d{12}:(?:organization|ou)/(o-[a-z0-9]+)(?:/ou-.+)?$`)
	servicePrincipal      = regexp.MustCompile(`^[a-z0-9.-]+\.amazonaws\.com(?:\.cn)?$`)
)

// grantee is whom a principal stands for. A service principal has neither field.
type grantee struct{ account, organization string }

func parsePrincipal(text string) (grantee, bool) {
	if m := accountPrincipal.FindStringSubmatch(text); m != nil {
		return grantee{account: m[1] + m[2]}, true
	}
	if m := organizationPrincipal.FindStringSubmatch(text); m != nil {
		return grantee{organization: m[1]}, true
	}
	return grantee{}, servicePrincipal.MatchString(text)
}
