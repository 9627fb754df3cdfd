package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// bequest is a password that the resource has from a relative.
type bequest struct {
	// from is the relative, with the password's id in its mark.
	from kind.Relative
	// password has no Value if no record here holds it.
	password credential.Password
}

func (p *pass[P, O]) findKin(ctx context.Context) (err error) {
	heir, inherits := p.cloud.Client.(kind.Heir[P, O])
	if !inherits || (p.remote == nil && (!p.policy.Create || len(p.unknown) > 0)) {
		return nil
	}
	kin := &p.secrets.kin
	if *kin, err = heir.Kin(ctx, p.want, p.remote); err != nil {
		return p.classify(err)
	}
	p.notices = append(p.notices, kin.Notices...)
	for i, r := range kin.Relatives {
		if r.Unread {
			// Its region may have gone just after a rotation. Its record says what its mark named last.
			ctx, cancel := context.WithTimeout(ctx, otherRegionTimeout)
			last, _ := p.bequestOf(ctx, r)
			cancel()
			kin.Relatives[i].Mark.PasswordID = last.ID
		}
	}
	return nil
}

// findBequest looks for a password that is later than the one which the resource's own mark names.
func (p *pass[P, O]) findBequest(ctx context.Context, own string) (err error) {
	s := &p.secrets
	from, found := credential.Latest(own, s.kin)
	if !found {
		// The mark may have been brought up to date by a state that had no copy to give this one.
		i := slices.IndexFunc(s.kin.Relatives, func(r kind.Relative) bool { return credential.Names(own) && r.Mark.PasswordID == own })
		if i < 0 {
			return nil
		}
		from = s.kin.Relatives[i]
	}
	b := bequest{from: from}
	id := from.Mark.PasswordID
	if known, has := s.kept.Find(id); has && id != "" && !known.Guessed {
		b.password = known
	} else if b.password, err = p.bequestOf(ctx, from); err != nil {
		return fmt.Errorf("read the password of %s: %w", from.ID, err)
	}
	switch {
	case b.password.Value != "":
		b.password.ID = id
	case id == "":
		return nil
	case s.kin.Follows != "":
		p.notices = append(p.notices, fmt.Sprintf("it has the password of %s, of which there is no copy here: apply the two with one state or one secret store", from.ID))
	}
	s.bequest = &b
	return nil
}

// bequestOf reads a relative's password from wherever its object keeps it, or else from where this one would.
func (p *pass[P, O]) bequestOf(ctx context.Context, r kind.Relative) (credential.Password, error) {
	target := p.targets[r.Kind]
	keepers, err := p.keepersOf(ctx, target, r)
	if err != nil {
		return credential.Password{}, err
	}
	for _, mg := range append(keepers, p.mg) {
		at := r.At
		at.Region = cmp.Or(at.Region, recordedLocation(mg).Region)
		kept, err := p.env.Publisher.Load(ctx, mg, p.kindOf(mg).party(p.env, mg).Owner, keptName(target.keptAs(), at, r.ID), &r.Mark, p.cloudTime())
		if publish.Unusable(err) || kind.ClassOf(err) == kind.Denied || apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return credential.Password{}, err
		}
		if password, has := kept.Bequest(r.Mark.PasswordID); has {
			return password, nil
		}
	}
	return credential.Password{}, nil
}

// keepersOf returns the objects that may keep a relative's record, and that let this one copy their data.
func (p *pass[P, O]) keepersOf(ctx context.Context, target tieTarget, r kind.Relative) (keepers []common.Managed, err error) {
	if p.env.Neighbours != nil {
		if keepers, err = p.env.Neighbours.Claimants(ctx, target.Info(), claimOn(r.At.String(), r.ID)); err != nil {
			return nil, err
		}
	}
	keepers = slices.DeleteFunc(slices.Clone(keepers), func(mg common.Managed) bool { return !manages(mg, r.ID) })
	kindName, namespace, name := r.Mark.Split()
	for _, k := range p.targets {
		if k.Info().MarkedAs != kindName {
			continue
		}
		// A snapshot that no object stands for bears the mark of its database, which filed its password.
		mg := k.New(namespace != "")
		if p.env.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, mg) == nil && k.party(p.env, mg).Owner == r.Mark.Owner {
			mg.GetObjectKind().SetGroupVersionKind(k.Info().GVK(namespace != ""))
			keepers = append(keepers, mg)
		}
	}
	return slices.DeleteFunc(keepers, func(mg common.Managed) bool {
		return decide.Reach(p.asker(), kind.Tie{Relation: kind.Copies}, p.kindOf(mg).party(p.env, mg)) != nil
	}), nil
}

