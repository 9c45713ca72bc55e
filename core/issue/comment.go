package issue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton/core"
	"baton/core/markdown"
	"baton/core/route"
	"baton/store"
)

// lateAfter is the age from which a missed call waits for a person.
const lateAfter = 24 * time.Hour

// Decide returns what a text by a person would start on an issue, or, if that is nil, in a new one.
func Decide(w *core.Workspace, on *store.Issue, text core.Text, direct bool) core.Decision {
	fallback := w.Lead
	if on != nil && w.Agent(on.LastAgent) != nil {
		fallback = on.LastAgent
	}
	return route.Decide(text, route.Context{Roster: w.Roster(), Fallback: fallback, Direct: direct})
}

// Disallow returns d as it stands for someone who may not call.
func Disallow(d core.Decision) core.Decision {
	for _, agent := range d.Calls {
		d = route.Withhold(d, agent, core.NotAllowed)
	}
	d.Offers, d.Control = nil, ""
	return d
}

// Record stores a new or edited comment, which then counts as unread. It starts nothing.
func (i *Issue) Record(c *store.Comment, files ...core.Attachment) {
	i.Seq++
	c.IssueID, c.Seq, c.HasFiles = i.ID, i.Seq, c.HasFiles || len(files) > 0
	c.Author = i.change.secrets.Safe(c.Author)
	i.change.SaveComment(c)
	for _, f := range files {
		i.NeedsFiles = true
		i.change.AddAttachment(&store.Attachment{
			IssueID: i.ID, CommentID: c.ID, Platform: c.Platform, Name: i.change.secrets.Safe(f.Name), Size: f.Size, Ref: f.Ref,
		})
	}
}

// Take stores a comment by a person, a bot or a schedule, and does what was
// decided on it. An edit never runs an agent that the comment already called.
func (i *Issue) Take(c *store.Comment, d core.Decision, by core.Author, files ...core.Attachment) error {
	var before core.Decision
	if c.Decision != nil {
		before = *c.Decision
	}
	calls := without(d.Calls, c.Called)
	offers := without(d.Offers, slices.Concat(before.Offers, c.Called))
	// What an edit adds is as new as the edit, but only if baton saw the message without it.
	written := c.SentAt
	if c.Decision != nil {
		written = max(written, c.EditedAt)
	}
	late := i.change.Now.Sub(written.Time()) > lateAfter
	if c.Kind == core.ByBot && (d.Control == core.Continue || d.Control == core.Retry) {
		d.Control = "" // these overrule limits, which is for people to do
	}

	hold := store.Hold("")
	switch {
	case late:
		hold = store.HoldLate
	case c.Kind == core.ByBot && len(calls) > 0:
		// Two bots can answer each other for ever, as two agents can.
		today, err := i.change.DayTotal(i.Workspace, i.change.Day())
		if err != nil {
			return err
		}
		if today.Handoffs >= i.Config.MaxDailyHandoffs {
			hold = store.HoldDailyHandoffs
		}
	}
	whyNot, err := i.queueIsFull(len(calls))
	if err != nil {
		return err
	}
	for _, agent := range calls {
		if whyNot != "" {
			d = route.Withhold(d, agent, core.OverLimit)
		} else if c.Called = append(c.Called, agent); hold != "" {
			d = route.Withhold(d, agent, reasonFor(hold))
		}
	}
	c.Decision = &d
	i.Record(c, files...)

	switch {
	case whyNot != "":
	case d.Control != "" && d.Control != before.Control && !late:
		whyNot, err = i.Steer(d.Control, by)
	case len(calls) > 0:
		offered := i.offerButtons(c, offers)
		shown, err := i.request(call{comment: c.ID, requester: by.ID, hold: hold, automatic: c.Kind == core.ByBot}, calls, offered)
		if err == nil && !shown {
			i.offer(c, offers)
		}
		return err
	case !late && c.Kind != core.ByBot:
		i.offer(c, offers)
	}
	if whyNot != "" {
		i.Say(whyNot)
	}
	return err
}

// Reword gives a stored comment another text. If it opened the issue, that takes the title.
func (i *Issue) Reword(c *store.Comment, text core.Text, title string) error {
	c.SetText(text)
	i.change.Notify(store.IssueReworded, int64(i.ID))
	opening, err := i.change.OpeningComment(i.ID)
	if opening == c.ID {
		i.Title = i.change.title(title)
	}
	return err
}

