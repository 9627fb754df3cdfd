package v1beta1

// NetworkParameters describe a VPC network.
// +trimtab:kind:plural=networks
type NetworkParameters struct {
	// AutoCreateSubnetworks gives the network a subnetwork in every region. A
	// new network has none by default. It can change from true to false, and not back.
	// +optional
	AutoCreateSubnetworks *bool `json:"autoCreateSubnetworks,omitempty" field:"mutable" import:"always"`

	// Description is free text. Trimtab appends its ownership mark.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Description *string `json:"description,omitempty" field:"immutable"`

	// MTU is the largest packet, in bytes. The default is 1460.
	// +optional
	// +kubebuilder:validation:Minimum=1300
	// +kubebuilder:validation:Maximum=8896
	MTU *int64 `json:"mtu,omitempty" field:"mutable" import:"default=1460"`

	// RoutingConfig says how Cloud Routers advertise routes.
	// +optional
	RoutingConfig *NetworkRoutingConfig `json:"routingConfig,omitempty" field:"mutable"`
}

// NetworkRoutingConfig says how Cloud Routers advertise routes.
type NetworkRoutingConfig struct {
	// RoutingMode is REGIONAL, the default, to advertise the subnetworks of a
	// router's own region, or GLOBAL to advertise all.
	// +kubebuilder:validation:Enum=GLOBAL;REGIONAL
	RoutingMode string `json:"routingMode"`
}

// NetworkObservation is what Google reports of a network.
type NetworkObservation struct {
	// CreationTimestamp is in RFC 3339 form.
	CreationTimestamp string `json:"creationTimestamp,omitempty"`
	// GatewayIPv4 is the gateway of a legacy network.
	GatewayIPv4 string `json:"gatewayIPv4,omitempty"`
	// ID is the number that Google gave the network.
	ID int64 `json:"id,omitempty"`
	// Peerings join the network to others.
	Peerings []NetworkPeering `json:"peerings,omitempty"`
	// SelfLink is the network's URL.
	SelfLink string `json:"selfLink,omitempty"`
	// Subnetworks are the URLs of the network's subnetworks.
	Subnetworks []string `json:"subnetworks,omitempty"`
}

// NetworkPeering joins a network to another.
type NetworkPeering struct {
	// Name of the peering.
	Name string `json:"name,omitempty"`
	// Network is the other network's URL.
	Network string `json:"network,omitempty"`
	// State is ACTIVE once both sides have the peering, and otherwise INACTIVE.
	State string `json:"state,omitempty"`
	// StateDetails explains the state.
	StateDetails string `json:"stateDetails,omitempty"`
	// AutoCreateRoutes is the older name of exchangeSubnetRoutes.
	AutoCreateRoutes bool `json:"autoCreateRoutes,omitempty"`
	// ExchangeSubnetRoutes says that each network has routes to the other's subnetworks.
	ExchangeSubnetRoutes bool `json:"exchangeSubnetRoutes,omitempty"`
}
