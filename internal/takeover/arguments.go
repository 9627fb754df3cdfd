package takeover

// Argument is a flag of provider-aws or provider-gcp that has nothing to switch in Trimtab.
// A Provider whose package is changed keeps the arguments of its runtime config.
type Argument struct {
	Name, Shorthand string
	// Switch says that it takes no value.
	Switch bool
	// Why says what Trimtab does in its place.
	Why string
}

// NeedlessArguments lists them all.
func NeedlessArguments() []Argument {
	return []Argument{
		{Name: "sync", Shorthand: "s", Why: "every resource is compared with the cloud once per --poll"},
		{Name: "leader-election", Shorthand: "l", Switch: true, Why: "a leader is always elected"},
		{Name: "max-reconcile-rate", Why: "calls slow down when the cloud throttles them"},
		{Name: "enable-management-policies", Switch: true, Why: "management policies always apply"},
		{Name: "enable-external-secret-stores", Switch: true, Why: "secret stores are always served"},
		{Name: "ess-tls-cert-dir", Why: "secret stores are built in, and use no plugin"},
	}
}
