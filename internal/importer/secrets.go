package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/takeover/terraform"
)

// Secret is a password or secret key that another tool holds.
type Secret struct {
	// Address is the resource's name in that tool.
	Address string
	of      item
	value   kind.Secret
}

// Carry stores secrets in their resources' records, where the imported objects find them.
// It returns those that it left out because a stored object publishes another.
func Carry(ctx context.Context, c client.Client, o preview.Options, secrets []Secret) (differing []Secret, _ error) {
	_, publisher := catalog.Connect(c, o.Clouds, o.Namespace)
	env := &engine.Env{Publisher: publisher, Installation: o.Installation, Namespace: o.Namespace}
	for _, s := range secrets {
		err := s.of.kind.Entrust(ctx, env, s.of.Found, s.of.at, catalog.SecretDetails(s.of.Object, s.value), !s.of.stored)
		if errors.Is(err, engine.ErrOtherSecret) {
			differing = append(differing, s)
		} else if err != nil {
			return nil, fmt.Errorf("store the secret of %s: %w", s.Address, err)
		}
	}
	return differing, nil
}

// publishSecret has a manifest keep its secret in a record, and hand it to applications.
func (im *importer) publishSecret(i item, spec, parameters map[string]any) {
	if _, has := rulesOf(i.kind)[terraform.GenerateField]; has {
		parameters[terraform.GenerateField] = true
	}
	to := map[string]any{"name": i.Object.GetName() + "-" + strings.ToLower(i.kind.Info().Cluster.Kind)}
	if im.InNamespace == "" {
		to["namespace"] = "default"
	}
	spec["writeConnectionSecretToRef"] = to
}
