package discord

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"baton/core"
)

// Missed reads each channel before its threads, so that an opening message
// comes before the replies. Then come the direct conversations, and last the
// calls that were edited into older messages.
func (c *Chat) Missed(ctx context.Context, gap core.Gap, receive func(core.Message) error) error {
	d, err := c.newDecoder(ctx, c.api.patiently())
	if err != nil {
		return err
	}
	r := catchUp{decoder: d, since: gap.Since, receive: receive, active: activeThreads{}}
	// One conversation's failure must not keep the others' calls waiting.
	var failures []error
	for _, id := range gap.Channels {
		failures = append(failures, r.readChannel(ctx, string(id)))
	}
	failures = append(failures, r.readDirects(ctx, gap))
	for _, id := range gap.Channels {
		failures = append(failures, r.readEdits(ctx, string(id)))
	}
	return cmp.Or(failures...)
}

type catchUp struct {
	*decoder
	since   time.Time
	receive func(core.Message) error
	active  activeThreads
}

func (r catchUp) readChannel(ctx context.Context, id string) error {
	parent, err := r.chat.fetchChannel(ctx, r.api, id)
	if err != nil {
		return r.passOver(id, err)
	}
	if !parent.isForum() {
		if err := r.read(ctx, parent); err != nil {
			return err
		}
	}
	if parent.isDirect() {
		return nil
	}
	threads, err := r.api.threads(ctx, parent, r.since, r.active)
	if err := r.passOver(id, err); err != nil {
		return err
	}
	for _, thread := range threads {
		if !r.hasNews(thread) {
			continue
		}
		if err := r.read(ctx, thread); err != nil {
			return err
		}
	}
	return nil
}

// readEdits hands over the edits of a channel's last page before the gap, where
// a message may have become a call, and so have no issue by which to reread it.
func (r catchUp) readEdits(ctx context.Context, id string) error {
	ch, ok := r.chat.known.channel(id)
	if !ok || ch.isForum() {
		return nil
	}
	page, err := r.api.page(ctx, id, through(idBefore(r.since)))
	if err != nil {
		return r.passOver(id, err)
	}
	return r.each(ctx, ch, slices.DeleteFunc(page, func(m message) bool { return m.EditedAt.Before(r.since) }), r.receive)
}

func (r catchUp) hasNews(ch channel) bool { return compareIDs(ch.LastMessageID, idBefore(r.since)) > 0 }

func (r catchUp) read(ctx context.Context, ch channel) error {
	for last, first := idBefore(r.since), true; ; first = false {
		page, err := r.api.page(ctx, ch.ID, after(last))
		if err == nil && first && len(page) == 0 && !ch.isThread() && r.hasNews(ch) {
			err = r.chat.requireHistory(ctx, r.self, ch)
		}
		if err != nil {
			return r.passOver(ch.ID, err)
		}
		if err := r.each(ctx, ch, page, r.receive); err != nil || len(page) < pageSize {
			return err
		}
		last = page[len(page)-1].ID
	}
}

// passOver keeps one closed channel from holding up all the others.
func (r catchUp) passOver(id string, err error) error {
	if outcomeOf(err) != core.Refused {
		return err
	}
	r.chat.log.Warn("cannot catch up on a channel", "channel", id, "error", err)
	return nil
}

// activeThreads holds each guild's open threads, which come in one list.
type activeThreads map[string][]channel

type threadList struct {
	Threads []channel `json:"threads"`
	HasMore bool      `json:"has_more"`
}

// threads lists a channel's threads that were open at some time after since,
// oldest first. Beside an error it returns those that it has found.
func (a api) threads(ctx context.Context, parent channel, since time.Time, active activeThreads) ([]channel, error) {
	if _, ok := active[parent.GuildID]; !ok {
		var list threadList
		if err := a.get(ctx, pathf("/guilds/%s/threads/active", parent.GuildID), &list); err != nil {
			return nil, err
		}
		active[parent.GuildID] = list.Threads
	}
	all := slices.DeleteFunc(slices.Clone(active[parent.GuildID]), func(t channel) bool { return t.ParentID != parent.ID })

	public, err := a.archived(ctx, pathf("/channels/%s/threads/archived/public", parent.ID), func(first, last channel) string {
		at := last.Thread.ArchivedAt
		if at.Before(since) {
			return ""
		}
		// Overlap, to keep those archived in the same instant, unless that would repeat the page.
		if first.Thread.ArchivedAt.After(at) {
			at = at.Add(time.Microsecond)
		}
		return at.UTC().Format(time.RFC3339Nano)
	})
	all = append(all, public...)
	if err == nil && parent.Type == discordgo.ChannelTypeGuildText {
		var private []channel
		private, err = a.archived(ctx, pathf("/channels/%s/users/@me/threads/archived/private", parent.ID), func(_, last channel) string { return last.ID })
		all = append(all, private...)
	}
	slices.SortFunc(all, func(a, b channel) int { return compareIDs(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b channel) bool { return a.ID == b.ID }), err
}

// archived reads pages until next, given the ends of a page, returns no cursor.
func (a api) archived(ctx context.Context, path string, next func(first, last channel) string) ([]channel, error) {
	var all []channel
	for cursor := ""; ; {
		var list threadList
		err := a.get(ctx, path+"?limit=100"+cursor, &list)
		if all = append(all, list.Threads...); err != nil || !list.HasMore || len(list.Threads) == 0 {
			return all, err
		}
		from := next(list.Threads[0], all[len(all)-1])
		if from == "" {
			return all, nil
		}
		cursor = before(from)
	}
}
