// Package state keeps the objects of the embedded control plane. A Store holds
// them in memory, and hands each change to a Log before anyone sees it. A
// Directory keeps that log on disk, and package bucket in S3 or Cloud Storage.
package state

import "time"

// Object is a stored value. In a log, one with no value records a deletion.
type Object struct {
	Key   string
	Value []byte
	// Revision counts the store's writes, up to the one that stored this value.
	Revision int64
	// Expires is in seconds since 1970, or 0 for never.
	Expires int64
}

// Deleted reports whether o records a deletion.
func (o Object) Deleted() bool { return len(o.Value) == 0 }

// Expired reports whether its time is up.
func (o Object) Expired(now time.Time) bool { return o.Expires != 0 && o.Expires <= now.Unix() }

// Contents are all objects, by key, as of one revision.
type Contents struct {
	Objects  map[string]Object
	Revision int64
}

// NewContents returns the contents of a new state. Kubernetes reserves revision 0.
func NewContents() Contents { return Contents{Objects: map[string]Object{}, Revision: 1} }

func (c *Contents) apply(o Object) {
	if c.Revision = max(c.Revision, o.Revision); o.Deleted() {
		delete(c.Objects, o.Key)
	} else {
		c.Objects[o.Key] = o
	}
}

// Log makes changes durable.
type Log interface {
	// Append returns nil once the changes would survive a power cut or, in a bucket,
	// will before anything acts on them. After an error the log may hold the
	// first few of them, and is not called again.
	Append(changes []Object) error
}
