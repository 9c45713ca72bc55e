package slack

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"baton/core"
)

const (
	// lookBack is how far before a gap a thread may have begun and still be
	// noticed. No call lists recent replies; only their roots tell of them.
	lookBack = 30 * 24 * time.Hour
	pageSize = "999"
	keepHead = 100 // messages at each end of a very long thread
	keepTail = 900
)

// listing names messages to read: a thread's, or without one a channel's own.
type listing struct {
	channel core.ChannelID
	thread  stamp
	from    time.Time
	until   stamp        // if set, only the page that ends with it is read
	whole   bool         // fail if Slack cuts it short
	keys    bool         // with their metadata
	patient bool         // wait out rate limits
	pace    func() error // if set, called before each page
}

type page struct {
	slack.SlackResponse
	Messages []message `json:"messages"`
	HasMore  bool      `json:"has_more"`
}

var errCut = errors.New("a page of Slack's says that there is more, but not where")

// list visits messages in Slack's order. A thread's root may come on every page.
func (c *Chat) list(ctx context.Context, l listing, visit func(message) error) error {
	method := "conversations.history"
	form := url.Values{"token": {c.opts.BotToken}, "channel": {string(l.channel)}, "limit": {pageSize}}
	if l.thread != "" {
		method = "conversations.replies"
		form.Set("ts", string(l.thread))
	}
	if l.from.Unix() > 0 {
		form.Set("oldest", string(stampOf(l.from)))
		form.Set("inclusive", "true")
	}
	if l.until != "" {
		form.Set("latest", string(l.until))
		form.Set("inclusive", "true")
	}
	if l.keys {
		form.Set("include_all_metadata", "true")
	}
	for {
		if l.pace != nil {
			if err := l.pace(); err != nil {
				return err
			}
		}
		var p page
		read := func() (err error) {
			p, err = c.page(ctx, method, form)
			return explain(err)
		}
		var err error
		if l.patient {
			err = patiently(ctx, read)
		} else {
			err = read()
		}
		if err != nil {
			return err
		}
		for _, m := range p.Messages {
			if err := visit(m); err != nil {
				return err
			}
		}
		switch last := p.ResponseMetadata.Cursor == ""; {
		case last && p.HasMore && l.whole:
			return refused(errCut)
		case last || l.until != "":
			return nil
		}
		form.Set("cursor", p.ResponseMetadata.Cursor)
	}
}

func (c *Chat) page(ctx context.Context, method string, form url.Values) (p page, err error) {
	body, err := c.fetch(ctx, c.opts.APIURL+method, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
	if err != nil {
		return p, err
	}
	if err := unmarshal(body, &p); err != nil {
		return p, err
	}
	if !p.Ok && p.Error == "" {
		return p, errEmptyAnswer
	}
	return p, p.Err()
}

// History implements core.Chat.
func (c *Chat) History(ctx context.Context, t core.Thread) ([]core.Message, error) {
	self, err := c.identity(ctx)
	if err != nil || t.ID == "" {
		return nil, err
	}
	var found []message
	err = c.list(ctx, listing{channel: t.Channel.ID, thread: stamp(t.ID), patient: true}, func(m message) error {
		if len(found) > 0 && m.TS == found[0].TS || !isInput(self, m) {
			return nil
		}
		if len(found) == keepHead+keepTail {
			found = slices.Delete(found, keepHead, keepHead+1)
		}
		found = append(found, m)
		return nil
	})
	if err != nil && codeOf(err) != "thread_not_found" {
		return nil, err
	}
	messages := make([]core.Message, len(found))
	for i, m := range found {
		if messages[i], err = c.decode(ctx, t.Channel, t.Direct, m); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// conversation is a channel or a direct conversation to catch up on.
type conversation struct {
	id      core.ChannelID
	direct  bool
	whole   bool    // read all of it, not only threads
	threads []stamp // recently worked on
}

// Missed implements core.Chat.
func (c *Chat) Missed(ctx context.Context, gap core.Gap, receive func(core.Message) error) error {
	var self *slack.AuthTestResponse
	if err := patiently(ctx, func() (err error) { self, err = c.identity(ctx); return err }); err != nil {
		return err
	}
	// One conversation's failure must not keep the others' calls waiting.
	directs, failures := c.directs(ctx)
	for _, conv := range conversations(gap, directs) {
		missed, err := c.missedIn(ctx, conv, gap.Since)
		if lasting(err) {
			c.log.Warn("cannot catch up on a Slack channel", "channel", conv.id, "err", err)
		} else if err != nil {
			failures = errors.Join(failures, err)
		}
		for _, m := range missed {
			if !isInput(self, m) {
				continue
			}
			decoded, err := c.decode(ctx, channel(string(conv.id)), conv.direct, m)
			if err == nil {
				err = receive(decoded)
			}
			if err != nil {
				return err
			}
		}
	}
	return failures
}

func conversations(gap core.Gap, directs []core.ChannelID) []*conversation {
	var all []*conversation
	byID := map[core.ChannelID]*conversation{}
	get := func(id core.ChannelID) *conversation {
		if byID[id] == nil {
			byID[id] = &conversation{id: id}
			all = append(all, byID[id])
		}
		return byID[id]
	}
	for _, id := range slices.Concat(gap.Channels, directs) {
		get(id).whole = true
	}
	for _, id := range directs {
		get(id).direct = true
	}
	for _, t := range gap.Threads {
		if t.ID != "" {
			conv := get(t.Channel.ID)
			conv.threads = append(conv.threads, stamp(t.ID))
			conv.direct = conv.direct || t.Direct
		}
	}
	return all
}

func (c *Chat) directs(ctx context.Context) ([]core.ChannelID, error) {
	var ids []core.ChannelID
	params := slack.GetConversationsForUserParameters{Types: []string{"im"}, Limit: 999}
	for {
		var found []slack.Channel
		var next string
		err := patiently(ctx, func() (err error) {
			found, next, err = c.api.GetConversationsForUserContext(ctx, &params)
			if err == nil && found == nil {
				err = errEmptyAnswer
			}
			return c.unlessLasting("users.conversations", err)
		})
		for _, im := range found {
			ids = append(ids, core.ChannelID(im.ID))
		}
		if params.Cursor = next; err != nil || next == "" {
			return ids, err
		}
	}
}

// missedIn returns a conversation's messages since a time, oldest first. It
// asks only for the threads that have news, or that are too old to tell.
func (c *Chat) missedIn(ctx context.Context, conv *conversation, since time.Time) ([]message, error) {
	var missed []message
	keep := func(m message) error {
		if m.TS.since(since) || m.Edited.TS.since(since) {
			missed = append(missed, m)
		}
		return nil
	}
	threads := conv.threads
	if conv.whole {
		horizon := since.Add(-lookBack)
		threads = slices.DeleteFunc(threads, func(root stamp) bool { return root.since(horizon) })
		err := c.list(ctx, listing{channel: conv.id, from: horizon, patient: true}, func(m message) error {
			if broadcast := m.thread() != m.TS; m.LatestReply.since(since) || broadcast && m.TS.since(since) {
				threads = append(threads, m.thread())
			}
			return keep(m)
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(threads)
	for _, root := range slices.Compact(threads) {
		err := c.list(ctx, listing{channel: conv.id, thread: root, from: since, patient: true}, keep)
		if err != nil && codeOf(err) != "thread_not_found" {
			return nil, err
		}
	}
	slices.SortFunc(missed, func(a, b message) int { return a.TS.time().Compare(b.TS.time()) })
	return slices.CompactFunc(missed, func(a, b message) bool { return a.TS == b.TS }), nil
}
