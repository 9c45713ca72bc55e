package discord

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"baton/core"
)

const (
	pageSize     = 100
	historyPages = 5 // of a longer thread, these and the first page are read
	// clockSkew is how far this machine's clock may run ahead of Discord's.
	clockSkew = 5 * time.Minute
)

// page reads up to pageSize messages, oldest first. The cursor is empty for
// the newest, or made by before or after.
func (a api) page(ctx context.Context, channelID, cursor string) ([]message, error) {
	var page []message
	err := a.get(ctx, pathf("/channels/%s/messages?limit=100", channelID)+cursor, &page)
	slices.SortFunc(page, byID)
	return page, err
}

func before(id string) string { return pathf("&before=%s", id) }
func after(id string) string  { return pathf("&after=%s", id) }
func byID(a, b message) int   { return compareIDs(a.ID, b.ID) }

// through is before, with that message too.
func through(id string) string {
	n, _ := strconv.ParseUint(id, 10, 64) // Discord made it
	return before(strconv.FormatUint(n+1, 10))
}

// History of a thread that nobody has made yet is its opening message.
func (c *Chat) History(ctx context.Context, t core.Thread) ([]core.Message, error) {
	d, err := c.newDecoder(ctx, c.api.patiently())
	if err != nil {
		return nil, err
	}
	parent, err := c.parentOf(ctx, d.api, t)
	if err != nil {
		return nil, err
	}
	var history []core.Message
	keep := func(m core.Message) error {
		history = append(history, m)
		return nil
	}

	thread := parent
	if !parent.isDirect() {
		thread = threadIn(parent, string(t.ID))
	}
	if !parent.isDirect() && !parent.isForum() {
		var opening message
		err := d.api.get(ctx, pathf("/channels/%s/messages/%s", parent.ID, thread.ID), &opening)
		if err == nil {
			err = d.each(ctx, parent, []message{opening}, keep)
		}
		if err != nil && !hasCode(err, codeUnknownMessage) {
			return nil, err
		}
	}
	messages, err := d.api.ends(ctx, thread.ID)
	if err != nil && !hasCode(err, codeUnknownChannel) {
		return nil, err
	}
	if err := d.each(ctx, thread, messages, keep); err != nil {
		return nil, err
	}
	return history, nil
}

func threadIn(parent channel, id string) channel {
	return channel{ID: id, Type: discordgo.ChannelTypeGuildPublicThread, GuildID: parent.GuildID, ParentID: parent.ID}
}

// ends reads the newest messages of a thread, and its first.
func (a api) ends(ctx context.Context, threadID string) ([]message, error) {
	var all []message
	cursor := ""
	for range historyPages {
		page, err := a.page(ctx, threadID, cursor)
		if all = append(page, all...); err != nil || len(page) < pageSize {
			return all, err
		}
		cursor = before(page[0].ID)
	}
	first, err := a.page(ctx, threadID, after("0"))
	first = slices.DeleteFunc(first, func(m message) bool { return byID(m, all[0]) >= 0 })
	return append(first, all...), err
}

// Find goes by the marker alone, so equal texts are told apart.
func (c *Chat) Find(ctx context.Context, p core.Post) (core.Receipt, bool, error) {
	self, err := c.identify(ctx, c.api)
	if err != nil {
		return core.Receipt{}, false, err
	}
	parent, err := c.parentOf(ctx, c.api, p.Thread)
	if err != nil {
		return core.Receipt{}, false, err
	}
	since := p.Since.Add(-clockSkew)
	places := []string{destination(p.Thread)}
	if parent.isForum() && p.Thread.ID == "" {
		if places, err = c.postsSince(ctx, parent, since); err != nil {
			return core.Receipt{}, false, err
		}
	}
	for _, place := range places {
		id, err := c.search(ctx, self, parent, place, markerOf(p.Key), since)
		if id != "" {
			return receipt(p.Thread, id), true, nil
		}
		if err != nil && !hasCode(err, codeUnknownChannel) { // a thread not made yet holds no post
			return core.Receipt{}, false, err
		}
	}
	return core.Receipt{}, false, nil
}

// postsSince lists a forum's new posts, newest first.
func (c *Chat) postsSince(ctx context.Context, forum channel, since time.Time) ([]string, error) {
	threads, err := c.api.threads(ctx, forum, since, activeThreads{})
	var ids []string
	for _, thread := range slices.Backward(threads) {
		if !timeOf(thread.ID).Before(since) {
			ids = append(ids, thread.ID)
		}
	}
	return ids, err
}

// search returns the id of baton's message with that marker, or "".
func (c *Chat) search(ctx context.Context, self identity, parent channel, place string, wanted marker, since time.Time) (string, error) {
	a, cursor := c.api, ""
	for {
		page, err := a.page(ctx, place, cursor)
		if err != nil {
			return "", err
		}
		for _, m := range page {
			switch {
			case !m.spoken() || !c.own(self, m):
			case wanted.ends(m.Content):
				return m.ID, nil
			case m.Content == "": // no post of baton's is empty: Discord hides it
				return "", &core.ChatError{Outcome: core.NotSent, After: time.Minute, Err: errIntent}
			}
		}
		if len(page) == 0 && cursor == "" {
			return "", c.requireHistory(ctx, self, parent)
		}
		if len(page) < pageSize || timeOf(page[0].ID).Before(since) {
			return "", nil
		}
		// Starting again at each rate limit might never reach the last page.
		a, cursor = a.patiently(), before(page[0].ID)
	}
}

// requireHistory tells an empty channel from one that Discord only shows as empty.
func (c *Chat) requireHistory(ctx context.Context, self identity, parent channel) error {
	if parent.isDirect() {
		return nil
	}
	granted, err := c.permissionsIn(ctx, c.api, self, parent.ID)
	if err == nil && granted&discordgo.PermissionReadMessageHistory == 0 {
		return refused(errNoHistory)
	}
	return err
}
