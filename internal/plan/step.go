package plan

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// Action is what a command would do about an object.
type Action string

// The actions.
const (
	None   Action = "none"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Adopt takes on an existing resource that already matches, with no write.
	Adopt Action = "adopt"
	// Release deletes the object and leaves the resource in the cloud.
	Release Action = "release"
	// Differs reports what the command cannot repair: differences that the
	// management policies leave alone, or a store that lacks a lost secret.
	Differs Action = "differs"
	// Wait is for work that the cloud has under way.
	Wait Action = "wait"
	// Blocked makes the command fail.
	Blocked Action = "blocked"
)

// Step is what a command would do about one object.
type Step struct {
	Action     Action `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Cloud is false for a Secret, a Namespace or a config.
	Cloud        bool   `json:"cloud"`
	ExternalName string `json:"externalName,omitempty"`
	// ResourceID tells the resource from an earlier or later one of the same name.
	ResourceID string `json:"resourceID,omitempty"`
	Location   string `json:"location,omitempty"`
	// Reason says why the step is blocked, or what it waits for.
	Reason  string   `json:"reason,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Calls are the steps of a roll, a request or an update that takes several, in order.
	Calls []string `json:"calls,omitempty"`
	// Outages say why the step interrupts service.
	Outages []string `json:"outages,omitempty"`
	// Writes are the step's writes besides the changes to the resource.
	Writes []Write `json:"writes,omitempty"`
	// Adopts says that an existing resource becomes this object's.
	Adopts bool `json:"adopts,omitempty"`
	// Drift says that the resource was deleted outside Trimtab.
	Drift         bool     `json:"drift,omitempty"`
	DestroysData  bool     `json:"destroysData,omitempty"`
	FinalSnapshot string   `json:"finalSnapshot,omitempty"`
	Notes         []string `json:"notes,omitempty"`

	Work Work `json:"-"`
}

// Change is one field that differs or, in a create, is sent.
type Change struct {
	// Path is under spec.forProvider or is a key of the ownership mark. If Local, it starts at the object's root.
	Path string `json:"path"`
	// Local says that the change is to the stored object, and is not sent to a cloud.
	Local bool `json:"local,omitempty"`
	// Old and New are absent where there is no value, and when Sensitive.
	Old json.RawMessage `json:"old,omitempty"`
	New json.RawMessage `json:"new,omitempty"`
	// Unmanaged says that the field has left the spec, and that the cloud keeps Old.
	Unmanaged bool `json:"unmanaged,omitempty"`
	// Unknown says that New, or a part of it, is known only after apply.
	Unknown   bool `json:"unknown,omitempty"`
	Sensitive bool `json:"sensitive,omitempty"`
	Outage    bool `json:"outage,omitempty"`
	// Deferred says that the change waits for the maintenance window.
	Deferred bool `json:"deferred,omitempty"`
	// Drift says that the cloud's value was changed outside Trimtab.
	Drift bool `json:"drift,omitempty"`
}

// Write is a write, or in a deletion a removal, of something other than the resource's fields.
type Write struct {
	Type WriteType `json:"type"`
	// Name is set for a Secret, a store's entry and a config.
	Name string `json:"name,omitempty"`
	// IfChanged says that it is written only if the step turns out to change it.
	IfChanged bool `json:"ifChanged,omitempty"`
	// Removes says that a step other than a deletion takes it away.
	Removes bool `json:"removes,omitempty"`
}

// WriteType says what is written. The targets of package publish are types too.
type WriteType string

// The types of write.
const (
	// WriteObject is the stored object, with its status.
	WriteObject WriteType = "object"
	// WriteMark is the resource's ownership mark.
	WriteMark WriteType = "mark"
	// WriteRecord is the record of a password or key.
	WriteRecord WriteType = "record"
)

// Work is what package apply needs to carry out a step. Its zero value asks for nothing.
type Work struct {
	// Source is the file and line of the manifest, if there is one.
	Source string
	// Stored is the object that the plan was made against. It is nil if there is none.
	Stored client.Object
	// Declared is the object as the file has it, and Manifest what a server-side apply sends.
	Declared, Manifest *unstructured.Unstructured
	// Clearing, if set, is a merge patch that has to go before Manifest.
	Clearing *unstructured.Unstructured
	// Store says that Manifest has to be stored, and Edits that this changes what Stored declares.
	Store, Edits bool
	// CallOff says that Stored is being deleted, and has to be let go and stored again first.
	CallOff bool

	// Namespaces are those that the object and its connection Secret are in.
	Namespaces []string
	// Uses are the objects that it names.
	Uses []graph.Key

	// Reconcile says that the controller has to bring the resource in line, within Permit.
	Reconcile bool
	// Recheck says that it has to look once more after all other steps, which may affect the resource.
	Recheck bool
	Permit  decide.Permit
	// Unpublishable says why the object's secret cannot reach its store, which fails the command once all else is done.
	Unpublishable string
	// Deferred says that only the controller can ask the cloud, so that outages come to light later.
	Deferred bool

	// Leaves says that the step is a deletion, and Remove that nothing blocks it.
	// StandIn, if set, has to be stored first.
	Leaves, Remove bool
	StandIn        client.Object
	// Last says that the deletion, or the Recheck, has to be asked for after the others.
	Last bool
}

func newStep(o client.Object, action Action) Step {
	apiVersion, kind := o.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return Step{Action: action, APIVersion: apiVersion, Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

// GVK returns the object's type.
func (s Step) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(s.APIVersion, s.Kind)
}

// Key returns the object's identity.
func (s Step) Key() graph.Key {
	return graph.Key{GroupKind: s.GVK().GroupKind(), Namespace: s.Namespace, Name: s.Name}
}

// Object returns Kind/name or Kind/namespace/name.
func (s Step) Object() string { return s.Key().String() }

// Interrupts reports whether carrying out the step causes an outage.
func (s Step) Interrupts() bool {
	return len(s.Outages) > 0 && (s.Action == Update || s.Action == Delete)
}

func (s *Step) block(reason string) { s.Action, s.Reason = Blocked, reason }

// touch makes an Update of a step that had nothing to do.
func (s *Step) touch() {
	if s.Action == None || s.Action == Adopt {
		s.Action = Update
	}
}
