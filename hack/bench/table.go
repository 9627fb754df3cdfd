package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// metric is something measured, and the most that it may come to with batching on.
type metric struct {
	name, unit string
	// goals are by number of objects. anySize holds for the rest.
	goals map[int]float64
}

const anySize = 0

var (
	quietCalls    = &metric{"Cloud calls per quiet poll", "", map[int]float64{1000: 12}}
	quietWrites   = &metric{"API-server writes per quiet poll", "", map[int]float64{anySize: 0}}
	quietCPU      = &metric{"Controller CPU per object per quiet poll", "ms", map[int]float64{anySize: 2}}
	createWrites  = &metric{"API-server writes per create", "", map[int]float64{anySize: 9}}
	createCalls   = &metric{"Cloud calls per create, instant cloud", "", nil}
	watchCalls    = &metric{"Cloud calls per create, slow cloud", "", nil}
	createCPU     = &metric{"Controller CPU per create", "ms", map[int]float64{500: 12}}
	serverCPU     = &metric{"API-server and sandbox CPU per create", "ms", nil}
	createPace    = &metric{"Apply to all Ready, per object", "ms", nil}
	createTime    = &metric{"Apply to all Ready, instant cloud", "s", map[int]float64{500: 40}}
	readyDelay    = &metric{"Cloud available to Ready, worst", "s", map[int]float64{anySize: 5}}
	secretDelay   = &metric{"Deleted connection Secret restored, worst", "s", map[int]float64{anySize: 2}}
	memory        = &metric{"Controller memory, after the quiet polls", "MiB", map[int]float64{300: 70, 10000: 400}}
	privateMemory = &metric{"Controller memory, less the pages of the binary", "MiB", nil}
	peakMemory    = &metric{"Controller memory, peak", "MiB", nil}
	planCalls     = &metric{"No-op plan: cloud calls", "", map[int]float64{100: 5}}
	planTime      = &metric{"No-op plan: time", "s", nil}
	planShare     = &metric{"No-op plan: share of OpenTofu's time", "%", map[int]float64{100: 5}}
	stuckObjects  = &metric{"Stuck objects after ten kills", "", map[int]float64{anySize: 0}}
	lostSecrets   = &metric{"Lost passwords after ten kills", "", map[int]float64{anySize: 0}}

	inOrder = []*metric{
		quietCalls, quietWrites, quietCPU, createWrites, createCalls, watchCalls, createCPU, serverCPU, createTime, createPace, readyDelay, secretDelay,
		memory, privateMemory, peakMemory, planCalls, planTime, planShare, stuckObjects, lostSecrets,
	}
)

// command is the metrics of one command on an estate.
type command struct{ time, cpu, peak, calls, sandboxCPU, timeGrowth, peakGrowth *metric }

func newCommand(name string) *command {
	of := func(what, unit string) *metric { return &metric{name + ": " + what, unit, nil} }
	return &command{
		of("time", "s"), of("CPU", "s"), of("peak memory", "MiB"), of("cloud calls", ""), of("the sandbox's CPU", "s"),
		of("time per stack, against the size before", "times"), of("memory per stack, against the size before", "times"),
	}
}

func (c *command) metrics(more ...*metric) []*metric {
	return append([]*metric{c.time, c.cpu, c.peak, c.calls, c.sandboxCPU, c.timeGrowth, c.peakGrowth}, more...)
}

var (
	teamPollCalls       = &metric{"Team stacks: cloud calls per quiet poll", "", map[int]float64{60: 30}}
	productionPollCalls = &metric{"Cloud calls per quiet poll", "", map[int]float64{100: 130}}
	firstApply          = newCommand("First apply")
	idlePlan            = newCommand("No-op plan")
	idleApply           = newCommand("No-op apply")
	editApply           = newCommand("One-field apply")
	planTimeShare       = &metric{"No-op plan: share of OpenTofu's time", "%", map[int]float64{100: 4}}
	planCallsShare      = &metric{"No-op plan: share of OpenTofu's calls", "%", map[int]float64{100: 20}}
	idleApplyShare      = &metric{"No-op apply: time against the plan's", "times", map[int]float64{1000: 1.5}}
	editApplyShare      = &metric{"One-field apply: time against the plan's", "times", map[int]float64{1000: 2}}

	estateInOrder = slices.Concat([]*metric{teamPollCalls, productionPollCalls}, idlePlan.metrics(planTimeShare, planCallsShare),
		idleApply.metrics(idleApplyShare), editApply.metrics(editApplyShare), firstApply.metrics())
)

// The columns. The first two are also the values of -batching.
const (
	batchingOn  = "on"
	batchingOff = "off"
	openTofu    = "OpenTofu"
)

type row struct {
	*metric
	size   int
	values map[string]float64
}

type table struct {
	// heading names the metrics, the sizes and each of the columns.
	heading string
	columns []string
	order   []*metric
	rows    []row
}

func clusterTable() table {
	return table{heading: "DBClusters on the sandbox | Objects | Batching on | Batching off | OpenTofu", columns: []string{batchingOn, batchingOff, openTofu}, order: inOrder}
}

func estateTable() table {
	return table{heading: "examples/production on the sandbox | Stacks | Trimtab | OpenTofu", columns: []string{batchingOn, openTofu}, order: estateInOrder}
}

// last returns the latest value of a metric, and a size of 0 if there is none.
func (t *table) last(m *metric, column string) (size int, value float64) {
	for _, r := range slices.Backward(t.rows) {
		if value, measured := r.values[column]; measured && r.metric == m {
			return r.size, value
		}
	}
	return 0, 0
}

func (t *table) add(m *metric, size int, column string, value float64) {
	progress("  %s: %s", m.name, m.format(value))
	i := slices.IndexFunc(t.rows, func(r row) bool { return r.metric == m && r.size == size })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, row{m, size, map[string]float64{}})
	}
	t.rows[i].values[column] = value
}

func (m *metric) format(value float64) string {
	number := fmt.Sprintf("%.3g", value)
	if value >= 100 {
		number = fmt.Sprintf("%.0f", value)
	}
	return strings.TrimSpace(number + " " + m.unit)
}

func (r row) verdict() string {
	goal, set := r.goals[r.size]
	if !set {
		goal, set = r.goals[anySize]
	}
	value, measured := r.values[batchingOn]
	switch {
	case !set || !measured:
		return ""
	case value > goal:
		return "at most " + r.format(goal) + ": **missed**"
	}
	return "at most " + r.format(goal) + ": met"
}

func (t *table) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	slices.SortFunc(t.rows, func(a, b row) int {
		return cmp.Or(slices.Index(t.order, a.metric)-slices.Index(t.order, b.metric), a.size-b.size)
	})
	var text strings.Builder
	fmt.Fprintf(&text, "| %s | Goal |\n|---|--:|%s---|\n", t.heading, strings.Repeat("--:|", len(t.columns)))
	for _, r := range t.rows {
		fmt.Fprintf(&text, "| %s | %d |", r.name, r.size)
		for _, column := range t.columns {
			if value, measured := r.values[column]; measured {
				text.WriteString(" " + r.format(value))
			}
			text.WriteString(" |")
		}
		fmt.Fprintf(&text, " %s |\n", r.verdict())
	}
	return text.String() + "\n"
}
