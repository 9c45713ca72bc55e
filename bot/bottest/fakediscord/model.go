package fakediscord

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/core"
)

// Object is JSON that the fake sends. It shares no struct with the adapter,
// so that a field misspelt there is not misspelt here too.
type Object = map[string]any

// Permission is a set of Discord's permission bits.
type Permission int64

const (
	ViewChannel    Permission = 1 << 10
	SendMessages   Permission = 1 << 11
	AttachFiles    Permission = 1 << 15
	ReadHistory    Permission = 1 << 16
	ManageWebhooks Permission = 1 << 29
	CreateThreads  Permission = 1 << 35
	SendInThreads  Permission = 1 << 38
)

func (p Permission) String() string { return strconv.FormatInt(int64(p), 10) }

// Types of channels and of messages, and flags.
const (
	textChannel   = 0
	directChannel = 1
	publicThread  = 11
	privateThread = 12
	forumChannel  = 15

	threadStarter = 21
	ephemeral     = 64
	obfuscated    = 1 << 17

	categoryID = "81000000000000005"
)

type user struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	Bot      bool   `json:"bot,omitempty"`
	roles    []string
	left     bool
}

func (u *user) member() Object { return Object{"roles": append([]string{}, u.roles...), "nick": nil} }

type role struct{ id, name string }

func (s *Server) roleList() []Object {
	list := []Object{
		{"id": GuildID, "name": "@everyone", "permissions": "0"},
		{"id": BotRoleID, "name": "baton", "managed": true, "permissions": s.granted.String(), "tags": Object{"bot_id": BotID}},
	}
	for _, r := range s.roles {
		list = append(list, r.object())
	}
	return list
}

func (r role) object() Object { return Object{"id": r.id, "name": r.name, "permissions": "0"} }

type channel struct {
	id, name   string
	kind       int
	parent     *channel // of a thread
	denied     Permission
	archivedAt time.Time // zero while open
	locked     bool
	messages   []*message // by id
	last       string     // stays when that message is deleted
}

func (ch *channel) object() Object {
	o := Object{"id": ch.id, "type": ch.kind, "last_message_id": nil}
	if ch.last != "" {
		o["last_message_id"] = ch.last
	}
	if ch.kind == directChannel {
		return o
	}
	o["guild_id"], o["name"], o["parent_id"] = GuildID, ch.name, categoryID
	if ch.parent == nil {
		o["permission_overwrites"] = []Object{{"id": BotRoleID, "type": 0, "allow": "0", "deny": ch.denied.String()}}
		return o
	}
	o["parent_id"] = ch.parent.id
	o["thread_metadata"] = Object{"archived": ch.archived(), "locked": ch.locked, "archive_timestamp": timestamp(ch.archivedAt)}
	return o
}

func (ch *channel) archived() bool { return !ch.archivedAt.IsZero() }

// top is the channel that holds the permissions and webhooks for ch.
func (ch *channel) top() *channel {
	if ch.parent != nil {
		return ch.parent
	}
	return ch
}

func (ch *channel) position(id string) (int, bool) {
	return slices.BinarySearchFunc(ch.messages, id, func(m *message, id string) int { return compareIDs(m.id, id) })
}

type message struct {
	id       string
	kind     int
	in       *channel
	author   *user
	webhook  string
	content  string
	rows     []row
	files    []*attachment
	extra    Object
	sentAt   time.Time
	editedAt time.Time
	edits    int
	nonce    string
}

func (m *message) own() bool { return m.kind == 0 && (m.author.ID == BotID || m.webhook != "") }

type attachment struct {
	core.File
	id string
}

type webhook struct {
	id, token, application string
	channel                *channel
}

func (w *webhook) object() Object {
	return Object{"id": w.id, "type": 1, "channel_id": w.channel.id, "name": "baton", "token": w.token, "application_id": w.application}
}

var mention = regexp.MustCompile(`<@([!&]?)(\d+)>`)

