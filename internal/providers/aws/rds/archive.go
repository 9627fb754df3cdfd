package rds

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	keySnapshot = "snapshot "
	// maxLabel leaves more than half of a snapshot's name to that of its database.
	maxLabel = 30
	// freshFor is how old a snapshot may be to count as taken before an upgrade.
	freshFor = 6 * time.Hour
)

var snapshotLabel = regexp.MustCompile(`^[A-Za-z0-9](-?[A-Za-z0-9])*$`)

func labelOf(o kind.Order) string { return cmp.Or(o.To, o.Token) }

func checkSnapshotLabel(label string) error {
	if len(label) > maxLabel || !snapshotLabel.MatchString(label) {
		return fmt.Errorf("%q cannot end a snapshot's name: use up to %d letters, digits and single hyphens, with no hyphen first or last", label, maxLabel)
	}
	return nil
}

// labelled names a snapshot after its database.
func labelled(id, label string) string {
	if len(id)+1+len(label) > maxIdentifier {
		// Two long names can start alike, and would then ask for the same snapshot.
		id = strings.TrimSuffix(id[:maxIdentifier-maxLabel-kind.FingerprintLength-2], "-") + "-" + kind.Fingerprint(id)
	}
	return strings.ToLower(id + "-" + label)
}

// labelledNames matches every name that labelled gives.
func labelledNames(id string) []string {
	long := labelled(id, strings.Repeat("x", maxLabel))
	return slices.Compact([]string{id + "-" + kind.AnyText, long[:len(long)-maxLabel] + kind.AnyText})
}

// archived is one snapshot of a cluster or of an instance.
type archived struct {
	name, status string
	// of is the resource id of its database.
	of string
	at time.Time
}

// archive is the snapshots of one database.
type archive struct {
	id, uid string
	// in is set if that is not in the object's own region.
	in kind.Location
	// describe yields the snapshot with a name, or all of the database's if that is nil.
	describe func(ctx context.Context, name *string) iter.Seq2[archived, error]
	noun     aws.Noun
	create   func(ctx context.Context, name string) error
}

// inheritedTags say whose data a snapshot holds, and which password, whether or not its database copies its tags.
func inheritedTags(tags []common.Tag, copies *bool, m kind.Mark) []types.Tag {
	if m.Done, m.Attempts = nil, nil; !value(copies) {
		tags = nil
	}
	return tagType.Marked(tags, m)
}

func (s service) clusterArchive(id string) archive {
	return archive{id: id, noun: snapshotNoun, describe: func(ctx context.Context, name *string) iter.Seq2[archived, error] {
		in := &sdk.DescribeDBClusterSnapshotsInput{DBClusterSnapshotIdentifier: name}
		if name == nil {
			in.DBClusterIdentifier = &id
		}
		return aws.Rows(ctx, sdk.NewDescribeDBClusterSnapshotsPaginator(s.api, in), func(page *sdk.DescribeDBClusterSnapshotsOutput) (all []archived) {
			for _, row := range page.DBClusterSnapshots {
				all = append(all, archived{value(row.DBClusterSnapshotIdentifier), value(row.Status), value(row.DbClusterResourceId), value(row.SnapshotCreateTime)})
			}
			return all
		})
	}}
}

func (s service) archiveOfCluster(have cluster) archive {
	a := s.clusterArchive(have.ID)
	a.uid, a.create = have.UID, func(ctx context.Context, name string) error {
		_, err := s.api.CreateDBClusterSnapshot(ctx, &sdk.CreateDBClusterSnapshotInput{
			DBClusterIdentifier: &have.ID, DBClusterSnapshotIdentifier: &name, Tags: inheritedTags(have.Have.Tags, have.Have.CopyTagsToSnapshot, have.Mark),
		})
		return err
	}
	return a
}

func (c instanceClient) archiveOf(have instance) archive {
	return archive{
		id: have.ID, uid: have.UID, noun: instanceSnapshotNoun,
		describe: func(ctx context.Context, name *string) iter.Seq2[archived, error] {
			in := &sdk.DescribeDBSnapshotsInput{DBSnapshotIdentifier: name}
			if name == nil {
				in.DBInstanceIdentifier = &have.ID
			}
			return aws.Rows(ctx, sdk.NewDescribeDBSnapshotsPaginator(c.api, in), func(page *sdk.DescribeDBSnapshotsOutput) (all []archived) {
				for _, row := range page.DBSnapshots {
					all = append(all, archived{value(row.DBSnapshotIdentifier), value(row.Status), value(row.DbiResourceId), value(row.SnapshotCreateTime)})
				}
				return all
			})
		},
		create: func(ctx context.Context, name string) error {
			_, err := c.api.CreateDBSnapshot(ctx, &sdk.CreateDBSnapshotInput{
				DBInstanceIdentifier: &have.ID, DBSnapshotIdentifier: &name, Tags: inheritedTags(have.Have.Tags, have.Have.CopyTagsToSnapshot, have.Mark),
			})
			return err
		},
	}
}

