package catalog

import (
	ramapi "github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	nsramapi "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/ram"
)

func ramKinds() []engine.Kind {
	return []engine.Kind{
		engine.NewKind(aws.Provider{}, ram.Share(), ram.NewShareClient, &ramapi.ResourceShare{}, &nsramapi.ResourceShare{}),
		engine.NewKind(aws.Provider{}, ram.Accepter(), ram.NewAccepterClient, &ramapi.ResourceShareAccepter{}, &nsramapi.ResourceShareAccepter{}),
	}
}
