package graph

import "slices"

// Index returns the nodes that have a key among their IndexKeys.
type Index func(Key) ([]Node, error)

// Users returns, sorted, the objects that would lose something if n went: those
// that use it, its resource or what it publishes, and those whose credentials
// lead through it or get their rights from it.
func Users(n Node, index Index) ([]Node, error) {
	w := walk{index: index, seen: map[Key]bool{n.Key: true}}
	w.follow(append([]Key{n.Key, n.resource, n.provides}, n.Publishes...), true)
	if n.grants != (Key{}) {
		for _, publisher := range w.find(n.grants) {
			// Only the publisher's configs act with these rights. What merely refers to it does not.
			w.follow([]Key{publisher.Key}, false)
			w.follow(publisher.Publishes, true)
		}
	}
	slices.SortFunc(w.users, func(a, b Node) int { return a.Key.Compare(b.Key) })
	return w.users, w.err
}

type walk struct {
	index Index
	seen  map[Key]bool
	users []Node
	err   error
}

func (w *walk) find(key Key) (found []Node) {
	if w.err == nil && key != (Key{}) {
		found, w.err = w.index(key)
	}
	return found
}

// follow adds the users of keys, and goes on through each config among them.
func (w *walk) follow(keys []Key, managedToo bool) {
	for _, key := range keys {
		for _, user := range w.find(key) {
			if w.seen[user.Key] || (user.Managed && !managedToo) {
				continue
			}
			w.seen[user.Key] = true
			if !user.Published {
				w.users = append(w.users, user)
			}
			if !user.Managed {
				w.follow([]Key{user.Key}, true)
			}
		}
	}
}
