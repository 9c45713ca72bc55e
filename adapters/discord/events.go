package discord

import (
	"context"
	"encoding/json"
	"errors"

	"baton/core"
	"baton/core/lane"
)

const (
	queueLength = 4096
	// lookUpTries bounds how long one message's lookups hold up those behind it.
	lookUpTries = 4
)

// event is a dispatch from Discord or, with a cause, the end of a connection.
type event struct {
	kind  string
	data  json.RawMessage
	cause error
}

// eventQueue stands between the socket, which must never wait, and the inbox,
// which must hear of things in order.
type eventQueue struct {
	chat   *Chat
	inbox  core.Inbox
	events chan event
	lost   chan struct{} // holds one if an event was let go
}

func newEventQueue(c *Chat, inbox core.Inbox) *eventQueue {
	return &eventQueue{c, inbox, make(chan event, queueLength), make(chan struct{}, 1)}
}

// put waits for room.
func (q *eventQueue) put(ctx context.Context, e event) {
	select {
	case q.events <- e:
	case <-ctx.Done():
	}
}

// offer lets the event go if there is no room.
func (q *eventQueue) offer(e event) {
	select {
	case q.events <- e:
	default:
		select {
		case q.lost <- struct{}{}:
		default:
		}
	}
}

func (q *eventQueue) work(ctx context.Context) {
	connected := false
	for ctx.Err() == nil {
		var e event
		select {
		case <-ctx.Done():
			continue
		case <-q.lost:
			if connected { // or else the next connection says it
				q.inbox.Connected(core.Discord)
			}
			continue
		case e = <-q.events:
		}
		switch {
		case e.cause != nil:
			connected = false
			q.inbox.Disconnected(core.Discord, e.cause)
		case e.kind == "READY":
			connected = true
			q.inbox.Connected(core.Discord)
		default:
			if err := q.deliver(ctx, e); err != nil {
				q.chat.log.Warn("left an event for catching up", "type", e.kind, "error", err)
				q.inbox.Connected(core.Discord)
			}
		}
	}
	if connected && len(q.events)+len(q.lost) > 0 {
		q.inbox.Connected(core.Discord)
	}
}

// deliver tries again while Discord fails a lookup, to keep the order.
func (q *eventQueue) deliver(ctx context.Context, e event) error {
	for try := 1; ; try++ {
		err := q.deliverOnce(ctx, e)
		if _, fromDiscord := errors.AsType[*core.ChatError](err); !fromDiscord || outcomeOf(err) == core.Refused {
			return err
		}
		if try == lookUpTries || waitOf(err) > requestTimeout || !lane.Sleep(ctx, max(backoff(try-1), waitOf(err))) {
			return err
		}
	}
}

func (q *eventQueue) deliverOnce(ctx context.Context, e event) error {
	var m struct {
		message
		IDs []string `json:"ids"` // of a deletion in bulk
	}
	if err := json.Unmarshal(e.data, &m); err != nil {
		return err
	}
	if e.kind == "MESSAGE_UPDATE" && m.EditedAt.IsZero() {
		return nil // a link preview or a new thread, not an edit
	}
	d, err := q.chat.newDecoder(ctx, q.chat.api)
	if err != nil || q.chat.own(d.self, m.message) {
		return err
	}
	ch, err := q.chat.placeOf(ctx, m.GuildID, m.ChannelID)
	if err != nil {
		return err
	}
	switch e.kind {
	case "MESSAGE_CREATE", "MESSAGE_UPDATE":
		return d.each(ctx, ch, []message{m.message}, func(m core.Message) error { return q.inbox.Receive(ctx, m) })
	case "MESSAGE_DELETE":
		m.IDs = []string{m.ID}
	}
	for _, id := range m.IDs {
		if err := q.inbox.Delete(ctx, ch.home(), core.MessageID(id)); err != nil {
			return err
		}
	}
	return nil
}

// placeOf returns the channel in which an event happened.
func (c *Chat) placeOf(ctx context.Context, guildID, channelID string) (channel, error) {
	if guildID == "" {
		return directChannel(channelID), nil
	}
	return c.lookUpChannel(ctx, c.api, channelID)
}
