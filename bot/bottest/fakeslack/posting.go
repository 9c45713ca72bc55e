package fakeslack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

const (
	maxText      = 4000
	maxMarkdown  = 12_000
	maxSection   = 3000
	maxBlocks    = 50
	maxBlockText = 13_200
)

var eventType = regexp.MustCompile(`^[\w-]+$`)

type textObject struct {
	Type, Text string
	Verbatim   bool
}

type block struct {
	Type     string
	ID       string `json:"block_id"`
	Text     json.RawMessage
	Elements []struct {
		Type, Value string
		ID          string `json:"action_id"`
		Text        textObject
	}
}

// render checks a message's content. To pass a limit that only Slack can
// measure is no violation: the app is expected to try another shape.
func (s *Server) render(text string, layout []byte, linkNames bool) (v view, code string) {
	var blocks []block
	if len(layout) > 0 && json.Unmarshal(layout, &blocks) != nil {
		return v, s.violation("invalid_blocks_format", "%.100s", layout)
	}
	if length(text) > maxText {
		return v, s.violation("msg_too_long", "a text of %d characters is split, repeated or refused", length(text))
	}
	if plain := s.mrkdwn(&v, text, !linkNames); len(blocks) == 0 {
		v.lines = []string{plain}
	}
	count, markdown, ids := len(blocks), 0, map[string]bool{}
	for _, b := range blocks {
		var source string
		if b.Type == "markdown" && json.Unmarshal(b.Text, &source) == nil && strings.TrimSpace(source) != "" {
			v.lines = append(v.lines, s.markdown(&v, source))
			markdown += length(source)
			count += expanded(source) - 1
		} else if b.ID != "" && ids[b.ID] || !s.renderBlock(&v, b) {
			return v, s.violation("invalid_blocks", "%.300s", encode(b))
		}
		ids[b.ID] = true
	}
	switch {
	case len(blocks) > maxBlocks || markdown > maxMarkdown:
		return v, s.violation("invalid_blocks", "%d blocks with %d characters of Markdown", len(blocks), markdown)
	case count > maxBlocks:
		return v, "invalid_blocks"
	case length(v.text()) > maxBlockText:
		return v, "msg_blocks_too_long"
	}
	return v, ""
}

func within(text string, limit int) bool { return text != "" && length(text) <= limit }

func (s *Server) renderBlock(v *view, b block) (valid bool) {
	switch b.Type {
	case "section":
		var t textObject
		if json.Unmarshal(b.Text, &t) != nil || t.Type != "mrkdwn" {
			return false
		}
		v.lines = append(v.lines, s.mrkdwn(v, t.Text, t.Verbatim))
		return within(t.Text, maxSection)
	case "actions":
		ids := map[string]bool{}
		for _, e := range b.Elements {
			if e.Type != "button" || e.Text.Type != "plain_text" || !within(e.Text.Text, 75) || !within(e.Value, 2000) || !within(e.ID, 255) || ids[e.ID] {
				return false
			}
			ids[e.ID] = true
			v.buttons = append(v.buttons, core.Button{Label: unescape(e.Text.Text), Action: e.Value})
		}
		return len(ids) > 0 && len(ids) <= 25
	}
	return false
}

func (s *Server) renderCall(c *call) (view, string) {
	if c.Get("text") == "" && len(c.Get("blocks")) <= len("null") {
		return view{}, s.violation("no_text", "%s of an empty message", c.name)
	}
	return s.render(c.Get("text"), []byte(c.Get("blocks")), c.flag("link_names"))
}

func (s *Server) writable(id, thread string) (*channel, string) {
	ch := s.visible(id)
	switch {
	case ch == nil:
		return nil, "channel_not_found"
	case !ch.joined:
		return nil, "not_in_channel"
	case ch.archived:
		return nil, "is_archived"
	case ch.locked[thread]:
		return nil, "restricted_action_thread_locked"
	}
	return ch, ""
}

// publish stores one of the app's messages.
func (s *Server) publish(ch *channel, m *message, v view) {
	m.BotID, m.hidden = BotID, s.trouble.lagging
	if m.Username == "" {
		m.User = BotUserID
	} else {
		m.Subtype = "bot_message"
	}
	s.add(ch, m)
	m.shown = &fakechat.Posted{ID: core.MessageID(m.TS), Sender: cmp.Or(m.Username, "baton")}
	s.display(m, v)
}

func (s *Server) display(m *message, v view) {
	m.shown.Text, m.shown.Buttons = v.text(), v.buttons
	for _, who := range v.pings {
		if !slices.Contains(m.pinged, who) {
			m.pinged, s.pings = append(m.pinged, who), append(s.pings, who)
		}
	}
}

func (s *Server) replace(ch *channel, m *message, text string, blocks []byte, v view) {
	s.rewrite(ch, m, func() {
		m.Text, m.Blocks = text, blocks
		s.markEdited(m)
	})
	m.shown.Edits++
	s.display(m, v)
}

func (s *Server) postMessage(c *call) (Object, string) {
	ch, code := s.writable(c.Get("channel"), c.Get("thread_ts"))
	if code != "" {
		return nil, code
	}
	v, code := s.renderCall(c)
	if code != "" {
		return nil, code
	}
	m := &message{ThreadTS: c.Get("thread_ts"), Text: c.Get("text"), Blocks: []byte(c.Get("blocks"))}
	if c.Get("username") != "" && s.allows("chat:write.customize") { // without the scope, the name is ignored
		m.Username = c.Get("username")
	}
	if data := c.Get("metadata"); data != "" {
		if json.Unmarshal([]byte(data), &m.Metadata) != nil || m.Metadata == nil || !eventType.MatchString(m.Metadata.Type) {
			m.Metadata = nil
			s.violation("invalid_metadata_format", "%.100s is dropped", data)
		}
	}
	if strings.Contains(v.text(), "://") && (c.Get("unfurl_links") != "false" || c.Get("unfurl_media") != "false") {
		s.violation("unfurled", "Slack would fetch the links in %.100q", v.text())
	}
	s.publish(ch, m, v)
	return Object{"channel": ch.id, "ts": m.TS, "message": m.wire()}, ""
}

func (s *Server) update(c *call) (Object, string) {
	ch, code := s.writable(c.Get("channel"), "")
	if code == "is_archived" {
		return nil, "is_inactive"
	}
	if code != "" {
		return nil, code
	}
	m := ch.messages[c.Get("ts")]
	switch {
	case m == nil:
		return nil, "message_not_found"
	case m.shown == nil || ch.locked[m.root()]:
		return nil, "cant_update_message"
	}
	v, code := s.renderCall(c)
	if code != "" {
		return nil, code
	}
	s.replace(ch, m, c.Get("text"), []byte(c.Get("blocks")), v)
	return Object{"channel": ch.id, "ts": m.TS, "text": m.Text}, ""
}
