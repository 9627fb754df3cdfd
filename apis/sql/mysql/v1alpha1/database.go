package v1alpha1

// DatabaseParameters describe a MySQL database.
//
// +trimtab:kind:plural=databases
// +trimtab:emptyParameters
type DatabaseParameters struct {
	// DefaultCharacterSet is that of new tables.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_]+$`
	DefaultCharacterSet *string `json:"defaultCharacterSet,omitempty" field:"mutable,fold"`

	// DefaultCollation is that of new tables.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_]+$`
	DefaultCollation *string `json:"defaultCollation,omitempty" field:"mutable,fold"`

	// AllowDataLoss lets a deletion drop the database although it holds tables.
	// +optional
	AllowDataLoss *bool `json:"allowDataLoss,omitempty" field:"local"`

	// BinLog is false to keep the statements out of the binary log, which the administrator has to be allowed.
	// +optional
	BinLog *bool `json:"binlog,omitempty" field:"local"`
}

// DatabaseObservation is what the server reports of a database.
type DatabaseObservation struct {
	// DefaultCollation is that of new tables.
	DefaultCollation string `json:"defaultCollation,omitempty"`
}
