package catalog

import (
	"github.com/trimtab-cloud/trimtab/apis/aws/kms/v1alpha1"
	nsv1alpha1 "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/kms/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/kms"
)

func kmsKinds() []engine.Kind {
	return []engine.Kind{
		engine.NewKind(aws.Provider{}, kms.Key(), kms.NewKeyClient, &v1alpha1.Key{}, &nsv1alpha1.Key{}),
		engine.NewKind(aws.Provider{}, kms.Alias(), kms.NewAliasClient, &v1alpha1.Alias{}, &nsv1alpha1.Alias{}),
	}
}