// render gives a message as an event carries it, or with less as REST does.
func (s *Server) render(m *message, live bool) Object {
	o := Object{
		"id": m.id, "type": m.kind, "channel_id": m.in.id, "author": m.author, "content": m.content,
		"timestamp": timestamp(m.sentAt), "edited_timestamp": nil, "components": m.rows,
	}
	if !m.editedAt.IsZero() {
		o["edited_timestamp"] = timestamp(m.editedAt)
	}
	if m.webhook != "" {
		o["webhook_id"], o["application_id"] = m.webhook, ApplicationID
	}
	if live && m.nonce != "" {
		o["nonce"] = m.nonce
	}
	inGuild := live && m.in.kind != directChannel
	if inGuild {
		if o["guild_id"] = GuildID; m.webhook == "" {
			o["member"] = m.author.member()
		}
	}

	mentions, mentionsBot := []*user{}, false
	for _, match := range mention.FindAllStringSubmatch(m.content, -1) {
		if u := s.users[match[2]]; u != nil && !slices.Contains(mentions, u) {
			mentions, mentionsBot = append(mentions, u), mentionsBot || u.ID == BotID
		}
	}
	files := []Object{}
	for _, f := range m.files {
		address := fmt.Sprintf("%s/attachments/%s/%s/%s?ex=%x&hm=%d",
			s.http.URL, m.in.id, f.id, url.PathEscape(f.Name), time.Now().Add(24*time.Hour).Unix(), s.signature)
		files = append(files, Object{"id": f.id, "filename": f.Name, "size": len(f.Data), "url": address})
	}
	o["mentions"], o["attachments"] = mentions, files
	maps.Copy(o, m.extra)

	if s.noContent && m.in.kind != directChannel && m.author.ID != BotID && !mentionsBot {
		o["content"], o["attachments"], o["embeds"], o["components"] = "", []Object{}, []Object{}, []Object{}
	}
	return o
}

// store adds a message, and announces it.
func (s *Server) store(m *message) {
	if m.id == "" {
		m.id = s.newID(m.sentAt)
	}
	ch := m.in
	s.reopen(ch)
	at, _ := ch.position(m.id)
	ch.messages = slices.Insert(ch.messages, at, m)
	if compareIDs(m.id, ch.last) > 0 {
		ch.last = m.id
	}
	s.messages[m.id] = m
	s.announce("MESSAGE_CREATE", m)
}

func (s *Server) announce(kind string, m *message) {
	if s.sees(m.in) {
		s.dispatch(kind, s.render(m, true))
	}
}

func (s *Server) sees(ch *channel) bool { return s.permissions(ch)&ViewChannel != 0 }

func (s *Server) permissions(ch *channel) Permission {
	if ch.kind == directChannel {
		return ViewChannel | SendMessages | AttachFiles | ReadHistory
	}
	return s.granted &^ ch.top().denied
}

func (s *Server) reopen(ch *channel) {
	if ch.archived() {
		ch.archivedAt = time.Time{}
		s.dispatch("THREAD_UPDATE", ch.object())
	}
}

func (s *Server) attach(files ...core.File) []*attachment {
	var list []*attachment
	for _, f := range files {
		a := &attachment{f, s.newID(time.Now())}
		s.files[a.id], list = a, append(list, a)
	}
	return list
}

func (s *Server) newThread(parent *channel, id, name string, kind int) *channel {
	thread := &channel{id: id, name: name, kind: kind, parent: parent}
	s.channels[id] = thread
	s.dispatch("THREAD_CREATE", thread.object())
	return thread
}

// startThread makes a thread on a message, which stays outside of it.
func (s *Server) startThread(on *message, name string, by *user, at time.Time) *channel {
	thread := s.newThread(on.in, on.id, name, publicThread)
	s.store(&message{kind: threadStarter, in: thread, author: by, sentAt: at})
	s.announce("MESSAGE_UPDATE", on)
	return thread
}

// startPost makes a forum post, whose first message is inside it.
func (s *Server) startPost(forum *channel, name string, first *message) {
	first.id = s.newID(first.sentAt)
	first.in = s.newThread(forum, first.id, name, publicThread)
	s.store(first)
}

var typedName = regexp.MustCompile("(?s)```.*?```|``.*?``|`[^`]*`|(?:^|\\s)@[\\p{L}\\p{M}\\p{N}_-]+")

// pick turns the names in a typed text into tokens, outside of code.
func (s *Server) pick(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return typedName.ReplaceAllStringFunc(text, func(match string) string {
		space, name, _ := strings.Cut(match, "@")
		if token, ok := s.tokens[name]; ok && !strings.HasPrefix(match, "`") {
			return space + token
		}
		return match
	})
}
