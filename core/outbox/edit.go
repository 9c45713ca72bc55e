package outbox

import (
	"context"
	"time"

	"baton/core"
	"baton/core/lane"
	"baton/core/markdown"
	"baton/store"
)

// editGap is the least time between a status message's edits. It folds a quick chain into one.
const editGap = time.Second

// keepCurrent edits a sent post until it shows its last revision. A status
// message stays outdated in the store for as long as its request is at work,
// so that it is taken up again after a restart.
func (o *Outbox) keepCurrent(ctx context.Context, id int64, nudged <-chan struct{}) {
	read := func() (*store.Post, error) { return o.Desk.Store.Post(core.PostID(id)) }
	shown := ""
	for lane.Sleep(ctx, editGap) {
		l := o.load(ctx, read)
		if l == nil || l.State != store.Sent || l.Revision <= l.ShownRevision {
			return
		}
		view := statusView{text: l.Body, buttons: l.Buttons}
		if l.Kind == store.StatusPost {
			var ok bool
			if view, ok = o.status(ctx, l); !ok {
				return
			}
		}
		var err error
		if view.text != shown || view.final() {
			err = o.edit(ctx, l, view)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			l.log.Warn("a message can no longer be edited", "cause", err)
		}
		if shown = view.text; err != nil || view.final() {
			lane.Persist(ctx, l.log, "recording an edit", func() error {
				return o.Desk.Store.Write(func(tx *store.Tx) error { tx.MarkShown(l.ID, l.Revision); return nil })
			})
			return
		}
		lane.SleepUntil(ctx, time.Now().Add(view.staleIn-editGap), nudged)
	}
}

// edit fails only for good, or when ctx ends. An edit can be repeated safely.
func (o *Outbox) edit(ctx context.Context, l *letter, view statusView) error {
	parts := l.chat.Split(markdown.Clean(view.text))
	p := core.Post{Key: l.key(l.PartsSent - 1), Thread: l.to, Text: parts[len(parts)-1], Buttons: view.buttons}
	for n := 0; ; n++ {
		err := o.editing.pass(ctx, l.to.Channel, func() error { return l.chat.Edit(ctx, l.Message, p) })
		if err == nil || lane.OutcomeOf(err) == core.Refused || !lane.Sleep(ctx, lane.Backoff(n, err)) {
			return err
		}
	}
}
