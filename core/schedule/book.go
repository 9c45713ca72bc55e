package schedule

import (
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/schedule/when"
	"baton/store"
)

// twinWithin is how long a repeat of "in 2h" counts as the same request.
const twinWithin = time.Minute

// Book is one workspace's schedules, in the hands of one person. Schedules are
// named by their numbers. Each method checks that the person may use the
// workspace, and each change is one transaction.
type Book struct {
	Desk      *issue.Desk
	Workspace string
	By        core.Origin // on the dashboard: core.Web, the workspace's name, and an Owner
}

// Preview reads a WHEN, and changes nothing.
func (b Book) Preview(text string) (Plan, error) {
	now := time.Now()
	rule, err := parseRule(text, b.Desk.Team().Zone, now)
	if err != nil {
		return Plan{}, err
	}
	return planOf(rule, rule.Next(now)), nil
}

// List returns a page of schedules by number, the finished ones last, and how many there are in all.
func (b Book) List(offset, limit int) (page []*Schedule, total int, err error) {
	if _, err := b.workspace(b.Desk.Team()); err != nil {
		return nil, 0, err
	}
	rows, total, err := b.Desk.Store.Schedules(b.Viewer(), offset, limit)
	if err != nil {
		return nil, 0, err
	}
	page, err = b.views(rows)
	return page, total, err
}

// Search returns the schedules whose number starts with the text, or whose agent or prompt holds it.
func (b Book) Search(text string, limit int) ([]*Schedule, error) {
	if _, err := b.workspace(b.Desk.Team()); err != nil {
		return nil, err
	}
	rows, err := b.Desk.Store.SchedulesMatching(b.Viewer(), text, limit)
	if err != nil {
		return nil, err
	}
	return b.views(rows)
}

// Get returns one schedule.
func (b Book) Get(number int) (*Schedule, error) {
	s, err := b.find(b.Desk.Store.Queries, b.Desk.Team(), number)
	if err != nil {
		return nil, err
	}
	return view(b.Desk.Store.Queries, s)
}

// History returns what came of a schedule's due times, newest first.
func (b Book) History(number int) ([]*store.Firing, error) {
	s, err := b.find(b.Desk.Store.Queries, b.Desk.Team(), number)
	if err != nil {
		return nil, err
	}
	return b.Desk.Store.Firings(s.ID, HistoryLength)
}

// Add makes a schedule, which needs a When, an Agent and a Prompt. If the very
// same one is there already, as after a double click, Add returns that.
func (b Book) Add(f Fields) (added *Schedule, err error) {
	err = b.Desk.Do(func(c *issue.Change) error {
		w, err := b.workspace(c.Team)
		if err != nil {
			return err
		}
		s := &store.Schedule{
			Workspace: w.Name, State: store.Active, AddedAt: store.At(c.Now),
			Platform: b.By.Channel.Platform, Channel: b.By.Channel.ID, Direct: b.By.Direct,
		}
		if err := b.apply(c, s, f.required()); err != nil {
			return err
		}
		twin, err := c.Twin(s, store.At(c.Now.Add(-twinWithin)))
		if twin != nil {
			s = twin
		} else if err == nil {
			if err = checkRoom(c, w.Name); err == nil {
				err = c.AddSchedule(s)
			}
		}
		if err == nil {
			added, err = view(c.Queries, s)
		}
		return err
	})
	return added, err
}

// Edit changes the fields that are given, and makes the editor the owner. A
// paused schedule stays paused; a finished one that gets a new time is active again.
func (b Book) Edit(number int, f Fields) (*Schedule, error) {
	if f == (Fields{}) {
		return nil, refuse(Invalid, "Nothing to change. Give a time, an agent, a prompt or an option.")
	}
	return b.change(number, func(c *issue.Change, s *store.Schedule) error {
		if s.State == store.Finished && f.When != nil {
			if err := checkRoom(c, s.Workspace); err != nil {
				return err
			}
			s.State = store.Active
		}
		return b.apply(c, s, f)
	})
}

// Pause stops a schedule from firing: until it is resumed, or, if until is not
// empty, until a time such as "tomorrow 9:00" or for a span such as "3d".
func (b Book) Pause(number int, until string) (*Schedule, error) {
	return b.change(number, func(c *issue.Change, s *store.Schedule) error {
		if s.State == store.Finished {
			return finished(s)
		}
		if until == "" {
			if s.State == store.Active {
				pause(s, markdown.Escape(b.By.Author.Name)+" paused it.")
			}
			return nil
		}
		rule, err := b.revive(c, s)
		if err != nil {
			return err
		}
		end, err := parseUntil(until, rule.Zone(), c.Now)
		if err != nil {
			return err
		}
		s.PausedUntil = store.At(end)
		s.DueAt = firstDue(s, rule, c.Now)
		return nil
	})
}

