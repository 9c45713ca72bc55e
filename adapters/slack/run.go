package slack

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack/socketmode"

	"baton/core"
	"baton/core/lane"
)

const (
	firstBackoff = 100 * time.Millisecond // after a failure to connect; it doubles
	flapStep     = 10 * time.Millisecond  // added for each connection in a row that ends at once
	maxBackoff   = 30 * time.Second
	steadyAfter  = 5 * time.Second
)

// errRefresh is the routine end of a connection, every few hours.
var errRefresh = errors.New("the connection is due for renewal")

// session is one call of Run.
type session struct {
	*Chat
	inbox   core.Inbox
	tasks   sync.WaitGroup
	queue   chan *delivery
	crowded bool // the last greeting counted other connections too
}

// Run implements core.Chat.
func (c *Chat) Run(ctx context.Context, inbox core.Inbox) {
	s := &session{Chat: c, inbox: inbox, queue: make(chan *delivery, queueSize), crowded: true}
	defer c.http.CloseIdleConnections()
	defer s.tasks.Wait()
	s.tasks.Go(func() { s.deliver(ctx) })

	var backoff, flapping time.Duration
	for {
		began := time.Now()
		frames, err := s.connect(ctx)
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errRefresh) {
			inbox.Disconnected(core.Slack, err)
		}
		if frames > 1 || time.Since(began) > steadyAfter {
			flapping = 0
		}
		wait := flapping
		if frames == 0 {
			backoff = min(max(2*backoff, firstBackoff), maxBackoff)
			wait = backoff
		} else {
			backoff, flapping = 0, min(flapping+flapStep, maxBackoff)
		}
		if !lane.Sleep(ctx, max(wait, askedWait(err))) {
			return
		}
	}
}

// connect reads one connection to its end, and counts the greeting and the envelopes.
// Nothing on this path waits for a lookup or for the inbox's work.
func (s *session) connect(ctx context.Context) (frames int, err error) {
	sock, err := s.dial(ctx)
	if err != nil {
		return 0, err
	}
	open, hangUp := context.WithCancel(ctx)
	defer sock.conn.Close()
	defer hangUp()
	s.tasks.Go(func() { sock.keepAlive(open) })

	for {
		frame, err := sock.read()
		if err != nil {
			return frames, err
		}
		switch {
		case frame.Type == socketmode.RequestTypeDisconnect:
			if err := parting(frame.Reason); err != nil {
				return frames, err
			}
			continue
		case frame.Type == socketmode.RequestTypeHello:
			s.greet(ctx, frame.NumConnections)
		case frame.Type == socketmode.RequestTypeEventsAPI:
			if err := s.event(ctx, sock, frame); err != nil {
				return frames, err
			}
		case frame.Type == socketmode.RequestTypeSlashCommands:
			s.tasks.Go(func() { s.command(ctx, sock, frame) })
		case frame.Type == socketmode.RequestTypeInteractive:
			s.tasks.Go(func() { s.press(ctx, sock, frame) })
		case frame.EnvelopeID != "":
			sock.ack(frame.EnvelopeID, nil)
		default:
			s.log.Warn("Slack sent a frame that baton cannot read", "type", frame.Type)
			continue
		}
		frames++
	}
}

func (s *session) greet(ctx context.Context, connections int) {
	// Slack may still count baton's own last connection, but not twice in a row.
	if connections > 1 && s.crowded {
		s.log.Warn("another program is connected to this Slack app and takes some of its events; give each baton its own app, unless they share a database",
			"connections", connections)
	}
	s.crowded = connections > 1

	// The events that keep these fresh may have been missed.
	s.people.forgetAll()
	s.groups.forgetAll()
	s.inbox.Connected(core.Slack)
	s.tasks.Go(func() { _, _ = s.userGroups(ctx) }) // ready for the first message, which tries again if need be
}

// parting says why Slack ends a connection, or nil if events still follow.
func parting(reason string) error {
	cure := ""
	switch reason {
	case "warning":
		return nil
	case "refresh_requested":
		return errRefresh
	case "link_disabled":
		cure = "turn on Socket Mode in the app's settings at https://api.slack.com/apps"
	case "too_many_websockets":
		cure = "stop the other programs that use this app's SLACK_APP_TOKEN"
	default:
		return fmt.Errorf("the connection was closed by Slack (%s), so baton is reconnecting", reason)
	}
	return &core.ChatError{Outcome: core.NotSent, After: maxBackoff,
		Err: fmt.Errorf("the connection was closed by Slack (%s); %s", reason, cure)}
}
