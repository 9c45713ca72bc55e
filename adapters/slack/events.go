package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/slack-go/slack/socketmode"

	"baton/core"
	"baton/core/lane"
)

const (
	queueSize     = 4096
	lookupTimeout = 10 * time.Second // the longest that one message holds up those behind it
)

type event struct {
	message
	Type        string  `json:"type"`
	Channel     string  `json:"channel"`
	ChannelType string  `json:"channel_type"`
	Message     message `json:"message"`
	Previous    message `json:"previous_message"`
	DeletedTS   stamp   `json:"deleted_ts"`
	OldChannel  string  `json:"old_channel_id"`
	NewChannel  string  `json:"new_channel_id"`
}

// delivery is an event on its way to the inbox. Lookups run side by side,
// while the queue keeps the order.
type delivery struct {
	sock     *socket
	envelope string
	deleted  bool
	ready    chan struct{} // closed once message and err are set
	message  core.Message
	err      error
}

// event starts on an event. An error ends the connection.
func (s *session) event(ctx context.Context, sock *socket, frame socketmode.Request) error {
	var payload struct {
		Event   event `json:"event"`
		Limited int64 `json:"minute_rate_limited"` // app_rate_limited, which has no inner event
	}
	_ = unmarshal(frame.Payload, &payload) // what cannot be read has no type, and is passed over
	e := payload.Event
	switch {
	case e.Type == "message" || e.Type == "app_mention":
		if m, deleted, ok := s.change(e); ok {
			s.enqueue(ctx, &delivery{sock: sock, envelope: frame.EnvelopeID, deleted: deleted}, e, m)
			return nil
		}
	case payload.Limited != 0:
		s.tasks.Go(func() { s.outlastLimit(ctx, time.Unix(payload.Limited, 0)) })
	case e.Type == "user_change":
		s.people.forget(changedUser(frame.Payload))
	case strings.HasPrefix(e.Type, "subteam_"):
		s.groups.forgetAll()
	case e.Type == "channel_id_changed":
		s.log.Error("a Slack channel has a new id; put it in place of the old one in the config", "old", e.OldChannel, "new", e.NewChannel)
	}
	sock.ack(frame.EnvelopeID, nil)
	if e.Type == "tokens_revoked" || e.Type == "app_uninstalled" {
		return errors.New("a token of the Slack app was revoked, so baton is checking its own")
	}
	return nil
}

// outlastLimit catches up once a minute is over in which Slack drops the app's events.
func (s *session) outlastLimit(ctx context.Context, minute time.Time) {
	if lane.Sleep(ctx, min(time.Until(minute.Add(time.Minute)), time.Minute)) {
		s.letGo(errors.New("the app is over Slack's limit of 30,000 events an hour"))
	}
}

func changedUser(payload json.RawMessage) string {
	var change struct {
		Event struct{ User struct{ ID string } }
	}
	_ = unmarshal(payload, &change)
	return change.Event.User.ID
}

// change returns the message that an event is about, if that concerns the inbox.
func (s *session) change(e event) (m message, deleted, ok bool) {
	self := s.self.Load()
	switch {
	case e.Channel == "":
		return m, false, false
	case e.Subtype == "message_deleted":
		return message{TS: e.DeletedTS}, true, !isOwn(self, e.Previous)
	case e.Subtype != "message_changed":
		return e.message, false, isInput(self, e.message)
	case e.Message.Subtype == "tombstone": // a root that was deleted but has replies
		return e.Message, true, !isOwn(self, e.Previous)
	}
	// An unfurl or a broadcast changes a message too, without its author's doing.
	m = e.Message
	reworded := e.Previous.TS != "" && m.Text != e.Previous.Text
	edited := reworded || m.Edited.TS != e.Previous.Edited.TS
	if edited {
		m.Edited.TS = cmp.Or(e.TS, m.Edited.TS) // finer than the edit's own time, which is in seconds
	}
	return m, false, edited && isInput(self, m)
}

func (s *session) enqueue(ctx context.Context, d *delivery, e event, m message) {
	d.ready = make(chan struct{})
	select {
	case s.queue <- d:
	default:
		s.letGo(errors.New("too many events are waiting"))
		return
	}
	if d.deleted {
		d.message = core.Message{Thread: core.Thread{Channel: channel(e.Channel)}, ID: core.MessageID(m.TS)}
		close(d.ready)
		return
	}
	s.tasks.Go(func() {
		defer close(d.ready)
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		d.message, d.err = s.decode(ctx, channel(e.Channel), e.ChannelType == "im", m)
	})
}

func (s *session) deliver(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case d := <-s.queue:
			if err := s.handOver(ctx, d); err == nil {
				d.sock.ack(d.envelope, nil)
			} else if ctx.Err() == nil {
				s.letGo(err)
			}
		}
	}
}

func (s *session) handOver(ctx context.Context, d *delivery) error {
	<-d.ready
	switch {
	case d.err != nil:
		return d.err
	case d.deleted:
		return s.inbox.Delete(ctx, d.message.Thread.Channel, d.message.ID)
	}
	return s.inbox.Receive(ctx, d.message)
}

// letGo leaves an event to Slack's retries and, as those run out, to catching up.
func (s *session) letGo(cause error) {
	s.log.Warn("a Slack event was not taken and will be read again", "err", cause)
	s.inbox.Connected(core.Slack)
}
