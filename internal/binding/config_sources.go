package binding

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1beta1 "github.com/trimtab-cloud/trimtab/apis/aws/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// The kinds that publish an AWS ProviderConfig.
const (
	KindAccessKey = "AccessKey"
	KindRole      = "Role"
)

// Source is an object that publishes an AWS ProviderConfig.
type Source struct {
	common.Managed

	Kind string
}

func (s Source) String() string { return ObjectName(s.Kind, s.GetNamespace(), s.GetName()) }

// Sources returns the objects of one kind and namespace that publish a config.
// They share memory with the cache.
func (c *Clouds) Sources(ctx context.Context, f Family, kind, namespace string) ([]Source, error) {
	var sources []Source
	err := each(ctx, c.reader, c.Types, f.iam(kind), func(mg common.Managed) {
		if PublishedName(mg) != "" {
			sources = append(sources, Source{mg, kind})
		}
	}, client.InNamespace(namespace))
	slices.SortFunc(sources, func(a, b Source) int { return strings.Compare(a.GetName(), b.GetName()) })
	return sources, err
}

// sourceOf returns the object that published cfg, or that will if cfg is nil.
// It serves explanations and exceptions, so what cannot be read counts as absent.
func (c *Clouds) sourceOf(ctx context.Context, key ConfigKey, cfg config.Object) (Source, bool) {
	if key.Kind != KindProviderConfig || (cfg != nil && !isPublished(cfg)) {
		return Source{}, false
	}
	if cfg != nil {
		owner := metav1.GetControllerOfNoCopy(cfg)
		object, _ := c.scheme.New(key.iam(owner.Kind))
		mg, ok := object.(common.Managed)
		ok = ok && c.reader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: owner.Name}, mg) == nil
		return Source{mg, owner.Kind}, ok && mg.GetUID() == owner.UID
	}
	for _, kind := range []string{KindAccessKey, KindRole} {
		sources, _ := c.Sources(ctx, key.Family, kind, key.Namespace)
		if i := slices.IndexFunc(sources, func(s Source) bool { return PublishedName(s) == key.Name }); i >= 0 {
			return sources[i], true
		}
	}
	return Source{}, false
}

func (c *Clouds) explainMissing(ctx context.Context, key ConfigKey, missing error) error {
	source, ok := c.sourceOf(ctx, key, nil)
	if !ok {
		return fmt.Errorf("%w: apply it, or name another in providerConfigRef", missing)
	}
	if known := source.GetCondition(common.TypeSecretKnown); known.Reason == common.ReasonLost {
		return fmt.Errorf("%w, and %s cannot publish it, since its secret is lost: delete that object and apply it anew", missing, source)
	}
	return fmt.Errorf("%w yet: waiting for %s to publish it", missing, source)
}

// checkCycle follows what a config depends on: the config that it builds on, or
// the one that its source acts with. cfg is nil if the config does not exist.
func (c *Clouds) checkCycle(ctx context.Context, key ConfigKey, cfg config.Object) error {
	var path []string
	for !slices.Contains(path, key.String()) {
		path = append(path, key.String())
		if base, ok := BaseOf(key, cfg); ok {
			key = base
		} else if source, ok := c.sourceOf(ctx, key, cfg); ok {
			path, key = append(path, source.String()), ProviderConfigOf("aws", source.Managed)
		} else {
			return nil
		}
		cfg, _ = c.Config(ctx, key)
	}
	cycle := slices.Concat(path[slices.Index(path, key.String()):], []string{key.String()})
	return kind.Blocked.Errorf("the configs form a cycle, %s: point one providerConfigRef at a config with credentials of its own",
		strings.Join(cycle, " needs "))
}

// RoleConfig returns the spec of the config that a Role publishes.
func RoleConfig(role common.Managed, arn string) awsv1beta1.ProviderConfigSpec {
	base := ProviderConfigOf("aws", role)
	ref := &config.Reference{Name: base.Name}
	if base.Namespaced {
		ref.Kind = base.Kind
	}
	return awsv1beta1.ProviderConfigSpec{
		Credentials: awsv1beta1.Credentials{Source: awsv1beta1.SourceProviderConfig, ProviderConfigRef: ref},
		AssumeRole:  &awsv1beta1.AssumeRole{RoleARN: awsv1beta1.RoleARN(arn)},
	}
}

// requiredMark allows the one way in which a namespaced config builds on a
// ClusterProviderConfig: to assume a role that the namespace manages with that
// config, and whose trust policy it can therefore write anyway. It returns the
// object whose mark the role has to bear, or "" if the config borrows nothing.
func (c *Clouds) requiredMark(ctx context.Context, key ConfigKey, cfg awsv1beta1.Config) (string, error) {
	base, builds := BaseOf(key, cfg)
	if !builds || key.Namespace == "" || base.Namespace != "" {
		return "", nil
	}
	role, ok := c.sourceOf(ctx, key, cfg)
	if spec := cfg.GetSpec(); ok && role.Kind == KindRole && spec.AssumeRole != nil && spec.AssumeRole.RoleARN != "" &&
		equality.Semantic.DeepEqual(*spec, RoleConfig(role.Managed, string(spec.AssumeRole.RoleARN))) {
		return kind.NewOwner("", KindRole, role.GetNamespace(), role.GetName()).Object, nil
	}
	return "", kind.Blocked.Errorf("a namespaced config cannot build on %s, unless a Role that its namespace manages published it: use a Secret in namespace %s", base, key.Namespace)
}

// StringField returns the string at a path of an object of any kind, or "".
func StringField(object runtime.Object, path string) string {
	paved, err := fieldpath.PaveObject(object)
	if err != nil {
		return ""
	}
	value, _ := paved.GetString(path)
	return value
}
