package credential

// State is where a resource's password or key stands.
type State string

// The states. The zero State means that Trimtab has nothing to do with the secret.
const (
	// Stored: the resource does not exist yet, and its first password is ready.
	Stored State = "Stored"
	// Unset: the resource was restored, and has yet to be given a password.
	Unset State = "Unset"
	// Verified: the cloud took this password from us, or issued this key to us.
	Verified State = "Verified"
	// Unverified: the password is the best guess there is.
	Unverified State = "Unverified"
	// InDoubt: a password may have been sent, and nothing confirms it.
	InDoubt State = "InDoubt"
	// Applying: the cloud has accepted a password and has yet to apply it.
	Applying State = "Applying"
	// ByCloud: the cloud manages the password, so any copy is stale.
	ByCloud State = "ByCloud"
	// Overtaken: another state has set a password since this one last did.
	Overtaken State = "Overtaken"
	// Elsewhere: Trimtab set the secret, and this state never held it.
	Elsewhere State = "Elsewhere"
	// Lost: Trimtab did not set the secret, and has no copy.
	Lost State = "Lost"
	// Unconfirmed: the key's secret is stored, and the cloud does not say so yet.
	Unconfirmed State = "Unconfirmed"
	// Undelivered: the key's secret reached nobody, so the key is replaced.
	Undelivered State = "Undelivered"
)

// Missing reports whether the secret exists and no copy is at hand.
func (s State) Missing() bool { return s == Overtaken || s == Elsewhere || s == Lost }

// Publishes reports whether what is published may be brought up to date. If
// not, it is better left as it is for the moment.
func (s State) Publishes() bool { return s != Applying && s != Unconfirmed && s != Undelivered }
