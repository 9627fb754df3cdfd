package graph

// Graph holds a set of nodes in memory.
type Graph struct {
	nodes []Node
	byKey map[Key]int
	// providers has the node that a key leads to: the object itself, or else its publisher.
	providers map[Key]int
	// ofKind has, under a key with no name, the nodes that a selector chooses from.
	ofKind map[Key][]int
	users  map[Key][]Node
}

// New returns the graph of nodes.
func New(nodes []Node) *Graph {
	g := &Graph{nodes: nodes, byKey: make(map[Key]int, len(nodes)), providers: make(map[Key]int, len(nodes)), ofKind: map[Key][]int{}, users: map[Key][]Node{}}
	for i, n := range nodes {
		g.byKey[n.Key], g.providers[n.Key] = i, i
		kind := Key{GroupKind: n.Key.GroupKind, Namespace: n.Key.Namespace}
		g.ofKind[kind] = append(g.ofKind[kind], i)
		for _, key := range n.IndexKeys() {
			g.users[key] = append(g.users[key], n)
		}
	}
	for i, n := range nodes {
		for _, key := range append([]Key{n.resource, n.provides}, n.Publishes...) {
			g.providers[key] = i
		}
	}
	delete(g.providers, Key{})
	return g
}

// Node returns an object's node. One that the graph does not hold uses nothing.
func (g *Graph) Node(key Key) Node {
	if i, found := g.byKey[key]; found {
		return g.nodes[i]
	}
	return Node{Key: key}
}

// Users is the function Users, within the graph.
func (g *Graph) Users(n Node) []Node {
	users, _ := Users(n, func(key Key) ([]Node, error) { return g.users[key], nil })
	return users
}

// DirectUsers returns the objects that name a key themselves.
func (g *Graph) DirectUsers(key Key) []Node { return g.users[key] }

// Provider returns the node that a use leads to: the publisher of the target, or else the target itself.
func (g *Graph) Provider(u Use) (Node, bool) {
	i, found := g.providers[u.Target]
	if !found {
		return Node{}, false
	}
	return g.nodes[i], true
}

// Needs returns the objects that n uses directly, or that publish what it uses.
// A selector counts for what the status says that it chose.
func (g *Graph) Needs(n Node) (needs []Node) {
	seen := map[Key]bool{n.Key: true}
	for _, u := range n.allUses() {
		if need, found := g.Provider(u); found && !seen[need.Key] {
			needs, seen[need.Key] = append(needs, need), true
		}
	}
	return needs
}

// Waves groups the managed objects so that each comes after what it needs,
// directly or through configs, and after all that its selectors could choose.
// A cycle is cut at an arbitrary place.
func (g *Graph) Waves() [][]Key {
	o := ordering{Graph: g, depths: map[Key]int{}}
	for i := range g.nodes {
		o.place(i)
	}
	return o.waves
}

type ordering struct {
	*Graph
	// depths has, for an object or a whole kind, the first wave in which its users may be.
	depths map[Key]int
	waves  [][]Key
}

func (o *ordering) place(i int) int {
	n := o.nodes[i]
	return o.once(n.Key, func() (depth int) {
		for _, u := range n.allUses() {
			if u.Via == Selector {
				depth = max(depth, o.placeKind(u.Target))
			} else if need, found := o.providers[u.Target]; found {
				depth = max(depth, o.place(need))
			}
		}
		if !n.Managed {
			return depth
		}
		if depth == len(o.waves) {
			o.waves = append(o.waves, nil)
		}
		o.waves[depth] = append(o.waves[depth], n.Key)
		return depth + 1
	})
}

func (o *ordering) placeKind(kind Key) int {
	return o.once(kind, func() (depth int) {
		for _, i := range o.ofKind[kind] {
			depth = max(depth, o.place(i))
		}
		return depth
	})
}

func (o *ordering) once(key Key, depth func() int) int {
	if _, seen := o.depths[key]; !seen {
		o.depths[key] = 0 // A cycle comes back to this, and ends.
		o.depths[key] = depth()
	}
	return o.depths[key]
}
