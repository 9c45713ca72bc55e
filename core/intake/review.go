package intake

import (
	"cmp"
	"context"
	"slices"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// A review brings stored comments into line with the platform, which replays no
// edit or deletion and has no list of them. It goes by what is stored, not by a
// bookmark, so one that is cut short leaves its rest to the next.

// Reads beyond a burst are spaced out, since runs and posts wait for reads under
// the same limits. The lowest of those is Slack's, of 50 a minute.
const (
	reviewBurst = 10
	reviewEvery = 3 * time.Second
)

// pacer holds when the burst is whole again. Reviews share it, one after another.
type pacer struct{ rested time.Time }

func (p *pacer) wait(ctx context.Context) error {
	owed := max(time.Until(p.rested), 0) + reviewEvery
	p.rested = time.Now().Add(owed)
	lane.Sleep(ctx, owed-reviewBurst*reviewEvery)
	return ctx.Err()
}

// review rereads the threads that were worked on since a time, the latest first.
func (in *Intake) review(ctx context.Context, chat core.Chat, since time.Time, pace *pacer) {
	log := in.log.With("platform", chat.Platform())
	var left []*core.Rereading
	lane.Persist(ctx, log, "listing comments to reread", func() (err error) {
		left, err = in.rereadings(chat.Platform(), since)
		return err
	})
	lane.Persist(ctx, log, "looking for edits and deletions", func() (failure error) {
		left = slices.DeleteFunc(left, func(r *core.Rereading) bool {
			r.Pace = func() error { return pace.wait(ctx) }
			err := in.reread(ctx, chat, r)
			if lane.OutcomeOf(err) == core.Refused {
				log.Warn("cannot look for edits and deletions", "channel", r.Thread.Channel.ID, "thread", r.Thread.ID, "error", err)
				return true
			}
			failure = cmp.Or(failure, err)
			return err == nil
		})
		return failure
	})
}

func (in *Intake) rereadings(p core.Platform, since time.Time) (all []*core.Rereading, err error) {
	var workspaces []string
	for _, w := range in.desk.Team().Workspaces {
		workspaces = append(workspaces, w.Name)
	}
	comments, err := in.desk.Store.ChatComments(workspaces, p, store.At(since))
	stored := map[core.ChannelID]map[core.MessageID]core.Stored{}
	for n, c := range comments {
		if stored[c.Channel] == nil {
			stored[c.Channel] = map[core.MessageID]core.Stored{}
		}
		stored[c.Channel][c.Message] = core.Stored{Author: c.AuthorID, EditedAt: c.EditedAt.Time()}
		if n == 0 || comments[n-1].Place != c.Place {
			all = append(all, &core.Rereading{Thread: c.Where(), Stored: stored[c.Channel]})
		}
		last := all[len(all)-1]
		last.IDs = append(last.IDs, c.Message)
	}
	return all, err
}

// reread settles what it can of a thread, and takes that out of r.Stored.
func (in *Intake) reread(ctx context.Context, chat core.Chat, r *core.Rereading) error {
	r.IDs = slices.DeleteFunc(r.IDs, func(id core.MessageID) bool { _, open := r.Stored[id]; return !open })
	if len(r.IDs) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	changes, failure := chat.Reread(ctx, *r)
	// Deletions go first, so that an edit's call does not read them.
	for _, id := range changes.Deleted {
		if err := in.Delete(ctx, r.Thread.Channel, id); err != nil {
			return err
		}
	}
	err := in.takeEdits(changes.Edited)
	if err == nil {
		for _, id := range slices.Concat(changes.Present, changes.Deleted) {
			delete(r.Stored, id)
		}
	}
	return cmp.Or(err, failure)
}

// takeEdits stores them together, so that a call among them reads all the others.
func (in *Intake) takeEdits(edited []core.Message) error {
	if len(edited) == 0 {
		return nil
	}
	slices.SortFunc(edited, func(a, b core.Message) int { return a.EditedAt.Compare(b.EditedAt) })
	return in.desk.Do(func(c *issue.Change) error {
		for _, m := range edited {
			if err := in.take(c, m); err != nil {
				return err
			}
		}
		return nil
	})
}
