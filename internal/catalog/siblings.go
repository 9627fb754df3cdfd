package catalog

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Siblings returns the kinds that stand for the same resources as one kind, that one included.
func Siblings(of engine.Info) []engine.Kind {
	return slices.DeleteFunc(All(), func(k engine.Kind) bool { return k.Info().Resource != of.Resource })
}

// MarkedBySibling reports whether a mark names another kind than k that stands for the same resources.
func MarkedBySibling(k engine.Kind, m kind.Mark) bool {
	kindName, _, _ := m.Split()
	return kindName != k.Info().MarkedAs && slices.ContainsFunc(Siblings(k.Info()), func(other engine.Kind) bool { return other.Info().MarkedAs == kindName })
}
