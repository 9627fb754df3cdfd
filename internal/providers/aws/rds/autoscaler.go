package rds

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	scaledNamespace = types.ServiceNamespaceRds
	scaledDimension = types.ScalableDimensionRDSClusterReadReplicaCount
	scaledResource  = "cluster:"
	metricPrefix    = "RDSReaderAverage"
	defaultCooldown = 300
)

var scalerNoun = aws.Noun{Name: "autoscaler of the DB cluster", NotFound: []string{"ObjectNotFoundException", "ResourceNotFoundException"}}

type (
	scalerSpec   = v1alpha1.DBClusterAutoscalerParameters
	scalerStatus = v1alpha1.DBClusterAutoscalerObservation
	scaler       = kind.Remote[scalerSpec, scalerStatus]
)

// Autoscaler defines DBClusterAutoscaler. Its id is its cluster's.
func Autoscaler() kind.Definition[scalerSpec, scalerStatus] {
	clusterOf := func(want scalerSpec) string { return strings.ToLower(value(want.DBClusterIdentifier)) }
	return kind.Definition[scalerSpec, scalerStatus]{
		CostlyList: true,
		Name:       clusterOf,
		MemberOf:   clusterOf,
		Validate: func(id string, want scalerSpec) error {
			for _, name := range []string{id, value(want.DBClusterIdentifier)} {
				if name != "" && (len(name) > maxIdentifier || !identifier.MatchString(name)) {
					return kind.Invalid.Errorf("%q cannot name a %s", name, clusterNoun)
				}
			}
			return nil
		},
		Imply: func(want scalerSpec) scalerSpec {
			want.Suspended = orZero(want.Suspended) // A deletion that was called off may have suspended it.
			return want
		},
		Ties: func(want scalerSpec, _ *scaler, _ kind.Delta[scalerSpec]) []kind.Tie {
			return []kind.Tie{aws.ToDBCluster.Tie("dbClusterIdentifier", kind.AddsTo, clusterOf(want))}
		},
		TakesAlong: func(have scaler) []string { return have.Status.AddedReaders },
		DeleteOutages: func(_ scalerSpec, have scaler) []kind.Outage {
			if len(have.Status.AddedReaders) == 0 {
				return nil
			}
			return []kind.Outage{{Key: "added readers", Why: "the readers that it has added are deleted: " + strings.Join(have.Status.AddedReaders, ", ")}}
		},
		Facts: func(s scalerStatus) []kind.Fact {
			return []kind.Fact{{Label: "Added readers", Value: strings.Join(s.AddedReaders, ", ")}}
		},
		Permissions: scalerPermissions(),
	}
}

type scalerClient struct {
	service
	scaling *scaling.Client
}

// NewAutoscalerClient reaches the clusters' scalable targets in a session's account and region.
func NewAutoscalerClient(s *aws.Session) kind.Client[scalerSpec, scalerStatus] {
	return scalerClient{newService(s), aws.Client(s, scaling.NewFromConfig)}
}

func resourceID(clusterID string) *string { return new(scaledResource + strings.ToLower(clusterID)) }

// Get takes an empty answer for absence. The service has no other way to say so.
func (c scalerClient) Get(ctx context.Context, id string, _ scalerSpec) (scaler, error) {
	for found, err := range c.describe(ctx, []string{*resourceID(id)}) {
		return found, err
	}
	return scaler{}, kind.ErrNotFound
}

func (c scalerClient) List(ctx context.Context) iter.Seq2[scaler, error] { return c.describe(ctx, nil) }

func (c scalerClient) targets(ctx context.Context, resources []string) iter.Seq2[types.ScalableTarget, error] {
	in := &scaling.DescribeScalableTargetsInput{ServiceNamespace: scaledNamespace, ScalableDimension: scaledDimension, ResourceIds: resources}
	return aws.Rows(ctx, scaling.NewDescribeScalableTargetsPaginator(c.scaling, in), func(page *scaling.DescribeScalableTargetsOutput) []types.ScalableTarget { return page.ScalableTargets })
}

func (c scalerClient) describe(ctx context.Context, resources []string) iter.Seq2[scaler, error] {
	return func(yield func(scaler, error) bool) {
		for row, err := range c.targets(ctx, resources) {
			var found scaler
			if err == nil {
				found, err = c.read(ctx, row)
			}
			if aws.HasCode(err, scalerNoun.NotFound...) {
				continue // It has just gone.
			}
			if !yield(found, aws.Wrap(err, "describe the autoscaling of DB clusters")) || err != nil {
				return
			}
		}
	}
}

