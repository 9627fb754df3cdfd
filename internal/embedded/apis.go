package embedded

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	etcdkube "go.etcd.io/etcd/client/v3/kubernetes"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	genericserver "k8s.io/apiserver/pkg/server"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	baseversion "k8s.io/component-base/version"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/authentication/install" // Registers the served types.
	_ "k8s.io/kubernetes/pkg/apis/authorization/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"
	generatedopenapi "k8s.io/kubernetes/pkg/generated/openapi"
	"k8s.io/kubernetes/pkg/kubeapiserver"
	authorizationrest "k8s.io/kubernetes/pkg/registry/authorization/rest"
	coordinationrest "k8s.io/kubernetes/pkg/registry/coordination/rest"
	corerest "k8s.io/kubernetes/pkg/registry/core/rest"
	eventsrest "k8s.io/kubernetes/pkg/registry/events/rest"
)

// eventTTL lets `describe` explain in the morning what `up` did overnight.
const eventTTL = 24 * time.Hour

// KubernetesVersion is the release of the API server that is linked in.
func KubernetesVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range build.Deps {
			if dep.Path == "k8s.io/kubernetes" {
				return dep.Version
			}
		}
	}
	return "v" + baseversion.DefaultKubeBinaryVersion + ".0"
}

// assemble chains the server of the built-in resources to that of the custom
// ones. With no remote API to proxy there is no need for the aggregator: the two
// share one discovery document and one set of OpenAPI documents.
func assemble(db *etcdkube.Client, listener net.Listener, o serverOptions) (run func(context.Context) error, admin *rest.Config, err error) {
	config, admin, err := baseConfig(listener)
	if err != nil {
		return nil, nil, err
	}
	// Server-side apply needs the V3 definitions even when they are not served.
	namer := openapi.NewDefinitionNamer(legacyscheme.Scheme, extserver.Scheme)
	config.OpenAPIV3Config = genericserver.DefaultOpenAPIV3Config(generatedopenapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIV3Config.Info.Title = "Trimtab"
	config.SkipOpenAPIInstallation = !o.serveOpenAPI
	if o.serveOpenAPI {
		config.OpenAPIConfig = genericserver.DefaultOpenAPIConfig(generatedopenapi.GetOpenAPIDefinitions, namer)
		config.OpenAPIConfig.Info.Title = "Trimtab"
	}

	if o.lean {
		config.AdmissionControl = admission.NewChainHandler(config.AdmissionControl, unownedStatus{})
	}
	custom, err := customResources(db, *config)
	if err != nil {
		return nil, nil, fmt.Errorf("custom resources: %w", err)
	}
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler {
		if o.lean {
			api = wholeLists{o.kinds}.before(api)
		}
		return genericserver.DefaultBuildHandlerChain(vacantKinds{o.kinds}.before(api), c)
	}
	builtIn, err := builtInResources(db, config, custom.GenericAPIServer)
	if err != nil {
		return nil, nil, fmt.Errorf("built-in resources: %w", err)
	}
	if o.serveOpenAPI {
		if err := describeCustomResources(builtIn, custom); err != nil {
			return nil, nil, err
		}
	}
	prepared := builtIn.PrepareRun()
	custom.GenericAPIServer.StaticOpenAPISpec = builtIn.StaticOpenAPISpec
	custom.GenericAPIServer.OpenAPIVersionedService = builtIn.OpenAPIVersionedService
	return prepared.RunWithContext, admin, nil
}

func customResources(db *etcdkube.Client, config genericserver.RecommendedConfig) (*extserver.CustomResourceDefinitions, error) {
	config.SkipOpenAPIInstallation = true
	config.MergedResourceConfig = extserver.DefaultAPIResourceConfigSource()
	config.RESTOptionsGetter = storesWith(db, extserver.Codecs.CodecForVersions(
		crdSerializer(), extserver.Codecs.UniversalDeserializer(), extv1.SchemeGroupVersion, runtime.InternalGroupVersioner))
	ext := extserver.Config{GenericConfig: &config, ExtraConfig: extserver.ExtraConfig{
		CRDRESTOptionsGetter: storesWith(db, unstructured.UnstructuredJSONScheme),
		MasterCount:          1,
		ServiceResolver:      webhook.NewDefaultServiceResolver(),
	}}
	// Until the CRDs are loaded this answers 503: a 404 would tell the garbage
	// collector that an owner is gone.
	notFound := notfoundhandler.New(config.Serializer, filters.NoMuxAndDiscoveryIncompleteKey)
	return ext.Complete().New(genericserver.NewEmptyDelegateWithCustomHandler(notFound))
}

func builtInResources(db *etcdkube.Client, config *genericserver.RecommendedConfig, next genericserver.DelegationTarget) (*genericserver.GenericAPIServer, error) {
	enabled := serverstorage.NewResourceConfig()
	enabled.EnableVersions(corev1.SchemeGroupVersion, eventsv1.SchemeGroupVersion, coordinationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion)
	// Nothing here would honour these.
	enabled.DisableResources(corev1.SchemeGroupVersion.WithResource("resourcequotas"), corev1.SchemeGroupVersion.WithResource("serviceaccounts"))

	etcd := genericoptions.NewEtcdOptions(storagebackend.NewDefaultConfig(keyPrefix, nil))
	etcd.DefaultStorageMediaType = runtime.ContentTypeProtobuf
	layout := kubeapiserver.NewStorageFactoryConfigEffectiveVersion(config.EffectiveVersion)
	layout.APIResourceConfig = enabled
	factory, err := layout.Complete(etcd).New()
	if err != nil {
		return nil, err
	}
	config.MergedResourceConfig = enabled
	config.RESTOptionsGetter = stores{db, factory}
	generic, err := config.Complete().New("trimtab", next)
	if err != nil {
		return nil, err
	}
	plane := controlplane.Server{GenericAPIServer: generic, APIResourceConfigSource: enabled, RESTOptionsGetter: config.RESTOptionsGetter}
	return generic, plane.InstallAPIs(
		&corerest.GenericConfig{StorageFactory: factory, EventTTL: eventTTL, LoopbackClientConfig: config.LoopbackClientConfig, Informers: config.SharedInformerFactory},
		eventsrest.RESTStorageProvider{TTL: eventTTL},
		coordinationrest.RESTStorageProvider{},
		authorizationrest.RESTStorageProvider{Authorizer: config.Authorization.Authorizer, RuleResolver: config.RuleResolver},
	)
}
