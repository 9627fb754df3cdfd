package kind

// For returns the Definition that holds for a spec.
func (d Definition[P, O]) For(want P) Definition[P, O] {
	if d.IsMember != nil && d.IsMember(want) {
		return *d.AsMember
	}
	return d
}

// Recast returns a resource in the types of another kind that stands for it.
func Recast[P, O, Q, S any](r Remote[P, O], have Q, status S) Remote[Q, S] {
	return Remote[Q, S]{
		ID: r.ID, UID: r.UID, Have: have, Status: status, Mark: r.Mark, MarkWaits: r.MarkWaits,
		Phase: r.Phase, Message: r.Message, Queued: r.Queued, Unfinished: r.Unfinished, Notices: r.Notices,
		Details: r.Details, PasswordPending: r.PasswordPending, PasswordByCloud: r.PasswordByCloud, Claimed: r.Claimed, Unconfirmed: r.Unconfirmed,
		PasswordSince: r.PasswordSince, Due: r.Due, Empty: r.Empty,
	}
}
