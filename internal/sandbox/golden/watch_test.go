package golden

import (
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
)

// watch logs a poll of a Glancer's resource, and holds what it sees to what a direct read does.
func (s *resource[P, O]) watch() {
	glancer, glances := s.client.(kind.Glancer[P, O])
	if !glances {
		return
	}
	read := s.get()
	glance := func(last *kind.Remote[P, O]) (listed bool) {
		ctx := observe.With(s.Context(), observe.Watch{Lists: &observe.Lists{}, Query: observe.Query{Eager: true}, Classify: func(err error) error { return err }})
		seen, listed, err := glancer.Glance(ctx, s.request.ID, s.request.Want, last)
		s.ok(err)
		if last == nil {
			// It need not read what the spec leaves alone.
			differing := func(r kind.Remote[P, O]) int {
				return len(s.fields.Compare(s.request.Want, r.Have, s.declared).Changes)
			}
			if listed && differing(seen) != differing(read) {
				s.Errorf("a first glance has %+v, and a read %+v", seen.Have, read.Have)
			}
			seen.Have = read.Have
		}
		if diff := gocmp.Diff(read, seen); listed && diff != "" {
			s.Errorf("a glance differs from a read (-read +glance):\n%s", diff)
		}
		return listed
	}
	s.record("watch, with nothing remembered", func() { glance(nil) })
	s.record("watch", func() {
		if !glance(&read) {
			s.Error("the lists do not answer for the resource")
		}
	})
}
