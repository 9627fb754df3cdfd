package common

// Annotations that users set.
const (
	// AnnotationPasswordRevision sets the password, or generates a new one,
	// each time its value changes.
	AnnotationPasswordRevision = "trimtab.io/password-revision"
	// AnnotationRecreate lets a database that has gone be made anew, empty. Its
	// value is the token that the refusal gives, which is good for that loss only.
	AnnotationRecreate = "trimtab.io/recreate"
	// AnnotationTakeOwnership, when "true", re-marks a resource that bears
	// another owner's mark.
	AnnotationTakeOwnership = "trimtab.io/take-ownership"
	// AnnotationAcknowledge, when "true", lets Trimtab repair an object that it
	// took over from another provider and that differed from the cloud.
	AnnotationAcknowledge = "trimtab.io/acknowledge-differences"
	// AnnotationAllowNamespaces lists the other namespaces, or is "*" for all, whose
	// objects may add to, copy, share or act as the resource.
	AnnotationAllowNamespaces = "trimtab.io/allow-namespaces"
	// AnnotationHandOverTo names the one other namespace that may take ownership of the resource.
	AnnotationHandOverTo = "trimtab.io/hand-over-to"
	// AnnotationAddsToSets lists the other sets whose resources the object may add to or share.
	AnnotationAddsToSets = "trimtab.io/adds-to-sets"
)

// Annotations that the controller sets. They are annotations and not status
// because a backup has to carry them.
const (
	// AnnotationInstallation is the installation that marks the resource.
	AnnotationInstallation = "trimtab.io/installation"
	// AnnotationLocation is the account and region, or the project, that holds
	// the resource.
	AnnotationLocation = "trimtab.io/location"
	// AnnotationDefaultedName repeats an external name that the user did not give.
	AnnotationDefaultedName = "trimtab.io/defaulted-name"
	// AnnotationDeclared fingerprints the fields and list entries that the spec has declared.
	AnnotationDeclared = "trimtab.io/declared"
	// AnnotationCreatedWith holds the create-only fields, which the cloud does not report.
	AnnotationCreatedWith = "trimtab.io/created-with"
	// AnnotationExported is, in a backup, the id of the incarnation that its object stood for.
	AnnotationExported = "trimtab.io/exported-resource"
)

// AnnotationPermit is set by a command. It holds what the command's plan showed
// for the object, and the controller does no more than that.
const AnnotationPermit = "trimtab.io/permit"

// ControllersAnnotations returns the annotations that the controller sets.
func ControllersAnnotations() []string {
	return []string{
		AnnotationInstallation, AnnotationLocation, AnnotationDefaultedName, AnnotationDeclared, AnnotationCreatedWith, AnnotationExported,
	}
}

// Labels.
const (
	// LabelSet names the set that an object was applied in.
	LabelSet = "trimtab.io/set"
	// LabelKept is on the Secrets in which the controller keeps passwords and keys.
	LabelKept = "trimtab.io/kept"
)