func (c scalerClient) read(ctx context.Context, row types.ScalableTarget) (s scaler, _ error) {
	id := strings.TrimPrefix(value(row.ResourceId), scaledResource)
	tags, err := c.scaling.ListTagsForResource(ctx, &scaling.ListTagsForResourceInput{ResourceARN: row.ScalableTargetARN})
	if err != nil {
		return s, err
	}
	policies, err := c.policies(ctx, id)
	if err != nil {
		return s, err
	}
	s = translateScaler(row)
	s.Have.Tags, s.Mark = aws.SplitTags(tags.Tags)
	for _, p := range policies {
		if target, ours := targetOf(p); ours {
			s.Have.Targets = append(s.Have.Targets, target)
		} else {
			s.Notices = append(s.Notices, fmt.Sprintf("the scaling policy %q is of a sort that Trimtab leaves alone", value(p.PolicyName)))
		}
	}
	sortBy(s.Have.Targets, func(t v1alpha1.ScalingTarget) string { return t.Metric })
	members, err := c.stayingMembers(ctx, id)
	s.Status.AddedReaders, _ = splitScaled(members)
	return s, err
}

func translateScaler(row types.ScalableTarget) scaler {
	id := strings.TrimPrefix(value(row.ResourceId), scaledResource)
	s := scaler{ID: id, UID: value(row.ScalableTargetARN), Phase: kind.Available, Status: scalerStatus{ARN: value(row.ScalableTargetARN)}}
	s.Have = scalerSpec{DBClusterIdentifier: &id, MinReaders: row.MinCapacity, MaxReaders: row.MaxCapacity}
	if state := value(row.SuspendedState); value(state.DynamicScalingInSuspended) == value(state.DynamicScalingOutSuspended) {
		s.Have.Suspended = orZero(state.DynamicScalingInSuspended) // One that is half suspended matches neither value.
	}
	return s
}

func splitScaled(members []string) (scaled, declared []string) {
	declared = slices.DeleteFunc(slices.Clone(members), IsScaled)
	return without(members, declared), declared
}

func (c scalerClient) policies(ctx context.Context, id string) ([]types.ScalingPolicy, error) {
	in := &scaling.DescribeScalingPoliciesInput{ServiceNamespace: scaledNamespace, ScalableDimension: scaledDimension, ResourceId: resourceID(id)}
	return aws.Collect(ctx, scaling.NewDescribeScalingPoliciesPaginator(c.scaling, in), func(page *scaling.DescribeScalingPoliciesOutput) []types.ScalingPolicy { return page.ScalingPolicies })
}

func targetOf(p types.ScalingPolicy) (v1alpha1.ScalingTarget, bool) {
	config := value(p.TargetTrackingScalingPolicyConfiguration)
	metric, predefined := strings.CutPrefix(string(value(config.PredefinedMetricSpecification).PredefinedMetricType), metricPrefix)
	return v1alpha1.ScalingTarget{
		Metric: metric, Value: value(config.TargetValue), DisableScaleIn: orZero(config.DisableScaleIn),
		ScaleInCooldown: cmp.Or(config.ScaleInCooldown, new(int32(defaultCooldown))), ScaleOutCooldown: cmp.Or(config.ScaleOutCooldown, new(int32(defaultCooldown))),
	}, predefined
}

func (c scalerClient) register(ctx context.Context, id string, want scalerSpec, tags map[string]string) error {
	_, err := c.scaling.RegisterScalableTarget(ctx, &scaling.RegisterScalableTargetInput{
		ServiceNamespace: scaledNamespace, ScalableDimension: scaledDimension, ResourceId: resourceID(id), MinCapacity: want.MinReaders, MaxCapacity: want.MaxReaders, Tags: tags,
		SuspendedState: &types.SuspendedState{DynamicScalingInSuspended: want.Suspended, DynamicScalingOutSuspended: want.Suspended, ScheduledScalingSuspended: want.Suspended},
	})
	return aws.Wrap(err, "set the %s %q", scalerNoun, id)
}

// Conduct implements kind.Conductor. Before the declared members exist, the minimum would be met with added ones.
func (c scalerClient) Conduct(ctx context.Context, cue kind.Cue[scalerSpec, scalerStatus]) (kind.Course, error) {
	if cue.Have != nil {
		return kind.Course{}, nil
	}
	r, err := c.roster(ctx, cue.ID)
	switch _, hasWriter := r.writer(); {
	case isMissing(err):
		return kind.Course{Hold: kind.Blocked.Errorf("waiting for the %s %q, which does not exist", clusterNoun, cue.ID)}, nil
	case err != nil:
		return kind.Course{}, err
	case len(r.seats) == 0:
		return kind.Course{Hold: kind.Blocked.Errorf("waiting for the %s %q to have a member", clusterNoun, cue.ID)}, nil
	case (!hasWriter && !isSecondary(r.cluster)) || slices.ContainsFunc(r.seats, func(s seat) bool { return s.phase == kind.Creating }):
		return kind.Course{Hold: kind.NotYet.Errorf("waiting for the members of the %s %q to be made", clusterNoun, cue.ID)}, nil
	}
	return kind.Course{}, nil
}

// Create registers the cluster. The targets show as a difference afterwards.
func (c scalerClient) Create(ctx context.Context, r kind.Request[scalerSpec]) (kind.Result, error) {
	return kind.Result{}, c.register(ctx, r.ID, r.Want, aws.TagMap(r.Want.Tags, r.Mark))
}

