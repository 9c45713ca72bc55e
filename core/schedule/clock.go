package schedule

import (
	"context"
	"log/slog"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// configChanged stands among the ids of changed schedules for a reload.
const configChanged = 0

// Clock fires schedules.
type Clock struct {
	Desk  *issue.Desk
	Chats map[core.Platform]core.Chat
	Log   *slog.Logger
}

// Run fires schedules until ctx ends. Between due times it reads nothing.
func (c *Clock) Run(ctx context.Context) {
	upSince := time.Now()
	changes := c.Desk.Store.Watch(store.SchedulesChanged)
	defer changes.Close()

	for changed := []int64{configChanged}; ; changed = changes.Take() {
		var next time.Time
		lane.Persist(ctx, c.Log, "firing schedules", func() (err error) {
			for _, id := range changed {
				if err := c.review(id); err != nil {
					return err
				}
			}
			next, err = c.fireNext(ctx, upSince)
			return err
		})
		if !lane.SleepUntil(ctx, next, changes.C) {
			return
		}
	}
}

// fireNext fires the first schedule if it is due, and returns when to look again: zero for never.
func (c *Clock) fireNext(ctx context.Context, upSince time.Time) (time.Time, error) {
	s, err := c.Desk.Store.NextSchedule()
	if err != nil || s == nil {
		return time.Time{}, err
	}
	if s.DueAt > store.At(time.Now()) {
		return s.DueAt.Time(), nil
	}
	owner := c.standing(ctx, s)
	return s.DueAt.Time(), c.on(s.ID, func(change *issue.Change, s *store.Schedule) error {
		if s.DueAt == 0 || s.DueAt > store.At(change.Now) {
			return nil // someone changed it meanwhile
		}
		if s.Owner.ID == owner.ID {
			s.Owner = owner
		}
		return fire(change, s, upSince)
	})
}

// review settles a schedule's last firing, or, at a start or a reload, looks over them all.
func (c *Clock) review(id int64) error {
	if id != configChanged {
		return c.on(core.ScheduleID(id), settle)
	}
	working, err := c.Desk.Store.WorkingSchedules()
	if err != nil {
		return err
	}
	for _, id := range working {
		if err := c.review(id); err != nil {
			return err
		}
	}
	active, err := c.Desk.Store.ActiveSchedules()
	if err != nil {
		return err
	}
	for _, s := range active {
		if misfit(c.Desk.Team(), s) == "" {
			continue
		}
		if err := c.on(s.ID, c.suspendMisfit); err != nil {
			return err
		}
	}
	return nil
}

func (c *Clock) suspendMisfit(change *issue.Change, s *store.Schedule) error {
	if why := misfit(change.Team, s); why != "" && s.State == store.Active {
		c.Log.Warn("a schedule is paused", "workspace", s.Workspace, "schedule", s.Number, "cause", why)
		suspend(change, s, why)
	}
	return nil
}

// on runs do in a transaction, on the schedule as it is then.
func (c *Clock) on(id core.ScheduleID, do func(*issue.Change, *store.Schedule) error) error {
	return c.Desk.Do(func(change *issue.Change) error {
		s, err := change.Schedule(id)
		if err != nil || s == nil {
			return err
		}
		return do(change, s)
	})
}
