package v1beta1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// GlobalAddressParameters describe a global IP address, or a range that is
// reserved for private service access. Only its labels can change.
// +trimtab:kind:plural=globaladdresses
// +trimtab:column:name=ADDRESS,path=.status.atProvider.address
// +trimtab:column:name=STATUS,path=.status.atProvider.status
type GlobalAddressParameters struct {
	// Address is the IP address, or the first of the range. Google chooses one
	// if it is unset, except for PRIVATE_SERVICE_CONNECT.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	Address *string `json:"address,omitempty" field:"immutable,lateInit"`

	// AddressType is EXTERNAL by default. A range or an endpoint in a network is INTERNAL.
	// +optional
	// +kubebuilder:validation:Enum=EXTERNAL;INTERNAL;UNSPECIFIED_TYPE
	AddressType *string `json:"addressType,omitempty" field:"immutable"`

	// Description is free text. Trimtab appends its ownership mark.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Description *string `json:"description,omitempty" field:"immutable"`

	// IPVersion is IPV4 by default. IPV6 is for external addresses.
	// +optional
	// +kubebuilder:validation:Enum=IPV6;IPV4;UNSPECIFIED_VERSION
	IPVersion *string `json:"ipVersion,omitempty" field:"immutable"`

	// Labels are set just after the address is made. Labels that others added
	// stay. Keys that start with trimtab-mark- are reserved.
	// +optional
	// +kubebuilder:validation:MaxProperties=40
	Labels map[string]string `json:"labels,omitzero" field:"mutable,keyed" import:"tags"`

	// Network holds an internal address: its name, or its URL in full or in part.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Network *string `json:"network,omitempty" field:"immutable" ref:"Network.compute.gcp.crossplane.io,from=status.atProvider.selfLink,short=projects/"`

	// NetworkRef names a Network to take network from.
	// +optional
	NetworkRef *xpv2.Reference `json:"networkRef,omitempty" field:"local"`

	// NetworkSelector selects a Network to take network from.
	// +optional
	NetworkSelector *xpv2.Selector `json:"networkSelector,omitempty" field:"local"`

	// PrefixLength is the size of a VPC_PEERING range. Cloud SQL needs 24 or less, and advises 16.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=128
	PrefixLength *int64 `json:"prefixLength,omitempty" field:"immutable"`

	// Purpose is VPC_PEERING for a range that private service access draws on,
	// or PRIVATE_SERVICE_CONNECT for an endpoint of Google's APIs.
	// +optional
	// +kubebuilder:validation:Enum=DNS_RESOLVER;GCE_ENDPOINT;NAT_AUTO;VPC_PEERING;PRIVATE_SERVICE_CONNECT
	Purpose *string `json:"purpose,omitempty" field:"immutable"`

	// Subnetwork is the URL of the subnetwork that holds an internal address
	// whose purpose is GCE_ENDPOINT or DNS_RESOLVER.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Subnetwork *string `json:"subnetwork,omitempty" field:"immutable" ref:"Subnetwork.compute.gcp.crossplane.io,from=status.atProvider.selfLink,short=projects/"`

	// SubnetworkRef names a Subnetwork to take subnetwork from.
	// +optional
	SubnetworkRef *xpv2.Reference `json:"subnetworkRef,omitempty" field:"local"`

	// SubnetworkSelector selects a Subnetwork to take subnetwork from.
	// +optional
	SubnetworkSelector *xpv2.Selector `json:"subnetworkSelector,omitempty" field:"local"`
}

// GlobalAddressObservation is what Google reports of a global address.
type GlobalAddressObservation struct {
	// Address is the IP address, or the first of the range.
	Address string `json:"address,omitempty"`
	// CIDR is the range, if this is one.
	CIDR string `json:"cidr,omitempty"`
	// CreationTimestamp is in RFC 3339 form.
	CreationTimestamp string `json:"creationTimestamp,omitempty"`
	// ID is the number that Google gave the address.
	ID int64 `json:"id,omitempty"`
	// SelfLink is the address's URL.
	SelfLink string `json:"selfLink,omitempty"`
	// Status is RESERVING, RESERVED or IN_USE.
	Status string `json:"status,omitempty"`
	// Users are the URLs of the resources that use the address.
	Users []string `json:"users,omitempty"`
}
