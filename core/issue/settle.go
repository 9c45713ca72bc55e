package issue

import (
	"slices"

	"baton/core"
	"baton/store"
)

// Unfinished returns the issue's held, queued or running run with that id, or nil.
func (i *Issue) Unfinished(id core.RunID) *store.Run {
	return i.first(func(r *store.Run) bool { return r.ID == id })
}

func (i *Issue) first(match func(*store.Run) bool) *store.Run {
	if at := slices.IndexFunc(i.runs, match); at >= 0 {
		return i.runs[at]
	}
	return nil
}

func (i *Issue) firstIn(state core.RunState) *store.Run {
	return i.first(func(r *store.Run) bool { return r.State == state })
}

// touch notes that r has changed.
func (i *Issue) touch(r *store.Run) {
	if !slices.Contains(i.touched, r) {
		i.touched = append(i.touched, r)
	}
}

func (i *Issue) end(r *store.Run, state core.RunState) {
	r.State, r.EndedAt, r.Ready, r.Step = state, i.change.now(), false, ""
	i.runs = slices.DeleteFunc(slices.Clone(i.runs), func(other *store.Run) bool { return other == r })
	i.touch(r)
}

// flush works out which run is next, and writes the runs that changed.
func (i *Issue) flush() {
	next := i.firstIn(core.Queued)
	i.Errands = i.NeedsHistory || i.NeedsDrafts || i.NeedsFiles && next != nil
	if i.Errands || i.firstIn(core.Running) != nil {
		next = nil
	}
	for _, r := range i.runs {
		if r.Ready != (r == next) {
			r.Ready = r == next
			i.touch(r)
			i.change.claimable = i.change.claimable || r.Ready
			if r.Ready && r.NotBefore > i.change.now() {
				i.change.Notify(store.QueueChanged, 0)
			}
		}
	}

	revised := []core.PostID{i.fresh}
	for _, r := range i.touched {
		if r.ID == 0 {
			i.change.AddRun(r)
		} else {
			i.change.SaveRun(i.stored[r.ID], r)
		}
		i.stored[r.ID] = *r
		if !slices.Contains(revised, r.StatusID) {
			revised = append(revised, r.StatusID)
			i.change.RevisePost(r.StatusID)
		}
	}
	i.touched = nil
}

// save works out whose turn it is, and writes the issue.
func (i *Issue) save() {
	i.Status = i.status()
	if *i.Issue == i.saved {
		i.change.Notify(store.IssueChanged, int64(i.ID))
		return
	}
	i.ActiveAt = i.change.now()
	i.change.SaveIssue(i.saved, i.Issue)
	if i.Errands {
		i.change.Notify(store.ErrandsDue, int64(i.ID))
	}
	if i.ScheduleID != 0 && (i.Status != i.saved.Status || i.Failed != i.saved.Failed) {
		i.change.Notify(store.SchedulesChanged, int64(i.ScheduleID))
	}
}

func (i *Issue) status() core.IssueStatus {
	running := i.firstIn(core.Running)
	switch {
	case i.Status == core.Done:
		if running == nil {
			i.change.Notify(store.IssueDone, int64(i.ID))
		}
		return core.Done
	case running != nil && running.Asking > 0:
		return core.Waiting
	case running != nil || i.firstIn(core.Queued) != nil:
		return core.Working
	case i.Failed || i.firstIn(core.Held) != nil:
		return core.Waiting
	default:
		return core.Open
	}
}
