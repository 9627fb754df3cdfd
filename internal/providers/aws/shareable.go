package aws

// UnderDefaultKey is a plan's peer for a DB cluster that is encrypted with RDS's
// default key, which no other account can use. RDS's kinds add it, and RAM's ask for it.
type UnderDefaultKey struct{}
