package aws

import (
	"context"
	"sync/atomic"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
)

// dateNoise is how wrong a right clock can look: a Date header is cut to the second, and takes time to arrive.
const dateNoise = 2 * time.Second

// cloudClock follows the Date header of AWS's answers.
type cloudClock struct{ lead atomic.Int64 }

// ClockLead implements kind.Timekeeper.
func (c *cloudClock) ClockLead() time.Duration {
	if lead := time.Duration(c.lead.Load()); lead.Abs() > dateNoise {
		return lead
	}
	return 0
}

func (c *cloudClock) follow(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("TrimtabClock", c.read), middleware.Before)
}

func (c *cloudClock) read(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	if lead, dated := awsmiddleware.GetAttemptSkew(metadata); dated {
		c.lead.Store(int64(lead))
	}
	return out, metadata, err
}
