package issue

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"baton/core"
	"baton/core/markdown"
	"baton/core/prompt"
	"baton/core/route"
	"baton/store"
)

const (
	mostAttempts      = 3 // of a run that fails transiently, or is cut off by crashes
	firstRetryAfter   = 2 * time.Second
	unknownResetAfter = 30 * time.Minute
	afterReset        = 2 * time.Second // the provider's clock may lag ours
	mostStarts        = 100             // two days of asking at a usage limit that never lifts
	shownOutput       = 1200            // bytes of a failed CLI's last words
)

// Start moves a ready run to running, unless a budget holds it or its agent is gone.
func (i *Issue) Start(r *store.Run) (started bool, err error) {
	if i.Config == nil || i.Config.Agent(r.Agent) == nil {
		return false, i.dismiss(r)
	}
	hold, err := i.overBudget(r)
	if err != nil {
		return false, err
	}
	i.touch(r)
	if hold != "" {
		i.explainHold(r.StatusID, r.Requester, hold, []string{r.Agent})
		r.State, r.Hold = core.Held, hold
		return false, nil
	}
	// A second attempt must not also answer the calls that a later run is queued for.
	if r.Starts == 0 || i.first(func(later *store.Run) bool { return later != r && later.Agent == r.Agent }) == nil {
		r.SeenSeq = i.Seq
	}
	r.State, r.StartedAt, r.NotBefore = core.Running, i.change.now(), 0
	r.Starts++
	i.LastAgent = r.Agent
	return true, nil
}

// dismiss ends a waiting run whose agent has left the config.
func (i *Issue) dismiss(r *store.Run) error {
	i.Say(fmt.Sprintf("%s did not run: it is no longer in the config. Call another agent.", markdown.Escape(r.Agent)))
	return i.drop(func(other *store.Run) bool { return other == r })
}

