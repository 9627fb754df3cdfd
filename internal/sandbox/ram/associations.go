package ram

import (
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type entities struct{ Principals, ResourceArns, Sources []string }

// rows returns an association, without a status, for each entity.
func (e entities) rows() []*association {
	var rows []*association
	add := func(typ string, list []string) {
		for _, entity := range list {
			rows = append(rows, &association{Type: typ, Entity: entity})
		}
	}
	add(principal, e.Principals)
	add(resource, e.ResourceArns)
	add(source, e.Sources)
	return rows
}

type associationView struct {
	ResourceShareArn  string  `json:"resourceShareArn"`
	ResourceShareName string  `json:"resourceShareName"`
	Entity            string  `json:"associatedEntity"`
	Type              string  `json:"associationType"`
	Status            string  `json:"status"`
	StatusMessage     string  `json:"statusMessage,omitempty"`
	External          bool    `json:"external"`
	CreationTime      float64 `json:"creationTime"`
	LastUpdatedTime   float64 `json:"lastUpdatedTime"`
}

func (a *association) view(sh *share) associationView {
	return associationView{sh.ARN, sh.Name, a.Entity, a.Type, a.Status, a.Message, a.External, epoch(a.Created), epoch(a.Updated)}
}

type associateInput struct {
	entities
	ResourceShareArn string
}

type associationsOutput struct {
	Associations []associationView `json:"resourceShareAssociations"`
	NextToken    string            `json:"nextToken,omitempty"`
}

func (s *Service) associate(r *sim.Request, in associateInput) (associationsOutput, error) {
	sh, err := s.changeable(r, in.ResourceShareArn)
	if err != nil {
		return associationsOutput{}, err
	}
	return s.add(r, sh, in.entities)
}

// add starts the associations, all or none, and saves the share.
func (s *Service) add(r *sim.Request, sh *share, e entities) (out associationsOutput, err error) {
	rows := e.rows()
	for _, a := range rows {
		if err := s.vet(r, sh, a); err != nil {
			return out, err
		}
	}
	for _, a := range rows {
		old := sh.find(a.Type, a.Entity)
		if old == nil || !old.held() {
			sh.Associations = append(slices.DeleteFunc(sh.Associations, func(b *association) bool { return b == old }), a)
			s.start(r, sh, a)
		}
		out.Associations = append(out.Associations, sh.find(a.Type, a.Entity).view(sh))
	}
	s.save(sh)
	return out, nil
}

// vet refuses an association that is wrong on its face, and notes on one that will fail later why.
func (s *Service) vet(r *sim.Request, sh *share, a *association) error {
	if old := sh.find(a.Type, a.Entity); old != nil && old.Status == disassociating {
		return fail("InvalidStateTransitionException", "%s is still being disassociated.", a.Entity)
	}
	if message := s.failures.Get("", a.Entity); message != nil {
		a.Failure = *message
	}
	switch a.Type {
	case resource:
		arn, ok := parseARN(a.Entity)
		if !ok {
			return fail("MalformedArnException", "The resource ARN %s is malformed.", a.Entity)
		}
		if arn.account != sh.Owner {
			a.Failure = "Only the owner of a resource can share it."
		} else if arn.region != r.Region && (arn.region != "" || r.Region != "us-east-1") {
			a.Failure = "The resource is not in the Region of the share."
		}
	case principal:
		p, ok := parsePrincipal(a.Entity)
		if !ok {
			return fail("InvalidParameterException", "Principal ID %s is malformed.", a.Entity)
		}
		home := s.organization(sh.Owner)
		if p.organization != "" && p.organization != home {
			return fail("OperationNotPermittedException", "The account is not in organization %s.", p.organization)
		}
		a.External = p.account != "" && !s.together(sh.Owner, p.account)
		if a.External && home != "" && !sh.AllowExternal {
			return fail("InvalidParameterException",
				"Principal %s is not in your AWS organization. You do not have permission to add external AWS accounts to a resource share.", a.Entity)
		}
	}
	return nil
}

func (s *Service) start(r *sim.Request, sh *share, a *association) {
	now := s.world.Now()
	a.Status, a.Created, a.Updated, a.Due = associating, now, now, s.world.Due()
	if a.Failure != "" {
		return
	}
	if typ := resourceType(a.Entity); a.Type == resource && sh.Permissions[typ] == "" {
		sh.Permissions[typ] = defaultPermission(r.Partition(), typ)
	}
	if a.External {
		p, _ := parsePrincipal(a.Entity)
		a.Invited = true
		sh.Invitations = append(sh.Invitations, &invitation{
			ARN:       r.RegionalARN("ram", "resource-share-invitation/"+sim.UUID()),
			Principal: a.Entity, Receiver: p.account, Status: pending, Sent: now, Visible: a.Due,
		})
	}
}

func (s *Service) disassociate(r *sim.Request, in associateInput) (out associationsOutput, err error) {
	sh, err := s.lookUp(r, in.ResourceShareArn)
	if err != nil {
		return out, err
	}
	if sh.Owner == r.Account {
		_, err = s.changeable(r, sh.ARN)
	} else {
		err = mayLeave(sh, r.Account, in.entities)
	}
	if err != nil {
		return out, err
	}
	var rows []*association
	for _, named := range in.rows() {
		switch a := sh.find(named.Type, named.Entity); {
		case a == nil:
			return out, fail("UnknownResourceException", "%s is not associated with the resource share.", named.Entity)
		case a.Status == associating && !a.Invited:
			return out, fail("InvalidStateTransitionException", "%s is still being associated.", a.Entity)
		default:
			rows = append(rows, a)
		}
	}
	if len(in.Sources) > 0 && sh.leavesServiceUnconstrained(rows) {
		return out, fail("InvalidParameterException", "At least one source must remain while the resource share has a service principal.")
	}
	for _, a := range rows {
		s.withdraw(sh, a)
		out.Associations = append(out.Associations, a.view(sh))
	}
	s.save(sh)
	return out, nil
}

// leavesServiceUnconstrained reports whether a service principal, and no source, would outlast these rows.
func (sh *share) leavesServiceUnconstrained(going []*association) bool {
	var service, constraint bool
	for _, a := range sh.Associations {
		if a.held() && !slices.Contains(going, a) {
			service = service || a.Type == principal && servicePrincipal.MatchString(a.Entity)
			constraint = constraint || a.Type == source && a.Status == associated
		}
	}
	return service && !constraint
}

// mayLeave says why a receiver cannot disassociate these entities, if it cannot.
func mayLeave(sh *share, account string, e entities) error {
	if a := sh.find(principal, account); len(e.rows()) != 1 || !slices.Contains(e.Principals, account) || a == nil || !a.External {
		return fail("OperationNotPermittedException", "An account can leave only a share that it was invited to by its id.")
	}
	for _, a := range sh.Associations {
		// The service forbids leaving for several resource types. Subnets stand for them.
		if a.Type == resource && a.held() && resourceType(a.Entity) == "ec2:Subnet" {
			return fail("OperationNotPermittedException", "A share of ec2:Subnet resources cannot be left.")
		}
	}
	return nil
}

func (s *Service) withdraw(sh *share, a *association) {
	if a.Status == disassociating || a.Status == disassociated {
		return
	}
	a.Status, a.Message, a.Invited, a.Updated, a.Due = disassociating, "", false, s.world.Now(), s.world.Due()
	sh.Invitations = slices.DeleteFunc(sh.Invitations, func(inv *invitation) bool {
		return inv.Principal == a.Entity && inv.Status == pending
	})
}

type getAssociationsInput struct {
	paging
	AssociationType, AssociationStatus, Principal, ResourceArn string
	ResourceShareArns                                          []string
}

func (s *Service) getAssociations(r *sim.Request, in getAssociationsInput) (out associationsOutput, err error) {
	switch typ := in.AssociationType; {
	case typ != principal && typ != resource && typ != source:
		return out, fail("InvalidParameterException", "associationType must be PRINCIPAL, RESOURCE or SOURCE.")
	case typ == source && s.world.Awkward():
		// The API's model has this value, and its documentation does not.
		return out, fail("InvalidParameterException", "associationType must be PRINCIPAL or RESOURCE.")
	case in.Principal != "" && typ != principal, in.ResourceArn != "" && typ != resource:
		return out, fail("InvalidParameterException", "That filter does not go with the association type %s.", typ)
	}
	return s.associationPage(r, in)
}

func (s *Service) associationPage(r *sim.Request, in getAssociationsInput) (out associationsOutput, err error) {
	shares, err := s.selected(r, "SELF", in.ResourceShareArns)
	if err != nil {
		return out, err
	}
	var views []associationView
	for _, sh := range shares {
		for _, a := range sh.Associations {
			if a.Type == in.AssociationType && passes(in.AssociationStatus, a.Status) && passes(in.Principal+in.ResourceArn, a.Entity) {
				views = append(views, a.view(sh))
			}
		}
	}
	key := func(v associationView) string { return v.ResourceShareArn + v.Entity }
	out.Associations, out.NextToken, err = page(r, in.paging, sortedBy(views, key), key)
	return out, err
}

type sourceView struct {
	ResourceShareArn string  `json:"resourceShareArn"`
	SourceID         string  `json:"sourceId"`
	Status           string  `json:"status"`
	StatusMessage    string  `json:"statusMessage,omitempty"`
	CreationTime     float64 `json:"creationTime"`
	LastUpdatedTime  float64 `json:"lastUpdatedTime"`
}

type sourcesOutput struct {
	Sources   []sourceView `json:"sourceAssociations"`
	NextToken string       `json:"nextToken,omitempty"`
}

func (s *Service) listSources(r *sim.Request, in getAssociationsInput) (sourcesOutput, error) {
	in.AssociationType = source
	found, err := s.associationPage(r, in)
	out := sourcesOutput{Sources: []sourceView{}, NextToken: found.NextToken}
	for _, a := range found.Associations {
		out.Sources = append(out.Sources, sourceView{a.ResourceShareArn, a.Entity, a.Status, a.StatusMessage, a.CreationTime, a.LastUpdatedTime})
	}
	return out, err
}

func sortedBy[T any](items []T, key func(T) string) []T {
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	return items
}

// entities returns, in order, what is ASSOCIATED with the share.
func (sh *share) entities(typ string) []string {
	var list []string
	for _, a := range sh.Associations {
		if a.Type == typ && a.Status == associated {
			list = append(list, a.Entity)
		}
	}
	slices.Sort(list)
	return list
}
