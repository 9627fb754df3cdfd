package autoscaling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	namespace = "rds"
	dimension = "rds:cluster:ReadReplicaCount"
	principal = "rds.application-autoscaling.amazonaws.com"

	maxReplicas = 15
	pageSize    = 50
)

// subject says what is scaled.
type subject struct {
	ServiceNamespace  string
	ResourceID        string `json:"ResourceId"`
	ScalableDimension string
}

type suspension struct{ DynamicScalingInSuspended, DynamicScalingOutSuspended, ScheduledScalingSuspended *bool }

type shownTarget struct {
	subject
	ScalableTargetARN, RoleARN string
	MinCapacity, MaxCapacity   int
	SuspendedState             suspension
	CreationTime               int64
}

type target struct {
	shownTarget
	Owner    sim.Caller
	Policies []policy
	Tags     map[string]string
}

type policy struct {
	subject
	PolicyName, PolicyType, PolicyARN        string
	CreationTime                             int64
	TargetTrackingScalingPolicyConfiguration *tracking `json:",omitempty"`
}

type tracking struct {
	TargetValue                       float64
	PredefinedMetricSpecification     struct{ PredefinedMetricType string }
	ScaleInCooldown, ScaleOutCooldown *int  `json:",omitempty"`
	DisableScaleIn                    *bool `json:",omitempty"`
}

func linkedRole(c sim.Caller) string {
	return c.GlobalARN("iam", "role/aws-service-role/"+principal+"/AWSServiceRoleForApplicationAutoScaling_RDSCluster")
}

func (t *target) cluster() string { return strings.TrimPrefix(t.ResourceID, "cluster:") }

// find returns a copy of a target, to change and put back.
func (s *Service) find(r *sim.Request, in input) (*target, error) {
	t := s.targets.Get(r.Scope(), in.ResourceID)
	if t == nil {
		return nil, refused("ObjectNotFoundException", "No scalable target registered for service namespace: %s, resource ID: %s", namespace, in.ResourceID)
	}
	return new(*t), nil
}

func (s *Service) register(r *sim.Request, in input) (output, error) {
	t, err := s.find(r, in)
	switch id, isCluster := strings.CutPrefix(in.ResourceID, "cluster:"); {
	case err == nil && len(in.Tags) > 0:
		return output{}, invalid("The scalable target that you tried to tag already exists. To update tags on an existing scalable target, use the TagResource API.")
	case err == nil:
	case !isCluster || !s.clusters.HasAuroraCluster(r.Caller, id):
		return output{}, invalid("DB cluster doesn't exist: %s", in.ResourceID)
	case in.MinCapacity == nil || in.MaxCapacity == nil:
		return output{}, invalid("A new scalable target needs MinCapacity and MaxCapacity.")
	default:
		t = &target{Owner: sim.Caller{Account: r.Account, Region: r.Region}, Tags: in.Tags, shownTarget: shownTarget{
			subject: in.subject, RoleARN: linkedRole(r.Caller), CreationTime: s.world.Now().Unix(), SuspendedState: suspension{new(false), new(false), new(false)},
			ScalableTargetARN: r.RegionalARN(SigningName, "scalable-target/"+strings.ReplaceAll(sim.UUID(), "-", "")),
		}}
	}
	t.MinCapacity, t.MaxCapacity = *cmp.Or(in.MinCapacity, &t.MinCapacity), *cmp.Or(in.MaxCapacity, &t.MaxCapacity)
	if t.MinCapacity < 0 || t.MaxCapacity > maxReplicas || t.MinCapacity > t.MaxCapacity {
		return output{}, invalid("The capacities must be from 0 to %d, and the maximum cannot be less than the minimum.", maxReplicas)
	}
	if to, was := in.SuspendedState, t.SuspendedState; to != nil {
		t.SuspendedState = suspension{
			cmp.Or(to.DynamicScalingInSuspended, was.DynamicScalingInSuspended), cmp.Or(to.DynamicScalingOutSuspended, was.DynamicScalingOutSuspended),
			cmp.Or(to.ScheduledScalingSuspended, was.ScheduledScalingSuspended),
		}
	}
	s.targets.Put(r.Scope(), t.ResourceID, t)
	s.clusters.ScaleTo(t.Owner, t.cluster(), t.MinCapacity)
	return output{ScalableTargetARN: t.ScalableTargetARN}, nil
}

// deregister takes the policies along, and leaves the replicas.
func (s *Service) deregister(r *sim.Request, in input) (output, error) {
	_, err := s.find(r, in)
	s.targets.Delete(r.Scope(), in.ResourceID)
	return output{}, err
}

func (s *Service) describeTargets(r *sim.Request, in input) (out output, err error) {
	all := slices.DeleteFunc(s.targets.All(r.Scope()), func(t *target) bool {
		return len(in.ResourceIDs) > 0 && !slices.Contains(in.ResourceIDs, t.ResourceID)
	})
	if r.List {
		all, out.NextToken, err = sim.Page(r, all, func(t *target) string { return t.ResourceID }, in.NextToken, pageSize)
	}
	out.ScalableTargets = []shownTarget{}
	for _, t := range all {
		out.ScalableTargets = append(out.ScalableTargets, t.shownTarget)
	}
	return out, err
}

