package issue

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"baton/core"
	"baton/core/markdown"
	"baton/core/route"
	"baton/store"
)

// call is what the runs that one comment or button starts have in common.
type call struct {
	comment   core.CommentID
	status    core.PostID
	requester core.UserID
	hold      store.Hold
	handoff   bool
	automatic bool // no person made it, so it counts toward the day's hand-offs
}

// request starts a chain, with a status message of its own that carries the
// buttons. There is none if each agent is queued already.
func (i *Issue) request(c call, agents []string, buttons []core.Button) (shown bool, err error) {
	i.Status, i.Failed = core.Working, false
	if c.hold == "" && !c.automatic && i.saved.Seq > 0 {
		// A person calling a held agent anew is the go-ahead that it waited for.
		err = i.drop(func(r *store.Run) bool { return r.State == core.Held && slices.Contains(agents, r.Agent) })
		err = errors.Join(err, i.retireRetries(agents))
	}
	agents = slices.DeleteFunc(slices.Clone(agents), i.merge)
	if len(agents) == 0 {
		return false, err
	}
	c.status = i.newStatus(buttons)
	i.queue(c, agents)
	return true, err
}

func (i *Issue) newStatus(buttons []core.Button) core.PostID {
	status := &store.Post{Kind: store.StatusPost, Buttons: buttons, Revision: 1}
	i.Post(status)
	i.fresh = status.ID
	return status.ID
}

// merge folds a call into the agent's run that has yet to start, if there is one.
func (i *Issue) merge(agent string) bool {
	r := i.first(func(r *store.Run) bool { return r.Agent == agent && r.State != core.Running })
	if r != nil {
		r.Merged = true
		i.touch(r)
	}
	return r != nil
}

func (i *Issue) queue(c call, agents []string) {
	if c.hold != "" && len(agents) > 0 {
		i.explainHold(c.status, c.requester, c.hold, agents)
	}
	for _, agent := range agents {
		r := &store.Run{
			IssueID: i.ID, Workspace: i.Workspace, Agent: agent, State: core.Queued, QueuedAt: i.change.now(),
			StatusID: c.status, CommentID: c.comment, Requester: c.requester, Handoff: c.handoff, Hold: c.hold,
		}
		if c.hold != "" {
			r.State = core.Held
		} else if c.automatic {
			i.count(store.Total{Agent: agent, Handoffs: 1})
		}
		i.runs = append(i.runs, r)
		i.touch(r)
	}
}

func (i *Issue) count(t store.Total) {
	t.Workspace, t.Day = i.Workspace, i.change.Day()
	i.change.AddToTotal(t)
}

// handoffs sorts the calls of a result into those that go on and those that wait.
type handoffs struct {
	passed, held []string
	hold         store.Hold
}

// limitHandoffs applies the workspace's mode and limits to the calls in r's result.
func (i *Issue) limitHandoffs(r *store.Run, d *core.Decision) (handoffs, error) {
	var h handoffs
	if len(d.Calls) == 0 {
		return h, nil
	}
	if i.Config.Handoff == core.HandoffOff {
		for _, agent := range d.Calls {
			*d = route.Withhold(*d, agent, core.HandoffsOff)
		}
		return h, nil
	}
	chain, err := i.change.RequestHandoffs(i.ID, r.StatusID)
	if err != nil {
		return h, err
	}
	today, err := i.change.DayTotal(i.Workspace, i.change.Day())
	if err != nil {
		return h, err
	}
	for _, agent := range d.Calls {
		switch {
		case i.merge(agent):
			continue
		case i.Config.Handoff == core.HandoffAsk:
			h.hold = store.HoldAsk
		case today.Handoffs+len(h.passed) >= i.Config.MaxDailyHandoffs:
			h.hold = store.HoldDailyHandoffs
		case chain+len(h.passed) >= i.Config.MaxHandoffs:
			h.hold = store.HoldHandoffs
		default:
			h.passed = append(h.passed, agent)
			continue
		}
		h.held = append(h.held, agent)
		*d = route.Withhold(*d, agent, reasonFor(h.hold))
	}
	return h, nil
}

