package rds

import (
	"slices"
	"time"
)

// maxSpells bounds what is remembered of one cluster.
const maxSpells = 200

// Span is a stretch of time.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

func (s Span) holds(t time.Time) bool { return t.Equal(s.From) || t.After(s.From) && t.Before(s.Until) }

// Spell is a time in which one member did not serve, or in which a failover moved the writer.
type Spell struct {
	Span
	// Member is the one that was down, or that became the writer.
	Member   string `json:"member"`
	Failover bool   `json:"failover,omitempty"`
	Writer   bool   `json:"writer,omitempty"`
	// Readers is how many the cluster had.
	Readers int `json:"readers"`
}

// Availability is what a cluster's clients have been through.
type Availability struct {
	Failovers int `json:"failovers"`
	// MostDown is the largest number of members that were down at one time.
	MostDown int `json:"mostDown"`
	// NoWriter and NoReader are the times without one. A failover is among the first.
	NoWriter []Span  `json:"noWriter"`
	NoReader []Span  `json:"noReader"`
	Spells   []Spell `json:"spells"`
}

// interrupt restarts a member, and notes that it is down until the phase ends.
func (s *Service) interrupt(m *instance, p phase) {
	m.restart(p)
	if !m.alone() && !slices.Contains([]string{available, deleting}, p.Status) {
		s.noteSpell(m, Spell{Span: Span{s.world.Now(), p.Until}})
	}
}

func (s *Service) noteSpell(m *instance, spell Spell) {
	scope, id := m.Owner.Scope(), *m.DB.DBClusterIdentifier
	members := s.clusters.Get(scope, id).Members
	spell.Member, spell.Writer, spell.Readers = m.id(), members[0] == m.id(), len(members)-1
	spells := append(slices.Clone(val(s.spells.Get(scope, id))), spell)
	s.spells.Put(scope, id, new(spells[max(0, len(spells)-maxSpells):]))
}

// Availability reports on the cluster with an id, in whichever account and region has it.
func (s *Service) Availability(id string) (a Availability) {
	_ = s.withCluster(id, func(c *cluster) { a.Spells = val(s.spells.Get(c.Owner.Scope(), id)) }) // No cluster, no spells.
	for _, spell := range a.Spells {
		if spell.Writer {
			a.NoWriter = append(a.NoWriter, spell.Span)
		}
		if spell.Failover {
			a.Failovers++
			continue
		}
		down, readers, together := map[string]bool{}, map[string]bool{}, spell.Span
		for _, other := range a.Spells {
			if other.Failover || !other.holds(spell.From) {
				continue
			}
			if down[other.Member] = true; !other.Writer {
				readers[other.Member] = true
				together.Until = slices.MinFunc([]time.Time{together.Until, other.Until}, time.Time.Compare)
			}
		}
		if a.MostDown = max(a.MostDown, len(down)); !spell.Writer && len(readers) >= spell.Readers {
			a.NoReader = append(a.NoReader, together)
		}
	}
	return a
}