func (a archive) take(name string) kind.Task {
	return kind.Task{
		Step: kind.Step{Summary: "take the snapshot " + name}, Key: keySnapshot + name, Snapshot: kind.Place{ID: name, In: a.in},
		Send: func(ctx context.Context) error { return aws.Wrap(a.create(ctx, name), "take the snapshot %q", name) },
	}
}

// progress lets a snapshot that does not show be asked for again: RDS takes no two of one name.
func (a archive) progress(ctx context.Context, name string) (kind.Progress, string, error) {
	found, err := aws.One(a.noun, name, a.describe(ctx, &name))
	switch {
	case isMissing(err):
		return kind.Repeatable, "", nil
	case err != nil:
		return kind.Unseen, "", err
	case found.status == "available":
		return kind.Ended, "", nil
	case found.status == "failed":
		return kind.Unseen, "", kind.Invalid.Errorf("the snapshot %q has failed: delete it, or choose another name", name)
	}
	return kind.Underway, "RDS is taking the snapshot " + name, nil
}

func snapshotRunbook[P, O any](ctx context.Context, a archive, j kind.Job[P, O]) (kind.Runbook, error) {
	name := labelled(a.id, labelOf(j.Order))
	book := once(j, a.take(name))
	if len(book.Tasks) == 0 {
		return book, nil
	}
	_, err := aws.One(a.noun, name, a.describe(ctx, &name))
	switch {
	case isMissing(err):
		return book, nil
	case err == nil:
		err = kind.Invalid.Errorf("the snapshot %q exists already: choose another name", name)
	}
	return kind.Runbook{}, err
}

func (a archive) list(ctx context.Context) (all []archived, _ error) {
	for found, err := range a.describe(ctx, nil) {
		if err != nil {
			return nil, aws.Wrap(err, "list the snapshots of %q", a.id)
		}
		all = append(all, found)
	}
	return all, nil
}

// beforeUpgrade holds the steps of a major upgrade until a fresh snapshot has been taken.
func (a archive) beforeUpgrade(ctx context.Context, pace kind.Pace, major string, upgrade []kind.Step) (kind.Course, error) {
	all, err := a.list(ctx)
	if err != nil {
		return kind.Course{}, err
	}
	const stamp = "20060102-1504"
	// Runs that start together ask for the same name, and so for one snapshot.
	name := labelled(a.id, "before-"+strings.ReplaceAll(major, ".", "-")+"-"+pace.Now.UTC().Format(stamp))
	stem := name[:len(name)-len(stamp)]
	c := kind.Course{Steps: upgrade}
	i := slices.IndexFunc(all, func(s archived) bool {
		taking := s.status == "creating"
		return strings.HasPrefix(s.name, stem) && cmp.Or(s.of, a.uid) == a.uid && (taking || (s.status == "available" && pace.Now.Sub(s.at) < freshFor))
	})
	switch {
	case i < 0:
		c.Next = new(a.take(name))
		c.Steps = slices.Insert(c.Steps, 0, kind.Step{Summary: "take a snapshot, named " + stem + "DATE-TIME"})
	case all[i].status == "available":
		c.Notes = []string{"the snapshot " + all[i].name + " holds the data from before the upgrade"}
	default:
		c.Hold = kind.NotYet.Errorf("the upgrade waits for the snapshot %s", all[i].name)
	}
	return c, nil
}

func (a archive) howToRestore(ctx context.Context, uid string) (string, error) {
	all, err := a.list(ctx)
	all = slices.DeleteFunc(all, func(s archived) bool { return s.status != "available" })
	if slices.ContainsFunc(all, func(s archived) bool { return s.of == uid }) {
		all = slices.DeleteFunc(all, func(s archived) bool { return s.of != uid })
	}
	if len(all) == 0 {
		return "", err
	}
	latest := slices.MaxFunc(all, func(a, b archived) int { return a.at.Compare(b.at) })
	return fmt.Sprintf("restore its latest snapshot, of %s, by giving spec.forProvider the line `restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: %q}}`",
		latest.at.UTC().Format("2006-01-02 15:04 UTC"), latest.name), nil
}

var _, _, _ kind.Restorer = clusterClient{}, instanceClient{}, olderClient{}

// HowToRestore implements kind.Restorer.
func (c clusterClient) HowToRestore(ctx context.Context, id, uid string) (string, error) {
	return c.clusterArchive(strings.ToLower(id)).howToRestore(ctx, uid)
}

// HowToRestore implements kind.Restorer.
func (c instanceClient) HowToRestore(ctx context.Context, id, uid string) (string, error) {
	return c.archiveOf(instance{ID: strings.ToLower(id)}).howToRestore(ctx, uid)
}
