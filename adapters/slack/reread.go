package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"baton/core"
	"baton/core/lane"
)

const (
	shortestRetention = 23 * time.Hour // a day, less what clocks may differ by
	secondLook        = time.Second    // a new message can be slow to show
)

type rereader struct {
	core.Rereading
	chat *Chat
	self *slack.AuthTestResponse
	seen map[stamp]message // those that are stored, and are no tombstones
}

// Reread implements core.Chat. Nothing in a channel's history tells of an edited
// reply, so a thread with stored replies takes a read of its own.
func (c *Chat) Reread(ctx context.Context, q core.Rereading) (changes core.Revisions, err error) {
	r := rereader{Rereading: q, chat: c, seen: map[stamp]message{}}
	if r.self, err = c.identity(ctx); err != nil {
		return changes, err
	}
	changes.Deleted, err = r.deleted(ctx)
	if lasting(err) {
		err = refused(err)
	}
	for ts, m := range r.seen {
		id := core.MessageID(ts)
		if r.Stored[id].Outdated(m.Edited.TS.time()) && isInput(r.self, m) {
			edited, err := c.decode(ctx, r.Thread.Channel, r.Thread.Direct, m)
			if err != nil {
				return changes, err
			}
			changes.Edited = append(changes.Edited, edited)
		}
		changes.Present = append(changes.Present, id)
	}
	return changes, err
}

// deleted returns the messages that two whole reads of the thread lack, and that cannot have expired.
func (r rereader) deleted(ctx context.Context) (deleted []core.MessageID, err error) {
	root := stamp(r.Thread.ID)
	if len(r.IDs) == 1 && stamp(r.IDs[0]) == root { // one page of the channel settles many such threads
		if _, err := r.read(ctx, listing{until: root}); err != nil || len(r.missing()) == 0 {
			return nil, err
		}
	}
	thread := listing{thread: root, whole: true}
	first, err := r.read(ctx, thread)
	if err != nil || len(first) == 0 || len(r.missing()) == 0 {
		return nil, err
	}
	if !lane.Sleep(ctx, secondLook) {
		return nil, ctx.Err()
	}
	others, err := r.read(ctx, thread)
	if err != nil || len(others) == 0 {
		return nil, err
	}

	askedChannel := false
	for _, id := range r.missing() {
		kept, err := r.stillKept(ctx, id, others)
		if err == nil && !kept && !askedChannel {
			var earlier []message
			if earlier, err = r.read(ctx, listing{until: root}); err == nil {
				others, askedChannel = append(others, earlier...), true
				kept, err = r.stillKept(ctx, id, earlier)
			}
		}
		if err != nil {
			return deleted, err
		}
		if kept {
			deleted = append(deleted, id)
		}
	}
	return deleted, nil
}

// read returns a listing's messages without their content.
func (r rereader) read(ctx context.Context, l listing) (all []message, err error) {
	l.channel, l.patient, l.pace = r.Thread.Channel.ID, true, r.Pace
	err = r.chat.list(ctx, l, func(m message) error {
		if _, stored := r.Stored[core.MessageID(m.TS)]; stored && m.Subtype != "tombstone" {
			r.seen[m.TS] = m
		}
		all = append(all, message{Subtype: m.Subtype, TS: m.TS, LatestReply: m.LatestReply, User: m.User, BotID: m.BotID})
		return nil
	})
	return all, err
}

func (r rereader) missing() []core.MessageID {
	return slices.DeleteFunc(slices.Clone(r.IDs), func(id core.MessageID) bool { return r.seen[stamp(id)].TS != "" })
}

// stillKept reports whether Slack would show a message if nobody had deleted it.
// A plan's limit and a retention policy take the oldest first and say nothing, so
// the proof is an older message that shows. That must be from the same organisation,
// as each has its own policy in a shared channel, and owe nothing to later replies.
func (r rereader) stillKept(ctx context.Context, id core.MessageID, shown []message) (bool, error) {
	sent, by := stamp(id).time(), string(r.Stored[id].Author)
	if time.Since(sent) < shortestRetention {
		return true, nil
	}
	ours, err := r.isMember(ctx, by)
	for _, m := range shown {
		if err != nil || m.Subtype == "tombstone" || cmp.Or(m.LatestReply, m.TS).since(sent) {
			continue
		}
		alike := m.User != "" && m.User == by || ours && isOwn(r.self, m)
		if !alike && ours {
			alike, err = r.isMember(ctx, m.User)
		}
		if alike {
			return true, nil
		}
	}
	return false, err
}

func (r rereader) isMember(ctx context.Context, user string) (bool, error) {
	if user == "" {
		return false, nil
	}
	author, err := r.chat.Who(ctx, r.Thread.Channel.ID, core.UserID(user))
	return author.Member, err
}
