package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"baton/core"
)

const (
	ackWithin    = 2 * time.Second // of Slack's three
	maxResponses = 5               // uses of one response_url
	replyTimeout = 5 * time.Minute
)

// interaction is a command or a press that awaits its reply.
type interaction struct {
	sock        *socket
	frame       socketmode.Request
	user        string
	channel     string
	thread      stamp
	responseURL string
	private     bool // the button was on a private reply
	responses   int
}

// response is a reply, as an acknowledgement or a response_url takes it.
type response struct {
	Text        string        `json:"text"`
	Blocks      []slack.Block `json:"blocks"`
	Type        string        `json:"response_type"`
	Replace     bool          `json:"replace_original"` // never omitted: a press replaces by default
	Thread      stamp         `json:"thread_ts,omitempty"`
	UnfurlLinks bool          `json:"unfurl_links"`
	UnfurlMedia bool          `json:"unfurl_media"`
}

func (s *session) command(ctx context.Context, sock *socket, frame socketmode.Request) {
	var p struct {
		Text        string `json:"text"`
		User        string `json:"user_id"`
		Channel     string `json:"channel_id"`
		ResponseURL string `json:"response_url"`
	}
	_ = unmarshal(frame.Payload, &p)
	in := &interaction{sock: sock, frame: frame, user: p.User, channel: p.Channel, responseURL: p.ResponseURL}
	s.answer(ctx, in, func(origin core.Origin) core.Reply {
		return s.inbox.Command(ctx, core.Command{Origin: origin, Line: s.decodeText(ctx, p.Text)})
	})
}

func (s *session) press(ctx context.Context, sock *socket, frame socketmode.Request) {
	var p struct {
		User, Channel struct{ ID string }
		Message       message
		ResponseURL   string `json:"response_url"`
		Actions       []struct{ Value string }
		Container     struct {
			Thread  stamp `json:"thread_ts"`
			Private bool  `json:"is_ephemeral"`
		}
	}
	_ = unmarshal(frame.Payload, &p)
	if len(p.Actions) == 0 {
		sock.ack(frame.EnvelopeID, nil)
		return
	}
	in := &interaction{sock: sock, frame: frame, user: p.User.ID, channel: p.Channel.ID, responseURL: p.ResponseURL,
		thread: cmp.Or(p.Container.Thread, p.Message.ThreadTS), private: p.Container.Private}
	s.answer(ctx, in, func(origin core.Origin) core.Reply {
		return s.inbox.Press(ctx, core.Press{Origin: origin, Action: p.Actions[0].Value})
	})
}

// answer acknowledges after the reply, so that Slack shows its spinner until
// then, but never later than Slack allows.
func (s *session) answer(ctx context.Context, in *interaction, ask func(core.Origin) core.Reply) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	late := time.AfterFunc(ackWithin, func() { in.sock.ack(in.frame.EnvelopeID, nil) })

	var reply core.Reply
	if origin, err := s.origin(ctx, in); err != nil {
		reply.Text = "baton did nothing, because it could not look you up (" + err.Error() + "). Please try again."
	} else {
		reply = ask(origin)
	}
	parts := s.parts(reply)

	// A public acknowledgement would also post the command as the person's message, and so call the agents it names.
	if len(parts) == 1 && !reply.Public && in.frame.Type == socketmode.RequestTypeSlashCommands && late.Stop() {
		// Slack does not promise Markdown blocks here, and would refuse them in silence.
		if in.sock.ack(in.frame.EnvelopeID, in.response(reply, parts[0], parts[0].sections())) {
			return
		}
		in.sock.ack(in.frame.EnvelopeID, nil)
	}
	for _, part := range parts {
		if err := s.respond(ctx, in, reply, part); err != nil {
			s.log.Error("cannot show the reply to a Slack command or button", "channel", in.channel, "err", err)
			break
		}
		reply.Replace = false
	}
	if late.Stop() {
		in.sock.ack(in.frame.EnvelopeID, nil)
	}
}

func (s *session) origin(ctx context.Context, in *interaction) (core.Origin, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	author, err := s.author(ctx, in.user, "", "")
	origin := core.Origin{Channel: channel(in.channel), Author: author}
	if strings.HasPrefix(in.channel, "D") {
		// /baton also works between two people, where baton cannot post.
		where, _ := s.place(ctx, in.channel)
		origin.Direct = !where.hidden
	}
	return origin, err
}

// parts splits a reply, with its buttons under the last part.
func (c *Chat) parts(reply core.Reply) []content {
	if strings.TrimSpace(reply.Text) == "" {
		return nil
	}
	var parts []content
	for _, text := range c.Split(reply.Text) {
		parts = append(parts, content{text: text})
	}
	if len(parts) > 0 {
		parts[len(parts)-1].rows = reply.Rows
	}
	return parts
}

func (in *interaction) response(reply core.Reply, part content, blocks []slack.Block) *response {
	r := &response{Text: part.fallback(), Blocks: blocks, Type: slack.ResponseTypeEphemeral, Thread: in.thread}
	if reply.Public {
		r.Type = slack.ResponseTypeInChannel
	}
	r.Replace = reply.Replace && in.private
	return r
}

// respond shows one part. It uses the response_url while that lasts, because
// it also works in channels that baton is not in.
func (c *Chat) respond(ctx context.Context, in *interaction, reply core.Reply, part content) error {
	blocks := part.markdown()
	return patiently(ctx, func() (err error) {
		options := slices.Concat(part.options(blocks), []slack.MsgOption{slack.MsgOptionTS(string(in.thread))})
		switch {
		case in.responseURL != "" && in.responses < maxResponses:
			in.responses++
			err = c.postResponse(ctx, in.responseURL, in.response(reply, part, blocks))
		case reply.Public:
			_, _, err = c.api.PostMessageContext(ctx, in.channel, options...)
		default:
			_, err = c.api.PostEphemeralContext(ctx, in.channel, in.user, options...)
		}
		if err = explain(err); err == nil || askedWait(err) > 0 {
			return err
		}
		// A response_url does not say what it minds, so the next try is plainer.
		blocks = part.sections()
		if misshapen(err) {
			return errMisshapen
		}
		return err
	})
}

func (c *Chat) postResponse(ctx context.Context, address string, r *response) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = c.fetch(ctx, address, "application/json", bytes.NewReader(body))
	return err
}

// fetch makes a request for which slack-go has no fitting call, and fails as slack-go would.
func (c *Chat) fetch(ctx context.Context, address, contentType string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	answer, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	switch answer.StatusCode {
	case http.StatusOK:
		return io.ReadAll(answer.Body)
	case http.StatusTooManyRequests:
		wait, _ := time.ParseDuration(answer.Header.Get("Retry-After") + "s")
		return nil, rateLimited(wait)
	}
	return nil, slack.StatusCodeError{Code: answer.StatusCode, Status: answer.Status}
}
