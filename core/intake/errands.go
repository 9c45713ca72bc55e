package intake

import (
	"context"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/markdown"
	"baton/store"
)

// An errand is what a message needs that is too slow for its transaction: the
// thread's earlier messages, its attachments, the answer to `why` or `diff`.
// The issue records that it is due, so a crash does not lose it, and the
// issue's runs wait for it.

// fetchPatience is how long a run waits for a platform that fails to give history or a file.
const fetchPatience = 2 * time.Minute

func (in *Intake) runErrands(ctx context.Context, do func(context.Context, core.IssueID) error) {
	watcher := in.desk.Store.Watch(store.ErrandsDue)
	defer watcher.Close()
	var backlog []int64
	lane.Persist(ctx, in.log, "listing errands", func() (err error) {
		backlog, err = in.desk.Store.IssuesWithErrands()
		return err
	})
	lane.Run(ctx, watcher, backlog, func(ctx context.Context, id int64, _ <-chan struct{}) {
		lane.Persist(ctx, in.log, "an issue's errands", func() error { return do(ctx, core.IssueID(id)) })
	})
}

func (in *Intake) doErrands(ctx context.Context, id core.IssueID) error {
	row, err := in.desk.Store.Issue(id)
	switch {
	case err != nil || !row.Errands:
		return err
	case row.NeedsHistory:
		err = in.fetchHistory(ctx, row)
	case row.NeedsDrafts:
		err = in.writeDrafts(ctx, row)
	default:
		err = in.fetchFiles(ctx, row)
	}
	if err != nil {
		return err
	}
	return in.doErrands(ctx, id)
}

// fetch calls try until it succeeds, is refused, or has used up fetchPatience.
func fetch(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(fetchPatience)
	for n := 0; ; n++ {
		err := try()
		if err == nil || lane.OutcomeOf(err) == core.Refused || time.Now().After(deadline) || !lane.Sleep(ctx, lane.Backoff(n, err)) {
			return err
		}
	}
}

func (in *Intake) fetchHistory(ctx context.Context, row *store.Issue) error {
	var history []core.Message
	var failure error
	if chat := in.chats[row.Platform]; chat != nil {
		failure = fetch(ctx, func() (err error) {
			history, err = chat.History(ctx, row.Where())
			return err
		})
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return in.desk.On(row.ID, func(i *issue.Issue) error {
		i.NeedsHistory = false
		if failure != nil {
			i.Say("The earlier messages of this thread could not be read, so the agents will not see them: " + markdown.Escape(failure.Error()))
		}
		if i.Config == nil {
			return nil
		}
		return in.recordHistory(i, history)
	})
}

// recordHistory stores the messages that the issue lacks, as context.
func (in *Intake) recordHistory(i *issue.Issue, history []core.Message) error {
	for _, m := range history {
		known, err := i.Tx().CommentFrom(sourceOf(m))
		if err != nil {
			return err
		}
		if known == nil {
			m.Text = in.storable(m.Text)
			i.Record(commentOf(m, issue.KindOf(i.Config, i.Platform, m.Author)), m.Files...)
		}
	}
	return nil
}
