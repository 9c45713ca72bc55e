// Package outbox posts what baton owes the chat, in order within a thread.
// A post whose outcome is unknown is looked for in the thread before it is
// sent again, so a crash neither loses nor repeats a reply. Each thread has a
// lane of its own, and edits have theirs, so nothing waits behind another's trouble.
package outbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// Outbox delivers posts and keeps them up to date.
type Outbox struct {
	Desk  *issue.Desk
	Chats map[core.Platform]core.Chat
	Data  core.DataDir
	Log   *slog.Logger

	posting, editing gates

	inDoubt  map[core.PostID]bool // may have been on their way when baton last stopped
	backlog  []int64
	outdated []int64
	queued   *store.Watcher
	revised  *store.Watcher
}

// Recover notes what the last baton left undone. It comes before Run, and
// before anything new is queued.
func (o *Outbox) Recover() error {
	db := o.Desk.Store
	o.posting.width, o.editing.width = postsAtOnce, editsAtOnce
	o.queued, o.revised = db.Watch(store.PostQueued), db.Watch(store.PostRevised)
	first, err := db.FirstPendingPosts()
	if err != nil {
		return err
	}
	// Each post is recorded before its lane's next is sent, so only the first
	// can be in doubt, and no commit is needed to say that one is under way.
	o.inDoubt = map[core.PostID]bool{}
	for _, p := range first {
		o.inDoubt[p.ID] = true
		o.backlog = append(o.backlog, p.Lane())
	}
	o.outdated, err = db.OutdatedPosts()
	return err
}

// Run delivers until ctx ends.
func (o *Outbox) Run(ctx context.Context) {
	defer o.queued.Close()
	defer o.revised.Close()
	var wg sync.WaitGroup
	wg.Go(func() { lane.Run(ctx, o.revised, o.outdated, o.keepCurrent) })
	lane.Run(ctx, o.queued, o.backlog, o.drain)
	wg.Wait()
}

// letter is a post with all that is needed to send it.
type letter struct {
	*store.Post
	issue *store.Issue // nil if it belongs to none
	chat  core.Chat    // nil while its platform is not configured
	to    core.Thread
	log   *slog.Logger
}

func (o *Outbox) address(p *store.Post) (*letter, error) {
	l := &letter{Post: p, to: p.Where(), log: o.Log.With("post", p.ID)}
	if p.IssueID != 0 {
		var err error
		if l.issue, err = o.Desk.Store.IssueAddress(p.IssueID); err != nil {
			return nil, err
		}
		l.to, l.log = l.issue.Where(), l.log.With("workspace", l.issue.Workspace, "issue", l.issue.Number)
	}
	l.chat = o.Chats[l.to.Channel.Platform]
	return l, nil
}

// load reads a post and addresses it. It returns nil if there is none, or no way to send it.
func (o *Outbox) load(ctx context.Context, read func() (*store.Post, error)) (l *letter) {
	loaded := lane.Persist(ctx, o.Log, "reading the outbox", func() error {
		p, err := read()
		if p != nil && err == nil {
			l, err = o.address(p)
		}
		return err
	})
	if !loaded || l == nil || l.chat == nil || ctx.Err() != nil {
		return nil
	}
	return l
}

// claimedWithin is how long another machine's worker needs to take a run. A status
// that was posted sooner would say "queued", and need an edit at once.
const claimedWithin = 30 * time.Millisecond

// drain sends a lane's pending posts, in order.
func (o *Outbox) drain(ctx context.Context, id int64, nudged <-chan struct{}) {
	next := func() (*store.Post, error) { return o.Desk.Store.NextPost(id) }
	for l := o.load(ctx, next); l != nil; l = o.load(ctx, next) {
		if l.Kind == store.StatusPost && o.Desk.Store.Shared() {
			lane.SleepUntil(ctx, time.Now().Add(claimedWithin), nudged)
		}
		o.deliver(ctx, l)
	}
}
