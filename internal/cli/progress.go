package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/cupwriter"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

const (
	// maxLiveRows is how many unfinished objects a terminal shows at once.
	maxLiveRows = 15
	// heartbeat keeps CI systems from ending a quiet job, as Aurora takes many minutes.
	heartbeat = 30 * time.Second
	// explanationDelay is how long a log waits before it says why an object is
	// held up: most hold-ups pass, and the rest are in the final message.
	explanationDelay = 10 * time.Second
)

func (a *app) newProgress(goalName string, total int) apply.Progress {
	t := tally{goalName, total, time.Now()}
	if isTerminal(a.errOut) && os.Getenv("TERM") != "dumb" {
		return &liveProgress{tally: t, screen: cupwriter.New(a.errOut, false), colour: os.Getenv("NO_COLOR") == ""}
	}
	return &plainProgress{tally: t, out: a.errOut, said: map[graph.Key]string{}, lastLine: t.start}
}

type tally struct {
	goalName string
	total    int
	start    time.Time
}

func (t tally) elapsed() string {
	if d := time.Since(t.start); d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return fmt.Sprintf("%.1fs", time.Since(t.start).Seconds())
}

func (t tally) summary(open int) string {
	return fmt.Sprintf("%d of %d %s", t.total-open, t.total, t.goalName)
}

// progressOf says how an object stands. A wait comes before its cause, which a terminal may cut short.
func progressOf(o apply.Sighting, now time.Time) string {
	w := o.Wait()
	if w == nil {
		return o.Key.String() + ": " + o.Text
	}
	limit := w.Until.Sub(w.Since.Time)
	waited := min(max(now.Sub(w.Since.Time), 0), limit)
	return fmt.Sprintf("%s: retrying, %s of %s: %s", o.Key, duration.HumanDuration(waited), duration.HumanDuration(limit), o.Text)
}

// plainProgress writes one line for each change, for logs and pipes.
type plainProgress struct {
	tally
	out      io.Writer
	said     map[graph.Key]string
	lastLine time.Time
}

func (p *plainProgress) Update(changed, open []apply.Sighting) {
	patient := time.Since(p.start) < explanationDelay
	for _, o := range changed {
		if !patient || o.Done() || o.Outlook == common.OutlookProgressing {
			p.report(o)
		}
	}
	if !patient {
		for _, o := range open {
			p.report(o)
		}
	}
	if time.Since(p.lastLine) >= heartbeat {
		p.line(p.summary(len(open)))
		waiting := slices.DeleteFunc(slices.Clone(open), func(o apply.Sighting) bool { return o.Wait() == nil })
		for _, o := range waiting[:min(len(waiting), maxLiveRows)] {
			p.line(progressOf(o, time.Now()))
		}
	}
}

func (p *plainProgress) report(o apply.Sighting) {
	if o.Text != apply.NotYetSeen && p.said[o.Key] != o.Text {
		p.said[o.Key] = o.Text
		p.line(progressOf(o, time.Now()))
	}
}

func (p *plainProgress) line(text string) {
	p.lastLine = time.Now()
	_, _ = fmt.Fprintf(p.out, "[%6s] %s\n", p.elapsed(), oneLine(text))
}

func (*plainProgress) Close() {}

// liveProgress redraws the unfinished objects below those that are done.
type liveProgress struct {
	tally
	screen *cupwriter.Writer
	colour bool
	frames int
}

func (p *liveProgress) Update(changed, open []apply.Sighting) {
	width, height, err := p.screen.GetTermSize()
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	// A line that wrapped would throw off the next redraw.
	draw := func(colour, symbol, text string) {
		if p.colour {
			symbol = "\x1b[" + colour + "m" + symbol + "\x1b[0m"
		}
		_, _ = fmt.Fprintln(p.screen, symbol, runewidth.Truncate(oneLine(text), width-3, "…"))
	}
	const green, yellow, red, plain = "32", "33", "31", "0"
	for _, o := range changed {
		if o.Done() {
			draw(green, "✓", fmt.Sprintf("%s: %s (%s)", o.Key, o.Text, p.elapsed()))
		}
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	p.frames++
	shown := open[:max(0, min(len(open), maxLiveRows, height-2))]
	for _, o := range shown {
		switch text := progressOf(o, time.Now()); o.Outlook {
		case common.OutlookStuck:
			draw(red, "✗", text)
		case common.OutlookWaiting:
			draw(yellow, "·", text)
		default:
			draw(plain, string(spinner[p.frames%len(spinner)]), text)
		}
	}
	draw(plain, " ", p.summary(len(open))+", "+p.elapsed())
	_ = p.screen.Flush(len(shown) + 1)
}

// Close wipes the unfinished rows.
func (p *liveProgress) Close() { _ = p.screen.Flush(0) }
