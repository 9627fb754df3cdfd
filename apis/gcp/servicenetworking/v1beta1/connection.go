package v1beta1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// ConnectionParameters describe a private connection between a network and a
// service producer, such as Cloud SQL. A network has one for each producer.
// +trimtab:kind:plural=connections
// +trimtab:column:name=PEERING,path=.status.atProvider.peering
type ConnectionParameters struct {
	// Parent is the producer's peering service. For Google's own services it is
	// services/servicenetworking.googleapis.com.
	// +kubebuilder:validation:MaxLength=262
	// +kubebuilder:validation:XValidation:rule="self.matches('^services/[a-z0-9][-a-z0-9.]*$')",message="write services/NAME, such as services/servicenetworking.googleapis.com"
	Parent string `json:"parent" field:"immutable"`

	// Network is the network to connect: its name, or its URL in full or in
	// part. It is in the ProviderConfig's project.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Network *string `json:"network,omitempty" field:"immutable" ref:"Network.compute.gcp.crossplane.io,from=status.atProvider.selfLink,short=projects/"`

	// NetworkRef names a Network to take network from.
	// +optional
	NetworkRef *xpv2.Reference `json:"networkRef,omitempty" field:"local"`

	// NetworkSelector selects a Network to take network from.
	// +optional
	NetworkSelector *xpv2.Selector `json:"networkSelector,omitempty" field:"local"`

	// ReservedPeeringRanges are the names of the global addresses that the
	// producer may draw on. Each has the purpose VPC_PEERING.
	// +optional
	// +kubebuilder:validation:MaxItems=5000
	ReservedPeeringRanges []string `json:"reservedPeeringRanges,omitzero" field:"mutable,set" ref:"GlobalAddress.compute.gcp.crossplane.io"`

	// ReservedPeeringRangeRefs name GlobalAddresses to take reservedPeeringRanges from.
	// +optional
	ReservedPeeringRangeRefs []xpv2.Reference `json:"reservedPeeringRangeRefs,omitzero" field:"local"`

	// ReservedPeeringRangeSelector selects GlobalAddresses to take reservedPeeringRanges from.
	// +optional
	ReservedPeeringRangeSelector *xpv2.Selector `json:"reservedPeeringRangeSelector,omitempty" field:"local"`

	// AllowRangeRemoval lets an update or a deletion drop ranges that the
	// connection has and the spec does not list. The producer may have instances
	// in them, so by default that is refused.
	// +optional
	AllowRangeRemoval *bool `json:"allowRangeRemoval,omitempty" field:"local"`
}

// ConnectionObservation is what Google reports of a connection.
type ConnectionObservation struct {
	// Peering is the name of the network's peering with the producer.
	Peering string `json:"peering,omitempty"`
	// ReservedPeeringRanges are the names of the ranges that the connection has.
	ReservedPeeringRanges []string `json:"reservedPeeringRanges,omitempty"`
	// Service is the producer's peering service.
	Service string `json:"service,omitempty"`
}
