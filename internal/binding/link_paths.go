package binding

// RefPath returns the dotted JSON path of the link's reference or references, with [] after each list on the way.
func (l Link) RefPath() string { return l.refPath }

// SelectorPath is RefPath for the selector, and is empty if the link has none.
func (l Link) SelectorPath() string { return l.selectorPath }
