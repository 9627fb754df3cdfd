package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"golang.org/x/sync/errgroup"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// censusLasts spares a controller a list of every region for each create.
	censusLasts = 10 * time.Minute
	// otherRegionTimeout keeps a region that cannot be reached from holding up a create.
	otherRegionTimeout = 10 * time.Second
	regionsAtOnce      = 8
)

// census says where the marked resources of one kind and account are.
type census struct {
	mu    sync.Mutex
	taken time.Time
	// addresses holds each owner's resources.
	addresses map[kind.Owner][]address
	// gap is the first reason why some region was not listed.
	gap error
}

type address struct{ region, id string }

func (p *pass[P, O]) census() *census {
	stored, _ := p.env.censuses.LoadOrStore(p.info.MarkedAs+" "+p.cloud.scope, &census{})
	c, _ := stored.(*census)
	return c
}

// findMarkElsewhere looks for this object's mark under another name or in another
// region, where a rename in the cloud or an edit with no state to notice it leaves it.
func (p *pass[P, O]) findMarkElsewhere(ctx context.Context) error {
	permit, _ := PermitOf(p.mg)
	if p.owner.Installation == "" || (p.env.OnlyPlanned && !permit.Unread) {
		return nil // No mark can bear the installation's name, or the plan has just looked.
	}
	addresses, err := p.addresses(ctx)
	if err != nil {
		return err
	}
	for _, at := range addresses {
		if at.region == p.cloud.location.Region && strings.EqualFold(at.id, p.id) {
			continue
		}
		found, err := p.Read(ctx, p.env, p.mg, at.region, at.id)
		if errors.Is(err, kind.ErrNotFound) || (err == nil && (found.Mark.Owner != p.owner || found.Phase == kind.Deleting)) {
			continue
		} else if err != nil {
			return err
		}
		if p.predecessor.id == "" {
			p.predecessor.id = kind.Fingerprint(at.region, at.id)
		}
		p.predecessor.evidence = fmt.Sprintf("%q in %s bears this object's mark", at.id, found.Location)
		p.predecessor.elsewhere = true
		p.predecessor.cure = "give that one's region, and its name in " + meta.AnnotationKeyExternalName
	}
	return nil
}

func (p *pass[P, O]) addresses(ctx context.Context) ([]address, error) {
	c := p.census()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.addresses == nil || !p.env.within(censusLasts, c.taken) {
		if err := p.takeCensus(ctx, c); err != nil {
			return nil, err
		}
	}
	if c.gap != nil {
		p.notices = append(p.notices, "not every region could be searched for an earlier resource of this object: "+c.gap.Error())
	}
	return slices.Clone(c.addresses[p.owner]), nil
}

// takeCensus fails only if the object's own region may yet answer. Roles are often denied the others.
func (p *pass[P, O]) takeCensus(ctx context.Context, c *census) error {
	home := p.cloud.location.Region
	regions, gap := p.cloud.regions(ctx)
	if gap = p.classify(gap); gap != nil || !p.info.Regional {
		regions = []string{home}
	}
	var mu sync.Mutex
	addresses := map[kind.Owner][]address{}
	var group errgroup.Group
	group.SetLimit(regionsAtOnce)
	for _, region := range regions {
		group.Go(func() error {
			err := p.listMarks(ctx, region, func(owner kind.Owner, id string) {
				mu.Lock()
				defer mu.Unlock()
				addresses[owner] = append(addresses[owner], address{region, id})
			})
			if region == home && err != nil && kind.ClassOf(err).Transient() {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if gap == nil {
				gap = err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("look for an earlier resource of this object: %w", err)
	}
	c.taken, c.addresses, c.gap = p.env.now(), addresses, gap
	return nil
}

func (p *pass[P, O]) listMarks(ctx context.Context, region string, found func(owner kind.Owner, id string)) error {
	if region != p.cloud.location.Region {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, otherRegionTimeout)
		defer cancel()
	}
	cloud, err := p.typed.connect(ctx, p.env, p.mg, region)
	if err != nil {
		return p.classify(err)
	}
	for row, err := range cloud.List(budget.Batch(ctx)) {
		if err != nil {
			return p.classify(err)
		}
		if row.Mark.Marked() {
			found(row.Mark.Owner, row.ID)
		}
	}
	return nil
}

// dropCensuses makes the next create list afresh. Only an object that has let its
// resource stay can come back under the same name with no memory of it.
func (e *Env) dropCensuses() { e.censuses.Clear() }
