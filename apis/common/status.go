package common

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Status is the part of the status that all managed kinds share.
type Status struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// Trimtab is what the controller found and what it waits for.
	// +optional
	Trimtab Report `json:"trimtab,omitzero"`
}

// Outlook says whether an object will converge unaided.
type Outlook string

// The outlooks.
const (
	// OutlookSettled: Ready and Synced.
	OutlookSettled Outlook = "Settled"
	// OutlookProgressing: the cloud is at work, or a retry is due.
	OutlookProgressing Outlook = "Progressing"
	// OutlookWaiting: another object or resource has to change first.
	OutlookWaiting Outlook = "Waiting"
	// OutlookStuck: a person has to act. The conditions say how.
	OutlookStuck Outlook = "Stuck"
)

// Reasons why Synced is not True, besides Crossplane's ReconcileError and ReconcilePaused.
const (
	// ReasonChanging: a change was sent, or waits its turn.
	ReasonChanging xpv2.ConditionReason = "Changing"
	// ReasonRestricted: the cloud differs and the management policies forbid the repair.
	ReasonRestricted xpv2.ConditionReason = "UpdateRestricted"
)

// ReasonUpdating goes with Ready=Unknown: the resource serves, and a change to it is under way.
const ReasonUpdating xpv2.ConditionReason = "Updating"

// Serves reports whether a Ready condition is that of a resource that can be used.
func Serves(ready xpv2.Condition) bool {
	return ready.Status == corev1.ConditionTrue || ready.Reason == ReasonUpdating
}

// The conditions that kstatus reads, and so Flux. A settled object has neither.
const (
	// TypeReconciling is True while the outlook is Progressing or Waiting.
	TypeReconciling xpv2.ConditionType = "Reconciling"
	// TypeStalled is True while the outlook is Stuck.
	TypeStalled xpv2.ConditionType = "Stalled"
)

// TypeSecretKnown is the condition of a kind with a password or a secret key.
// It is True when the published value is known to be the one the cloud holds.
const TypeSecretKnown xpv2.ConditionType = "SecretKnown"

// Reasons of the SecretKnown condition.
const (
	// ReasonVerified: Trimtab set the value, or the cloud issued it to Trimtab.
	ReasonVerified xpv2.ConditionReason = "Verified"
	// ReasonUnverified: the published value is the user's, and was never sent.
	ReasonUnverified xpv2.ConditionReason = "Unverified"
	// ReasonInDoubt: another value may have been sent, and nothing confirms it.
	ReasonInDoubt xpv2.ConditionReason = "InDoubt"
	// ReasonLost: no copy of the value survives.
	ReasonLost xpv2.ConditionReason = "Lost"
)

// Report is the controller's account of an object.
type Report struct {
	// Outlook is Settled, Progressing, Waiting (for something else) or Stuck
	// (until a person acts).
	Outlook Outlook `json:"outlook,omitempty"`

	// Differences are the fields in which the cloud differs from the spec.
	Differences []Difference `json:"differences,omitempty"`

	// Notices are worth knowing but hold nothing up, such as a pending reboot.
	Notices []string `json:"notices,omitempty"`

	// References are the objects that the spec's references and selectors led to.
	References []ResolvedReference `json:"references,omitempty"`

	// Resolved holds, by their paths under spec.forProvider, the fields that references
	// and selectors have filled in. A Composition can patch from here.
	Resolved map[string]ResolvedField `json:"resolved,omitempty"`

	// ExternalName names the resource that the object manages. While that exists,
	// the annotation crossplane.io/external-name cannot name another.
	ExternalName string `json:"externalName,omitempty"`

	// ResourceID is the cloud's id for this incarnation of the resource.
	ResourceID string `json:"resourceID,omitempty"`

	// Matches are the ids that the object's lookup has found.
	Matches []string `json:"matches,omitempty"`

	// PasswordID is the random name that the resource's mark gives its password.
	PasswordID string `json:"passwordID,omitempty"`

	// Replaces is the token of a database that has gone, from the first try to make it anew until the new one is seen.
	Replaces string `json:"replaces,omitempty"`

	// Fulfilled lists those of the object's requests, such as a failover, that have been carried out.
	Fulfilled []string `json:"fulfilled,omitempty"`
	// FinalSnapshot is the snapshot that the deletion leaves.
	FinalSnapshot string `json:"finalSnapshot,omitempty"`

	// Entry is where the connection details were last published in a secret store.
	Entry StoreEntry `json:"entry,omitzero"`

	// NextEntries are where a move from Entry has begun to write, until it is finished or undone.
	NextEntries []StoreEntry `json:"nextEntries,omitempty"`

	// Configs names the ProviderConfigs that the object has published and not yet withdrawn.
	Configs []string `json:"configs,omitempty"`

	// HeldSecret is the connection Secret that is kept from deletion for the users of a published config.
	HeldSecret xpv2.SecretReference `json:"heldSecret,omitzero"`

	// Returned is set while an object that went back to another provider waits to be taken over again.
	Returned bool `json:"returned,omitempty"`

	// Write is the last cloud write, until its effect is seen.
	Write *Write `json:"write,omitempty"`

	// Retrying is set while an error that time may cure holds the object up, unless that is a write's.
	Retrying *Retrying `json:"retrying,omitempty"`

	// Permit is how far the plan of the last command that applied or deleted the object has come.
	Permit PermitStatus `json:"permit,omitzero"`

	// MarkedToKeep is set while the resource's mark says, by this object's choice, that it is to be kept.
	MarkedToKeep bool `json:"markedToKeep,omitempty"`
	// MarkedToSnapshot is set while it says, by this object's choice, that a deletion takes a final snapshot.
	MarkedToSnapshot bool `json:"markedToSnapshot,omitempty"`

	// Definition is the uid of the CRD that the object was last seen under.
	Definition string `json:"definition,omitempty"`

	// FailedCreates counts creates known to have failed, so that the next one
	// carries a new idempotency token.
	FailedCreates int `json:"failedCreates,omitempty"`
}

