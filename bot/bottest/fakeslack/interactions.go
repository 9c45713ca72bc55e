package fakeslack

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

const (
	responseUses = 5
	responseLife = 30 * time.Minute
	// Nothing says that no reply will follow an acknowledgement, so a person gives up in time.
	glance   = 50 * time.Millisecond
	patience = 5 * time.Second
)

// interaction is a command or a press.
type interaction struct {
	command   bool
	typed     string // the whole command, in Slack's encoding
	by        core.UserID
	ch        *channel
	pressed   *message // nil for a command, or a private reply's button
	began     time.Time
	acked     bool
	responses int
	answer    fakechat.Answer
}

type response struct {
	Text    string          `json:"text"`
	Blocks  json.RawMessage `json:"blocks"`
	Type    string          `json:"response_type"`
	Replace *bool           `json:"replace_original"`
	Thread  string          `json:"thread_ts"`
}

func (s *Server) Command(by core.UserID, in core.ChannelID, name string, options ...core.Option) (fakechat.Answer, error) {
	words := []string{name}
	for _, option := range options {
		if option.Name == "agent" {
			option.Value = "@" + strings.TrimPrefix(option.Value, "@")
		}
		words = append(words, option.Value)
	}
	if !read(s, func() bool { return s.user(by).Team == TeamID && s.allows("commands") }) {
		return fakechat.Answer{}, errors.New("/baton is not a valid command")
	}
	return s.interact("slash_commands", by, in, func(i *interaction) Object {
		text := s.typed(strings.Join(words, " "))
		i.command, i.typed = true, "/baton "+text
		return Object{"command": "/baton", "text": text, "team_id": TeamID, "channel_id": in, "user_id": by}
	})
}

// Press also takes a button that is gone, as a client that is out of date would send it.
func (s *Server) Press(by core.UserID, in core.Thread, button core.Button) (fakechat.Answer, error) {
	return s.interact("interactive", by, in.Channel.ID, func(i *interaction) Object {
		for _, m := range i.ch.thread(string(in.ID)) {
			if m.shown != nil && slices.Contains(m.shown.Buttons, button) {
				i.pressed = m
			}
		}
		container := Object{"type": "message", "channel_id": i.ch.id, "is_ephemeral": i.pressed == nil && s.private[button.Action]}
		payload := Object{"type": "block_actions", "user": Object{"id": by, "team_id": s.user(by).Team}, "channel": Object{"id": i.ch.id},
			"container": container, "actions": []Object{{"type": "button", "block_id": "b", "action_id": button.Action, "value": button.Action}}}
		if in.ID != "" {
			container["thread_ts"] = in.ID
		}
		if i.pressed != nil {
			container["message_ts"], payload["message"] = i.pressed.TS, i.pressed.wire()
		}
		return payload
	})
}

func (s *Server) interact(kind string, by core.UserID, in core.ChannelID, describe func(*interaction) Object) (fakechat.Answer, error) {
	i := &interaction{by: by, began: time.Now()}
	sent := read(s, func() bool {
		i.ch = s.channel(in)
		envelope, payload := s.newID("E"), describe(i)
		payload["response_url"], payload["trigger_id"] = s.url+"/respond/"+envelope, s.newID("")
		s.interactions[envelope] = i
		return s.link.send(Object{"type": kind, "envelope_id": envelope, "accepts_response_payload": i.command, "payload": payload})
	})
	if !sent || !s.await(ackWithin, func() bool { return i.acked }) {
		return fakechat.Answer{}, fmt.Errorf("the app did not acknowledge within %s", ackWithin)
	}
	wait := glance
	if i.command || time.Since(i.began) > ackWithin/2 {
		wait = patience
	}
	s.await(wait, func() bool { return i.answer.Text != "" })
	return read(s, func() fakechat.Answer { return i.answer }), nil
}

func (s *Server) await(limit time.Duration, done func() bool) bool {
	deadline := time.After(limit)
	for changed := s.Changed(); !read(s, done); changed = s.Changed() {
		select {
		case <-changed:
		case <-deadline:
			return read(s, done)
		}
	}
	return true
}

// serveResponse does not say what it minds.
func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	var reply response
	err := json.NewDecoder(r.Body).Decode(&reply)
	defer s.change()()
	in := s.interactions[r.PathValue("envelope")]
	if err != nil || in == nil || in.responses == responseUses || time.Since(in.began) > responseLife {
		http.Error(w, s.violation("used_url", "a response_url that is spent, or a body that is not JSON"), http.StatusNotFound)
		return
	}
	if in.responses++; s.show(in, reply) != "" {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

// show displays a response. That to a press replaces the button's message, unless it says otherwise.
func (s *Server) show(in *interaction, r response) (code string) {
	v, code := s.render(r.Text, r.Blocks, false)
	switch {
	case code != "":
		return code
	case in.pressed != nil && (r.Replace == nil || *r.Replace):
		s.replace(in.ch, in.pressed, r.Text, r.Blocks, v)
		return ""
	case r.Type == "in_channel":
		s.publish(in.ch, &message{ThreadTS: r.Thread, Text: r.Text, Blocks: r.Blocks, response: true}, v)
		in.answer.Public = true
	}
	s.tell(in, v)
	return ""
}

func (s *Server) tell(in *interaction, v view) {
	if in.answer.Text != "" {
		in.answer.Text += "\n"
	}
	in.answer.Text += v.text()
	in.answer.Buttons = append(in.answer.Buttons, v.buttons...)
	for _, button := range v.buttons {
		s.private[button.Action] = !in.answer.Public
	}
}

// postEphemeral adds to the answer to that person's latest command or press.
func (s *Server) postEphemeral(c *call) (Object, string) {
	ch, code := s.writable(c.Get("channel"), "")
	if code != "" {
		return nil, code
	}
	v, code := s.renderCall(c)
	if code != "" {
		return nil, code
	}
	latest := &interaction{}
	for _, in := range s.interactions {
		if in.ch == ch && string(in.by) == c.Get("user") && in.began.After(latest.began) {
			latest = in
		}
	}
	s.tell(latest, v)
	return Object{"message_ts": s.newTS()}, ""
}
