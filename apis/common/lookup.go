package common

// Lookup finds what exists by what it is called or tagged with, in place of an external name.
// +kubebuilder:validation:XValidation:rule="has(self.name) || (has(self.tags) && size(self.tags) > 0)",message="give a name or tags"
type Lookup struct {
	// Name is what the resource is called. It is matched whole.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`

	// Tags must all be on the resource, with these values.
	// +optional
	// +kubebuilder:validation:MaxProperties=50
	Tags map[string]string `json:"tags,omitempty"`
}