func (c scalerClient) Update(ctx context.Context, r kind.Request[scalerSpec], have scaler, delta kind.Delta[scalerSpec]) (kind.Result, error) {
	set := delta.Set
	err := c.targetTagger(have).Update(ctx, set.Tags, delta.Remove.Tags)
	if err == nil && (set.MinReaders != nil || set.MaxReaders != nil || set.Suspended != nil) {
		err = c.register(ctx, r.ID, r.Want, nil)
	}
	if err != nil || len(set.Targets)+len(delta.Remove.Targets) == 0 {
		return kind.Result{}, err
	}
	return scalerNoun.Wrote("set the targets of the", r.ID, c.setTargets(ctx, r.ID, set.Targets, delta.Remove.Targets))
}

// setTargets keeps the name of a policy that exists, since a metric can have only one.
func (c scalerClient) setTargets(ctx context.Context, id string, set, remove []v1alpha1.ScalingTarget) error {
	policies, err := c.policies(ctx, id)
	if err != nil {
		return err
	}
	nameFor := func(t v1alpha1.ScalingTarget) *string {
		for _, p := range policies {
			if existing, _ := targetOf(p); existing.Metric == t.Metric {
				return p.PolicyName
			}
		}
		return new("trimtab-" + t.Metric)
	}
	for _, t := range set {
		if _, err := c.scaling.PutScalingPolicy(ctx, &scaling.PutScalingPolicyInput{
			ServiceNamespace: scaledNamespace, ScalableDimension: scaledDimension, ResourceId: resourceID(id), PolicyName: nameFor(t), PolicyType: types.PolicyTypeTargetTrackingScaling,
			TargetTrackingScalingPolicyConfiguration: &types.TargetTrackingScalingPolicyConfiguration{
				PredefinedMetricSpecification: &types.PredefinedMetricSpecification{PredefinedMetricType: types.MetricType(metricPrefix + t.Metric)},
				TargetValue:                   &t.Value, ScaleInCooldown: t.ScaleInCooldown, ScaleOutCooldown: t.ScaleOutCooldown, DisableScaleIn: t.DisableScaleIn,
			},
		}); err != nil {
			return err
		}
	}
	for _, t := range remove {
		_, err := c.scaling.DeleteScalingPolicy(ctx, &scaling.DeleteScalingPolicyInput{ServiceNamespace: scaledNamespace, ScalableDimension: scaledDimension, ResourceId: resourceID(id), PolicyName: nameFor(t)})
		if err != nil && !aws.HasCode(err, scalerNoun.NotFound...) {
			return err
		}
	}
	return nil
}

func (c scalerClient) targetTagger(have scaler) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			_, err := c.scaling.TagResource(ctx, &scaling.TagResourceInput{ResourceARN: &have.Status.ARN, Tags: tags})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := c.scaling.UntagResource(ctx, &scaling.UntagResourceInput{ResourceARN: &have.Status.ARN, TagKeys: keys})
			return err
		},
	}
}

func (c scalerClient) SetMark(ctx context.Context, have scaler, m kind.Mark) (kind.Result, error) {
	return c.targetTagger(have).SetMark(ctx, have.Mark, m)
}

// Delete deregisters last. AWS leaves the added readers behind, and after that nothing would lead to them.
func (c scalerClient) Delete(ctx context.Context, r kind.Request[scalerSpec], have scaler) (kind.Result, error) {
	if len(have.Status.AddedReaders) > 0 {
		if err := c.removeAddedReaders(ctx, have); err != nil {
			return kind.Result{}, err
		}
	}
	_, err := c.scaling.DeregisterScalableTarget(ctx, &scaling.DeregisterScalableTargetInput{ServiceNamespace: scaledNamespace, ScalableDimension: scaledDimension, ResourceId: resourceID(r.ID)})
	return scalerNoun.Deleted(r.ID, err)
}

func (c scalerClient) removeAddedReaders(ctx context.Context, have scaler) error {
	if err := c.register(ctx, have.ID, scalerSpec{MinReaders: new(int32(0)), Suspended: new(true)}, nil); err != nil {
		return err
	}
	r, err := c.roster(ctx, have.ID)
	if err != nil {
		return err
	}
	added := r.where(func(s seat) bool { return IsScaled(s.id) && s.phase != kind.Deleting })
	if len(added) == len(r.seats) && value(r.cluster.Have.DeletionProtection) {
		return kind.Invalid.Errorf("the readers that it has added are the last members of a cluster with deletion protection: declare a member first")
	}
	if writer, _ := r.writer(); IsScaled(writer.id) && len(added) < len(r.seats) {
		return kind.Invalid.Errorf("%s, which it has added, is the writer: first run `trimtab failover dbcluster %s`", writer.id, have.ID)
	}
	for _, s := range added {
		_, err := c.api.DeleteDBInstance(ctx, &sdk.DeleteDBInstanceInput{DBInstanceIdentifier: &s.id, SkipFinalSnapshot: new(true)})
		if _, err = instanceNoun.Deleted(s.id, err); err != nil {
			return err
		}
	}
	return nil
}
