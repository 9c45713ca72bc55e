package fakeslack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

type user struct {
	ID         core.UserID `json:"id"`
	Name       string      `json:"name"`
	Team       string      `json:"team_id"`
	Bot        bool        `json:"is_bot"`
	Restricted bool        `json:"is_restricted"`
	botID      string
	direct     *channel
}

type group struct {
	ID     core.UserID   `json:"id"`
	Handle string        `json:"handle"`
	Users  []core.UserID `json:"users,omitempty"`
}

type file struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Title  string `json:"title,omitempty"`
	Size   int    `json:"size,omitempty"`
	URL    string `json:"url_private,omitempty"`
	Stub   string `json:"file_access,omitempty"`
	data   []byte
	staged bool // an upload that is not complete
}

type edit struct {
	User core.UserID `json:"user"`
	TS   string      `json:"ts"`
}

type metadata struct {
	Type    string          `json:"event_type"`
	Payload json.RawMessage `json:"event_payload,omitempty"`
}

type message struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype,omitempty"`
	TS          string          `json:"ts"`
	ThreadTS    string          `json:"thread_ts,omitempty"`
	ReplyCount  int             `json:"reply_count,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	User        core.UserID     `json:"user,omitempty"`
	BotID       string          `json:"bot_id,omitempty"`
	Username    string          `json:"username,omitempty"`
	Text        string          `json:"text"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Files       []file          `json:"files,omitempty"`
	Edited      *edit           `json:"edited,omitempty"`
	Metadata    *metadata       `json:"metadata,omitempty"`

	shown    *fakechat.Posted // nil unless it is the app's
	pinged   []string
	response bool // it came by an acknowledgement or a response_url
	hidden   bool // from history and replies
	replies  []*message
}

func (m *message) root() string { return cmp.Or(m.ThreadTS, m.TS) }

func (m *message) onTimeline() bool { return m.root() == m.TS || m.Subtype == "thread_broadcast" }

func (m *message) tombstone() *message {
	return &message{Type: m.Type, Subtype: "tombstone", TS: m.TS, User: "USLACKBOT", Text: "This message was deleted.", replies: m.replies}
}

// wire is the message as it reads now.
func (m *message) wire() message {
	w := *m
	if w.ReplyCount = len(m.replies); w.ReplyCount > 0 {
		w.ThreadTS, w.LatestReply = m.TS, m.replies[w.ReplyCount-1].TS
	}
	return w
}

// Kinds of conversation, as channel_type names them.
const (
	public  = "channel"
	private = "group"
	direct  = "im"
)

var scopePrefix = map[string]string{public: "channels", private: "groups", direct: "im"}

type channel struct {
	id       core.ChannelID
	kind     string
	joined   bool // the bot is in it
	archived bool
	locked   map[string]bool
	messages map[string]*message
	timeline []*message // roots and broadcasts, oldest first
}

func (s *Server) newChannel(prefix, kind string) *channel {
	ch := &channel{id: core.ChannelID(s.newID(prefix)), kind: kind, joined: true, locked: map[string]bool{}, messages: map[string]*message{}}
	s.channels[ch.id] = ch
	return ch
}

// channel and user take ids from the test, so an unknown one is the test's mistake.
func (s *Server) channel(id core.ChannelID) *channel { return must(s.channels[id], id) }
func (s *Server) user(id core.UserID) *user          { return must(s.users[id], id) }

func must[T any, ID ~string](found *T, id ID) *T {
	if found == nil {
		panic(fmt.Sprintf("fakeslack: there is no %T with the id %q", found, id))
	}
	return found
}

func (ch *channel) thread(root string) []*message {
	m := ch.messages[root]
	if m == nil {
		return nil
	}
	return append([]*message{m}, m.replies...)
}

func (ch *channel) sent(m *message) fakechat.Sent {
	where := core.Channel{Platform: core.Slack, ID: ch.id}
	return fakechat.Sent{Thread: core.Thread{Channel: where, ID: core.ThreadID(m.root()), Direct: ch.kind == direct}, ID: core.MessageID(m.TS)}
}

func (s *Server) newTS() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	micros := s.clock - s.age.Microseconds()
	return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6)
}

func byTS(m *message, ts string) int { return strings.Compare(m.TS, ts) }

func insert(list []*message, m *message) []*message {
	at, _ := slices.BinarySearchFunc(list, m.TS, byTS)
	return slices.Insert(list, at, m)
}

// add stores a message and tells the app. A reply whose root is gone lands in the channel.
func (s *Server) add(ch *channel, m *message) {
	m.Type = "message"
	for m.TS == "" || ch.messages[m.TS] != nil {
		m.TS = s.newTS()
	}
	if parent := ch.messages[m.ThreadTS]; parent == nil {
		m.ThreadTS = ""
	} else {
		m.ThreadTS = parent.root()
		root := ch.messages[m.ThreadTS]
		root.replies = insert(root.replies, m)
	}
	if m.onTimeline() {
		ch.timeline = insert(ch.timeline, m)
	}
	ch.messages[m.TS] = m
	s.announce(ch, event{message: m.wire()})
}

func (ch *channel) remove(m *message) {
	same := func(other *message) bool { return other == m }
	root := ch.messages[m.root()]
	root.replies = slices.DeleteFunc(root.replies, same)
	ch.timeline = slices.DeleteFunc(ch.timeline, same)
	delete(ch.messages, m.TS)
}

// event is about a message.
type event struct {
	message
	Channel     core.ChannelID `json:"channel"`
	ChannelType string         `json:"channel_type,omitempty"`
	Message     *message       `json:"message,omitempty"`
	Previous    *message       `json:"previous_message,omitempty"`
	DeletedTS   string         `json:"deleted_ts,omitempty"`
}

func (s *Server) announce(ch *channel, e event) {
	if !ch.joined || !s.allows(scopePrefix[ch.kind]+":history") {
		return
	}
	if e.Channel = ch.id; e.Type == "message" {
		e.ChannelType = ch.kind
	}
	s.raise(encode(e))
}

// rewrite changes a message and tells the app.
func (s *Server) rewrite(ch *channel, m *message, change func()) {
	before := m.wire()
	change()
	after := m.wire()
	s.announce(ch, event{message: message{Type: "message", Subtype: "message_changed", TS: s.newTS()}, Message: &after, Previous: &before})
}

// markEdited gives the time in whole seconds, as Slack does.
func (s *Server) markEdited(m *message) {
	seconds, _, _ := strings.Cut(s.newTS(), ".")
	m.Edited = &edit{User: m.User, TS: seconds + ".000000"}
}

func encode[T any](v T) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
