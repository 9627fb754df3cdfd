package secrets

import "time"

// resourcePolicy answers as for a secret that has no policy, with its ARN and name
// alone. The sandbox cannot attach one.
func (*secret) resourcePolicy(*input, time.Time) (output, error) { return output{}, nil }
