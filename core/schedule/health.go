package schedule

import (
	"fmt"
	"slices"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/schedule/when"
	"baton/store"
)

// settle records how the schedule's last issue went, once it has come to rest.
// What people do in that thread afterwards is their own business.
func settle(c *issue.Change, s *store.Schedule) error {
	f, err := c.LastOpening(s.ID)
	if err != nil || f == nil || f.Outcome != store.FiringWorking {
		return err
	}
	if err := judge(c, f); err != nil || f.Outcome == store.FiringWorking {
		return err
	}
	c.SaveFiring(f)
	switch f.Outcome {
	case store.FiringFailed:
		s.Failures++
	case store.FiringSucceeded, store.FiringQuiet:
		s.Failures = 0
	default:
	}
	if s.Failures >= MostFailures && s.State == store.Active {
		suspend(c, s, fmt.Sprintf("It failed %d times in a row, last in #%d. Mend the cause, then resume it.", s.Failures, f.IssueNumber))
	}
	c.SaveSchedule(s)
	return nil
}

// judge gives f its outcome, if it has one by now.
func judge(c *issue.Change, f *store.Firing) error {
	runs, err := c.UnfinishedRuns(f.IssueID)
	if err != nil || slices.ContainsFunc(runs, func(r *store.Run) bool { return r.State != core.Held }) {
		return err
	}
	i, err := c.Issue(f.IssueID)
	if err != nil {
		return err
	}
	setback, err := c.LastSetback(i.ID)
	if err != nil {
		return err
	}
	refused, err := c.RefusedOpening(i.ID)
	switch {
	case refused != nil:
		f.Outcome, f.Note = store.FiringFailed, "its thread could not be opened: "+refused.Problem
	case i.Failed:
		f.Outcome = store.FiringFailed
	case len(runs) > 0:
		f.Outcome = store.FiringHeld
	case setback != nil:
		f.Outcome = store.FiringStopped
	case i.Quiet:
		f.Outcome = store.FiringQuiet
	default:
		f.Outcome = store.FiringSucceeded
	}
	return err
}

// misfit returns why the config keeps s from firing, with the cure, or "".
func misfit(team *core.Team, s *store.Schedule) string {
	w := team.Workspace(s.Workspace)
	switch {
	case w == nil:
		return "Its workspace left the config. Resume it once that is back."
	case !posts(w, s):
		return "Its channel left the workspace. Resume it once that is back."
	case w.Agent(s.Agent) == nil:
		return fmt.Sprintf("Its agent, %s, is no longer in the config. Edit it to name another, then resume it.", markdown.Escape(s.Agent))
	case !w.Allows(s.OwnerPlatform, s.Owner) && s.Direct:
		return fmt.Sprintf("It posts in the direct messages of %s, who is no longer among the workspace's users. Resume it once they are back, or give it a channel on the dashboard.", markdown.Escape(s.Owner.Name))
	case !w.Allows(s.OwnerPlatform, s.Owner):
		return fmt.Sprintf("Its owner, %s, is no longer among the workspace's users. Whoever resumes it becomes its owner.", markdown.Escape(s.Owner.Name))
	}
	return ""
}

// fitness returns the schedule's rule, or why it cannot fire.
func fitness(team *core.Team, s *store.Schedule) (when.Rule, string) {
	rule, err := when.Decode(s.Rule)
	if err != nil {
		return rule, "Its time cannot be read on this machine. Edit it to give the time again, then resume it."
	}
	return rule, misfit(team, s)
}

func pause(s *store.Schedule, why string) {
	s.State, s.DueAt, s.PausedUntil, s.PausedBecause = store.Paused, 0, 0, why
}

// suspend pauses a schedule of baton's own accord, and tells its owner.
func suspend(c *issue.Change, s *store.Schedule, why string) {
	pause(s, why)
	c.SaveSchedule(s)
	if w := c.Team.Workspace(s.Workspace); w == nil || !posts(w, s) {
		return // the channel may be someone else's by now
	}
	announce(c, s, &store.Post{
		Notify: ownerHere(s),
		Body:   fmt.Sprintf("Schedule %d is paused. %s To resume: `/baton schedule resume %[1]d`", s.Number, why),
	})
}

// announce posts in the schedule's channel, outside any issue. The dashboard
// has no such place, and shows the schedule's state and history instead.
func announce(c *issue.Change, s *store.Schedule, p *store.Post) {
	if s.Platform != core.Web {
		p.Kind, p.State, p.Place, p.QueuedAt = store.OpeningPost, store.Pending, s.Place(), store.At(c.Now)
		c.AddPost(p)
	}
}

// ownerHere returns the owner's id if it means them on the schedule's platform.
func ownerHere(s *store.Schedule) core.UserID {
	if s.OwnerPlatform != s.Platform {
		return ""
	}
	return s.Owner.ID
}
