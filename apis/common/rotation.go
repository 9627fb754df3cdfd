package common

// Rotation keeps a user's old password working for a while after it has a new one.
type Rotation struct {
	// Every is the age at which a generated password is replaced, such as 720h. Without it, that happens on request only.
	// +optional
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}[hms])+$`
	Every string `json:"every,omitempty"`

	// GracePeriod is how long the old password works once the new one is published. The default is 1h.
	// +optional
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}[hms])+$`
	GracePeriod string `json:"gracePeriod,omitempty"`
}
