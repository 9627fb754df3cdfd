package ram

import (
	"iter"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type invitationView struct {
	Arn               string  `json:"resourceShareInvitationArn"`
	ResourceShareArn  string  `json:"resourceShareArn"`
	ResourceShareName string  `json:"resourceShareName"`
	Sender            string  `json:"senderAccountId"`
	Receiver          string  `json:"receiverAccountId"`
	Timestamp         float64 `json:"invitationTimestamp"`
	Status            string  `json:"status"`
}

func (inv *invitation) view(sh *share) invitationView {
	return invitationView{inv.ARN, sh.ARN, sh.Name, sh.Owner, inv.Receiver, epoch(inv.Sent), inv.Status}
}

// received yields the invitations that have reached the caller, with their shares.
func (s *Service) received(r *sim.Request) iter.Seq2[*share, *invitation] {
	return func(yield func(*share, *invitation) bool) {
		for _, sh := range s.loadAll(func(account, region string) bool { return region == r.Region && account != r.Account }) {
			for _, inv := range sh.Invitations {
				if inv.Receiver == r.Account && s.world.Reached(inv.Visible) && !yield(sh, inv) {
					return
				}
			}
		}
	}
}

type getInvitationsInput struct {
	paging
	ResourceShareArns, ResourceShareInvitationArns []string
}

type invitationsOutput struct {
	Invitations []invitationView `json:"resourceShareInvitations"`
	NextToken   string           `json:"nextToken,omitempty"`
}

func (s *Service) getInvitations(r *sim.Request, in getInvitationsInput) (out invitationsOutput, err error) {
	among := func(filter []string, arn string) bool { return len(filter) == 0 || slices.Contains(filter, arn) }
	var views []invitationView
	for sh, inv := range s.received(r) {
		if among(in.ResourceShareArns, sh.ARN) && among(in.ResourceShareInvitationArns, inv.ARN) {
			views = append(views, inv.view(sh))
		}
	}
	key := func(v invitationView) string { return v.Arn }
	out.Invitations, out.NextToken, err = page(r, in.paging, sortedBy(views, key), key)
	return out, err
}

type answerInput struct{ ResourceShareInvitationArn string }

type answerOutput struct {
	Invitation invitationView `json:"resourceShareInvitation"`
}

// answer returns the operation that gives a pending invitation this status.
func (s *Service) answer(status string) func(*sim.Request, answerInput) (answerOutput, error) {
	closed := map[string]string{accepted: "AlreadyAccepted", rejected: "AlreadyRejected", expired: "Expired"}
	return func(r *sim.Request, in answerInput) (answerOutput, error) {
		for sh, inv := range s.received(r) {
			if inv.ARN != in.ResourceShareInvitationArn {
				continue
			}
			if inv.Status != pending {
				return answerOutput{}, fail("ResourceShareInvitation"+closed[inv.Status]+"Exception", "The invitation is %s.", inv.Status)
			}
			a := sh.find(principal, inv.Principal)
			inv.Status, a.Invited, a.Due = status, false, s.world.Due()
			if status == rejected {
				s.withdraw(sh, a)
			}
			s.save(sh)
			return answerOutput{inv.view(sh)}, nil
		}
		return answerOutput{}, fail("ResourceShareInvitationArnNotFoundException", "Invitation %s could not be found.", in.ResourceShareInvitationArn)
	}
}
