package publish

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
)

// TargetType is a kind of place that a Publisher writes to.
type TargetType string

// The target types.
const (
	// TargetSecret is the connection Secret.
	TargetSecret TargetType = "secret"
	// TargetStore is an entry of a secret store.
	TargetStore TargetType = "store"
	// TargetConfig is a published ProviderConfig.
	TargetConfig TargetType = "config"
)

// Target is one place that a Publisher writes to.
type Target struct {
	Type TargetType
	// Name is for people, such as "Secret/shop/orders" or "orders in StoreConfig/default".
	Name string
	// Removed says that the write takes it away.
	Removed bool
}

// Targets returns everything that the spec of mg publishes to. mg has its group and kind set.
func Targets(mg common.Managed) []Target {
	s := source{Managed: mg, gvk: mg.GetObjectKind().GroupVersionKind()}
	var targets []Target
	if _, named := s.secretKey(); named {
		targets = append(targets, s.secretTarget())
	}
	if e := s.entry(); e != (common.StoreEntry{}) {
		targets = append(targets, s.entryTarget(e))
	}
	if name := binding.PublishedName(mg); name != "" {
		targets = append(targets, s.configTarget(name))
	}
	return targets
}

// FormerEntries returns the entries that an unfinished move has yet to remove. mg has its group and kind set.
func FormerEntries(mg common.Managed) (targets []Target) {
	s := source{Managed: mg, gvk: mg.GetObjectKind().GroupVersionKind()}
	for _, e := range s.formerEntries() {
		targets = append(targets, s.entryTarget(e))
	}
	return targets
}

func (s source) secretTarget() Target {
	key, _ := s.secretKey()
	return Target{Type: TargetSecret, Name: binding.ObjectName("Secret", key.Namespace, key.Name)}
}

func (s source) entryTarget(e common.StoreEntry) Target {
	return Target{Type: TargetStore, Name: e.Name + " in " + binding.ObjectName(binding.KindStoreConfig, s.GetNamespace(), e.Store)}
}

func (s source) configTarget(name string) Target {
	return Target{Type: TargetConfig, Name: binding.ObjectName(binding.KindProviderConfig, s.GetNamespace(), name)}
}

// A journal lists targets once each, in the order of their first write.
type journal []Target

func (j *journal) add(t Target) {
	if !slices.Contains(*j, t) {
		*j = append(*j, t)
	}
}

func (j *journal) addRemoval(t Target) {
	t.Removed = true
	j.add(t)
}