// Resume lets a schedule fire again, from its next time on. If its owner may
// no longer use the workspace, whoever resumes it becomes the owner.
func (b Book) Resume(number int) (*Schedule, error) {
	return b.change(number, func(c *issue.Change, s *store.Schedule) error {
		switch {
		case s.State == store.Finished:
			return finished(s)
		case s.State == store.Active && s.PausedUntil <= store.At(c.Now):
			return nil
		}
		rule, err := b.revive(c, s)
		if err != nil {
			return err
		}
		if s.DueAt = firstDue(s, rule, c.Now); s.DueAt == 0 {
			return refuse(Conflict, "Schedule %d's time has passed. Edit it to give it a new one, or run it now.", s.Number)
		}
		return nil
	})
}

// Run fires a schedule now, paused or not, and leaves its next time as it is.
// The result's Last names the issue.
func (b Book) Run(number int) (*Schedule, error) {
	return b.change(number, func(c *issue.Change, s *store.Schedule) error {
		rule, err := b.vouch(c, s)
		if err != nil {
			return err
		}
		if err := settle(c, s); err != nil {
			return err
		}
		busy, err := obstacle(c, s)
		if err != nil {
			return err
		}
		if busy.why != "" {
			return refuse(Conflict, "Schedule %d was not run: %s.", s.Number, busy.why)
		}
		return open(c, s, rule, &store.Firing{DueAt: store.At(c.Now), Manual: true, Note: "run by " + markdown.Line(b.Desk.Secrets.Safe(b.By.Author.Name), 80)})
	})
}

// Remove deletes a schedule and its history, and returns it as it was. Its issues stay.
func (b Book) Remove(number int) (was *Schedule, err error) {
	_, err = b.change(number, func(c *issue.Change, s *store.Schedule) (err error) {
		was, err = view(c.Queries, new(*s))
		s.State, s.DueAt, s.Prompt = store.Removed, 0, ""
		c.ForgetFirings(s.ID)
		return err
	})
	return was, err
}

// Viewer says which of the workspace's things the person is shown.
func (b Book) Viewer() store.Viewer {
	return store.Viewer{Workspace: b.Workspace, From: b.By.Channel, SeesAll: b.By.Author.Owner}
}

func (b Book) workspace(team *core.Team) (*core.Workspace, error) {
	w := team.Workspace(b.Workspace)
	switch {
	case w == nil:
		return nil, refuse(NotFound, "There is no workspace %s.", quote(b.Workspace))
	case !w.Allows(b.By.Channel.Platform, b.By.Author):
		return nil, refuse(NotAllowed, "Only this workspace's users can do that.")
	}
	return w, nil
}

func (b Book) find(q store.Queries, team *core.Team, number int) (*store.Schedule, error) {
	if _, err := b.workspace(team); err != nil {
		return nil, err
	}
	s, err := q.ScheduleNumbered(b.Viewer(), number)
	if s == nil && err == nil {
		err = refuse(NotFound, "There is no schedule %d in %s. The list of schedules has their numbers.", number, quote(b.Workspace))
	}
	return s, err
}

func (b Book) views(rows []*store.Schedule) (shown []*Schedule, err error) {
	shown = make([]*Schedule, len(rows))
	for n, s := range rows {
		if shown[n], err = view(b.Desk.Store.Queries, s); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

func (b Book) change(number int, change func(*issue.Change, *store.Schedule) error) (changed *Schedule, err error) {
	err = b.Desk.Do(func(c *issue.Change) error {
		s, err := b.find(c.Queries, c.Team, number)
		if err != nil {
			return err
		}
		if err := change(c, s); err != nil {
			return err
		}
		c.SaveSchedule(s)
		changed, err = view(c.Queries, s)
		return err
	})
	return changed, err
}

// own makes s the person's, unless it posts in someone else's direct messages, which must end when that person leaves.
func (b Book) own(s *store.Schedule) {
	if s.Direct && s.Place().Where().Channel != b.By.Channel {
		return
	}
	s.OwnerPlatform, s.Owner = b.By.Channel.Platform, b.By.Author
	s.Owner.Name = b.Desk.Secrets.Safe(s.Owner.Name)
}

// vouch checks that s could fire, with the person standing in for an owner who has left.
func (b Book) vouch(c *issue.Change, s *store.Schedule) (when.Rule, error) {
	if !c.Team.Workspace(s.Workspace).Allows(s.OwnerPlatform, s.Owner) {
		b.own(s)
	}
	rule, why := fitness(c.Team, s)
	if why != "" {
		return rule, refuse(Conflict, "Schedule %d cannot run. %s", s.Number, why)
	}
	return rule, nil
}

// revive ends any pause. The caller sets the due time.
func (b Book) revive(c *issue.Change, s *store.Schedule) (when.Rule, error) {
	s.State, s.PausedUntil, s.PausedBecause, s.Failures = store.Active, 0, "", 0
	return b.vouch(c, s)
}

func checkRoom(c *issue.Change, workspace string) error {
	live, err := c.LiveSchedules(workspace)
	if err == nil && live >= MaxSchedules {
		return refuse(Conflict, "This workspace has %d schedules, which is the limit. Remove one first.", MaxSchedules)
	}
	return err
}

func finished(s *store.Schedule) error {
	return refuse(Conflict, "Schedule %d was for one time, and that has come. Edit it to give it a new one.", s.Number)
}