// overBudget returns the budget that keeps r from starting, if any.
func (i *Issue) overBudget(r *store.Run) (store.Hold, error) {
	w := i.Config
	switch {
	case r.Waived:
		return "", nil
	case w.IssueBudgetUSD > 0 && i.CostUSD >= w.IssueBudgetUSD:
		return store.HoldIssueBudget, nil
	case w.DailyBudgetUSD == 0:
		return "", nil
	}
	today, err := i.change.DayTotal(i.Workspace, i.change.Day())
	if err != nil || today.CostUSD < w.DailyBudgetUSD {
		return "", err
	}
	return store.HoldDailyBudget, nil
}

func reasonFor(h store.Hold) core.Reason {
	switch h {
	case store.HoldAsk:
		return core.NeedsOK
	case store.HoldLate:
		return core.TooOld
	default:
		return core.OverLimit
	}
}

// explainHold tells the thread why agents wait, once for each request and cause.
func (i *Issue) explainHold(status core.PostID, requester core.UserID, hold store.Hold, agents []string) {
	if hold != store.HoldAsk && i.first(func(r *store.Run) bool { return r.StatusID == status && r.Hold == hold }) != nil {
		return
	}
	w, now := i.Config, i.change.Now.In(i.change.Team.Zone)
	midnight := i.change.clock(time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location()))
	key := markdown.Code(string(hold))
	var why string
	switch hold {
	case store.HoldAsk:
		why = "hand-offs in this workspace need a person's go-ahead"
	case store.HoldHandoffs:
		why = fmt.Sprintf("this request has reached its limit of %d hand-offs (%s)", w.MaxHandoffs, key)
	case store.HoldDailyHandoffs:
		why = fmt.Sprintf("this workspace has reached its limit of %d hand-offs a day (%s), which resets at %s", w.MaxDailyHandoffs, key, midnight)
	case store.HoldIssueBudget:
		why = fmt.Sprintf("this issue has cost %s, and its budget is %s (%s)", Dollars(i.CostUSD), Dollars(w.IssueBudgetUSD), key)
	case store.HoldDailyBudget:
		why = fmt.Sprintf("this workspace has spent its daily budget of %s (%s), which resets at %s", Dollars(w.DailyBudgetUSD), key, midnight)
	case store.HoldLate:
		why = "this call was made more than a day ago, and may be out of date"
	}
	i.Post(&store.Post{
		Kind: store.NoticePost, Notify: requester, Buttons: []core.Button{i.continueAction(status).Button("Continue")},
		Body: fmt.Sprintf("Not starting %s yet: %s. Press Continue or write `@baton continue` to go on.", list(agents, "and"), why),
	})
}

func (i *Issue) continueAction(status core.PostID) Action {
	return Action{Verb: ContinueRequest, Issue: i.ID, Target: int64(status)}
}

// release lets the held runs that match go on, as a new request with a new allowance.
func (i *Issue) release(by core.Author, match func(*store.Run) bool) (whyNot string, err error) {
	status := core.PostID(0)
	for _, r := range i.runs {
		if r.State != core.Held || !match(r) {
			continue
		}
		if status == 0 {
			status = i.newStatus(nil)
		}
		if r.Hold == store.HoldIssueBudget || r.Hold == store.HoldDailyBudget {
			r.Waived = true
		} else if r.Handoff {
			i.count(store.Total{Agent: r.Agent, Handoffs: 1})
		}
		old := r.StatusID
		r.State, r.Hold, r.StatusID, r.Requester, i.Failed = core.Queued, "", status, by.ID, false
		i.touch(r)
		i.change.RevisePost(old)
		if err := i.retireContinue(old); err != nil {
			return "", err
		}
	}
	if status == 0 {
		return "Nothing is waiting to continue here.", nil
	}
	return "", nil
}

// drop ends the runs that match and are not running.
func (i *Issue) drop(match func(*store.Run) bool) error {
	for _, r := range i.runs {
		if r.State == core.Running || !match(r) {
			continue
		}
		i.end(r, core.Stopped)
		if r.Hold != "" {
			if err := i.retireContinue(r.StatusID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i *Issue) retireContinue(status core.PostID) error {
	if i.first(func(r *store.Run) bool { return r.State == core.Held && r.StatusID == status }) != nil {
		return nil
	}
	return i.change.RetireButton(i.ID, i.continueAction(status).String())
}
