package issue

import (
	"fmt"
	"strings"
	"time"

	"baton/core"
	"baton/core/markdown"
	"baton/store"
)

// Say puts a notice from baton into the thread.
func (i *Issue) Say(text string, buttons ...core.Button) {
	i.Post(&store.Post{Kind: store.NoticePost, Body: text, Buttons: buttons})
}

// Remark is Say for what is no reason to end an issue's quiet.
func (i *Issue) Remark(notes ...string) {
	for _, note := range notes {
		i.post(&store.Post{Kind: store.NoticePost, Body: note}, i.Quiet)
	}
}

// Post puts p into the outbox. On a quiet issue, anything but the opening and
// the status message is something to report, and so ends the quiet.
func (i *Issue) Post(p *store.Post) {
	i.post(p, i.Quiet && (p.Kind == store.OpeningPost || p.Kind == store.StatusPost))
}

func (i *Issue) post(p *store.Post, withhold bool) {
	p.IssueID, p.QueuedAt, p.Body = i.ID, i.change.now(), i.change.secrets.Safe(p.Body)
	switch {
	case p.Kind == store.WhyPost || p.Kind == store.DiffPost:
		p.State, i.NeedsDrafts = store.Draft, true
	case withhold:
		p.State = store.Withheld
	default:
		p.State = store.Pending
	}
	if i.Quiet && p.State != store.Withheld {
		i.Quiet = false
		i.change.ReleasePosts(i.ID)
	}
	i.change.AddPost(p)
}

func (c *Change) clock(t time.Time) string { return Clock(t, c.Now.In(c.Team.Zone)) }

// Clock writes t as it would be said at now, in now's zone.
func Clock(t, now time.Time) string {
	t = t.In(now.Location())
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04 MST")
	}
	return t.Format("Mon 2 Jan 15:04 MST")
}

// Dollars writes a cost, without ever rounding something down to nothing.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

func nameOf(a core.Author) string { return markdown.Escape(markdown.Line(a.Name, titleLength)) }

// Span writes a duration in whole seconds, without the units that are zero at its end.
func Span(d time.Duration) string {
	text := max(d, 0).Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Cost writes what the runs have cost. Tokens that no CLI priced are unknown, never free.
func Cost(runs []*store.Run) string {
	var usd float64
	var priced, unpriced bool
	for _, r := range runs {
		if r.CostUSD != nil {
			usd, priced = usd+*r.CostUSD, true
		} else if r.InputTokens+r.OutputTokens > 0 {
			unpriced = true
		}
	}
	switch {
	case priced && unpriced:
		return Dollars(usd) + " + unknown"
	case priced:
		return Dollars(usd)
	case unpriced:
		return "cost unknown"
	default:
		return ""
	}
}
