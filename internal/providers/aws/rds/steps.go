package rds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// update is the calls that a delta needs, in order.
type update struct {
	// tags leave the resource available, and go just before the last change. With an earlier one,
	// a read that lags and shows only the tags would pass for a sign that the change has shown too.
	tags []aws.Call
	// changes can each leave the resource modifying, in which state RDS refuses
	// the next. So a pass makes only the first, and the next pass lists the rest anew.
	changes []aws.Call
	// postponed explains the part of the delta that no call carries yet, if there is one.
	postponed error
}

func (u update) steps() []kind.Step {
	return aws.Steps(slices.Insert(slices.Clone(u.changes), max(len(u.changes)-1, 0), u.tags...))
}

// send makes the calls of one pass.
func (u update) send(ctx context.Context, noun aws.Noun, id string) (kind.Result, error) {
	if len(u.changes) == 0 {
		return kind.Result{}, cmp.Or(aws.SendAll(ctx, u.tags), u.postponed)
	}
	result := kind.Result{Partial: len(u.changes) > 1 || u.postponed != nil}
	if !result.Partial {
		if err := aws.SendAll(ctx, u.tags); err != nil {
			return kind.Result{}, err
		}
	}
	return result, aws.Wrap(u.changes[0].Send(ctx), "modify %s %q", noun, id)
}

// modifySummary names the settings that a modify call changes. Keyed lists, such
// as tags and roles, have calls of their own.
func modifySummary[P any](s schema.Schema[P], set P, password bool) string {
	var paths []string
	for _, change := range s.Values(set, func(f schema.Field) bool { return f.Class == schema.Mutable && !f.Keyed }) {
		paths = append(paths, change.Path)
	}
	if password {
		paths = append(paths, passwordPath)
	}
	return "modify " + strings.Join(paths, ", ")
}

// released is the outage of a change that was queued for the maintenance window,
// and that RDS starts with any modify that is applied immediately.
func released(path, change, queued string) kind.Outage {
	return kind.Outage{
		Key: fmt.Sprintf("releases %s %s", path, queued),
		Why: fmt.Sprintf("applyImmediately also starts the queued %s to %s", change, queued),
	}
}

// clusterWithdrawn leaves a queued minor upgrade alone unless want is the very version that runs.
func clusterWithdrawn(want clusterSpec, have cluster) []string {
	version, running := value(want.EngineVersion), have.Status.EngineVersion
	backFromMajor := version != "" && majorUpgradeQueued(have) && sameVersion(have.Have.Engine)(version, running)
	if have.Status.Status != statusUpgrading && (version == running || backFromMajor) {
		return []string{"engineVersion"}
	}
	return nil
}

// instanceWithdrawn is empty for a busy instance, whose pending change may have begun.
func instanceWithdrawn(want instanceSpec, have instance) (paths []string) {
	if have.Phase != kind.Available {
		return nil
	}
	if want.DBInstanceClass == have.Status.DBInstanceClass {
		paths = append(paths, "dbInstanceClass")
	}
	if value(want.CACertificateIdentifier) == value(have.Status.CertificateDetails).CAIdentifier {
		paths = append(paths, "caCertificateIdentifier")
	}
	return paths
}
