package ram

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type listResourcesInput struct {
	paging
	ResourceOwner, ResourceType     string
	ResourceArns, ResourceShareArns []string
}

type resourceView struct {
	Arn              string `json:"arn"`
	Type             string `json:"type"`
	ResourceShareArn string `json:"resourceShareArn"`
}

type listResourcesOutput struct {
	Resources []resourceView `json:"resources"`
	NextToken string         `json:"nextToken,omitempty"`
}

func (s *Service) listResources(r *sim.Request, in listResourcesInput) (out listResourcesOutput, err error) {
	shares, err := s.selected(r, in.ResourceOwner, in.ResourceShareArns)
	if err != nil {
		return out, err
	}
	var views []resourceView
	for _, sh := range shares {
		for _, arn := range sh.entities(resource) {
			if typ := resourceType(arn); passes(in.ResourceType, typ) && (len(in.ResourceArns) == 0 || slices.Contains(in.ResourceArns, arn)) {
				views = append(views, resourceView{arn, typ, sh.ARN})
			}
		}
	}
	out.Resources, out.NextToken, err = page(r, in.paging, views, func(v resourceView) string { return v.ResourceShareArn + v.Arn })
	return out, err
}

type listPrincipalsInput struct {
	paging
	ResourceOwner, ResourceArn    string
	Principals, ResourceShareArns []string
}

type principalView struct {
	ID               string `json:"id"`
	ResourceShareArn string `json:"resourceShareArn"`
	External         bool   `json:"external"`
}

type listPrincipalsOutput struct {
	Principals []principalView `json:"principals"`
	NextToken  string          `json:"nextToken,omitempty"`
}

// listPrincipals shows an owner whom it shares with, and a receiver who shares with it.
func (s *Service) listPrincipals(r *sim.Request, in listPrincipalsInput) (out listPrincipalsOutput, err error) {
	shares, err := s.selected(r, in.ResourceOwner, in.ResourceShareArns)
	if err != nil {
		return out, err
	}
	var views []principalView
	for _, sh := range shares {
		switch {
		case in.ResourceArn != "" && !slices.Contains(sh.entities(resource), in.ResourceArn):
		case sh.Owner != r.Account:
			views = append(views, principalView{sh.Owner, sh.ARN, !s.together(sh.Owner, r.Account)})
		default:
			for _, a := range sh.Associations {
				if a.Type == principal && a.Status == associated {
					views = append(views, principalView{a.Entity, sh.ARN, a.External})
				}
			}
		}
	}
	views = slices.DeleteFunc(views, func(v principalView) bool { return len(in.Principals) > 0 && !slices.Contains(in.Principals, v.ID) })
	key := func(v principalView) string { return v.ResourceShareArn + v.ID }
	out.Principals, out.NextToken, err = page(r, in.paging, sortedBy(views, key), key)
	return out, err
}