// Retract handles the deletion of a comment: what only it called does not start.
func (i *Issue) Retract(c *store.Comment) error {
	if err := i.Reword(c, core.Text{Dialect: c.Dialect}, core.DeletedTitle); err != nil {
		return err
	}
	c.Deleted, c.Decision = true, &core.Decision{}
	i.change.SaveComment(c)
	i.change.WithdrawAttachments(c)
	for _, r := range i.runs {
		if r.Starts > 0 || !slices.Contains(c.Called, r.Agent) {
			continue
		}
		called, err := i.stillCalled(r)
		if err == nil && !called {
			err = i.drop(func(other *store.Run) bool { return other == r })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stillCalled reports whether the comment that called r is there, or one that merged into it.
func (i *Issue) stillCalled(r *store.Run) (called bool, err error) {
	call, err := i.change.Comment(r.CommentID)
	if err != nil || !call.Deleted || !r.Merged {
		return err == nil && !call.Deleted, err
	}
	err = i.change.EachChange(i.ID, 0, i.Seq, func(c *store.Comment) bool {
		called = c.Follows(call) && slices.Contains(c.Called, r.Agent)
		return !called
	})
	return called, err
}

func (i *Issue) offer(c *store.Comment, agents []string) {
	if len(agents) > 0 {
		i.Say(fmt.Sprintf("Did you mean to call %s? Nothing has started for that.", list(agents, "or")), i.offerButtons(c, agents)...)
	}
}

const mostOffers = 10

func (i *Issue) offerButtons(c *store.Comment, agents []string) []core.Button {
	var buttons []core.Button
	for _, agent := range agents[:min(len(agents), mostOffers)] {
		buttons = append(buttons, Action{CallOffered, i.ID, int64(c.ID), agent}.Button("Call "+agent))
	}
	return buttons
}

func (i *Issue) callOffered(id core.CommentID, agent string, by core.Author) (whyNot string, err error) {
	c, err := i.change.Comment(id)
	switch {
	case err != nil:
		return "", err
	case c == nil || c.IssueID != i.ID || c.Decision == nil || !slices.Contains(c.Decision.Offers, agent) || i.Config.Agent(agent) == nil:
		return staleButton, nil
	case slices.Contains(c.Called, agent):
		return markdown.Escape(agent) + " has been called for that message already.", nil
	}
	if whyNot, err := i.queueIsFull(1); whyNot != "" || err != nil {
		return whyNot, err
	}
	c.Called = append(c.Called, agent)
	i.change.SaveComment(c)
	_, err = i.request(call{comment: c.ID, requester: by.ID}, []string{agent}, nil)
	return "", err
}

func (i *Issue) queueIsFull(calls int) (whyNot string, err error) {
	if calls == 0 {
		return "", nil
	}
	queued, err := i.change.QueueLength(i.Workspace)
	if err != nil || queued+calls <= core.MaxQueuedRuns {
		return "", err
	}
	return fmt.Sprintf("Nothing was started: %d runs are waiting in this workspace, and the limit is %d. Call again when some have finished.",
		queued, core.MaxQueuedRuns), nil
}

// KindOf says as what someone's comments are stored.
func KindOf(w *core.Workspace, p core.Platform, a core.Author) core.AuthorKind {
	switch {
	case !w.Allows(p, a):
		return core.ByOutsider
	case a.Bot:
		return core.ByBot
	default:
		return core.ByPerson
	}
}

// Title returns a title for an issue that opens with a message: its first
// words, without the names that it calls.
func Title(text core.Text, d core.Decision, files []core.Attachment) string {
	body := text.Body
	at := 0
	for _, m := range d.Mentions {
		if m.Start < at || !isFiller(body[at:m.Start]) {
			break
		}
		at = m.End
	}
	title := strings.TrimLeft(body[at:], " ,:\t\r\n")
	if line, _, _ := strings.Cut(title, "\n"); strings.Trim(line, "`~ \r") != "" {
		return line
	}
	if len(files) > 0 {
		title = cmp.Or(title, files[0].Name)
	}
	return cmp.Or(title, strings.TrimSpace(body), "Untitled")
}

func isFiller(between string) bool {
	word := strings.Trim(between, " ,&\t\r\n")
	return word == "" || word == "and"
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// list writes "A", "A and B" or "A, B and C".
func list(names []string, conjunction string) string {
	last := len(names) - 1
	if last == 0 {
		return markdown.Escape(names[0])
	}
	return markdown.Escape(strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last])
}
