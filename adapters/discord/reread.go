package discord

import (
	"cmp"
	"context"
	"slices"

	"baton/core"
)

type rereader struct {
	*decoder
	core.Rereading
	parent  channel
	seen    map[core.MessageID]bool
	changes core.Revisions
}

// Reread implements core.Chat. A message counts as deleted only when Discord,
// asked for it by its id in the channel where it was, answers Unknown Message.
func (c *Chat) Reread(ctx context.Context, q core.Rereading) (core.Revisions, error) {
	d, err := c.newDecoder(ctx, c.api.patiently())
	if err != nil {
		return core.Revisions{}, err
	}
	r := &rereader{decoder: d, Rereading: q, seen: map[core.MessageID]bool{}}
	if r.parent, err = c.parentOf(ctx, d.api, q.Thread); err != nil {
		return core.Revisions{}, err
	}
	thread, inside := r.parent, q.IDs
	if !r.parent.isDirect() {
		thread = threadIn(r.parent, string(q.Thread.ID))
	}
	// Only in a forum is the opening message within its thread.
	if at := slices.Index(q.IDs, core.MessageID(thread.ID)); at >= 0 && !r.parent.isForum() {
		err = r.settle(ctx, r.parent, q.IDs[at:at+1])
		inside = slices.Concat(q.IDs[:at], q.IDs[at+1:])
	}
	err = cmp.Or(err, r.settle(ctx, thread, inside))
	return r.changes, err
}

// settle reads backwards, and only the pages that hold one of the messages.
func (r *rereader) settle(ctx context.Context, ch channel, ids []core.MessageID) error {
	reached := "" // the oldest id on the last page
	for _, id := range slices.Backward(ids) {
		if !r.seen[id] && (reached == "" || compareIDs(string(id), reached) < 0) {
			var err error
			if reached, err = r.readThrough(ctx, ch, id); err != nil {
				return err
			}
		}
		if !r.seen[id] {
			if err := r.askFor(ctx, ch, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rereader) readThrough(ctx context.Context, ch channel, id core.MessageID) (oldest string, err error) {
	if err := r.Pace(); err != nil {
		return "", err
	}
	page, err := r.api.page(ctx, ch.ID, through(string(id)))
	switch {
	case err != nil:
		return "", err
	case len(page) == 0:
		return "0", r.chat.requireHistory(ctx, r.self, r.parent)
	}
	return page[0].ID, r.note(ctx, ch, page)
}

func (r *rereader) askFor(ctx context.Context, ch channel, id core.MessageID) error {
	if err := r.Pace(); err != nil {
		return err
	}
	var m message
	switch err := r.api.get(ctx, pathf("/channels/%s/messages/%s", ch.ID, string(id)), &m); {
	case hasCode(err, codeUnknownMessage):
		r.changes.Deleted = append(r.changes.Deleted, id)
		return nil
	case err != nil:
		return err
	}
	return r.note(ctx, ch, []message{m})
}

func (r *rereader) note(ctx context.Context, ch channel, page []message) error {
	for _, m := range page {
		id := core.MessageID(m.ID)
		stored, ok := r.Stored[id]
		if !ok || r.seen[id] {
			continue
		}
		if stored.Outdated(m.EditedAt) {
			err := r.each(ctx, ch, []message{m}, func(edited core.Message) error {
				r.changes.Edited = append(r.changes.Edited, edited)
				return nil
			})
			if err != nil {
				return err
			}
		}
		r.seen[id], r.changes.Present = true, append(r.changes.Present, id)
	}
	return nil
}