// Retrying is the wait for one error to pass.
type Retrying struct {
	// Cause fingerprints the error and the request that met it.
	Cause string `json:"cause"`
	// Since is when the error first came.
	Since metav1.MicroTime `json:"since"`
	// Until is when it should have passed. If a later try fails too, the object no longer counts as progressing.
	Until metav1.MicroTime `json:"until"`
}

// PermitStatus follows the annotation trimtab.io/permit.
type PermitStatus struct {
	// Plan is the permit's id.
	Plan string `json:"plan,omitempty"`
	// Spec fingerprints the spec that the permit came with. It is empty once the permit has lapsed.
	Spec string `json:"spec,omitempty"`
	// Created is set once the resource has been created under this permit.
	Created bool `json:"created,omitempty"`
	// HeldOutages are the outages that are needed and that the plan did not show.
	HeldOutages []Outage `json:"heldOutages,omitempty"`
}

// Outage is one interruption of service.
type Outage struct {
	// Key tells it from the object's other outages.
	Key string `json:"key"`
	// Why says what causes it.
	Why string `json:"why"`
}

// Difference is one field in which the cloud differs from the spec.
type Difference struct {
	// Path of the field under spec.forProvider.
	Path string `json:"path"`
	// Have is the cloud's value.
	Have string `json:"have,omitempty"`
	// Want is the spec's value.
	Want string `json:"want,omitempty"`
}

// ResolvedReference is one object that a field takes its value from.
type ResolvedReference struct {
	// Field under spec.forProvider that takes the value.
	Field string `json:"field"`
	// APIVersion of the object.
	APIVersion string `json:"apiVersion"`
	// Kind of the object.
	Kind string `json:"kind"`
	// Name of the object.
	Name string `json:"name"`
	// Value taken from it.
	Value string `json:"value"`
}

// ResolvedField is a field as it is sent to the cloud.
type ResolvedField struct {
	// Value of a single field.
	Value string `json:"value,omitempty"`
	// Values of a list: those that the spec gives, and then those of its references.
	Values []string `json:"values,omitempty"`
}

// Entries returns every entry that the object may have written and has not removed.
func (r *Report) Entries() []StoreEntry {
	if r.Entry == (StoreEntry{}) {
		return nil
	}
	return append([]StoreEntry{r.Entry}, r.NextEntries...)
}

// StoreEntry names an entry of a secret store.
type StoreEntry struct {
	// Store is the StoreConfig's name.
	Store string `json:"store"`
	// Name of the entry.
	Name string `json:"name"`
}

// Write records a cloud write, so that it is not repeated too soon, also
// across a restart.
type Write struct {
	// Action is Create, Update or Delete.
	Action string `json:"action"`
	// At is when it was sent, or when it was found to have failed.
	At metav1.MicroTime `json:"at"`
	// Request fingerprints the spec and the reconcile request that it was made for.
	Request string `json:"request,omitempty"`
	// Generation is that of the spec.
	Generation int64 `json:"generation,omitempty"`
	// Changes fingerprints each difference that an update was to remove.
	Changes []string `json:"changes,omitempty"`
	// Partial is set when the write was one step of several.
	Partial bool `json:"partial,omitempty"`
	// Immediate is set when this write, or a step before it, began changes that could have waited for a maintenance window.
	Immediate bool `json:"immediate,omitempty"`
	// Outage is set when this write, or a step before it, interrupts service.
	Outage bool `json:"outage,omitempty"`
	// Operation is the cloud's name for work that is still under way.
	Operation string `json:"operation,omitempty"`
	// Error is why the write failed.
	Error string `json:"error,omitempty"`
	// Outlook is what that failure means.
	Outlook Outlook `json:"outlook,omitempty"`
	// RetryAt is when the failed write is tried again, unless the object is edited first. Without it, only an edit leads to another try.
	RetryAt *metav1.MicroTime `json:"retryAt,omitempty"`
	// Retrying is set if time may cure the failure.
	Retrying *Retrying `json:"retrying,omitempty"`
	// Failures counts failed tries in a row.
	Failures int `json:"failures,omitempty"`
}