func (s *Service) putPolicy(r *sim.Request, in input) (output, error) {
	t, err := s.find(r, in)
	if err != nil {
		return output{}, err
	}
	p := in.policy
	if p.PolicyType != "TargetTrackingScaling" || p.TargetTrackingScalingPolicyConfiguration == nil {
		return output{}, invalid("The sandbox simulates only target tracking policies.")
	}
	metric := p.TargetTrackingScalingPolicyConfiguration.PredefinedMetricSpecification
	others := slices.DeleteFunc(slices.Clone(t.Policies), func(old policy) bool { return old.PolicyName == p.PolicyName })
	switch {
	case !slices.Contains([]string{"RDSReaderAverageCPUUtilization", "RDSReaderAverageDatabaseConnections"}, metric.PredefinedMetricType):
		return output{}, invalid("Scalable dimension %s does not support the metric type %s.", dimension, metric.PredefinedMetricType)
	case slices.ContainsFunc(others, func(old policy) bool {
		return old.TargetTrackingScalingPolicyConfiguration.PredefinedMetricSpecification == metric
	}):
		return output{}, invalid("Only one TargetTrackingScaling policy for a given metric specification is allowed.")
	}
	p.CreationTime, p.PolicyARN = s.world.Now().Unix(), r.RegionalARN("autoscaling", "scalingPolicy:"+sim.UUID()+":resource/rds/"+t.ResourceID+":policyName/"+p.PolicyName)
	t.Policies = append(slices.Clip(others), p)
	s.targets.Put(r.Scope(), t.ResourceID, t)
	return output{PolicyARN: p.PolicyARN}, nil
}

func (s *Service) deletePolicy(r *sim.Request, in input) (output, error) {
	t, err := s.find(r, in)
	if err != nil {
		return output{}, err
	}
	i := slices.IndexFunc(t.Policies, func(p policy) bool { return p.PolicyName == in.PolicyName })
	if i < 0 {
		return output{}, refused("ObjectNotFoundException", "No scaling policy found with the name %s", in.PolicyName)
	}
	t.Policies = slices.Delete(slices.Clone(t.Policies), i, i+1)
	s.targets.Put(r.Scope(), t.ResourceID, t)
	return output{}, nil
}

func (s *Service) describePolicies(r *sim.Request, in input) (out output, err error) {
	all := []policy{}
	for _, t := range s.targets.All(r.Scope()) {
		if in.ResourceID == "" || in.ResourceID == t.ResourceID {
			all = append(all, t.Policies...)
		}
	}
	key := func(p policy) string { return p.ResourceID + " " + p.PolicyName }
	slices.SortFunc(all, func(a, b policy) int { return cmp.Compare(key(a), key(b)) })
	out.ScalingPolicies, out.NextToken, err = sim.Page(r, all, key, in.NextToken, pageSize)
	return out, err
}

// tag serves the three calls about tags.
func (s *Service) tag(r *sim.Request, in input) (output, error) {
	all := s.targets.All(r.Scope())
	i := slices.IndexFunc(all, func(t *target) bool { return t.ScalableTargetARN == in.ResourceARN })
	if i < 0 {
		return output{}, refused("ResourceNotFoundException", "The resource %s does not exist.", in.ResourceARN)
	}
	t, tags := *all[i], map[string]string{}
	if maps.Copy(tags, t.Tags); !r.Write {
		return output{Tags: tags}, nil
	}
	for key, value := range in.Tags {
		if tags[key] = value; !sim.ValidTag(key, value) {
			return output{}, invalid("The tag %q is not valid.", key)
		}
	}
	maps.DeleteFunc(tags, func(key, _ string) bool { return slices.Contains(in.TagKeys, key) })
	if t.Tags = tags; len(tags) > sim.MaxTags {
		return output{}, refused("TooManyTagsException", "A resource can have at most %d tags.", sim.MaxTags)
	}
	s.targets.Put(r.Scope(), t.ResourceID, &t)
	return output{}, nil
}

// Targets counts the scalable targets of every account and region.
func (s *Service) Targets() (n int) {
	_ = s.world.Do(func() { // A broken state directory shows in every call.
		for _, scope := range s.targets.Scopes() {
			n += len(s.targets.IDs(scope))
		}
	})
	return n
}

// ScaleOut acts as a load would that calls for so many readers in a cluster.
func (s *Service) ScaleOut(cluster string, readers int) error {
	return s.world.Try(func() error {
		for _, scope := range s.targets.Scopes() {
			if t := s.targets.Get(scope, "cluster:"+cluster); t != nil && len(t.Policies) > 0 && !*t.SuspendedState.DynamicScalingOutSuspended {
				s.clusters.ScaleTo(t.Owner, cluster, min(readers, t.MaxCapacity))
				return nil
			}
		}
		return fmt.Errorf("nothing scales the cluster %q out", cluster)
	})
}