// Reconsider brings what waits into line with a config that has changed.
func (c *Change) Reconsider() error {
	c.Notify(store.QueueChanged, 0)
	c.Notify(store.SchedulesChanged, 0)
	waiting, err := c.WaitingRuns()
	if err != nil {
		return err
	}
	for _, r := range waiting {
		if w := c.Team.Workspace(r.Workspace); w != nil && w.Agent(r.Agent) != nil {
			continue
		}
		i, err := c.Load(r.IssueID)
		if err == nil {
			err = i.dismiss(i.Unfinished(r.ID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Outcome is how one attempt at a run went.
type Outcome struct {
	core.Result
	Failure     *core.Failure
	Interrupted bool // it was stopped, or baton is shutting down
	Crashed     bool // baton itself died during it
	Began       bool // the CLI took the prompt
	Changes     core.Changes
	Files       []string // to upload once the run has ended: those of all its attempts
}

// Conclude records an attempt's outcome: the result with its hand-offs, or
// another attempt, or the cause and the cure.
func (i *Issue) Conclude(r *store.Run, o Outcome) error {
	i.change.claimable = true
	i.touch(r)
	if err := i.withdrawQuestions(r); err != nil {
		return err
	}
	for _, note := range o.Notes {
		i.Say(note)
	}
	var err error
	switch {
	case o.Failure == nil && !o.Interrupted && !o.Crashed:
		err = i.succeed(r, o)
	case r.Stopping:
		i.keep(r, o)
		i.end(r, core.Stopped)
		i.report(r, markdown.Escape(r.Agent)+" was stopped."+footer(o.Changes))
	default:
		i.setBack(r, o)
	}
	if r.EndedAt != 0 {
		for _, path := range o.Files {
			i.Post(&store.Post{Kind: store.FilePost, RunID: r.ID, Sender: r.Agent, File: path})
		}
	}
	i.charge(r, o)
	return err
}

func (i *Issue) succeed(r *store.Run, o Outcome) error {
	answer := strings.TrimSpace(o.Answer)
	i.change.MarkSeen(r)
	i.end(r, core.Succeeded)
	r.Failure = ""
	silent := len(o.Files) == 0 && o.Changes.Files == 0 && len(i.runs) == 0
	switch {
	case i.Quiet && silent && (answer == "" || strings.Trim(answer, "`*. ") == prompt.NothingToReport):
		i.Status = core.Done
		return nil
	case answer == "":
		i.Say(markdown.Escape(r.Agent) + " finished, but its answer was empty." + footer(o.Changes))
		return nil
	}

	c := i.resultComment(r, o.Answer)
	var h handoffs
	if i.Config != nil && !r.Stopping {
		var err error
		*c.Decision = route.Decide(c.Text(), route.Context{Roster: i.Config.Roster(), Self: r.Agent})
		c.Called = c.Decision.Calls
		if h, err = i.limitHandoffs(r, c.Decision); err != nil {
			return err
		}
	}
	i.Record(c)
	body := withFooter(c.Body, footer(o.Changes))
	i.Post(&store.Post{Kind: store.ReplyPost, RunID: r.ID, Sender: r.Agent, Body: body, Buttons: i.offerButtons(c, c.Decision.Offers)})
	if o.Cut {
		i.Say(fmt.Sprintf("%s's answer was longer than %d MB, and is cut there. Ask for a file instead.", markdown.Escape(r.Agent), core.MaxAnswerBytes>>20))
	}
	next := call{comment: c.ID, status: r.StatusID, requester: r.Requester, handoff: true, automatic: true}
	i.queue(next, h.passed)
	next.hold = h.hold
	i.queue(next, h.held)
	return nil
}

func (i *Issue) resultComment(r *store.Run, answer string) *store.Comment {
	c := &store.Comment{RunID: r.ID, Kind: core.ByAgent, Author: r.Agent, SentAt: i.change.now(), Decision: &core.Decision{}}
	c.SetText(core.Text{Body: i.change.secrets.Safe(answer), Dialect: core.Markdown})
	return c
}

// keep posts what an agent had said when it was cut short. That hands off to nobody.
func (i *Issue) keep(r *store.Run, o Outcome) {
	if o.Began {
		i.change.MarkSeen(r)
	}
	if strings.TrimSpace(o.Answer) != "" {
		c := i.resultComment(r, o.Answer)
		i.Record(c)
		i.Post(&store.Post{Kind: store.ReplyPost, RunID: r.ID, Sender: r.Agent, Body: c.Body})
	}
}

// setBack queues r again, or fails it.
func (i *Issue) setBack(r *store.Run, o Outcome) {
	agent, f := markdown.Escape(r.Agent), o.Failure
	again := func(at time.Time) { r.State, r.NotBefore, r.Step = core.Queued, store.At(at), "" }
	switch {
	case o.Interrupted:
		again(time.Time{})
		return
	case o.Crashed:
		if r.Interruptions++; r.Interruptions < mostAttempts {
			again(time.Time{})
			return
		}
		f = &core.Failure{
			Kind: core.Broken, Cause: fmt.Sprintf("baton went down %d times while it worked.", mostAttempts),
			Cure: "Check that the machine has memory to spare for this task.",
		}
	case f.Kind == core.Transient:
		if r.Stumbles++; r.Stumbles < mostAttempts {
			r.Failure = f.Kind
			again(i.change.Now.Add(firstRetryAfter << (2 * (r.Stumbles - 1))))
			return
		}
		agent += fmt.Sprintf(" tried %d times and", mostAttempts)
	case f.Kind == core.UsageLimit && r.Starts < mostStarts:
		at, plan := f.ResetAt.Add(afterReset), "will go on at %s"
		known := f.ResetAt.After(i.change.Now)
		if !known {
			at, plan = i.change.Now.Add(unknownResetAfter), "will try again at %s, and every half hour after that"
		}
		if known || r.Failure != f.Kind {
			i.Say(fmt.Sprintf("%s has reached its usage limit, and "+plan+".", agent, i.change.clock(at)))
		}
		r.Failure = f.Kind
		again(at)
		return
	case f.Kind == core.TimedOut:
		i.keep(r, o)
	}
	r.Failure, i.Failed = f.Kind, true
	i.end(r, core.Failed)
	text := strings.TrimSpace(fmt.Sprintf("%s failed. %s %s", agent, f.Cause, f.Cure))
	if output := strings.TrimSpace(markdown.Clean(i.change.secrets.Hide(f.Output))); output != "" {
		text += "\n" + markdown.Fence("", strings.ToValidUTF8(output[max(0, len(output)-shownOutput):], ""))
	}
	i.report(r, text+footer(o.Changes))
}

// report tells the thread of a run that ended without a result, and offers Retry.
func (i *Issue) report(r *store.Run, text string) {
	post := &store.Post{Kind: store.NoticePost, RunID: r.ID, Body: text, Buttons: []core.Button{i.retryAction(r).Button("Retry")}}
	if r.State == core.Failed {
		post.Notify = r.Requester
	}
	i.Post(post)
}

// charge adds an attempt's usage to its run, its issue and its day.
func (i *Issue) charge(r *store.Run, o Outcome) {
	total := store.Total{Agent: r.Agent, InputTokens: o.Usage.InputTokens, OutputTokens: o.Usage.OutputTokens}
	r.InputTokens += total.InputTokens
	r.OutputTokens += total.OutputTokens
	// An attempt that never reached the model says nothing of what the others cost.
	if cost := o.Usage.CostUSD; cost != nil && (*cost > 0 || total.InputTokens+total.OutputTokens > 0 || r.EndedAt != 0 && r.Starts == 1) {
		total.CostUSD = *cost
		r.CostUSD = new(*cmp.Or(r.CostUSD, new(0.0)) + *cost)
		i.CostUSD += *cost
	}
	if r.EndedAt != 0 {
		total.Runs = 1
		if r.State == core.Failed {
			total.Failures = 1
		}
		if r.CostUSD == nil {
			total.Unpriced = 1
		}
	}
	i.count(total)
}

func footer(c core.Changes) string {
	if c.Files == 0 {
		return ""
	}
	files := "1 file"
	if c.Files > 1 {
		files = fmt.Sprintf("%d files", c.Files)
	}
	return fmt.Sprintf("\n\n%s · %s changed · +%d −%d", markdown.Code(c.Branch), files, c.Added, c.Removed)
}

// withFooter puts the footer first if a fence that the answer left open would swallow it.
func withFooter(answer, footer string) string {
	if footer == "" {
		return answer
	}
	whole := strings.TrimRight(answer, "\r\n") + footer
	if code := markdown.Spans(markdown.Scan(whole, core.Markdown).Code); code.Cover(len(whole) - 1) {
		return strings.TrimSpace(footer) + "\n\n" + answer
	}
	return whole
}
