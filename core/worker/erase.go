package worker

import (
	"context"
	"errors"
	"os"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/markdown"
	"baton/store"
)

// followRewording takes what people have edited away or deleted off this machine's disk, until ctx ends.
func (p *Pool) followRewording(ctx context.Context) {
	reworded := p.Desk.Store.Watch(store.IssueReworded)
	defer reworded.Close()
	lane.Run(ctx, reworded, nil, func(ctx context.Context, id int64, _ <-chan struct{}) {
		i, err := p.Desk.Store.Issue(core.IssueID(id))
		if team := p.Desk.Team(); err == nil && team.Workspace(i.Workspace) != nil {
			err = p.erase(ctx, team.Workspace(i.Workspace), i)
		}
		p.complain(ctx, core.IssueID(id), err)
		for n := 0; !p.Desk.Store.EmptyLog() && lane.Sleep(ctx, lane.Backoff(n, nil)); {
			n++
		}
	})
}

// erase deletes the files of deleted comments, and has the transcript and the branch follow the thread.
func (p *Pool) erase(ctx context.Context, w *core.Workspace, i *store.Issue) error {
	withdrawn, err := p.Desk.Store.WithdrawnAttachments(i.ID)
	for _, id := range withdrawn {
		dir := p.Data.Attachment(w.Name, i.Number, id, "")
		err = errors.Join(err, p.Data.RemoveShared(dir), p.Desk.Store.DeleteCopies(dir))
	}
	j := &job{pool: p, issue: *i, workspace: w, zone: p.Desk.Team().Zone}
	if was, missing := os.Lstat(j.transcript()); missing == nil {
		path, _, rewriting := j.writeTranscript()
		err = errors.Join(err, rewriting)
		_ = os.Chtimes(path, time.Time{}, was.ModTime()) // or it would never expire
	}
	branch, renaming := p.Workspaces.Retitle(ctx, w, i.Ref())
	if branch != "" { // a reply has named it
		renaming = p.Desk.On(i.ID, func(i *issue.Issue) error {
			i.Remark("The message that the branch was named after was edited or deleted, so the branch is now " + markdown.Code(branch) + ".")
			return nil
		})
	}
	return errors.Join(err, renaming)
}

func (p *Pool) complain(ctx context.Context, id core.IssueID, err error) {
	if err != nil && ctx.Err() == nil {
		p.Log.Error("could not erase all of an edited or deleted message", "issue_id", id, "error", err)
	}
}