// StandsFor reports whether a relative is the resource that an object last saw. The kinds have to match.
func StandsFor(mg common.Managed, r kind.Relative) bool {
	at := recordedLocation(mg)
	return manages(mg, r.ID) && at.Account == r.At.Account && cmp.Or(r.At.Region, at.Region) == at.Region
}

func (p *pass[P, O]) kindOf(mg common.Managed) tieTarget {
	for _, k := range p.targets {
		if k.Info().GVK(mg.GetNamespace() != "") == gvkOf(mg) {
			return k
		}
	}
	return p.typed
}

// inheritedMark returns a mark that names the password which the resource has from a relative.
func (s secrets) inheritedMark(m kind.Mark) kind.Mark {
	b := s.bequest
	if b == nil {
		return m
	}
	if id := b.from.Mark.PasswordID; id != m.PasswordID {
		m.PasswordID, m.Sends = id, credential.OpenSends(id, []kind.Relative{{Mark: m}})
	}
	if revision := s.wish.Revision; revision != "" && revision == b.password.Revision {
		m = m.AtRevision(revision)
	}
	return m
}

// inherit adds the bequest, if there is one, to a record whose resource had the password named held.
func (s secrets) inherit(r credential.Record, held string) (_ credential.Record, changed bool) {
	if s.bequest == nil || s.bequest.password.Value == "" {
		return r, false
	}
	return r.Inherit(s.bequest.password, held)
}

// kinApplying reports whether a relative has yet to apply a password that it was sent.
func (s secrets) kinApplying() bool {
	return slices.ContainsFunc(s.kin.Relatives, func(r kind.Relative) bool { return r.Pending })
}

// planInheritedPassword is planFirstPassword for a resource that starts with a relative's.
func (p *pass[P, O]) planInheritedPassword() {
	s := &p.secrets
	s.Plan = credential.First(credential.Wish{}, s.kept.Record, p.predecessor.id)
	if s.bequest == nil {
		return
	}
	id := s.bequest.from.Mark.PasswordID
	doubts := credential.OpenSends(id, s.kin.Relatives)
	if s.Wait = s.kinApplying() || slices.ContainsFunc(doubts, p.sending); s.Wait && !p.env.Preview {
		s.problem = cmp.Or(s.problem, kind.NotYet.Errorf("waiting for the change of the password of %s to end", s.bequest.from.ID))
	}
	s.bequest.password.Guessed = s.bequest.password.Guessed || len(doubts) > 0
	record, changed := s.inherit(s.Record, id)
	record.Held = id
	s.Record, s.Save = record, s.Save || changed
}

// checkFollower refuses a wish that only the resource which this one follows can meet. A plan
// lets that pass, since it may be about to meet it.
func (p *pass[P, O]) checkFollower(mark kind.Mark) error {
	s := p.secrets
	w, leader := s.wish, s.kin.Follows
	switch {
	case w.Replace == credential.Token(p.remote.Mark):
		return kind.Invalid.Errorf("it has the password of %s, and takes none itself: rotate that one", leader)
	case p.env.Preview || !p.policy.Update:
	case w.Supplied != "" && s.Held.Value != "" && w.Supplied != s.Held.Value:
		return kind.Blocked.Errorf("it has the password of %s, which is not the one in its Secret: give both objects the same password", leader)
	case w.Revision != "" && w.Revision != mark.Revision && !mark.LeftBehind(w.Revision):
		return kind.Blocked.Errorf("it has the password of %s, which has not been rotated to revision %q: give that object the same %s", leader, w.Revision, common.AnnotationPasswordRevision)
	}
	return nil
}

// fileHeld keeps the resource's password under the name of a snapshot that is about to be taken.
func (p *pass[P, O]) fileHeld(ctx context.Context, snapshot kind.Place) error {
	s := p.secrets
	switch {
	case snapshot.ID == "":
		return nil
	case s.unread != nil || s.Held.Value == "":
		return s.unread
	}
	at, r := p.cloud.location, s.Record
	at.Region, r.Held, r.Snapshot = cmp.Or(snapshot.In.Region, at.Region), s.Held.ID, snapshot.ID
	return p.file(ctx, p.env, p.mg, at, r, false)
}
