package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Verb is something that is done to a resource once, and that no spec can describe.
type Verb string

// The verbs.
const (
	TakeSnapshot Verb = "snapshot"
	Promote      Verb = "promote"
	Restart      Verb = "restart"
	FailOver     Verb = "failover"
)

// Verbs returns all verbs, in the order in which an object's orders are carried out.
func Verbs() []Verb { return []Verb{TakeSnapshot, Promote, Restart, FailOver} }

// Annotation is the one by which an object gives such an order.
func (v Verb) Annotation() string { return MarkPrefix + string(v) }

// Order is what users know as a request: one wish for a Verb to be carried out.
type Order struct {
	Verb Verb `json:"verb"`
	// Token tells it from earlier orders.
	Token string `json:"token"`
	// To is where a failover goes, or what a snapshot is called. It may be empty.
	To            string `json:"to,omitempty"`
	AllowDataLoss bool   `json:"allowDataLoss,omitempty"`
}

const (
	optionTo       = "to="
	optionDataLoss = "allow-data-loss"
)

// ParseOrder reads the value of a Verb's annotation: a token, and for a failover any options.
func ParseOrder(v Verb, text string) (Order, error) {
	o := Order{Verb: v}
	for _, word := range strings.Fields(text) {
		switch to, isTo := strings.CutPrefix(word, optionTo); {
		case isTo && v == FailOver && to != "" && o.To == "":
			o.To = to
		case word == optionDataLoss && v == FailOver:
			o.AllowDataLoss = true
		case o.Token != "" || strings.Contains(word, "="):
			return o, fmt.Errorf("has the unknown option %q", word)
		default:
			o.Token = word
		}
	}
	// These read as switches. Taking "false" for a token would do what was just switched off.
	if slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(o.Token)) {
		return o, fmt.Errorf("is %q, and has to start with a word that is new each time, such as a date or a ticket", text)
	}
	return o, nil
}

func (o Order) String() string { return string(o.Verb) + " " + o.Token }

// Print is how a mark remembers the order.
func (o Order) Print() string {
	return Fingerprint(string(o.Verb), o.Token, o.To, fmt.Sprint(o.AllowDataLoss))
}

// Operator is a Marker that carries out orders. Their calls take no token, so the engine
// records each in the mark before it is sent, and the Operator tells what has come of it.
type Operator[P, O any] interface {
	// Runbook lists the tasks that are left of an order, which is done once there is none. An
	// Invalid error says that it cannot be carried out.
	Runbook(ctx context.Context, j Job[P, O]) (Runbook, error)
	// Progress looks for the effect of j.Open, and words what it finds. An Invalid error says that the task has failed.
	Progress(ctx context.Context, j Job[P, O]) (Progress, string, error)
}

// Job is an order, and how far it has come.
type Job[P, O any] struct {
	Order
	Pace
	Want P
	Have Remote[P, O]
	// Open is the task that was recorded last. Its Task is empty if there is none.
	Open Attempt
	// Ended holds the Fingerprints of the keys of the tasks that are over.
	Ended []string
}

// Did reports whether the task with a key is over.
func (j Job[P, O]) Did(key string) bool { return slices.Contains(j.Ended, Fingerprint(key)) }

// Runbook is what is left of an order.
type Runbook struct {
	Tasks []Task
	// Hold is as in Course.
	Hold  error
	Notes []string
}

// Progress is what the cloud shows of a task that may have been sent.
type Progress int

// The stages.
const (
	// Unseen: nothing shows whether it was sent.
	Unseen Progress = iota
	// Repeatable: as Unseen, for a call that the cloud would refuse to carry out twice.
	Repeatable
	// Underway: the cloud is at work on it.
	Underway
	// Ended: it has had its effect.
	Ended
)

// Attempt is the record, in a mark, of one task of an order. Each has tags of its own, so that none overwrites another.
type Attempt struct {
	ID   string
	Verb Verb
	// Orders holds the Prints of the orders that it serves. The last one made the attempt.
	Orders []string
	// Task is the task's key. It is empty if no call is open, and the attempt only holds Ended.
	Task  string
	Began time.Time
	// Accepted says that the cloud took the call.
	Accepted bool
	// Ended is as in Job, without Task.
	Ended []string
}

const (
	tagOrders  = MarkPrefix + "requests"
	tagAttempt = MarkPrefix + "doing-"
	tagEnded   = MarkPrefix + "did-"

	// MaxPrints is how many Fingerprints fit into one tag.
	MaxPrints = maxTagValue / FingerprintLength

	stageRecorded, stageAccepted = "recorded", "accepted"
)

func (a Attempt) addTo(tags map[string]string) {
	stage := stageRecorded
	if a.Accepted {
		stage = stageAccepted
	}
	words := []string{string(a.Verb), strings.Join(a.Orders, ""), a.Began.UTC().Format(time.RFC3339Nano), stage, a.Task}
	tags[tagAttempt+a.ID], tags[tagEnded+a.ID] = strings.TrimSpace(strings.Join(words, " ")), strings.Join(a.Ended, "")
}

func attemptsIn(tags map[string]string) (attempts []Attempt) {
	for key, value := range tags {
		id, is := strings.CutPrefix(key, tagAttempt)
		if !is {
			continue
		}
		words := append(strings.SplitN(value, " ", 5), "", "", "", "")
		began, _ := time.Parse(time.RFC3339Nano, words[2]) // A damaged time counts as long ago.
		attempts = append(attempts, Attempt{
			ID: id, Verb: Verb(words[0]), Orders: SplitFingerprints(words[1]), Began: began, Accepted: words[3] == stageAccepted,
			Task: words[4], Ended: SplitFingerprints(tags[tagEnded+id]),
		})
	}
	slices.SortFunc(attempts, func(a, b Attempt) int { return strings.Compare(a.ID, b.ID) })
	return attempts
}
