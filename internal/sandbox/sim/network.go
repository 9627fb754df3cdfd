package sim

// NetworkInterface is a service's use of a subnet and of security groups, which keeps EC2 from deleting them.
type NetworkInterface struct {
	// Key is the same for as long as the interface lasts, and no other has it.
	Key         string
	Description string
	SubnetID    string
	GroupIDs    []string
	// Public says that it has a public address, and ByService that an AWS service made it.
	Public, ByService bool
}

// Placement is what EC2 tells another service of a subnet or a security group.
// Both fields are empty for an id that the sandbox did not issue, and Zone for any group.
type Placement struct{ VPCID, Zone string }
