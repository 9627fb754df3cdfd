package v1beta1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// SubnetworkParameters describe a range of a VPC network in one region.
// +trimtab:kind:plural=subnetworks
// +trimtab:column:name=REGION,path=.spec.forProvider.region
// +trimtab:column:name=RANGE,path=.spec.forProvider.ipCidrRange
type SubnetworkParameters struct {
	// Region holds the subnetwork, such as us-central1. It has no default.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region,omitempty" field:"region"`

	// IPCIDRRange is the primary IPv4 range, such as 10.0.0.0/20. It can only
	// change to a larger range that holds the old one.
	// +kubebuilder:validation:MaxLength=18
	IPCIDRRange string `json:"ipCidrRange" field:"mutable"`

	// Network holds the subnetwork: its name, or its URL in full or in part. It
	// is in the ProviderConfig's project.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Network *string `json:"network,omitempty" field:"immutable" ref:"Network.compute.gcp.crossplane.io,from=status.atProvider.selfLink,short=projects/"`

	// NetworkRef names a Network to take network from.
	// +optional
	NetworkRef *xpv2.Reference `json:"networkRef,omitempty" field:"local"`

	// NetworkSelector selects a Network to take network from.
	// +optional
	NetworkSelector *xpv2.Selector `json:"networkSelector,omitempty" field:"local"`

	// Description is free text. Trimtab appends its ownership mark.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Description *string `json:"description,omitempty" field:"immutable"`

	// EnableFlowLogs samples the subnetwork's traffic into Cloud Logging.
	// +optional
	EnableFlowLogs *bool `json:"enableFlowLogs,omitempty" field:"mutable"`

	// PrivateIPGoogleAccess lets machines with no external address reach Google's APIs.
	// +optional
	PrivateIPGoogleAccess *bool `json:"privateIpGoogleAccess,omitempty" field:"mutable"`

	// SecondaryIPRanges are further ranges, as for a cluster's pods. Ranges that
	// others added stay. One that you declared and then removed is taken away.
	// +optional
	// +kubebuilder:validation:MaxItems=170
	SecondaryIPRanges []SubnetworkSecondaryRange `json:"secondaryIpRanges,omitzero" field:"mutable,keyed"`
}

// SubnetworkSecondaryRange is a further range of a subnetwork.
type SubnetworkSecondaryRange struct {
	// RangeName is unique in the subnetwork.
	// +kubebuilder:validation:MaxLength=63
	RangeName string `json:"rangeName" field:"key"`

	// IPCIDRRange is the IPv4 range. To change it, give the range another name.
	// +kubebuilder:validation:MaxLength=18
	IPCIDRRange string `json:"ipCidrRange" field:"immutable"`
}

// SubnetworkObservation is what Google reports of a subnetwork.
type SubnetworkObservation struct {
	// CreationTimestamp is in RFC 3339 form.
	CreationTimestamp string `json:"creationTimestamp,omitempty"`
	// Fingerprint changes with every change of the subnetwork.
	Fingerprint string `json:"fingerprint,omitempty"`
	// GatewayAddress is the address of the default route.
	GatewayAddress string `json:"gatewayAddress,omitempty"`
	// ID is the number that Google gave the subnetwork.
	ID int64 `json:"id,omitempty"`
	// SelfLink is the subnetwork's URL.
	SelfLink string `json:"selfLink,omitempty"`
}
