package v1alpha1

import "github.com/trimtab-cloud/trimtab/apis/common"

// DBClusterParameterGroupParameters describe engine settings that all members of a cluster share.
//
// +trimtab:kind:plural=dbclusterparametergroups
// +trimtab:column:name=FAMILY,path=.status.atProvider.dbParameterGroupFamily
// +kubebuilder:validation:XValidation:rule="has(self.dbParameterGroupFamily) || has(self.dbParameterGroupFamilySelector)",message="give dbParameterGroupFamily or dbParameterGroupFamilySelector"
type DBClusterParameterGroupParameters struct {
	// Region holds the group.
	// +kubebuilder:validation:MinLength=1
	Region string `json:"region" field:"region"`

	// Description says what the group is for.
	// +kubebuilder:validation:MinLength=1
	Description string `json:"description" field:"immutable"`

	// DBParameterGroupFamily is the engine and major version, such as aurora-postgresql16.
	// +optional
	DBParameterGroupFamily *string `json:"dbParameterGroupFamily,omitempty" field:"immutable,fold"`

	// DBParameterGroupFamilySelector looks the family up, where dbParameterGroupFamily is
	// unset.
	// +optional
	DBParameterGroupFamilySelector *FamilySelector `json:"dbParameterGroupFamilySelector,omitempty" field:"createOnly"`

	// Parameters are set one by one. One that leaves the list is reset to its default; those
	// that others set stay.
	// +optional
	// +kubebuilder:validation:MaxItems=1000
	Parameters []Parameter `json:"parameters,omitzero" field:"mutable,keyed"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// DBParameterGroupParameters describe engine settings for single instances.
//
// +trimtab:kind:plural=dbparametergroups
// +trimtab:column:name=FAMILY,path=.status.atProvider.dbParameterGroupFamily
type DBParameterGroupParameters DBClusterParameterGroupParameters

// FamilySelector finds a parameter group family.
type FamilySelector struct {
	// Engine is the engine, such as aurora-postgresql.
	// +kubebuilder:validation:MinLength=1
	Engine string `json:"engine"`

	// EngineVersion is the engine's default version if left out.
	// +optional
	EngineVersion *string `json:"engineVersion,omitempty"`
}

// Parameter is one engine setting.
type Parameter struct {
	// ParameterName names the setting.
	// +kubebuilder:validation:MinLength=1
	ParameterName string `json:"parameterName" field:"key"`

	// ParameterValue is its value; quote a number.
	ParameterValue string `json:"parameterValue"`

	// ApplyMethod is when a new value takes effect. A static parameter takes only
	// pending-reboot.
	// +kubebuilder:validation:Enum=immediate;pending-reboot
	ApplyMethod string `json:"applyMethod" field:"writeOnly"`
}

// DBClusterParameterGroupObservation is what RDS reports of a cluster parameter group.
type DBClusterParameterGroupObservation struct {
	// DBClusterParameterGroupARN is the group's ARN.
	DBClusterParameterGroupARN string `json:"dbClusterParameterGroupARN,omitempty"`
	// DBClusterParameterGroupName is its name.
	DBClusterParameterGroupName string `json:"dbClusterParameterGroupName,omitempty"`
	// DBParameterGroupFamily is its family.
	DBParameterGroupFamily string `json:"dbParameterGroupFamily,omitempty"`
}

// DBParameterGroupObservation is what RDS reports of an instance parameter group.
type DBParameterGroupObservation struct {
	// DBParameterGroupARN is the group's ARN.
	DBParameterGroupARN string `json:"dbParameterGroupARN,omitempty"`
	// DBParameterGroupName is its name.
	DBParameterGroupName string `json:"dbParameterGroupName,omitempty"`
	// DBParameterGroupFamily is its family.
	DBParameterGroupFamily string `json:"dbParameterGroupFamily,omitempty"`
}
