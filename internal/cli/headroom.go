package cli

import "runtime"

// withHeadroom lets the heap grow by 64 MiB more between collections, until the returned function is
// called. A command starts with next to none, and would spend a fifth of its time on collecting a
// small heap again and again. Go has no setting for this, but counts a block that is never touched.
func withHeadroom() (release func()) {
	block := make([]byte, 64<<20)
	return func() { runtime.KeepAlive(block) }
}
